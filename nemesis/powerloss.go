package nemesis

import (
	"context"
	"errors"

	"github.com/zkchaos/zkchaos/internal/scenario"
)

func init() {
	verbs[scenario.PowerLoss] = verb{needs: needsBundled, serversOnly: true, run: powerLoss}
	register(Nemesis{
		Name:  "power-loss",
		About: "cuts the power of one server or all, dropping what was not synced (bundled server only)",
		needs: needsBundled,
		draw: func(d *dice) []scenario.Step {
			targets := []string{scenario.RoleServers}
			if d.chance(0.25) {
				targets = d.server()
			}
			// A slow disk first, or there would seldom be anything unsynced to lose.
			return []scenario.Step{
				{Verb: scenario.SlowDisk, Targets: targets, By: d.span(0.05, 0.15), For: scenario.Span{Timeouts: 0.2}},
				wait(scenario.Span{Timeouts: 0.21}),
				{Verb: scenario.PowerLoss, Targets: targets, For: d.span(0.1, 0.5)},
			}
		},
	})
}

func powerLoss(ctx context.Context, f *fault) error {
	f.begin("without power")
	err := f.onEach(func(server string) error {
		return f.doom(ctx, server, "power-loss", func(figures map[string]float64) {
			f.landed("%s stopped, and lost %.0f bytes that were not synced", server, figures["dropped_bytes"])
		})
	})
	// Whatever the answers were, some of the servers may be gone.
	if err := errors.Join(f.suspend(ctx, down, f.targets...), err); err != nil {
		return err
	}
	f.hold()
	return nil
}
