package workloads

import (
	"fmt"
	"io"

	"github.com/zkchaos/zkchaos/workloads/internal/driver"
	"github.com/zkchaos/zkchaos/workloads/internal/gozk"
	"github.com/zkchaos/zkchaos/workloads/internal/recipes"
)

// Serve runs one of the Go drivers, "reference" or "go-zk", until it is told to
// stop or its input ends. bug is "" or the name of one of [Bugs]. Only the
// reference recipes take bugs: go-zk stays as it is, so that the two can share a trial.
func Serve(use, bug string, in io.Reader, out, log io.Writer) error {
	switch use {
	case "reference":
		return driver.Serve(func(c driver.Config) (driver.Client, error) { return recipes.Open(c, bug) }, in, out, log)
	case "go-zk":
		return driver.Serve(gozk.Open, in, out, log)
	}
	return fmt.Errorf("no Go driver is named %q: use reference or go-zk", use)
}
