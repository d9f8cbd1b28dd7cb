package agent

import (
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"syscall"

	"github.com/zkchaos/zkchaos/cluster/internal/link"
	"github.com/zkchaos/zkchaos/cluster/internal/local"
	"github.com/zkchaos/zkchaos/cluster/internal/process"
)

// Host is the machine that an agent runs on.
type Host interface {
	link.Stack
	// ReserveServerPort sets aside a port that other nodes can reach, for as long as the agent lives.
	ReserveServerPort() (address string, err error)
	Start(Program) (Process, error)

	MakeFolder(path string) error
	// WriteFile makes the file's folder too. The file can be run.
	WriteFile(path string, data []byte) error
	RemoveAll(path string) error
	DiskIsFull(dir string) bool

	// CanStall reports whether the clock goes on while the machine has no time for the agent.
	CanStall() bool
}

// Process is a running program and all that it has started.
type Process interface {
	// Streams are the agent's ends. On a terminal, stderr is nil.
	Streams() (stdin io.Writer, stdout, stderr io.Reader)
	// ID is the process group's id, or 0 if the operating system knows of none.
	ID() int
	// Wait blocks until all of it is gone, and says how the program ended.
	Wait() string
	Kill() error
	// Pause returns once none of it runs.
	Pause(ctx context.Context) error
	Resume() error
	// Close closes the streams.
	Close()
}

// osHost is a real machine or a container.
type osHost struct {
	link.Kernel
	ports []*local.Port // kept to the end, since a peer may still dial them
}

func (h *osHost) ReserveServerPort() (string, error) {
	port, err := local.ReservePort()
	if err != nil {
		return "", err
	}
	h.ports = append(h.ports, port)
	return port.Address, nil
}

func (*osHost) Start(p Program) (started Process, err error) {
	spec := process.Spec{Command: p.Command, Env: p.Env, Terminal: p.Terminal, Own: p.Own, Account: p.account}
	if p.disk == nil {
		return process.Start(spec)
	}
	err = p.disk.Start(func() (wait func(), err error) {
		started, err = process.Start(spec)
		return func() { started.Wait() }, err
	})
	return started, err
}

func (*osHost) MakeFolder(path string) error { return os.MkdirAll(path, 0o700) }

func (h *osHost) WriteFile(path string, data []byte) error {
	return errors.Join(h.MakeFolder(filepath.Dir(path)), os.WriteFile(path, data, 0o700))
}

func (*osHost) RemoveAll(path string) error { return os.RemoveAll(path) }

func (*osHost) DiskIsFull(dir string) bool {
	const least = 1 << 20
	var disk syscall.Statfs_t
	return syscall.Statfs(dir, &disk) == nil && disk.Blocks > 0 && disk.Bavail*uint64(disk.Bsize) < least
}

func (*osHost) CanStall() bool { return true }
