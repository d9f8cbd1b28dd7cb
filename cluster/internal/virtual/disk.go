package virtual

import (
	"bytes"
	"io"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"github.com/zkchaos/zkchaos/internal/machine"
)

// content is a file's bytes. A folder is no more than the start of its files' paths.
type content struct{ bytes []byte }

func (c *content) resize(size int) {
	c.bytes = append(c.bytes[:min(size, len(c.bytes))], make([]byte, max(0, size-len(c.bytes)))...)
}

// onDisk runs use once the process is running, unless it has ended.
func (p *Process) onDisk(op, path string, use func(files map[string]*content) error) error {
	defer p.lock().Unlock()
	p.awaitRunning(p.key.named(path))
	err := errKilled
	if !p.ended {
		err = use(p.node.files)
	}
	if err != nil {
		return &fs.PathError{Op: op, Path: path, Err: err}
	}
	return nil
}

// List implements machine.FS.
func (p *Process) List(dir string) (names []string, err error) {
	err = p.onDisk("list", dir, func(files map[string]*content) error {
		for path := range files {
			if below, ok := strings.CutPrefix(path, filepath.Clean(dir)+"/"); ok {
				name, _, _ := strings.Cut(below, "/")
				names = append(names, name)
			}
		}
		return nil
	})
	slices.Sort(names)
	return slices.Compact(names), err
}

// ReadFile implements machine.FS.
func (p *Process) ReadFile(path string) (data []byte, err error) {
	err = p.onDisk("open", path, func(files map[string]*content) error {
		if files[path] == nil {
			return fs.ErrNotExist
		}
		data = bytes.Clone(files[path].bytes)
		return nil
	})
	return data, err
}

// OpenToRead implements machine.Disk.
func (p *Process) OpenToRead(path string) (io.ReadCloser, error) {
	data, err := p.ReadFile(path)
	return io.NopCloser(bytes.NewReader(data)), err
}

// Exists implements machine.Disk.
func (p *Process) Exists(path string) bool {
	names, _ := p.List(filepath.Dir(path))
	return slices.Contains(names, filepath.Base(path))
}

// Lock implements machine.Disk. A node runs one program at a time.
func (p *Process) Lock(string) (io.Closer, error) { return io.NopCloser(nil), nil }

// Open implements machine.FS.
func (p *Process) Open(path string) (machine.File, error) {
	f := &file{owner: p, path: path}
	return f, p.onDisk("open", path, func(files map[string]*content) error {
		if files[path] == nil {
			files[path] = &content{}
		}
		f.content = files[path]
		return nil
	})
}

// Rename implements machine.FS.
func (p *Process) Rename(from, to string) error {
	return p.onDisk("rename", from, func(files map[string]*content) error {
		if files[from] == nil {
			return fs.ErrNotExist
		}
		files[to] = files[from]
		delete(files, from)
		return nil
	})
}

// Remove implements machine.FS. It removes a folder with all that is in it.
func (p *Process) Remove(path string) error {
	return p.onDisk("remove", path, func(files map[string]*content) error {
		for other := range files {
			if strings.HasPrefix(other+"/", path+"/") {
				delete(files, other)
			}
		}
		return nil
	})
}

type file struct {
	*content
	owner *Process
	path  string
}

func (f *file) WriteAt(data []byte, offset int64) (written int, err error) {
	err = f.owner.onDisk("write", f.path, func(map[string]*content) error {
		f.resize(max(len(f.bytes), int(offset)+len(data)))
		written = copy(f.bytes[offset:], data)
		return nil
	})
	return written, err
}

func (f *file) Truncate(size int64) error {
	return f.owner.onDisk("truncate", f.path, func(map[string]*content) error {
		f.resize(int(size))
		return nil
	})
}

// Sync only takes time. What a loss of power undoes, the bundled server undoes itself.
func (f *file) Sync() error {
	p := f.owner
	p.lock()
	p.world.pass(p.key.named(f.path), syncLag)
	p.world.mu.Unlock()
	return p.onDisk("sync", f.path, func(map[string]*content) error { return nil })
}

func (*file) Close() error { return nil }
