// Package process runs a program as a process group that can be frozen and
// killed as a whole, and that does not outlive its parent.
package process

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"syscall"
	"time"

	"github.com/creack/pty"
	"golang.org/x/term"
)

// Group is a running program and all that it has started.
type Group struct {
	// Stdin, Stdout and Stderr are our ends of the program's streams. On a
	// terminal the first two are one file, and Stderr is nil.
	Stdin, Stdout, Stderr *os.File

	id      int
	done    chan struct{}
	outcome string
}

// Start runs command with exactly the environment env, on pipes or on a pseudo-terminal.
// own marks a program that is zkchaos itself.
func Start(command, env []string, terminal, own bool) (*Group, error) {
	cmd := exec.Command(command[0], command[1:]...)
	cmd.Env = env
	// A session of its own also keeps the user's Ctrl-C away from the program.
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true, Setctty: terminal}
	g := &Group{done: make(chan struct{})}
	connect := g.connectPipes
	if terminal {
		connect = g.connectTerminal
	}
	theirs, err := connect()
	defer closeAll(theirs[:]...)
	if err != nil {
		g.Close()
		return nil, err
	}
	cmd.Stdin, cmd.Stdout, cmd.Stderr = theirs[0], theirs[1], theirs[2]
	untether, err := startTethered(cmd, own)
	if err != nil {
		g.Close()
		return nil, err
	}
	g.id = cmd.Process.Pid
	go func() {
		defer close(g.done)
		defer untether()
		_ = cmd.Wait() // the state says more than the error
		g.outcome = cmd.ProcessState.String()
		g.reapTheRest()
	}()
	return g, nil
}

func (g *Group) connectPipes() (theirs [3]*os.File, err error) {
	if theirs[0], g.Stdin, err = os.Pipe(); err != nil {
		return theirs, err
	}
	if g.Stdout, theirs[1], err = os.Pipe(); err != nil {
		return theirs, err
	}
	g.Stderr, theirs[2], err = os.Pipe()
	return theirs, err
}

func (g *Group) connectTerminal() (theirs [3]*os.File, err error) {
	ours, tty, err := pty.Open()
	if err != nil {
		return theirs, fmt.Errorf("opening a pseudo-terminal: %w", err)
	}
	g.Stdin, g.Stdout = ours, ours
	// Raw mode, so that input is not echoed as if the program had printed it, and a
	// wide window, so that the program does not wrap its lines.
	_, err = term.MakeRaw(int(tty.Fd()))
	return [3]*os.File{tty, tty, tty}, errors.Join(err, pty.Setsize(tty, &pty.Winsize{Rows: 50, Cols: 1000}))
}

// reapTheRest kills what the program left behind, and waits until it has let go
// of its ports and files.
func (g *Group) reapTheRest() {
	_ = g.signal(syscall.SIGKILL)
	for {
		if _, err := syscall.Wait4(-g.id, nil, 0, nil); err != nil && !errors.Is(err, syscall.EINTR) {
			return
		}
	}
}

// Streams returns our ends of the program's streams, with a nil stderr on a terminal.
func (g *Group) Streams() (stdin io.Writer, stdout, stderr io.Reader) {
	if g.Stderr == nil {
		return g.Stdin, g.Stdout, nil
	}
	return g.Stdin, g.Stdout, g.Stderr
}

// ID is the process group's id.
func (g *Group) ID() int { return g.id }

// Wait blocks until the whole group is gone, and says how the program ended.
func (g *Group) Wait() string {
	<-g.done
	return g.outcome
}

// Kill sends SIGKILL, which also ends a frozen group.
func (g *Group) Kill() error { return g.signal(syscall.SIGKILL) }

// Resume lets a frozen group run again.
func (g *Group) Resume() error { return g.signal(syscall.SIGCONT) }

// Pause freezes the group, and returns once none of it is seen to run.
func (g *Group) Pause(ctx context.Context) error {
	for {
		if err := g.signal(syscall.SIGSTOP); err != nil {
			return err
		}
		if running, err := anyRunning(g.id); err != nil || !running {
			return err
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(time.Millisecond):
		}
	}
}

func (g *Group) signal(signal syscall.Signal) error {
	select {
	case <-g.done:
		return nil // the id may be someone else's by now
	default:
	}
	// macOS answers EPERM for a group of zombies.
	if err := syscall.Kill(-g.id, signal); err != nil && !errors.Is(err, syscall.ESRCH) && !errors.Is(err, syscall.EPERM) {
		return err
	}
	return nil
}

// Close closes our ends of the program's streams.
func (g *Group) Close() { closeAll(g.Stdin, g.Stdout, g.Stderr) }

func closeAll(files ...*os.File) {
	for _, file := range files {
		_ = file.Close() // harmless on a nil or closed file
	}
}
