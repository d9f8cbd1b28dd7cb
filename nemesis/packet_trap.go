package nemesis

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/zkchaos/zkchaos/cluster"
	"github.com/zkchaos/zkchaos/scenarios"
)

// trapsPacket reports whether the fault is a trap between servers. Such a one takes its aim when it
// fires: servers have no roles while they synchronise, other than by the link's end that they are at.
func (f *fault) trapsPacket() bool { return f.step.Frame == scenarios.Packet }

// trappedEnd returns the server that leader or follower names among the actions of a trap between servers.
func trappedEnd(ctx context.Context, role string) []string {
	if trap, _ := ctx.Value(insideTrap{}).(*fault); trap != nil {
		return trap.ends[role]
	}
	return nil
}

// trapPacket begins only when it fires. Until then the servers are whole, and are judged so.
func trapPacket(ctx context.Context, f *fault) (err error) {
	trap := cluster.PacketTrap{Kind: f.step.Op, Skip: max(f.step.Nth-1, 0)}
	switch f.step.Targets[0] {
	case scenarios.RoleLeader:
		trap.Leaders = f.dice.servers
	case scenarios.RoleFollower:
		trap.Learners = f.voters()
	default:
		if trap.Leaders, err = f.others(ctx, f.step.Targets); err != nil {
			return err
		}
		trap.Learners = trap.Leaders
		f.retarget(trap.Leaders)
	}
	armed, err := f.cluster.ArmPackets(ctx, trap)
	if err != nil {
		return err
	}
	f.listAsLatest(f.step.Targets[0])
	f.place()

	waiting := f.ending
	if !f.step.For.IsZero() {
		var stop context.CancelFunc
		waiting, stop = context.WithTimeout(waiting, f.length(f.step.For))
		defer stop()
	}
	caught, fired, err := armed.Await(ctx, waiting.Done())
	if err == nil && fired {
		subject := caught.Learner
		if slices.Contains(trap.Leaders, caught.Leader) {
			subject = caught.Leader
		}
		f.retarget([]string{subject})
		err = f.springAtPacket(ctx, armed, caught)
	}
	if err = errors.Join(err, armed.Finish(ctx)); err == nil && !fired {
		return missed(fmt.Sprintf("no %s came", f.step.Op))
	}
	f.sprung.Store(true)
	return err
}

func (f *fault) springAtPacket(ctx context.Context, armed *cluster.ArmedPackets, caught cluster.CaughtPacket) (err error) {
	f.ends = map[string][]string{scenarios.RoleLeader: {caught.Leader}, scenarios.RoleFollower: {caught.Learner}}
	f.begin("trapped at %s", f.step.Op)
	f.landed("caught %s from %s to %s, then %s", caught.QuorumPacket, caught.From, caught.To, describeActions(f.step.Then, nil))
	for _, action := range f.step.Then {
		switch {
		case action.Verb == scenarios.Deliver:
			err = armed.Deliver(ctx)
		case action.Verb == scenarios.Drop:
			err = armed.Drop(ctx)
		case action.Verb == scenarios.Disconnect && actsOnTrappedClient(action):
			err = armed.Disconnect(ctx)
		default:
			err = f.stage.Perform(context.WithValue(ctx, insideTrap{}, f), action)
		}
		if err != nil {
			return err
		}
	}
	return nil
}
