package checker

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/zkchaos/zkchaos/checker/internal/index"
	"github.com/zkchaos/zkchaos/history"
)

// ownProperties are those that a workload exists to try. One of them must have
// judged something for a trial to pass.
var ownProperties = map[string][]string{
	"lock":     {"mutual-exclusion"},
	"election": {"single-leader"},
	"registry": {"view-convergence"},
	"config":   {"linearizability", "watch-delivery", "view-convergence"},
}

// summarise turns the checks' reports into the trial's result.
func summarise(ix *index.Index, reports []*report) history.Trial {
	h := ix.Header
	trial := history.Trial{
		Name: h.Name, Seed: h.Seed, Runtime: h.Runtime, Server: h.Server, Client: h.Client, Workload: h.Workload, Bug: h.Bug,
		Nemesis: append([]string{}, h.Nemesis...), Expect: append([]string{}, h.Expect...),
		Verdict: history.Pass, Reasons: []string{},
		Operations: countOperations(ix), Seconds: time.Duration(ix.End - ix.Start).Round(time.Millisecond).Seconds(),
		Faults: []history.FaultResult{}, Exposures: []history.Exposure{}, Checks: []history.Check{},
	}
	for _, fault := range ix.Faults {
		trial.Faults = append(trial.Faults, history.FaultResult{
			Kind: fault.Kind, Target: strings.Join(fault.Targets, ","), Landed: fault.Landed != index.Never, Effect: fault.Effect,
		})
	}
	note := func(verdict history.Verdict, reasons ...string) {
		for _, reason := range reasons {
			trial.Verdict, trial.Reasons = trial.Verdict.Worse(verdict), append(trial.Reasons, reason)
		}
	}
	for _, failure := range ix.Failures {
		note(history.Error, failure.Text)
	}
	if ix.Torn != nil {
		note(history.Inconclusive, ix.Torn.Error())
	}
	for _, doubt := range ix.Doubts {
		note(history.Inconclusive, doubt.Text)
	}
	for _, r := range reports {
		trial.Exposures = append(trial.Exposures, r.exposures...)
		if !r.tried() {
			continue
		}
		check := r.check()
		trial.Checks = append(trial.Checks, check)
		trial.Verdict = trial.Verdict.Worse(check.Verdict)
		if check.Verdict == history.Inconclusive {
			note(history.Inconclusive, check.Property+": "+check.Summary)
		}
	}
	slices.SortStableFunc(trial.Exposures, func(a, b history.Exposure) int { return cmp.Compare(a.T, b.T) })
	// A trial that broke off has of course tried little; saying so would bury the cause.
	if len(ix.Failures) == 0 && ix.Torn == nil {
		note(history.Inconclusive, untried(ix, trial)...)
		note(history.Inconclusive, missedFaults(ix)...)
	}
	note(history.Inconclusive, longStall(ix)...)
	return trial
}

func countOperations(ix *index.Index) (count int) {
	for _, conn := range ix.Conns {
		for _, op := range conn.Ops {
			if conn.Node.Client != nil && op.Verb != index.Ping {
				count++
			}
		}
	}
	return count
}

// untried objects to a trial that did not try what it was for. Applications that do
// not speak the driver protocol may state no beliefs at all; a trial of those alone
// is about what the wire shows.
func untried(ix *index.Index, trial history.Trial) []string {
	own := ownProperties[ix.Header.Workload]
	onlyApps := !slices.ContainsFunc(ix.Header.Clients, func(c history.Client) bool { return !c.App })
	if own == nil || onlyApps {
		if trial.Operations == 0 || len(trial.Checks) == 0 {
			return []string{"the clients did nothing that could be judged"}
		}
		return nil
	}
	for _, check := range trial.Checks {
		if check.Evidence > 0 && trial.Operations > 0 && slices.Contains(own, check.Property) {
			return nil
		}
	}
	return []string{fmt.Sprintf("the %s workload gave %s nothing to judge", ix.Header.Workload, strings.Join(own, " or "))}
}

func missedFaults(ix *index.Index) (reasons []string) {
	var drawn, landed int
	for _, fault := range ix.Faults {
		switch {
		case fault.Random:
			drawn++
			if fault.Landed != index.Never {
				landed++
			}
		case fault.Landed == index.Never:
			reason := fmt.Sprintf("the %s of %s did not land", cmp.Or(fault.Verb, fault.Kind), strings.Join(fault.Targets, ", "))
			if fault.Effect != "" {
				reason += ": " + fault.Effect
			}
			reasons = append(reasons, reason)
		}
	}
	if drawn > 0 && landed == 0 {
		reasons = append(reasons, fmt.Sprintf("none of the %d random faults landed", drawn))
	}
	return reasons
}

// longStall objects to a stall of half a session timeout. Checks allow for shorter
// ones, but one this long can end sessions that no fault was aimed at.
func longStall(ix *index.Index) []string {
	limit := max(ix.Timeout()/2, int64(500*time.Millisecond))
	for _, stall := range ix.Stalls {
		if stall.To > ix.Start && stall.To-stall.From >= limit {
			return []string{fmt.Sprintf("the machine is overloaded: %s was not run for %s", stall.Node.Name, length(stall.To-stall.From))}
		}
	}
	return nil
}

// shiftBlame moves to the server the blame for a client's violation where the server
// had misled that client, or was caught out on the same part of the tree.
func shiftBlame(ix *index.Index, reports []*report) {
	for _, r := range reports {
		for i := range r.findings {
			finding := &r.findings[i]
			if finding.Blame != history.BlameClient {
				continue
			}
			if lie, ok := lieBehind(ix, reports, *finding); ok {
				finding.Blame = history.BlameServer
				finding.Summary = fmt.Sprintf("%s; the server's answers were wrong (%s).", strings.TrimSuffix(finding.Summary, "."), lie.Cause)
			}
		}
	}
}

// lieBehind returns the earliest lie that may have led to a finding.
func lieBehind(ix *index.Index, reports []*report, finding history.Finding) (history.Finding, bool) {
	var lies []history.Finding
	for _, r := range reports {
		if lie, ok := r.liesTo[finding.Client]; ok && lie.Client != "" && lie.T <= finding.T {
			lies = append(lies, lie)
		}
		for path, lie := range r.liesAbout {
			if related(path, ix.Path(finding.Path)) {
				lies = append(lies, lie)
			}
		}
	}
	if len(lies) == 0 {
		return history.Finding{}, false
	}
	return slices.MinFunc(lies, func(a, b history.Finding) int { return cmp.Or(cmp.Compare(a.T, b.T), cmp.Compare(a.Cause, b.Cause)) }), true
}

func related(a, b *index.Path) bool {
	return a != nil && b != nil && (a == b || a.Parent == b || b.Parent == a)
}
