package cluster

import (
	"context"

	"github.com/zkchaos/zkchaos/cluster/internal/virtual"
)

// virtualRuntime has all nodes in this process, on a network and disks in memory.
type virtualRuntime struct{ world *virtual.World }

func (r virtualRuntime) now() int64 { return r.world.Monotonic() }

// open gives out the addresses, in the nodes' order: their agents start side by side.
func (r virtualRuntime) open(_ context.Context, nodes []*node) error {
	for _, n := range nodes {
		r.world.AddNode(n.Name, n.ServerID == 0)
	}
	return nil
}

func (r virtualRuntime) spawn(n *node) (runningAgent, []string, error) {
	n.Dir = "/" + n.Name
	return r.world.StartAgent(n.Name, n.log), []string{"zkchaos"}, nil
}

func (virtualRuntime) close() error { return nil }
