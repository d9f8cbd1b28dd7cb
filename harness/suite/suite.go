// Package suite proposes the trials of a matrix of scenarios, for a time or for some rounds.
package suite

import (
	"cmp"
	"context"
	"math/rand/v2"
	"slices"
	"sync"
	"time"

	"github.com/zkchaos/zkchaos/harness/batch"
	"github.com/zkchaos/zkchaos/harness/explore"
	"github.com/zkchaos/zkchaos/harness/ledger"
	"github.com/zkchaos/zkchaos/history"
	"github.com/zkchaos/zkchaos/history/identity"
	"github.com/zkchaos/zkchaos/scenarios"
	"github.com/zkchaos/zkchaos/scenarios/known"
)

// Suite is a set of cells. Plan it, and then Run it.
type Suite struct {
	Name string

	cells       []cell
	shard       Shard
	unavailable []history.NotRun

	mu     sync.Mutex
	took   map[string]time.Duration // each cell's last trial
	failed map[string]int           // each cell's errors in a row
	// explored sums the explorations that have ended, and exploring is the one that runs.
	explored  *history.Exploration
	exploring *explore.Explorer
}

// Options say how long a suite runs.
type Options struct {
	Seed int64
	// Budget is the time to fill, shrinking included. Without one, each cell runs Rounds times.
	Budget time.Duration
	Rounds int
	// Shrink is the most time for shrinking one new failure.
	Shrink time.Duration
	// Parallel is how many trials of an exploration run at once, or 0.
	Parallel int
}

// errorsInARow is how often a cell may end in an error before it is left alone: a
// driver that dies at once would otherwise fill the night and the disk.
const errorsInARow = 3

// mostShrunk is how many new findings a night shrinks.
const mostShrunk = 5

// Cells returns how many cells Plan found that can run here.
func (s *Suite) Cells() int { return len(s.cells) }

// Run tries every cell before any a second time, and then has the new findings shrunk.
func (s *Suite) Run(ctx context.Context, l *ledger.Ledger, o Options) {
	s.took, s.failed = map[string]time.Duration{}, map[string]int{}
	l.Describe = s.describe
	shrinking := ledger.Shrinking{Most: mostShrunk, Each: o.Shrink, EachVirtual: o.Shrink, Pool: l.Pool}
	if o.Budget > 0 {
		shrinking.Deadline = time.Now().Add(o.Budget)
	}
	// A budget too short for every cell then reaches other ones each night.
	rand.New(rand.NewPCG(uint64(o.Seed), 0)).Shuffle(len(s.cells), func(i, j int) { s.cells[i], s.cells[j] = s.cells[j], s.cells[i] })
	s.exploreCells(ctx, l, o)

	started := 0
	hasTimeFor := func(c cell) bool {
		reserve := min(l.TimeToShrink(shrinking), o.Budget/3)
		return o.Budget == 0 || started == 0 || s.fits(c, time.Until(shrinking.Deadline)-reserve)
	}
	for round := 0; o.Budget > 0 || round < o.Rounds; round++ {
		before := started
		for i, c := range s.cells {
			due := func() bool { return c.explore == 0 && l.Err() == nil && hasTimeFor(c) && !s.broken(c) }
			if due() && s.start(ctx, l, c, s.seedOf(i, round, o), due) {
				started++
			}
		}
		if started == before {
			break
		}
	}
	l.Pool.Wait()
	l.Shrink(ctx, shrinking)
}

// seedOf gives each trial of a suite another seed, in any shard. A cell that has a seed starts from that.
func (s *Suite) seedOf(place, round int, o Options) int64 {
	if own := s.cells[place].scenario; own.HasSeed() {
		return own.Seed + int64(round)
	}
	return o.Seed + int64((round*len(s.cells)+place)*s.shard.Of+s.shard.Index-1)
}

// start waits for room, and starts a trial of the cell if it is still due by then.
func (s *Suite) start(ctx context.Context, l *ledger.Ledger, c cell, seed int64, due func() bool) bool {
	p := ledger.Proposal{
		Job:  batch.Job{Scenario: c.scenario.Seeded(seed), Cell: c.name, Matrix: c.matrix},
		Read: func(t history.Trial, _ string) ledger.Keep { return s.noteTrial(c, t) },
	}
	decided := make(chan bool)
	begun := l.Pool.Go(ctx, p.Scenario, func() {
		wanted := due()
		decided <- wanted
		if wanted {
			l.Try(ctx, p)
		}
	})
	return begun && <-decided
}

// fits reports whether most of a trial fits in the time that is left.
func (s *Suite) fits(c cell, left time.Duration) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return left > cmp.Or(s.took[c.name], c.scenario.Duration, scenarios.DefaultDuration)*3/4
}

func (s *Suite) broken(c cell) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.failed[c.name] >= errorsInARow
}

// noteTrial keeps only the scenario of a trial that was judged beyond doubt and shows nothing new.
func (s *Suite) noteTrial(c cell, t history.Trial) ledger.Keep {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.took[c.name] = time.Duration(t.Seconds * float64(time.Second))
	s.failed[c.name]++
	if t.Verdict != history.Error {
		s.failed[c.name] = 0
	}
	isNew := func(seen identity.Sighting) bool { return known.As(t, seen.Identity) == "" }
	if !t.Judged() || len(t.Reasons) > 0 || slices.ContainsFunc(identity.In(t), isNew) {
		return ledger.Everything
	}
	return ledger.ScenarioOnly
}

func (s *Suite) describe(r *history.Result) {
	s.mu.Lock()
	defer s.mu.Unlock()
	r.Suite = &history.Suite{Name: s.Name, Of: s.shard.Of, Shards: []int{s.shard.Index}, NotRun: slices.Clone(s.unavailable)}
	if s.explored != nil {
		r.Exploration = new(*s.explored)
	}
	if s.exploring != nil {
		r.Exploration = ledger.JoinExplorations(r.Exploration, s.exploring.Summary())
	}
	reached := map[string]bool{}
	for _, t := range r.Trials {
		reached[t.Cell] = true
	}
	for _, c := range s.cells {
		if !reached[c.name] {
			r.Suite.NotRun = append(r.Suite.NotRun, history.NotRun{Cell: c.name, Reason: "the suite ended before it was reached"})
		}
	}
}
