// Package shrink cuts a failing scenario down to the fewest steps, clients and
// seconds that still violate the same property.
package shrink

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/zkchaos/zkchaos/cluster"
	"github.com/zkchaos/zkchaos/history"
	"github.com/zkchaos/zkchaos/internal/harness/campaign/batch"
	"github.com/zkchaos/zkchaos/internal/harness/runner"
	"github.com/zkchaos/zkchaos/internal/scenario"
)

// Failure is a violation that a trial showed.
type Failure struct {
	// Scenario has the trial's steps, and a runtime that this machine has.
	Scenario scenario.Scenario
	Check    history.Check
	At       batch.Moment
}

// Open reads the violation of a property from a saved history, whose trial is given.
func Open(file string, trial history.Trial, property string) (Failure, error) {
	check, violated := batch.Violation(trial, property)
	if !violated {
		return Failure{}, fmt.Errorf("%s shows no violation of %s", file, property)
	}
	s, err := batch.SavedScenario(file)
	if err != nil {
		return Failure{}, err
	}
	at, err := batch.MomentOf(file, check)
	return Failure{s, check, at}, err
}

// Result is a scenario, and how often it showed the violation.
type Result struct {
	Scenario     scenario.Scenario
	Seen, Trials int

	// Unconfirmed says that those trials were virtual: none on the scenario's own runtime ended in time.
	Unconfirmed bool

	violated     []string // every property that those trials violated
	failingSeeds []int64
}

// Shrinker says how to shrink.
type Shrinker struct {
	// Budget bounds the whole of Shrink, but for removing the last clusters.
	Budget time.Duration
	Pool   *batch.Pool
	Run    batch.RunFunc
	// Virtual has the search run in virtual time where the scenario allows it. What it
	// finds is then confirmed on the scenario's own runtime.
	Virtual bool
	// Say is told of each cut that held.
	Say func(line string)
}

// Shrink returns the smallest scenario that it found to fail reliably. Its Seen is 0
// if nothing failed again. When ctx ends, it returns the best so far. An error is
// that of a trial, where none could be judged.
func (sh Shrinker) Shrink(ctx context.Context, f Failure) (Result, error) {
	ctx, cancel := context.WithTimeout(ctx, sh.Budget)
	defer cancel()
	s := newSearch(sh, f)
	var result Result
	if sh.Virtual && f.Scenario.Runtime != cluster.Virtual && runner.CanBeVirtual(f.Scenario) == nil {
		result = s.runVirtually(ctx)
	}
	if result.Seen == 0 {
		result = s.run(ctx)
	}
	result.Scenario = describe(result, f)
	if s.judged == 0 && result.Seen == 0 {
		return result, s.trouble
	}
	return result, nil
}

func describe(r Result, f Failure) scenario.Scenario {
	s := r.Scenario
	if len(r.failingSeeds) > 0 && s.Runtime == cluster.Virtual {
		s = s.Seeded(slices.Min(r.failingSeeds)) // which then fails each time, whatever the rate
	}
	s.Name = strings.TrimSuffix(s.Name, "-shrunk")
	if len(s.Name+"-shrunk") <= scenario.MaxName {
		s.Name += "-shrunk"
	}
	if s.Tick == (scenario.Scenario{SessionTimeout: s.SessionTimeout}).WithDefaults().Tick {
		s.Tick = 0 // so that it follows --session-timeout
	}
	s.About = fmt.Sprintf("Shrunk from %d steps. Violation of %s seen %d of %d times.", len(f.Scenario.Steps), f.Check.Property, r.Seen, r.Trials)
	if r.Unconfirmed {
		s.About = strings.TrimSuffix(s.About, ".") + " in virtual time, and not yet on " + s.Runtime + "."
	}
	s.Expect = slices.Compact(slices.Sorted(slices.Values(append(r.violated, f.Check.Property))))
	return s
}
