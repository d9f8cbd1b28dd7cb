package shrink

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/zkchaos/zkchaos/history"
	"github.com/zkchaos/zkchaos/internal/runner/batch"
	"github.com/zkchaos/zkchaos/internal/scenario"
)

const (
	// A candidate that fails once is run confirmations more times before it is kept.
	confirmations = 3
	// The rate that is reported comes from this many new trials, since those that
	// chose the scenario were lucky by selection.
	measurements = 10
	// flakyTries is how often a candidate may miss while the best is itself flaky.
	flakyTries = 2
)

// search walks from the failing scenario to ever smaller ones.
type search struct {
	Shrinker
	failure Failure
	// trail holds each scenario that was kept, the best last.
	trail []Result
	tries map[string]int // by the candidate's text

	mu       sync.Mutex
	seeds    int64
	judged   int
	overhead time.Duration // what the last trial took beyond its steps
	trouble  error
}

func newSearch(sh Shrinker, f Failure) *search {
	whole := readable(f.Scenario)
	s := &search{Shrinker: sh, failure: f, tries: map[string]int{}, trail: []Result{{Scenario: tidy(whole)}}}
	if cut := tidy(cutAfter(whole, f.At)); length(cut) < length(whole) || len(cut.Steps) < len(s.best().Scenario.Steps) {
		s.trail = append(s.trail, Result{Scenario: cut})
	}
	return s
}

func (s *search) best() Result { return s.trail[len(s.trail)-1] }

func (r Result) steady() bool { return r.Trials > 0 && r.Seen == r.Trials }

func (r Result) beats(other Result) bool {
	return r.Seen > 0 && (other.Trials == 0 || r.Seen*other.Trials > other.Seen*r.Trials)
}

func (s *search) run(ctx context.Context) Result {
	for s.improve(ctx, fewerSteps) {
	}
	// Clients and time are what make a race likely, so only a steady failure can spare them.
	for _, cuts := range []func(scenario.Scenario) []scenario.Scenario{fewerClients, lessTime} {
		for s.best().steady() && s.improve(ctx, cuts) {
		}
	}
	return s.settle(ctx)
}

// improve tries the cuts of the best scenario, the boldest first, and keeps the first
// that fails as often. It reports whether there is reason to go on.
func (s *search) improve(ctx context.Context, cuts func(scenario.Scenario) []scenario.Scenario) bool {
	best, allowed := s.best(), flakyTries
	if best.steady() {
		allowed = 1
	}
	var candidates []scenario.Scenario
	offered := map[string]bool{}
	for _, c := range cuts(best.Scenario) {
		if text := string(scenario.Marshal(c)); len(c.Steps) > 0 && !offered[text] && s.tries[text] < allowed && c.Validate() == nil {
			candidates, offered[text] = append(candidates, c), true
		}
	}
	for round := range slices.Chunk(candidates, s.Pool.Width(best.Scenario)) {
		if !s.hasTimeFor(ctx, round) {
			return false
		}
		results := s.try(ctx, round, 1)
		for _, c := range round {
			s.tries[string(scenario.Marshal(c))]++
		}
		for _, r := range results {
			if r.Seen == 0 {
				continue
			}
			again := s.try(ctx, []scenario.Scenario{r.Scenario}, confirmations)[0]
			again.Seen, again.Trials = again.Seen+1, again.Trials+1
			if ctx.Err() == nil && !best.beats(again) {
				s.keep(again)
				return true
			}
			if !s.hasTimeFor(ctx, round) {
				return false
			}
		}
	}
	return len(candidates) > 0
}

func (s *search) keep(r Result) {
	s.trail = append(s.trail, r)
	s.say("kept", r)
}

func (s *search) say(what string, r Result) {
	s.Say(fmt.Sprintf("%s steps: %d, clients: %d, length: %.1f s; seen %d of %d",
		what, len(r.Scenario.Steps), len(r.Scenario.Clients), length(r.Scenario).Seconds(), r.Seen, r.Trials))
}

