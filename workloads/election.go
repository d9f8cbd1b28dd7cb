package workloads

import (
	"context"

	"github.com/zkchaos/zkchaos/history"
)

func loadElections(ctx context.Context, s Seat) {
	onEachPath(ctx, s, func(w *worker) {
		if w.observes() && w.do(Command{Op: history.Watch}).Outcome != history.Unsupported {
			return
		}
		for w.running() {
			w.takeTurn(Command{Op: history.Acquire}, 0)
		}
	})
}

// observes reports whether the client follows this election instead of standing
// in it. It never does both: on the wire, an observer's watch on the parent would
// look like that of a candidate in a herd.
func (w *worker) observes() bool {
	if len(w.Paths) == 1 {
		return w.Index%3 == 2
	}
	return (w.Index+1)%len(w.Paths) == w.place
}
