package suite

import (
	"context"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/zkchaos/zkchaos/checker"
	"github.com/zkchaos/zkchaos/cluster"
	"github.com/zkchaos/zkchaos/harness/batch"
	"github.com/zkchaos/zkchaos/harness/ledger"
	"github.com/zkchaos/zkchaos/harness/ledger/ledgertest"
	"github.com/zkchaos/zkchaos/harness/runner"
	"github.com/zkchaos/zkchaos/harness/worker"
	"github.com/zkchaos/zkchaos/history"
	"github.com/zkchaos/zkchaos/internal/testenv"
	"github.com/zkchaos/zkchaos/scenarios"
)

func TestMain(m *testing.M) {
	worker.Main()
	m.Run()
}

func TestWhatACellFindsByExploringIsHeldAgainstWhatItAllows(t *testing.T) {
	testenv.Slow(t)
	for allow, fails := range map[string]bool{"no-herd": false, "progress": true} {
		s := mustPlan(t, "cells: [{bug: herd, explore: 1h, allow: "+allow+"}]", whole)
		b, err := ledger.Open(t.TempDir(), 1)
		if err != nil {
			t.Fatal(err)
		}
		ctx, stop := context.WithCancel(t.Context())
		b.Run = func(ctx context.Context, s scenarios.Scenario, dir string, progress func(runner.Progress)) (history.Trial, *checker.Judgement) {
			if slices.ContainsFunc(b.Result().Trials, func(t history.Trial) bool { return t.Verdict == history.Violation }) {
				stop()
			}
			return batch.RunTrial(ctx, s, dir, progress)
		}
		s.Run(ctx, b, Options{Seed: 1, Rounds: 1, Parallel: 1})
		stop()
		r, _, err := ledger.Merge([]ledger.Part{{Dir: b.Dir, Result: ledgertest.Finish(t.Context(), t, b)}}, filepath.Join(t.TempDir(), "merged"), ledger.Standard{})
		if err != nil || r.Exploration == nil || (len(r.Exploration.Findings) > 0) != fails || (r.Verdict == history.Violation) != fails {
			t.Errorf("allowing %s: %s, %v, %+v", allow, r.Verdict, err, r.Exploration)
		}
	}
}

func TestAFindingIsTriedInRealTimeThoughNothingIsShrunk(t *testing.T) {
	s := mustPlan(t, "cells: [{bug: herd, runtime: virtual, duration: 2s}]", whole)
	b, err := ledger.Open(t.TempDir(), 1)
	if err != nil {
		t.Fatal(err)
	}
	var runtimes []string
	b.Run = func(ctx context.Context, s scenarios.Scenario, dir string, progress func(runner.Progress)) (history.Trial, *checker.Judgement) {
		runtimes = append(runtimes, s.Runtime)
		s.Runtime = cluster.Virtual
		return batch.RunTrial(ctx, s, dir, progress)
	}
	s.Run(t.Context(), b, Options{Seed: 1, Rounds: 1, Parallel: 1})
	if want := []string{cluster.Virtual, cluster.Local}; !slices.Equal(runtimes, want) {
		t.Errorf("the trials ran in %q, want %q", runtimes, want)
	}
}

func TestExploringLeavesMostOfABudgetToTheOtherCells(t *testing.T) {
	s := mustPlan(t, "cells: [{workload: lock}, {workload: config, explore: 1m}]", whole)
	r := night(t, s, Options{Seed: 1, Budget: 2 * time.Minute}, time.Hour, passing).Result
	if r.Exploration != nil || len(r.Suite.NotRun) != 1 || len(r.Trials) == 0 {
		t.Errorf("%d trials, without %v", len(r.Trials), r.Suite.NotRun)
	}
}
