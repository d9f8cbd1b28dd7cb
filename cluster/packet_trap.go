package cluster

import (
	"context"
	"slices"

	"github.com/zkchaos/zkchaos/cluster/internal/agent"
	"github.com/zkchaos/zkchaos/cluster/internal/quorum"
	"github.com/zkchaos/zkchaos/history"
)

// PacketTrap selects the next packet of one kind between a leader and its learners.
type PacketTrap struct {
	// Kind is that of a history.QuorumPacket.
	Kind string
	// It looks at each link that has one of Leaders as its leader, or one of Learners as its learner.
	Leaders, Learners []string
	// Skip is how many such packets pass first, at each learner.
	Skip int
}

// CaughtPacket is the packet at which a trap sprang, and the ends of its link.
type CaughtPacket struct {
	history.QuorumPacket
	Leader, Learner string
}

// ArmedPackets is a trap between servers. Until Finish it holds its packet, and the later ones of
// that connection. If it caught the packet at one of its Leaders, it does so on each link of that leader.
type ArmedPackets struct {
	trap   PacketTrap
	sprung chan CaughtPacket
	parts  []*Armed // one at each learner, whose node relays both directions
}

// ArmPackets sets a trap between the servers.
func (c *Cluster) ArmPackets(ctx context.Context, trap PacketTrap) (*ArmedPackets, error) {
	armed := &ArmedPackets{trap: trap, sprung: make(chan CaughtPacket, 1)}
	for _, n := range c.servers {
		own := quorum.Trap{Kind: trap.Kind, Leaders: trap.Leaders, Skip: trap.Skip}
		if slices.Contains(trap.Learners, n.Name) {
			own.Leaders = n.Reaches
		}
		part := &Armed{node: n, id: n.lastID.Add(1)}
		armed.parts = append(armed.parts, part)
		n.traps.Store(part.id, func(sprung agent.Sprung) {
			caught := CaughtPacket{QuorumPacket: sprung.Packet, Leader: sprung.Packet.From, Learner: n.Name}
			if caught.Leader == n.Name {
				caught.Leader = caught.To
			}
			offer(armed.sprung, caught)
		})
		if _, err := n.call(ctx, agent.Request{Verb: agent.Arm, TrapID: part.id, PacketTrap: &own}); err != nil {
			return nil, err
		}
	}
	return armed, nil
}

// Await returns the first packet that is caught, and lets go of the links that the trap is not then
// meant to hold. ok is false if giveUp is closed first.
func (a *ArmedPackets) Await(ctx context.Context, giveUp <-chan struct{}) (caught CaughtPacket, ok bool, err error) {
	select {
	case caught = <-a.sprung:
	case <-giveUp:
		return caught, false, nil
	}
	return caught, true, a.each(func(part *Armed) (err error) {
		if slices.Contains(a.trap.Leaders, caught.Leader) {
			_, err = part.node.call(ctx, agent.Request{Verb: agent.KeepOnly, TrapID: part.id, Text: caught.Leader})
		} else if part.node.Name != caught.Learner {
			err = part.Finish(ctx)
		}
		return err
	})
}

// Deliver passes on the trapped packet, and no other.
func (a *ArmedPackets) Deliver(ctx context.Context) error { return a.act(ctx, (*Armed).Deliver) }

// Drop discards the trapped packet, and closes its connection at Finish.
func (a *ArmedPackets) Drop(ctx context.Context) error { return a.act(ctx, (*Armed).Drop) }

// Disconnect closes the trapped connection, and drops what is held on it.
func (a *ArmedPackets) Disconnect(ctx context.Context) error { return a.act(ctx, (*Armed).Disconnect) }

// Finish delivers what is still held, or disarms a trap that never sprang.
func (a *ArmedPackets) Finish(ctx context.Context) error { return a.act(ctx, (*Armed).Finish) }

func (a *ArmedPackets) act(ctx context.Context, do func(*Armed, context.Context) error) error {
	return a.each(func(part *Armed) error { return do(part, ctx) })
}

func (a *ArmedPackets) each(do func(*Armed) error) error {
	for _, part := range a.parts {
		if err := do(part); err != nil {
			return err
		}
	}
	return nil
}
