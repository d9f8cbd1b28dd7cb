package nemesis

import (
	"context"
	"strings"

	"github.com/zkchaos/zkchaos/scenarios"
)

func init() {
	verbs[scenarios.Cut] = verb{run: cut}
	register(Nemesis{
		Name:  "cut",
		About: "drops what a node sends, or what it is sent, but not both",
		draw: func(d *dice) []scenarios.Step {
			node := d.linked()
			step := scenarios.Step{Verb: scenarios.Cut, Targets: node, For: d.shortOrLong()}
			if d.chance(0.5) {
				step.Targets, step.To = []string{scenarios.RoleServers}, node
			}
			return []scenarios.Step{step}
		},
	})
}

func cut(ctx context.Context, f *fault) error {
	to, err := f.farEnd(ctx)
	if err != nil {
		return err
	}
	// A node that is alone at one end is no part of the other.
	senders, receivers := f.targets, to
	switch {
	case len(senders) == 1 && len(receivers) > 1:
		receivers = without(receivers, senders)
	case len(receivers) == 1 && len(senders) > 1:
		senders = without(senders, receivers)
	}
	f.beginAs(strings.Join(senders, ", ") + " cannot send to " + strings.Join(receivers, ", "))
	return f.impair(ctx, f.oneWay(dropAll, f.targets, to), blocked)
}
