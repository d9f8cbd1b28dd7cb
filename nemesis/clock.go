package nemesis

import (
	"context"
	"fmt"
	"time"

	"github.com/zkchaos/zkchaos/internal/scenario"
)

func init() {
	verbs[scenario.Clock] = verb{needs: needsBundled, serversOnly: true, run: skewClock}
	register(Nemesis{
		Name:  "clock-jump",
		About: "sets a server's wall clock forward or back (bundled server only)",
		needs: needsBundled,
		draw: func(d *dice) []scenario.Step {
			jump := pick(d, -time.Hour, -10*time.Second, 10*time.Second, time.Hour)
			return []scenario.Step{{Verb: scenario.Clock, Targets: d.server(), By: scenario.Span{Fixed: jump}, For: d.span(0.3, 0.7)}}
		},
	}, Nemesis{
		Name:       "clock-fast",
		About:      "makes a server's timers run fast, which can expire sessions early (bundled server only)",
		ByNameOnly: true,
		needs:      needsBundled,
		draw: func(d *dice) []scenario.Step {
			return []scenario.Step{{Verb: scenario.Clock, Targets: d.server(), Rate: pick(d, 2.0, 4, 8), For: d.span(0.8, 1.5)}}
		},
	})
}

func skewClock(ctx context.Context, f *fault) error {
	if f.step.Rate == 0 {
		return jumpClock(ctx, f)
	}
	f.begin("with timers at %g times their speed", f.step.Rate)
	began := time.Now()
	return f.tamper(ctx, fmt.Sprintf("clock-rate %g", f.step.Rate), "clock-rate 1", func(server string, before, after map[string]float64) {
		if ticks := after["ticks"] - before["ticks"]; ticks > 0 && after["clock_rate"] == f.step.Rate {
			f.landed("%s counted %.0f ticks in %v", server, ticks, time.Since(began).Round(time.Millisecond))
		}
	})
}

func jumpClock(ctx context.Context, f *fault) error {
	by := f.length(f.step.By)
	f.begin("with the wall clock off by %v", by)
	return f.tamper(ctx, "clock-jump "+by.String(), "clock-jump 0s", func(server string, _, after map[string]float64) {
		if offset := after["clock_offset_ms"]; offset != 0 {
			f.landed("the clock of %s read %.0f ms off", server, offset)
		}
	})
}
