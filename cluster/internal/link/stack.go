package link

import (
	"net"

	"github.com/zkchaos/zkchaos/internal/machine"
)

// Stack is the TCP of a node's machine.
type Stack interface {
	machine.Machine
	// ReservePort sets aside a port for the node's own program, which refuses connections while it is not open.
	ReservePort() (address string, release func(), err error)
	// OpenPort listens on a reserved port.
	OpenPort(address string) (Port, error)
}

// Port is a listening socket that a partition can silence.
type Port interface {
	// AcceptConn waits for a connection. While connects are dropped it may fail with os.ErrDeadlineExceeded.
	AcceptConn() (machine.Conn, error)
	// DropConnects starts or stops leaving connects unanswered.
	DropConnects(on bool) error
	// Dropped counts the connects that were left unanswered.
	Dropped() int64
	Close() error
}

// Kernel is the real Stack, with its ports on loopback.
type Kernel struct{ machine.OS }

// ReservePort implements Stack.
func (Kernel) ReservePort() (address string, release func(), err error) {
	bound, release, err := reserve(&net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	return bound.String(), release, err
}

// OpenPort implements Stack.
func (Kernel) OpenPort(address string) (Port, error) { return openSocket(address) }
