// Package explore finds bugs that no scenario aims at. It watches a client go through a workload's
// scripts, tries each fault at each frame that it saw, does the same to the frames of recovery, runs
// combinations of faults against the servers, and tries each fault at each packet between them.
// Every trial is a plain scenario.
package explore

import (
	"context"
	"math/rand/v2"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/zkchaos/zkchaos/cluster"
	"github.com/zkchaos/zkchaos/harness/batch"
	"github.com/zkchaos/zkchaos/harness/ledger"
	"github.com/zkchaos/zkchaos/history"
)

// DefaultLimit bounds an exploration that has no budget.
const DefaultLimit = 5 * time.Minute

// Options say how far an exploration goes.
type Options struct {
	// Budget is the time to fill, shrinking included. Without one, the exploration ends when
	// its map is full, or after DefaultLimit.
	Budget time.Duration
	// FailFast ends the search at the first finding.
	FailFast bool
	// Repeat is how often each fault is tried at each point. Parallel is how many trials run at once. Both may be 0.
	Repeat, Parallel int
	// NoShrink leaves shrinking to the caller.
	NoShrink bool
}

// Explorer is one exploration. It is safe to ask for its Summary while it runs.
type Explorer struct {
	Options
	ledger *ledger.Ledger
	pool   *batch.Pool

	began, deadline  time.Time
	stop             context.CancelFunc // ends the search
	stoppedAtFinding atomic.Bool

	mu      sync.Mutex
	changed *sync.Cond // a trial has ended
	running int
	// width is how many trials may run however busy the machine is. Up to idleWidth may while it has idle cores.
	width, idleWidth int
	// hasIdleCores is set if the cores have been idle enough, since the last trial began, for one more.
	hasIdleCores bool
	targets      []*target
	dice         *rand.Rand
	seed         int64
	// firstPassIsDue is set once a search of servers turns to the first pass over its clients.
	firstPassIsDue bool
	searched       time.Duration // set when the search has ended
	longestOverlap *history.Overlap
}

// New returns an exploration of jobs that have been through Plan, whose trials go to l.
func New(l *ledger.Ledger, jobs []batch.Job, o Options) *Explorer {
	e := &Explorer{Options: o, ledger: l, seed: jobs[0].Scenario.Seed}
	e.changed, e.dice = sync.NewCond(&e.mu), rand.New(rand.NewPCG(uint64(e.seed), 0))
	for _, job := range jobs {
		e.targets = append(e.targets, targetsOf(job, max(o.Repeat, 1))...)
	}
	for _, t := range e.targets {
		t.thorough = o.Budget > 0
	}
	e.targets = append(e.targets, packetTargets(e.targets, rand.New(rand.NewPCG(uint64(e.seed), 1)))...)
	e.setWidth()
	e.pool = batch.NewPool(e.width)
	return e
}

// Run searches, and then shrinks what it found.
func (e *Explorer) Run(ctx context.Context) {
	limit := e.Budget
	if limit == 0 {
		limit = DefaultLimit
	}
	e.mu.Lock()
	e.began = time.Now()
	e.deadline = e.began.Add(limit)
	e.mu.Unlock()

	search, stop := context.WithDeadline(ctx, e.deadline)
	e.stop = stop
	stopShowing := e.ledger.Progress.Follow("explore", e.status)
	var trials, gauge sync.WaitGroup
	if e.Parallel == 0 {
		gauge.Go(func() { e.watchCores(search) })
	}
	for run := e.take(search); run != nil; run = e.take(search) {
		trials.Go(func() { run(ctx) })
	}
	trials.Wait()
	stop()
	gauge.Wait()
	stopShowing()
	e.mu.Lock()
	e.searched = time.Since(e.began)
	// Shrinking gets no less than it would after a search of full length. With the start and the report, that is within a minute.
	if e.isBrief() && e.targets[0].base.Runtime == cluster.Virtual {
		e.deadline = e.began.Add(max(e.searched, ApplicationLimit) + leastTimeToShrink)
	}
	e.mu.Unlock()
	if !e.NoShrink {
		sh := e.shrinking()
		// An application's trial costs seconds even in virtual time, so it may use whatever the search has left.
		if e.FailFast || slices.ContainsFunc(e.targets, (*target).isApplication) {
			sh.EachVirtual = sh.Each
		}
		e.ledger.Shrink(ctx, sh)
	}
}

func (e *Explorer) shrinking() ledger.Shrinking {
	sh := ledger.Shrinking{Most: 8, Each: 45 * time.Second, EachVirtual: 8 * time.Second, Deadline: e.deadline, Pool: e.pool}
	if e.FailFast {
		sh.Most = 1
	}
	return sh
}

