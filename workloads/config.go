package workloads

import (
	"context"
	"fmt"
	"sync/atomic"

	"github.com/zkchaos/zkchaos/history"
)

// valuesMade numbers the values written, so that they stay unique when a client
// is started again with the same name and seed.
var valuesMade atomic.Int64

func newSet(client string) Command {
	return Command{Op: history.Set, Value: fmt.Sprintf("%s-%d", client, valuesMade.Add(1))}
}

func loadKeys(ctx context.Context, s Seat) {
	onEachPath(ctx, s, func(w *worker) {
		w.do(Command{Op: history.Watch})
		for w.running() && w.busy {
			w.useKey()
			w.rest(w.millis(30, 90))
		}
		for w.running() && w.writes() {
			w.setInBurst()
			w.rest(w.timeouts(0.75, 2.5))
		}
	})
}

func (w *worker) useKey() {
	switch draw := w.Rand.Float64(); {
	case draw < 0.05:
		w.setInBurst()
	case draw < 0.2:
		w.do(newSet(w.Name))
	case draw < 0.45:
		read := w.do(Command{Op: history.Get})
		if read.Outcome == history.OK && read.Version != nil {
			w.rest(w.millis(0, 20)) // Room for a rival's write, so that conditions collide.
			set := newSet(w.Name)
			set.Version = read.Version
			w.do(set)
		}
	case draw < 0.75:
		w.do(Command{Op: history.Get, Barrier: history.BehindWrite})
	case draw < 0.8:
		w.do(Command{Op: history.Get, Barrier: history.BehindSync})
	default:
		w.do(Command{Op: history.Get})
	}
}

// setInBurst writes back to back, to fall between a subscriber's read and its watch.
func (w *worker) setInBurst() {
	for range 2 + w.Rand.IntN(3) {
		w.do(newSet(w.Name))
	}
}

func setOnce(ctx context.Context, s Seat) {
	set := newSet(s.Name)
	set.Path = s.Paths[0] // Not a quiet key, where it would mend a stale view.
	_, _ = s.Do(ctx, set) // The history has the outcome.
}
