// Package firewall drops packets inside a container, with nftables.
package firewall

import "net/netip"

// Filter drops some of the packets that arrive at this node.
type Filter struct {
	// Peer is the node under whose name the dropped packets are counted.
	Peer string
	// Source and Share drop that share, from 0 to 1, of the packets from an address.
	Source netip.Addr
	Share  float64
	// Port, if set, instead drops every attempt to connect to that TCP port.
	Port uint16
}
