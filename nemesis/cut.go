package nemesis

import (
	"context"
	"strings"

	"github.com/zkchaos/zkchaos/internal/scenario"
)

func init() {
	verbs[scenario.Cut] = verb{run: cut}
	register(Nemesis{
		Name:  "cut",
		About: "drops what a node sends, or what it is sent, but not both",
		draw: func(d *dice) []scenario.Step {
			node := d.linked()
			step := scenario.Step{Verb: scenario.Cut, Targets: node, For: d.shortOrLong()}
			if d.chance(0.5) {
				step.Targets, step.To = []string{scenario.RoleServers}, node
			}
			return []scenario.Step{step}
		},
	})
}

func cut(ctx context.Context, f *fault) error {
	to, err := f.farEnd(ctx)
	if err != nil {
		return err
	}
	f.begin("cannot send to %s", strings.Join(to, ", "))
	return f.impair(ctx, f.oneWay(dropAll, f.targets, to), blocked)
}
