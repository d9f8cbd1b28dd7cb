package workloads

import (
	"context"
	"fmt"
)

// Launch says how to start a library's driver.
type Launch struct {
	Command []string
	// Files are written to the driver's working folder before it starts.
	Files map[string][]byte
	// Mounts are the host's paths that the driver needs in a container.
	Mounts []string
}

// Driver returns how to start the driver "kazoo" or "curator". An empty
// interpreter or classPath means the host's. With inImage they name files of the
// client's image, and are not looked for on the host.
func Driver(ctx context.Context, use, interpreter, classPath string, inImage bool) (Launch, error) {
	return Launch{}, fmt.Errorf("no driver for %q", use)
}
