// Package local holds what the local runtime needs from the host: a folder for
// the nodes, ports that stay theirs, and agents as child processes.
package local

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"syscall"
)

const (
	folderPrefix = "zkchaos-nodes-"
	// marker is written once the folder is locked. It tells our folders from others
	// of a like name, and from those that are just being made.
	marker = ".zkchaos"
)

// Folder is a temporary folder that stays locked for as long as its owner lives.
type Folder struct {
	Path string
	lock *os.File
}

// NewFolder makes a folder for the nodes of one cluster.
func NewFolder() (*Folder, error) {
	temp, err := filepath.Abs(os.TempDir())
	if err != nil {
		return nil, err
	}
	path, err := os.MkdirTemp(temp, folderPrefix)
	if err != nil {
		return nil, err
	}
	folder, err := lockFolder(path)
	if err != nil {
		return nil, errors.Join(err, os.Remove(path))
	}
	if err := os.WriteFile(filepath.Join(path, marker), nil, 0o600); err != nil {
		return nil, errors.Join(err, folder.Remove())
	}
	return folder, nil
}

func lockFolder(path string) (*Folder, error) {
	lock, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	if err := syscall.Flock(int(lock.Fd()), syscall.LOCK_EX|syscall.LOCK_NB); err != nil {
		return nil, errors.Join(err, lock.Close())
	}
	return &Folder{Path: path, lock: lock}, nil
}

// Remove deletes the folder and all that is in it.
func (f *Folder) Remove() error { return errors.Join(os.RemoveAll(f.Path), f.lock.Close()) }

// Clean removes the folders of this user's dead runs, and lists them.
func Clean() (removed []string, err error) {
	entries, err := os.ReadDir(os.TempDir())
	for _, entry := range entries {
		path := filepath.Join(os.TempDir(), entry.Name())
		if !entry.IsDir() || !strings.HasPrefix(entry.Name(), folderPrefix) || !isOurs(path) {
			continue
		}
		folder, lockErr := lockFolder(path)
		if lockErr != nil {
			continue // its run is alive
		}
		if removeErr := folder.Remove(); removeErr != nil {
			err = errors.Join(err, removeErr)
			continue
		}
		removed = append(removed, "folder "+path)
	}
	return removed, err
}

func isOurs(path string) bool {
	var stat syscall.Stat_t
	return syscall.Lstat(filepath.Join(path, marker), &stat) == nil && int(stat.Uid) == os.Getuid()
}
