package link

import (
	"errors"
	"fmt"
	"net"
	"os"
	"time"

	"github.com/zkchaos/zkchaos/internal/machine"
)

// acceptPause is the rest after a failed accept, such as one out of descriptors.
const acceptPause = 20 * time.Millisecond

// Listener is the port at which this node's program reaches one peer. Under Refuse
// the port is closed, and under Drop a connect to it gets no answer.
type Listener struct {
	network *Network
	peer    string
	address string
	release func() // gives up the port, which is ours even while it refuses

	socket Port // nil while refusing; guarded by the network's lock
}

// Listen opens a port for reaching peer. Connections wait until it is given to a tap,
// or Relay or RelayElection is called. It lasts until the network is closed.
func (n *Network) Listen(peer string) (*Listener, error) {
	address, release, err := n.stack.ReservePort()
	if err != nil {
		return nil, fmt.Errorf("reserve a port for %s: %w", peer, err)
	}
	return n.listen(peer, address, release)
}

// ListenAt is Listen at an address that the caller has set aside.
func (n *Network) ListenAt(peer, address string) (*Listener, error) {
	return n.listen(peer, address, func() {})
}

func (n *Network) listen(peer, address string, release func()) (*Listener, error) {
	l := &Listener{network: n, peer: peer, address: address, release: release}
	n.mu.Lock()
	defer n.mu.Unlock()
	if err := errors.Join(n.ctx.Err(), l.obey()); err != nil {
		l.shut()
		l.release()
		return nil, err
	}
	n.listeners = append(n.listeners, l)
	return l, nil
}

// Addr returns the host and port that are bound.
func (l *Listener) Addr() string {
	l.network.mu.Lock()
	defer l.network.mu.Unlock()
	return l.address
}

// Move closes the port, and opens it at another address. Open connections stay.
func (l *Listener) Move(address string) error {
	l.network.mu.Lock()
	defer l.network.mu.Unlock()
	l.shut()
	l.address = address
	l.network.announce()
	return errors.Join(l.network.ctx.Err(), l.obey())
}

// Peer returns the name of the node that the listener leads to.
func (l *Listener) Peer() string { return l.peer }

// Accept waits for a connection. It fails only when the network is closed.
func (l *Listener) Accept() (machine.Conn, error) {
	n := l.network
	for n.ctx.Err() == nil {
		n.mu.Lock()
		socket, changed := l.socket, n.changed
		n.mu.Unlock()
		var retry <-chan time.Time
		if socket != nil {
			accepted, err := socket.AcceptConn()
			if err == nil {
				return accepted, nil
			}
			if !errors.Is(err, os.ErrDeadlineExceeded) {
				retry = time.After(acceptPause)
			}
		}
		select {
		case <-retry:
		case <-changed:
		case <-n.ctx.Done():
		}
	}
	return nil, net.ErrClosed
}

// obey makes the port act as the rules say. Drop outranks Refuse: a refusal could
// not cross the partition either.
func (l *Listener) obey() error {
	severed := l.network.severed(l.peer)
	if l.network.outbound(l.peer).Refuse && !severed {
		l.shut()
		return nil
	}
	if l.socket == nil {
		socket, err := l.network.stack.OpenPort(l.address)
		if err != nil {
			return fmt.Errorf("open the port for %s: %w", l.peer, err)
		}
		l.socket = socket
	}
	return l.socket.DropConnects(severed)
}

func (l *Listener) shut() {
	if l.socket != nil {
		l.network.tally(l.peer).Blocked += l.ignored()
		l.socket.Close()
		l.socket = nil
	}
}

// ignored returns how many connection attempts the present socket has left unanswered.
func (l *Listener) ignored() int64 {
	if l.socket == nil {
		return 0
	}
	return l.socket.Dropped()
}
