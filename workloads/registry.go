package workloads

import (
	"context"
	"fmt"

	"github.com/zkchaos/zkchaos/history"
)

func loadServices(ctx context.Context, s Seat) {
	onEachPath(ctx, s, func(w *worker) {
		w.do(Command{Op: history.Watch})
		if w.place == 0 {
			// This provider never leaves, so it must be listed again after every expiry.
			w.do(Command{Op: history.Register, Value: w.Name})
		}
		if !w.busy && !w.writes() {
			return
		}
		listed := make([]bool, 3)
		for w.running() {
			// Changes come back to back, to fall between a consumer's read and its watch.
			for _, i := range w.Rand.Perm(len(listed))[:1+w.Rand.IntN(len(listed))] {
				listed[i] = w.toggle(fmt.Sprintf("%s-%d", w.Name, i+1), listed[i])
			}
			if w.busy {
				w.rest(w.millis(100, 300))
			} else {
				w.rest(w.timeouts(0.75, 2.5))
			}
		}
	})
}

// toggle starts or ends a provider, and reports whether it may be listed now.
func (w *worker) toggle(provider string, listed bool) bool {
	if !listed {
		outcome := w.do(Command{Op: history.Register, Value: provider}).Outcome
		return outcome == history.OK || outcome == history.Unknown
	}
	outcome := history.Unsupported
	if w.chance(0.5) {
		outcome = w.do(Command{Op: history.Stop, Value: provider}).Outcome
	}
	if outcome == history.Unsupported {
		outcome = w.do(Command{Op: history.Deregister, Value: provider}).Outcome
	}
	return outcome != history.OK
}

func registerOnce(ctx context.Context, s Seat) {
	_, _ = s.Do(ctx, Command{Op: history.Register, Path: s.Paths[0], Value: s.Name + "-last"}) // The history has the outcome.
}