// timeToShrink is what the search leaves of the budget.
func (e *Explorer) timeToShrink() time.Duration {
	if e.NoShrink {
		return 0
	}
	return min(e.ledger.TimeToShrink(e.shrinking()), e.deadline.Sub(e.began)/3)
}

// take waits for a trial to run, and returns nil when there will be none. The search's end cuts the
// trial short, but not the confirmation of what it showed, which has the context that run is given.
func (e *Explorer) take(search context.Context) (run func(context.Context)) {
	e.mu.Lock()
	defer e.mu.Unlock()
	for search.Err() == nil && e.ledger.Err() == nil && time.Until(e.deadline) > e.timeToShrink() && !e.hasDoneEnough() {
		e.firstPassIsDue = e.firstPassIsDue || e.isTimeForFirstPass(time.Now())
		e.followFallbacks(search)
		if !e.hasRoom() {
			e.changed.Wait()
			continue
		}
		for _, t := range e.inTurn() {
			if a := e.nextAttempt(t); a != nil {
				e.running, e.hasIdleCores = e.running+1, false
				return e.timed(search, a)
			}
		}
		if e.running == 0 {
			break
		}
		e.changed.Wait()
	}
	return nil
}

// hasDoneEnough ends a search of applications that has no budget at ApplicationLimit, if it has made its first pass or found something.
func (e *Explorer) hasDoneEnough() bool {
	if !e.isBrief() || time.Since(e.began)+min(e.timeToShrink(), ApplicationLimit/3) < ApplicationLimit {
		return false
	}
	return e.ledger.Found() > 0 || !slices.ContainsFunc(e.targets, (*target).inFirstPass)
}

func (e *Explorer) isBrief() bool {
	return e.Budget == 0 && !slices.ContainsFunc(e.targets, func(t *target) bool { return t.host == nil && !t.isApplication() })
}

// inTurn puts first the targets whose first pass comes before all else, and among equals those that have had the least time.
func (e *Explorer) inTurn() []*target {
	var urgent, others []*target
	for _, t := range e.targets {
		if e.holdsBackLoad(t) {
			urgent = append(urgent, t)
		} else {
			others = append(others, t)
		}
	}
	leastTime := func(a, b *target) int { return int(a.spent)/a.share - int(b.spent)/b.share }
	slices.SortStableFunc(urgent, leastTime)
	slices.SortStableFunc(others, leastTime)
	return append(urgent, others...)
}

// holdsBackLoad reports whether trials under load must wait for the target's first pass. Where they are
// what the search is for, they need not until that can be put off no longer.
func (e *Explorer) holdsBackLoad(t *target) bool {
	return t.inFirstPass() && (!t.doubtsOnlyServers() || e.firstPassIsDue)
}

// timed charges a trial to its target: by a guess at first, so that trials that start together are spread.
func (e *Explorer) timed(search context.Context, a *attempt) func(context.Context) {
	charge := func(d time.Duration) {
		if a.target.spent += d; a.combination != nil {
			a.target.spentOnLoad += d
		}
	}
	guess := 5 * a.timeout
	if a.Runtime == cluster.Virtual {
		guess = 100 * time.Millisecond
	}
	charge(guess)
	return func(ctx context.Context) {
		took := e.try(ctx, search, a)
		e.mu.Lock()
		defer e.mu.Unlock()
		charge(took - guess)
		a.countRunning(-1)
		e.running--
		e.changed.Broadcast()
	}
}

// nextAttempt returns the target's next trial, or nil if it has none for now.
func (e *Explorer) nextAttempt(t *target) *attempt {
	if t.leftAlone() {
		return nil
	}
	if plans := t.takeScript(); plans != nil {
		return e.attemptPlans(t, plans)
	}
	if t.host != nil && !t.watched {
		t.watched = t.host.watched && !e.holdsBackLoad(t.host)
	}
	if !t.watched {
		return nil
	}
	fills := e.Budget > 0
	loadIsDue := float64(t.spentOnLoad) < t.loadShare*float64(t.spent)
	if loadIsDue && !e.holdsBackLoad(t) {
		if a := e.attemptCombination(t, fills); a != nil {
			return a
		}
	}
	plans := t.takePlacements()
	if len(plans) == 0 && fills && len(t.unwatched) == 0 {
		plans = t.takeLeads(e.dice)
	}
	if len(plans) > 0 {
		return e.attemptPlans(t, plans)
	}
	return e.attemptCombination(t, fills)
}
