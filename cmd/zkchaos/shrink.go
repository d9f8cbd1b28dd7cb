package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/dustin/go-humanize/english"
	"github.com/spf13/cobra"

	"github.com/zkchaos/zkchaos/harness/ledger"
	"github.com/zkchaos/zkchaos/harness/runner"
	"github.com/zkchaos/zkchaos/harness/shrink"
	"github.com/zkchaos/zkchaos/history"
	"github.com/zkchaos/zkchaos/history/identity"
	"github.com/zkchaos/zkchaos/internal/suggest"
	"github.com/zkchaos/zkchaos/reports/findings"
	"github.com/zkchaos/zkchaos/scenarios"
	"github.com/zkchaos/zkchaos/scenarios/document"
	"github.com/zkchaos/zkchaos/scenarios/known"
)

func shrinkCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "shrink DIR",
		Short: "Cut a failing trial down to the fewest steps",
		Long: `Cut steps, clients and time from a failing trial while the same property is still
violated, measure how often the result fails, and write it as scenario.yaml.
DIR is the folder of a trial, or of a run, whose first failing trial is taken.
What is allowed or expected is taken only if nothing else failed.

Without --runtime the search runs in virtual time where the trial allows it, and its
result is confirmed on the runtime that the trial came from.

It exits 0 with a scenario that failed again, and 3 if none did. A trial on the way that
has an error or another finding is kept and reported, and an error exits 2.`,
		Example: `  zkchaos shrink zkchaos-out/20260101-020000/lock-7 --out small
  zkchaos run small/scenario.yaml --repeat 10`,
		Args:              takes(1, 1, "the folder of a failing trial"),
		ValidArgsFunction: cobra.FixedCompletions(nil, cobra.ShellCompDirectiveFilterDirs),
	}
	budget := timeFlag(4*time.Minute + 30*time.Second)
	cmd.Flags().Var(&budget, "budget", "stop after this long, with the best so far")
	property := cmd.Flags().String("property", "", "keep the violation of the property with this `NAME`, or the finding with this ID (default the earliest)")
	keys := addKeyFlags(cmd, "runtime", "server")
	flags := addBatchFlags(cmd, "")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if budget == 0 {
			return errors.New("--budget must be longer than 0s")
		}
		stop := during(cmd, "shrink", "looking for the violation")
		failure, err := findFailure(cmd.Context(), args[0], document.Keyword(*property))
		stop()
		if err != nil {
			return err
		}
		if failure.Scenario, err = keys.apply(failure.Scenario); err != nil {
			return err
		}
		if failure.Scenario, err = newPlanner(cmd).Resolve(cmd.Context(), failure.Scenario); err != nil {
			return err
		}
		l, err := flags.open(cmd)
		if err != nil {
			return err
		}
		cmd.Printf("Shrinking %s that violate %s, for at most %s\n", english.Plural(len(failure.Scenario.Steps), "step", ""), failure.Check.Property, &budget)
		shrinker := shrink.Shrinker{Budget: time.Duration(budget), Pool: l.Pool, Virtual: !cmd.Flags().Changed("runtime")}
		result, noneJudged := l.ShrinkFailure(cmd.Context(), failure, shrinker)
		kept, err := l.FinishUnlessEmpty(cmd.Context())
		if noneJudged == nil {
			err = errors.Join(err, handOver(cmd, result, failure, l.Dir))
		}
		tellOfCandidates(cmd, kept, failure, l.Dir)
		switch {
		case err != nil:
			return err
		case slices.ContainsFunc(kept.Trials, func(t history.Trial) bool { return len(t.Troubles()) > 0 }):
			return exitTrouble
		case result.Seen == 0 || result.Interrupted || result.Unconfirmed:
			return exitInconclusive
		}
		return nil
	}
	return cmd
}

