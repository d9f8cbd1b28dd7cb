package cluster

import (
	"context"

	"github.com/zkchaos/zkchaos/cluster/internal/agent"
	"github.com/zkchaos/zkchaos/cluster/internal/tap"
)

// Armed is a trap that has been set. From when it springs until Finish it holds its
// frame, the later frames of that connection, and the client's new connections.
// Acting on a frame or connection that is already gone does nothing.
type Armed struct {
	// Sprung receives a description of the frame, once, when the trap springs.
	Sprung <-chan string

	node *node
	id   int64
}

// Arm sets a trap on client's connections.
func (c *Cluster) Arm(ctx context.Context, client string, trap Trap) (*Armed, error) {
	n, err := find(c.clients, "client", client)
	if err != nil {
		return nil, err
	}
	sprung := make(chan string, 1)
	armed := &Armed{Sprung: sprung, node: n, id: n.lastID.Add(1)}
	n.traps.Store(armed.id, func(at agent.Sprung) { sprung <- at.Frame })
	if _, err := n.call(ctx, agent.Request{Verb: agent.Arm, TrapID: armed.id, Trap: new(tap.Trap(trap))}); err != nil {
		n.traps.Delete(armed.id)
		return nil, err
	}
	return armed, nil
}

// Deliver passes on the trapped frame, and no other.
func (a *Armed) Deliver(ctx context.Context) error { return a.act(ctx, agent.Deliver) }

// DeliverLast passes on the trapped frame and closes its connection, as one event.
func (a *Armed) DeliverLast(ctx context.Context) error { return a.act(ctx, agent.DeliverLast) }

// Drop discards the trapped frame.
func (a *Armed) Drop(ctx context.Context) error { return a.act(ctx, agent.Drop) }

// Disconnect closes the trapped connection, and drops what is held on it.
func (a *Armed) Disconnect(ctx context.Context) error { return a.act(ctx, agent.Disconnect) }

// Finish delivers what is still held, or disarms a trap that never sprang.
func (a *Armed) Finish(ctx context.Context) error {
	defer a.node.traps.Delete(a.id)
	return a.act(ctx, agent.Finish)
}

func (a *Armed) act(ctx context.Context, verb agent.Verb) error {
	_, err := a.node.call(ctx, agent.Request{Verb: verb, TrapID: a.id})
	return err
}
