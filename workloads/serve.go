package workloads

import (
	"fmt"
	"io"

	"github.com/zkchaos/zkchaos/internal/machine"
	"github.com/zkchaos/zkchaos/workloads/internal/driver"
	"github.com/zkchaos/zkchaos/workloads/internal/gozk"
	"github.com/zkchaos/zkchaos/workloads/internal/recipes"
)

// Serve runs one of the Go drivers, "reference" or "go-zk", until it is told to
// stop or its input ends. bug is "" or the name of one of [Bugs]. Only the
// reference recipes take bugs: go-zk stays as it is, so that the two can share a trial.
func Serve(use, bug string, in io.Reader, out, log io.Writer) error {
	return ServeOn(onOS(in, out, log), use, bug)
}

func onOS(in io.Reader, out, log io.Writer) machine.Process {
	return machine.Process{Machine: machine.OS{}, Stdin: in, Stdout: out, Stderr: log}
}

// ServeOn is [Serve] for a process of any runtime.
func ServeOn(p machine.Process, use, bug string) error {
	switch use {
	case "reference":
		return driver.Serve(func(c driver.Config) (driver.Client, error) { return recipes.Open(c, bug) }, p)
	case "go-zk":
		return driver.Serve(gozk.Open, p)
	}
	return fmt.Errorf("no Go driver is named %q: use reference or go-zk", use)
}
