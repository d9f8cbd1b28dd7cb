package workloads

import (
	"errors"
	"io"
)

// Serve runs one of the Go drivers, "reference" or "go-zk", until it is told to
// stop or its input ends. bug is "" or the name of one of [Bugs].
func Serve(use, bug string, in io.Reader, out, log io.Writer) error {
	return errors.ErrUnsupported
}
