package server

import (
	"context"
	"errors"
	"os"
	"sync"
	"syscall"
	"time"

	"github.com/zkchaos/zkchaos/internal/machine"
)

// faultyFS is the machine's file system, with faults that can be switched on.
type faultyFS struct {
	machine.FS
	ctx context.Context

	mu        sync.Mutex
	slowBy    time.Duration
	changed   chan struct{} // closed when slowBy changes
	slowSyncs int
	full      bool
	powerless bool
	open      map[*faultyFile]bool
}

func newFaultyFS(ctx context.Context, disk machine.FS) *faultyFS {
	return &faultyFS{FS: disk, ctx: ctx, changed: make(chan struct{}), open: map[*faultyFile]bool{}}
}

func (fs *faultyFS) setSlow(by time.Duration) {
	fs.mu.Lock()
	defer fs.mu.Unlock()
	close(fs.changed)
	fs.slowBy, fs.changed = by, make(chan struct{})
}

func (fs *faultyFS) setFull(full bool) {
	fs.mu.Lock()
	defer fs.mu.Unlock()
	fs.full = full
}

func (fs *faultyFS) countSlowSyncs() int {
	fs.mu.Lock()
	defer fs.mu.Unlock()
	return fs.slowSyncs
}

// losePower cuts each open file back to its last sync, and fails all further use.
func (fs *faultyFS) losePower() (dropped int, err error) {
	fs.mu.Lock()
	defer fs.mu.Unlock()
	fs.powerless = true
	for f := range fs.open {
		if f.unsynced > 0 {
			dropped += f.unsynced
			err = errors.Join(err, f.File.Truncate(f.firstUnsynced))
		}
	}
	return dropped, err
}

// powered runs change under the lock, unless the power is lost.
func (fs *faultyFS) powered(change func() error) error {
	fs.mu.Lock()
	defer fs.mu.Unlock()
	if fs.powerless {
		return errPowerLoss
	}
	return change()
}

func (fs *faultyFS) Open(path string) (machine.File, error) {
	f := &faultyFile{fs: fs, path: path}
	return f, fs.powered(func() (err error) {
		if f.File, err = fs.FS.Open(path); err == nil {
			fs.open[f] = true
		}
		return err
	})
}

func (fs *faultyFS) Rename(from, to string) error {
	return fs.powered(func() error { return fs.FS.Rename(from, to) })
}

func (fs *faultyFS) Remove(path string) error {
	return fs.powered(func() error { return fs.FS.Remove(path) })
}

type faultyFile struct {
	machine.File
	fs   *faultyFS
	path string
	// The store only appends, so nothing from firstUnsynced on is durable.
	firstUnsynced int64
	unsynced      int
}

func (f *faultyFile) WriteAt(data []byte, offset int64) (n int, err error) {
	err = f.fs.powered(func() (err error) {
		if f.fs.full {
			return &os.PathError{Op: "write", Path: f.path, Err: syscall.ENOSPC}
		}
		if f.unsynced == 0 {
			f.firstUnsynced = offset
		}
		n, err = f.File.WriteAt(data, offset)
		f.unsynced += n
		return err
	})
	return n, err
}

func (f *faultyFile) Truncate(size int64) error {
	return f.fs.powered(func() error { return f.File.Truncate(size) })
}

func (f *faultyFile) Sync() error {
	f.fs.mu.Lock()
	slowBy, changed := f.fs.slowBy, f.fs.changed
	if slowBy > 0 {
		f.fs.slowSyncs++
	}
	f.fs.mu.Unlock()
	if slowBy > 0 {
		select {
		case <-time.After(slowBy):
		case <-changed:
		case <-f.fs.ctx.Done():
		}
	}
	if err := f.File.Sync(); err != nil {
		return err
	}
	return f.fs.powered(func() error {
		f.unsynced = 0
		return nil
	})
}

func (f *faultyFile) Close() error {
	f.fs.mu.Lock()
	defer f.fs.mu.Unlock()
	delete(f.fs.open, f)
	return f.File.Close()
}
