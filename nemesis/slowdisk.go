package nemesis

import (
	"context"

	"github.com/zkchaos/zkchaos/internal/scenario"
)

func init() {
	verbs[scenario.SlowDisk] = verb{needs: needsBundled, serversOnly: true, run: slowDisk}
	register(Nemesis{
		Name:  "slow-disk",
		About: "slows a server's syncs (bundled server only)",
		needs: needsBundled,
		draw: func(d *dice) []scenario.Step {
			targets := d.server()
			if d.chance(0.3) {
				targets = []string{scenario.RoleMajority}
			}
			return []scenario.Step{{Verb: scenario.SlowDisk, Targets: targets, By: d.span(0.02, 0.4), For: d.span(0.6, 1.2)}}
		},
	})
}

func slowDisk(ctx context.Context, f *fault) error {
	by := f.length(f.step.By)
	if by <= 0 {
		by = f.timeout() / 10
	}
	f.begin("taking %v longer for each sync", by)
	return f.tamper(ctx, []setting{{"slow-sync " + by.String(), "slow-sync 0s"}}, func(server string, before, after map[string]float64) {
		if slowed := after["slow_syncs"] - before["slow_syncs"]; slowed > 0 {
			f.landed("%.0f syncs of %s were slow", slowed, server)
		}
	})
}
