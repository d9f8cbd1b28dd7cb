// Package local holds what the local runtime needs from the host: ports that stay
// the nodes' own, and agents as child processes.
package local

import (
	"errors"
	"io"
	"os"
	"os/exec"
	"syscall"

	"github.com/zkchaos/zkchaos/cluster/internal/timerslack"
)

// Child is an agent that runs as a child process. Reading gives its standard
// output, and writing goes to its standard input.
type Child struct {
	io.Reader
	io.Writer
	cmd *exec.Cmd
}

// Spawn runs binary with args.
func Spawn(binary string, args []string, stderr io.Writer) (*Child, error) {
	cmd := exec.Command(binary, args...)
	cmd.Stderr = stderr
	// Ctrl-C is for the harness, which then takes the nodes down in order.
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	stdin, err := cmd.StdinPipe()
	if err != nil {
		return nil, err
	}
	stdout, err := cmd.StdoutPipe()
	if err != nil {
		return nil, errors.Join(err, stdin.Close())
	}
	if err := timerslack.Start(cmd, true); err != nil {
		return nil, err
	}
	return &Child{Reader: stdout, Writer: stdin, cmd: cmd}, nil
}

// Remove kills the child if it still runs, and waits for it.
func (c *Child) Remove() error {
	if err := c.cmd.Process.Kill(); err != nil && !errors.Is(err, os.ErrProcessDone) {
		return err
	}
	_ = c.cmd.Wait() // being killed is no failure here
	return nil
}
