package link

import (
	"errors"
	"fmt"
	"net"
	"os"
	"time"
)

// acceptPause is the rest after a failed accept, such as one out of descriptors.
const acceptPause = 20 * time.Millisecond

// Listener is the port at which this node's program reaches one peer. Under Refuse
// the port is closed, and under Drop a connect to it gets no answer.
type Listener struct {
	network *Network
	peer    string
	address *net.TCPAddr
	release func() // gives up the port, which is ours even while it refuses

	socket *socket // nil while refusing; guarded by the network's lock
}

// Listen opens a port for reaching peer, at an IPv4 address such as "127.0.0.1:0".
// Connections wait until it is given to a tap, or Relay or RelayElection is called.
// It lasts until the network is closed.
func (n *Network) Listen(peer, address string) (*Listener, error) {
	wanted, err := net.ResolveTCPAddr("tcp4", address)
	if err != nil {
		return nil, err
	}
	l := &Listener{network: n, peer: peer}
	if l.address, l.release, err = reserve(wanted); err != nil {
		return nil, fmt.Errorf("listen on %s for %s: %w", address, peer, err)
	}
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

// Addr returns the host and port that were bound.
func (l *Listener) Addr() string { return l.address.String() }

// Peer returns the name of the node that the listener leads to.
func (l *Listener) Peer() string { return l.peer }

// Accept waits for a connection. It fails only when the network is closed.
func (l *Listener) Accept() (*net.TCPConn, error) {
	n := l.network
	for n.ctx.Err() == nil {
		n.mu.Lock()
		socket, changed := l.socket, n.changed
		n.mu.Unlock()
		var retry <-chan time.Time
		if socket != nil {
			accepted, err := socket.accept()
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
		socket, err := openSocket(l.network.ctx, l.Addr())
		if err != nil {
			return fmt.Errorf("open the port for %s: %w", l.peer, err)
		}
		l.socket = socket
	}
	return l.socket.dropConnects(severed)
}

func (l *Listener) shut() {
	if l.socket != nil {
		l.network.tally(l.peer).Blocked += l.ignored()
		l.socket.close()
		l.socket = nil
	}
}

// ignored returns how many connection attempts the present socket has left unanswered.
func (l *Listener) ignored() int64 {
	if l.socket == nil {
		return 0
	}
	return drops(l.socket.listener)
}
