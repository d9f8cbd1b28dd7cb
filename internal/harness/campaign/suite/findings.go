package suite

import (
	"cmp"
	"slices"
	"strings"

	"github.com/zkchaos/zkchaos/history"
	"github.com/zkchaos/zkchaos/internal/harness/campaign/batch"
)

// cause is what the violations of one failure group have in common.
type cause struct{ property, phrase, blame, culprit string }

func causeOf(g history.FailureGroup) cause { return cause{g.Property, g.Cause, g.Blame, g.Culprit} }

// judge gives a suite's result its known findings, its new failures and its verdict.
// They follow from the trials alone, so that merged shards are judged as one.
func judge(r *history.Result, shrunk map[cause]*history.Shrunk) {
	r.Suite.Known, r.Suite.Failures = knownFindings(r.Trials), newFailures(r.Trials)
	r.Verdict = history.Pass
	for i, group := range r.Suite.Failures {
		r.Suite.Failures[i].Shrunk, r.Verdict = shrunk[causeOf(group)], history.Violation
	}
	for _, t := range r.Trials {
		if t.Verdict != history.Violation {
			r.Verdict = r.Verdict.Worse(t.Verdict)
		}
	}
	if len(r.Trials) == 0 && len(r.Suite.NotRun) > 0 {
		r.Verdict = r.Verdict.Worse(history.Inconclusive)
	}
	if len(r.Suite.Missing) > 0 {
		r.Verdict = r.Verdict.Worse(history.Error)
	}
}

// knownFindings counts only trials that were judged: one in error cannot say that a bug is gone.
func knownFindings(trials []history.Trial) []history.KnownFinding {
	var findings []history.KnownFinding
	index, judged := map[known]int{}, map[string]int{}
	for _, t := range trials {
		if t.Verdict != history.Pass && t.Verdict != history.Violation {
			continue
		}
		judged[t.Cell]++
		for _, property := range t.Expect {
			key := known{t.Cell, property}
			if _, listed := index[key]; !listed {
				index[key], findings = len(findings), append(findings, history.KnownFinding{Cell: t.Cell, Property: property})
			}
			if _, seen := batch.Violation(t, property); seen {
				finding := &findings[index[key]]
				if finding.Seen++; finding.Dir == "" && !t.Pruned {
					finding.Dir = t.Dir
				}
			}
		}
	}
	for i := range findings {
		findings[i].Trials = judged[findings[i].Cell]
	}
	slices.SortStableFunc(findings, func(a, b history.KnownFinding) int { return strings.Compare(a.Cell, b.Cell) })
	return findings
}

// newFailures groups the violations that were not expected, the commonest first.
func newFailures(trials []history.Trial) []history.FailureGroup {
	var groups []history.FailureGroup
	for _, t := range trials {
		for _, check := range batch.Violations(t) {
			if slices.Contains(t.Expect, check.Property) {
				continue
			}
			group := history.FailureGroup{Property: check.Property, Blame: check.Blame, Culprit: t.Client, Summary: check.Summary}
			if check.Blame == history.BlameServer {
				group.Culprit = t.Server
			}
			if len(check.Findings) > 0 {
				group.Cause, group.Culprit = check.Findings[0].Cause, cmp.Or(check.Findings[0].Program, group.Culprit)
			}
			i := slices.IndexFunc(groups, func(g history.FailureGroup) bool { return causeOf(g) == causeOf(group) })
			if i < 0 {
				i, groups = len(groups), append(groups, group)
			}
			groups[i].Dirs = append(groups[i].Dirs, t.Dir)
		}
	}
	slices.SortStableFunc(groups, func(a, b history.FailureGroup) int { return len(b.Dirs) - len(a.Dirs) })
	return groups
}
