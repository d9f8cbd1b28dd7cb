package agent

import (
	"errors"
	"net"
	"net/netip"
	"slices"
	"sync"

	"github.com/zkchaos/zkchaos/cluster/internal/firewall"
	"github.com/zkchaos/zkchaos/cluster/internal/link"
	"github.com/zkchaos/zkchaos/history"
)

// links applies the rules to a node: in its relays and, in a container, in its kernel.
type links struct {
	*link.Network
	node     Node
	firewall firewall.Firewall

	mu    sync.Mutex
	ports map[string][]uint16 // where the program reaches each peer
}

func newLinks(node Node, stack link.Stack) *links {
	return &links{Network: link.New(node.Name, stack), node: node, ports: map[string][]uint16{}}
}

// listen opens a loopback port that leads to peer.
func (l *links) listen(peer string) (*link.Listener, error) {
	listener, err := l.Listen(peer)
	if err == nil {
		l.notePort(listener)
	}
	return listener, err
}

// listenAt is listen at an address that is already ours.
func (l *links) listenAt(peer, address string) (*link.Listener, error) {
	listener, err := l.ListenAt(peer, address)
	if err == nil {
		l.notePort(listener)
	}
	return listener, err
}

func (l *links) notePort(listener *link.Listener) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.ports[listener.Peer()] = append(l.ports[listener.Peer()], portOf(listener.Addr()))
}

func (l *links) setRules(rules []history.Rule, ips map[string]netip.Addr) error {
	if !l.node.Contained {
		return l.SetRules(rules)
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	filters, rest := splitRules(rules, l.node.Name, ips, l.ports)
	return errors.Join(l.firewall.Set(filters), l.SetRules(rest))
}

// splitRules turns the drops and losses between containers into filters for the
// kernel of self, and leaves the rest to its relays.
func splitRules(rules []history.Rule, self string, ips map[string]netip.Addr, ports map[string][]uint16) (filters []firewall.Filter, rest []history.Rule) {
	add := func(filter firewall.Filter) {
		if filter.Share > 0 && filter.Share < 1 || !slices.Contains(filters, filter) {
			filters = append(filters, filter)
		}
	}
	for _, rule := range rules {
		peer := rule.From
		if peer == self {
			peer = rule.To
		}
		if rule.From != self && rule.To != self || !ips[peer].IsValid() {
			continue // a tap on the host impairs its own connections
		}
		if rule.Drop {
			rule.Loss = 1
			// The program connects to a relay on loopback, and that must time out too.
			for _, port := range ports[peer] {
				add(firewall.Filter{Peer: peer, Port: port})
			}
		}
		if rule.To == self && rule.Loss > 0 {
			add(firewall.Filter{Peer: peer, Source: ips[peer], Share: rule.Loss})
		}
		rule.Drop, rule.Loss = false, 0
		rest = append(rest, rule)
	}
	return filters, rest
}

// totals counts what this node did to its traffic with peer, or with "" all peers.
func (l *links) totals(peer string) (link.Totals, error) {
	totals := l.Totals(peer)
	dropped, err := l.firewall.Dropped()
	for name, packets := range dropped {
		if peer == "" || peer == name {
			totals.Blocked += packets
		}
	}
	return totals, err
}

// ownIP is a container's address on its one network.
func ownIP() (netip.Addr, error) {
	addresses, err := net.InterfaceAddrs()
	for _, address := range addresses {
		if prefix, err := netip.ParsePrefix(address.String()); err == nil && prefix.Addr().Is4() && !prefix.Addr().IsLoopback() {
			return prefix.Addr(), nil
		}
	}
	return netip.Addr{}, errors.Join(errors.New("the container has no IPv4 address"), err)
}
