package docker

import (
	"archive/tar"
	"debug/elf"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path"
	"slices"
	"strings"
)

// Places in a container. They lie under one folder, which no mount of the host's
// and no user's image has.
const (
	home = "/.zkchaos"
	// NodeDir is the node's own writable folder.
	NodeDir = home + "/node"
)

// bundle is a binary with all that it needs in an empty container.
type bundle struct {
	files   map[string]string // from the path in a container to the path here
	command []string
}

// newBundle gathers binary. A dynamically linked one is started through its own
// loader, so that it never meets the libraries of the image that it runs in.
func newBundle(binary string) (*bundle, error) {
	const program, libraries = home + "/zkchaos", home + "/lib"
	b := &bundle{files: map[string]string{program: binary}, command: []string{program}}
	loader, err := loaderOf(binary)
	if err != nil || loader == "" {
		return b, err
	}
	if binary != runningBinary {
		return nil, fmt.Errorf("%s is dynamically linked; take the one from a release archive", binary)
	}
	loaded, err := loadedLibraries()
	if err != nil {
		return nil, err
	}
	loaded[path.Base(loader)] = loader
	for name, file := range loaded {
		b.files[path.Join(libraries, name)] = file
	}
	b.command = []string{path.Join(libraries, path.Base(loader)), "--library-path", libraries, program}
	return b, nil
}

// loaderOf returns "" for a static binary.
func loaderOf(binary string) (string, error) {
	file, err := elf.Open(binary)
	if err != nil {
		return "", fmt.Errorf("reading %s: %w", binary, err)
	}
	defer file.Close()
	for _, segment := range file.Progs {
		if segment.Type == elf.PT_INTERP {
			name, err := io.ReadAll(segment.Open())
			return strings.TrimRight(string(name), "\x00"), err
		}
	}
	return "", nil
}

// loadedLibraries finds this process's shared libraries, by the names that the
// loader looks for.
func loadedLibraries() (map[string]string, error) {
	mappings, err := os.ReadFile("/proc/self/maps")
	found := map[string]string{}
	for line := range strings.Lines(string(mappings)) {
		start := strings.IndexByte(line, '/')
		if start < 0 || !strings.Contains(line[:start], " r-xp ") {
			continue
		}
		name := strings.TrimSpace(line[start:])
		library, err := elf.Open(name)
		if err != nil {
			continue
		}
		if names, _ := library.DynString(elf.DT_SONAME); len(names) > 0 {
			found[names[0]] = name
		}
		library.Close()
	}
	return found, err
}

// archive streams the bundle as a tar file, followed by extra entries that have no content.
func (b *bundle) archive(extra ...*tar.Header) io.ReadCloser {
	r, w := io.Pipe()
	go func() { w.CloseWithError(b.write(tar.NewWriter(w), extra)) }()
	return r
}

func (b *bundle) write(out *tar.Writer, extra []*tar.Header) error {
	for _, name := range slices.Sorted(maps.Keys(b.files)) {
		if err := addFile(out, name, b.files[name]); err != nil {
			return err
		}
	}
	for _, header := range extra {
		if err := out.WriteHeader(header); err != nil {
			return err
		}
	}
	return out.Close()
}

func addFile(out *tar.Writer, name, source string) error {
	file, err := os.Open(source)
	if err != nil {
		return err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return err
	}
	err = out.WriteHeader(&tar.Header{Name: name[1:], Mode: 0o755, Size: info.Size()})
	_, copyErr := io.Copy(out, file)
	return errors.Join(err, copyErr)
}
