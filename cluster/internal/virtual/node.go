package virtual

import (
	"errors"
	"net/netip"

	"github.com/zkchaos/zkchaos/cluster/internal/agent"
	"github.com/zkchaos/zkchaos/cluster/internal/link"
)

// Node is one machine, as its agent sees it. It implements agent.Host.
type Node struct {
	*Process // the agent's

	ip netip.Addr
	// tapped gives loopback a lag too, so that a frame and what the client makes of it differ in time.
	tapped   bool
	lastPort uint16
	files    map[string]*content
}

// AddNode adds a machine. Its address is a multicast one, to which no real TCP socket can
// connect: a program that goes round its dialer fails at once, and sends nothing.
func (w *World) AddNode(name string, tapped bool) {
	const firstPort = 2180
	w.mu.Lock()
	defer w.mu.Unlock()
	number := len(w.nodes) + 1
	n := &Node{ip: netip.AddrFrom4([4]byte{239, 0, byte(number >> 8), byte(number)}), tapped: tapped, lastPort: firstPort, files: map[string]*content{}}
	n.Process = newProcess(w, n, w.seed.named(name))
	w.nodes[name] = n
}

// ReserveServerPort implements agent.Host.
func (n *Node) ReserveServerPort() (string, error) {
	defer n.lock().Unlock()
	n.lastPort++
	return netip.AddrPortFrom(n.ip, n.lastPort).String(), nil
}

// ReservePort implements link.Stack.
func (n *Node) ReservePort() (address string, release func(), err error) {
	address, err = n.ReserveServerPort()
	return address, func() {}, err
}

// OpenPort implements link.Stack.
func (n *Node) OpenPort(address string) (link.Port, error) { return n.listen(address) }

// Start implements agent.Host.
func (n *Node) Start(program agent.Program) (agent.Process, error) {
	if program.Main == nil {
		return nil, errors.New("it is not part of this binary")
	}
	return startChild(n, program.Main, program.Command[1:]), nil
}

// MakeFolder implements agent.Host.
func (*Node) MakeFolder(string) error { return nil }

// WriteFile implements agent.Host.
func (n *Node) WriteFile(path string, data []byte) error {
	return n.onDisk("write", path, func(files map[string]*content) error {
		files[path] = &content{data}
		return nil
	})
}

// RemoveAll implements agent.Host.
func (n *Node) RemoveAll(path string) error { return n.Remove(path) }

// DiskIsFull implements agent.Host.
func (*Node) DiskIsFull(string) bool { return false }

// CanStall implements agent.Host. Virtual time waits for a busy machine.
func (*Node) CanStall() bool { return false }
