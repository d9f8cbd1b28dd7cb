package agent

import (
	"time"

	"github.com/zkchaos/zkchaos/cluster/internal/process"
	"github.com/zkchaos/zkchaos/history"
)

// starvationPeriod is how often a program's threads are asked how long they waited for a processor.
const starvationPeriod = 200 * time.Millisecond

// watchForStalls records when the machine did not run us, so that a check does
// not blame a client for the time.
func (a *agent) watchForStalls() {
	last := a.host.Monotonic()
	a.every(heartbeat, func() {
		now := a.host.Monotonic()
		if gap := now - last; time.Duration(gap) > heartbeat+stallTime {
			a.emit(history.Event{Kind: history.Stall, Nanos: gap})
		}
		last = now
	})
}

// watchForStarvation records when the machine did not run our program. The scheduler favours what
// mostly sleeps, so an agent can be on time while a JVM beside it gets a tenth of what it needs.
func (a *agent) watchForStarvation() {
	var before map[string]time.Duration
	a.every(starvationPeriod, func() {
		r := a.program.current.Load()
		if r == nil {
			return
		}
		now := process.RunQueueWaits(r.ID())
		if waited := starvation(before, now); waited > 0 {
			a.emit(history.Event{Kind: history.Starved, Nanos: int64(waited)})
		}
		before = now
	})
}

// starvation is the longest that a thread waited in one period, if that is much of it. A quarter
// of each period always counts as run, so that no load can put a deadline off for ever.
func starvation(before, now map[string]time.Duration) (longest time.Duration) {
	for thread, total := range now {
		if earlier, known := before[thread]; known && total-earlier > starvationPeriod/4 {
			longest = max(longest, total-earlier)
		}
	}
	return min(longest, starvationPeriod*3/4)
}
