package nemesis

import (
	"context"

	"github.com/zkchaos/zkchaos/internal/scenario"
)

func init() {
	verbs[scenario.Isolate] = verb{run: isolate}
	register(Nemesis{
		Name:  "blackhole",
		About: "cuts a node off from servers and clients alike, and closes nothing",
		draw: func(d *dice) []scenario.Step {
			return []scenario.Step{{Verb: scenario.Isolate, Targets: d.node(), For: d.shortOrLong()}}
		},
	})
}

func isolate(ctx context.Context, f *fault) error {
	f.begin("cut off from every node")
	return f.impair(ctx, f.blackHole(f.targets...), blocked)
}
