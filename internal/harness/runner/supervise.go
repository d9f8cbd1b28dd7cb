package runner

import (
	"fmt"
	"time"

	"github.com/zkchaos/zkchaos/history"
)

// The harness times its own heartbeat, so that checks can tell a slow system from a slow machine.
const (
	heartbeat = 20 * time.Millisecond
	stallFrom = 100 * time.Millisecond
)

// supervise watches the harness itself, and what the trial rests on.
func (t *Trial) supervise() {
	for last := time.Now(); ; last = time.Now() {
		select {
		case <-t.ctx.Done():
			return
		case err := <-t.cluster.Failed():
			t.abort(err)
		case e := <-t.crashes:
			// The trial goes on, since the history may yet show why.
			t.Fail(t.withLog(e.Node, "server %s stopped by itself (%s)", e.Node, e.Text))
		case <-time.After(heartbeat):
			if late := time.Since(last) - heartbeat; late > stallFrom {
				t.record(history.Event{Kind: history.Stall, Nanos: int64(late)})
			}
			if err := t.history.Err(); err != nil {
				t.abort(fmt.Errorf("the history could not be written: %w", err))
			}
		}
	}
}

// crashes holds the exits of servers until supervise reports them: one may come
// while the cluster is still starting.
type crashes chan history.Event

func (c crashes) add(e history.Event) {
	select {
	case c <- e:
	default:
	}
}

func (t *Trial) report(progress func(Progress)) {
	for ok := true; ok; ok = sleep(t.ctx, 250*time.Millisecond) {
		t.mu.Lock()
		now := t.progress
		t.mu.Unlock()
		now.Operations = int(t.operations.Load())
		progress(now)
	}
}
