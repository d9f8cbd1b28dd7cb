package machine

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"syscall"
)

// FS is what a server's data needs of a file system. Its errors name the file.
type FS interface {
	// List returns the names in dir, which it makes if need be.
	List(dir string) ([]string, error)
	ReadFile(path string) ([]byte, error)
	// Open opens a file for writing, and makes it if need be.
	Open(path string) (File, error)
	// Rename is durable when it returns.
	Rename(from, to string) error
	Remove(path string) error
}

// File is a file open for writing.
type File interface {
	io.WriterAt
	io.Closer
	Truncate(size int64) error
	// Sync makes the file's content and size durable.
	Sync() error
}

// Disk is a machine's file system.
type Disk interface {
	FS
	// OpenToRead is ReadFile for a file that may be too large to read whole.
	OpenToRead(path string) (io.ReadCloser, error)
	// Exists reports whether there is a file or a folder at path.
	Exists(path string) bool
	// Lock makes dir if need be, and gives other processes ErrLocked for it until the result is closed.
	Lock(dir string) (io.Closer, error)
}

// ErrLocked says that another process has locked a folder.
var ErrLocked = errors.New("the folder is locked")

// OpenToRead implements Disk.
func (OS) OpenToRead(path string) (io.ReadCloser, error) { return os.Open(path) }

// Exists implements Disk.
func (OS) Exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

// Lock implements Disk.
func (OS) Lock(dir string) (io.Closer, error) {
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return nil, err
	}
	f, err := os.Open(dir)
	if err != nil {
		return nil, err
	}
	if err := syscall.Flock(int(f.Fd()), syscall.LOCK_EX|syscall.LOCK_NB); err == syscall.EWOULDBLOCK {
		f.Close()
		return nil, ErrLocked
	}
	return f, nil // Some file systems have no locks, which is no reason to stop.
}

// List implements FS.
func (OS) List(dir string) ([]string, error) {
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return nil, err
	}
	entries, err := os.ReadDir(dir)
	names := make([]string, len(entries))
	for i, entry := range entries {
		names[i] = entry.Name()
	}
	return names, err
}

// ReadFile implements FS.
func (OS) ReadFile(path string) ([]byte, error) { return os.ReadFile(path) }

// Open implements FS.
func (OS) Open(path string) (File, error) {
	f, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE, 0o644)
	if err != nil {
		return nil, err
	}
	return osFile{f}, nil
}

// Rename implements FS.
func (OS) Rename(from, to string) error {
	if err := os.Rename(from, to); err != nil {
		return err
	}
	dir, err := os.Open(filepath.Dir(to))
	if err != nil {
		return err
	}
	defer dir.Close()
	return dir.Sync()
}

// Remove implements FS.
func (OS) Remove(path string) error { return os.Remove(path) }

type osFile struct{ *os.File }
