package workloads

import (
	"context"

	"github.com/zkchaos/zkchaos/history"
)

func loadLocks(ctx context.Context, s Seat) {
	onEachPath(ctx, s, func(w *worker) {
		for w.running() {
			w.takeTurn(Command{Op: history.Acquire, WorkMS: inMS(w.millis(15, 35))}, 0.15)
		}
	})
}

// takeTurn acquires the worker's lock or leadership, keeps it for a while and gives it up.
func (w *worker) takeTurn(acquire Command, reentry float64) {
	acquire.WaitMS = w.patience()
	outcome := w.do(acquire).Outcome
	if outcome == history.Unsupported && acquire.WaitMS != nil {
		acquire.WaitMS = nil
		outcome = w.do(acquire).Outcome
	}
	if outcome == history.Unsupported {
		w.stop()
	}
	if outcome != history.OK {
		w.rest(w.millis(20, 80))
		return
	}
	// The wait is bounded so that a lock that is not reentrant does not stop the load.
	if w.chance(reentry) && w.do(Command{Op: history.Acquire, WaitMS: inMS(w.timeouts(0.1, 0.2))}).Outcome == history.OK {
		w.do(Command{Op: history.Release})
	}
	switch {
	case !w.busy:
		w.rest(w.timeouts(1.5, 3))
	case acquire.WorkMS == nil:
		w.rest(w.millis(20, 45))
	}
	w.do(Command{Op: history.Release})
	w.rest(w.millis(0, 20))
}

// patience draws how long an acquire may wait. Those that give up leave gaps in
// the middle of the queue, which the waiters behind them must not take for their turn.
func (w *worker) patience() *int64 {
	switch draw := w.Rand.Float64(); {
	case draw < 0.1:
		return inMS(0)
	case draw < 0.25 && w.busy:
		return inMS(w.millis(10, 100))
	case draw < 0.25:
		return inMS(w.timeouts(0.2, 1))
	}
	return nil
}

func acquireOnce(ctx context.Context, s Seat) {
	path := s.Paths[s.Index%len(s.Paths)]
	if m, err := s.Do(ctx, Command{Op: history.Acquire, Path: path}); err == nil && m.Outcome == history.OK {
		_, _ = s.Do(ctx, Command{Op: history.Release, Path: path}) // The history has the outcome.
	}
}
