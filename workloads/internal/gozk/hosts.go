package gozk

import (
	"math/rand/v2"
	"slices"

	"github.com/go-zookeeper/zk"
)

// seededHosts is the library's own host provider, in an order that a seed can fix: the
// library shuffles with the global generator.
type seededHosts struct {
	zk.HostProvider
	order []string
	met   []string // the library's order, as far as it has shown
}

func newSeededHosts(servers []string, random rand.Source) *seededHosts {
	order := zk.FormatServers(servers)
	rand.New(random).Shuffle(len(order), func(i, j int) { order[i], order[j] = order[j], order[i] })
	return &seededHosts{HostProvider: zk.NewDNSHostProvider(), order: order}
}

// Next implements zk.HostProvider.
func (h *seededHosts) Next() (server string, retryStart bool) {
	server, retryStart = h.HostProvider.Next()
	if !slices.Contains(h.met, server) {
		h.met = append(h.met, server)
	}
	return h.order[slices.Index(h.met, server)%len(h.order)], retryStart
}
