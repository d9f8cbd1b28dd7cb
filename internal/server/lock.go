package server

import (
	"fmt"
	"io"
	"os"
	"syscall"
)

// lockFolder makes dir if need be, and keeps other servers out of it until the result is closed.
func lockFolder(dir string) (io.Closer, error) {
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return nil, err
	}
	f, err := os.Open(dir)
	if err != nil {
		return nil, err
	}
	if err := syscall.Flock(int(f.Fd()), syscall.LOCK_EX|syscall.LOCK_NB); err == syscall.EWOULDBLOCK {
		f.Close()
		return nil, fmt.Errorf("another server is using %s: give each its own dataDir", dir)
	}
	return f, nil // Some file systems have no locks, which is no reason to stop.
}
