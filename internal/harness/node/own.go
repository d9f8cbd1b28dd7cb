package node

import (
	"io"

	"github.com/zkchaos/zkchaos/cluster"
)

// Serve is a driver: it obeys the commands on in until they end.
type Serve func(in io.Reader, out, log io.Writer) error

// own has the drivers that a test binary brings along. It is filled before [Main].
var own = map[string]Serve{}

// Offer adds a driver to this binary. Every process must offer the same, before it calls [Main].
func Offer(name string, serve Serve) { own[name] = serve }

// Offered returns the program of a driver that was offered, if there is one of that name.
func Offered(name string) (cluster.Program, bool) {
	return cluster.Program{Command: []string{cluster.Self, marker, "own", name}}, own[name] != nil
}