// hasTimeFor keeps enough of the budget to confirm one of these candidates, to measure
// the best, and to measure once more if that turns out flaky.
func (s *search) hasTimeFor(ctx context.Context, round []scenario.Scenario) bool {
	longest := slices.MaxFunc(round, func(a, b scenario.Scenario) int { return int(length(a) - length(b)) })
	deadline, _ := ctx.Deadline()
	reserve := min(2*s.timeFor(s.best().Scenario, measurements), s.Budget*2/5)
	return ctx.Err() == nil && time.Until(deadline) > reserve+s.timeFor(longest, 1)+s.timeFor(longest, confirmations)
}

func (s *search) timeFor(c scenario.Scenario, trials int) time.Duration {
	width := s.Pool.Width(c)
	return time.Duration((trials+width-1)/width) * (length(c) + s.overhead)
}

// settle measures the best scenario. While it is flaky and time is left, it tries
// ones that give the failure more chances, and then those that were kept before.
func (s *search) settle(ctx context.Context) Result {
	best := s.best()
	options := []scenario.Scenario{best.Scenario}
	for i := len(s.trail) - 2; i >= 0 && len(s.trail[i].Scenario.Steps) <= max(readableSteps, len(best.Scenario.Steps)); i-- {
		options = append(options, s.trail[i].Scenario)
	}
	// The earliest scenario of a readable size has had the least taken from it.
	fullest := options[len(options)-1]
	options = slices.Concat(options[:1], moreChances(best.Scenario), options[1:], moreChances(fullest))
	if best.Trials > 0 && !best.steady() && len(options) > 1 {
		options[0], options[1] = options[1], options[0]
	}

	var measured Result
	for _, option := range options {
		deadline, _ := ctx.Deadline()
		if measured.steady() || ctx.Err() != nil {
			break
		}
		if measured.Seen > 0 && time.Until(deadline) < s.timeFor(option, measurements) {
			continue
		}
		r := s.try(ctx, []scenario.Scenario{option}, measurements)[0]
		if r.Trials == measurements || r.Trials > best.Trials && measured.Trials == 0 {
			s.say("measured", r)
			if r.beats(measured) || measured.Trials == 0 {
				measured = r
			}
		}
	}
	if measured.Trials == 0 {
		return best
	}
	if measured.Seen == 0 && best.Seen > 0 {
		best.Trials += measured.Trials
		return best
	}
	return measured
}

// try runs each candidate so many times, side by side.
func (s *search) try(ctx context.Context, candidates []scenario.Scenario, times int) []Result {
	results := make([]Result, len(candidates))
	for i, c := range candidates {
		results[i].Scenario = c
		for range times {
			// Repeats advance the seed, so the result must not rest on one.
			seeded := c.Seeded(c.Seed + s.seeds)
			s.seeds++
			s.Pool.Go(ctx, c, func() { s.runOnce(ctx, seeded, &results[i]) })
		}
	}
	s.Pool.Wait()
	return results
}

func (s *search) runOnce(ctx context.Context, c scenario.Scenario, r *Result) {
	trial := history.Trial{Verdict: history.Error}
	dir, err := os.MkdirTemp(s.Scratch, "candidate-")
	if err == nil {
		trial, _ = s.Run(ctx, c, dir, nil)
		err = os.RemoveAll(dir)
	}
	if ctx.Err() != nil {
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	r.Trials++
	if trial.Verdict == history.Error {
		s.trouble = errors.Join(err, errors.New(strings.Join(trial.Reasons, "\n")))
		return
	}
	s.judged++
	s.overhead = max(0, time.Duration(trial.Seconds*float64(time.Second))-length(c))
	if check, violated := batch.Violation(trial, s.failure.Check.Property); violated && check.Blame == s.failure.Check.Blame {
		r.Seen++
		for _, also := range batch.Violations(trial) {
			r.violated = append(r.violated, also.Property)
		}
	}
}