// handOver prints and writes a scenario that failed again.
func handOver(cmd *cobra.Command, result shrink.Result, failure shrink.Failure, dir string) error {
	switch {
	case result.Interrupted:
		cmd.PrintErrln("zkchaos: shrinking was interrupted")
	case result.Seen == 0:
		cmd.PrintErrf("zkchaos: the violation of %s did not show again in the time given; try a longer --budget\n", failure.Check.Property)
	}
	if result.Seen == 0 {
		return nil
	}
	fmt.Fprintf(stdout, "\n%s\n", scenarios.Marshal(result.Scenario.Redacted()))
	file := filepath.Join(dir, runner.ScenarioFile)
	if err := os.WriteFile(file, scenarios.Marshal(result.Scenario), 0o644); err != nil {
		return err
	}
	outcome := "Shrunk to"
	if !result.Smaller {
		outcome = "Nothing was removed from its"
	}
	steps := english.Plural(len(result.Scenario.Steps), "step", "")
	cmd.Printf("%s %s, which showed it in %d of %s: %s\n", outcome, steps, result.Seen, english.Plural(result.Trials, "trial", ""), file)
	if result.Unconfirmed {
		cmd.PrintErrf("zkchaos: that was in virtual time, and no trial on %s ended in the time given; run the file, or try a longer --budget\n", result.Scenario.Runtime)
	}
	return nil
}

// tellOfCandidates names the errors of the candidates that were kept, and the findings that the failure's own trial lacks.
func tellOfCandidates(cmd *cobra.Command, kept history.Result, failure shrink.Failure, dir string) {
	if len(kept.Trials) == 0 {
		return
	}
	for _, f := range findings.Of(kept) {
		if _, isOld := findings.SightingIn(failure.Trial, f.Identity); !isOld {
			fmt.Fprintf(stdout, "Also seen: %s (%s), in %s\n", f.ID(), f.Cause, filepath.Join(dir, f.Proof().Dir))
		}
	}
	tellTroubles(kept)
	cmd.Printf("Report: %s\n", filepath.Join(dir, "report.html"))
}

// findFailure returns the earliest violation in the first trial at path that has one. It looks for the
// property or ID that is named. If none is, it passes over what is allowed or expected, unless that is all.
func findFailure(ctx context.Context, path, property string) (shrink.Failure, error) {
	files, err := ledger.Histories(path)
	if err != nil {
		return shrink.Failure{}, err
	}
	var violated []string
	var forgiven func() (shrink.Failure, error)
	for _, file := range files {
		judgement, err := runner.JudgeFile(ctx, file)
		if err != nil {
			return shrink.Failure{}, err
		}
		trial := judgement.Trial
		all := identity.In(trial)
		wanted := slices.DeleteFunc(slices.Clone(all), func(seen identity.Sighting) bool {
			if property == "" {
				return known.As(trial, seen.Identity) != ""
			}
			return property != seen.ID() && property != seen.Property
		})
		if len(wanted) > 0 {
			_, isID := identity.PropertyOf(property)
			besideForgiven := property == "" && len(wanted) < len(all)
			return earliestOf(file, trial, wanted, isID || besideForgiven)
		}
		if property == "" && len(all) > 0 && forgiven == nil {
			forgiven = func() (shrink.Failure, error) { return earliestOf(file, trial, all, false) }
		}
		for _, seen := range all {
			violated = append(violated, seen.ID(), seen.Property)
		}
	}
	switch {
	case forgiven != nil:
		return forgiven()
	case len(violated) > 0:
		return shrink.Failure{}, fmt.Errorf("%s: %w", path, suggest.Unknown("violated property", property, slices.Compact(slices.Sorted(slices.Values(violated)))))
	}
	return shrink.Failure{}, fmt.Errorf("%s shows no violation, so there is nothing to shrink", path)
}

// earliestOf opens the first of some violations, to be shrunk to that same finding or to any of its property.
func earliestOf(file string, trial history.Trial, among []identity.Sighting, sameFinding bool) (shrink.Failure, error) {
	first := slices.MinFunc(among, func(a, b identity.Sighting) int { return cmp.Compare(a.Finding.T, b.Finding.T) })
	if sameFinding {
		return shrink.OpenFinding(file, trial, first.Identity)
	}
	return shrink.Open(file, trial, first.Property)
}
