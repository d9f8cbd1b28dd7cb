package checker

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/zkchaos/zkchaos/checker/internal/index"
	"github.com/zkchaos/zkchaos/history"
)

// How much of each kind a check keeps.
const (
	maxFindings  = 10
	maxExposures = 200
	maxWindows   = 3
)

// report collects what one check has to say. A check that reports no evidence, no
// violation and no doubt was not tried.
type report struct {
	ctx      context.Context
	ix       *index.Index
	property string

	evidence   int // how many things were really judged
	violations int
	findings   []history.Finding // the earliest few, in order
	exposures  []history.Exposure
	doubt      string
	spans      []Span
	windows    []Window

	// The server's earliest lie about each path and to each client, of all that were
	// found and not only of those kept.
	liesAbout map[*index.Path]history.Finding
	liesTo    map[string]history.Finding
}

// violation records a finding, and reports whether it counts. It does not if it came
// so near the end of a torn history that the missing part might excuse it.
func (r *report) violation(finding history.Finding) bool {
	if r.ix.Torn != nil && finding.T > r.ix.Horizon {
		return false
	}
	r.contradiction(finding)
	return true
}

// blameServer and blameClient record a violation with a summary in the manner of fmt.
func (r *report) blameServer(finding history.Finding, format string, args ...any) bool {
	finding.Blame, finding.Summary = history.BlameServer, fmt.Sprintf(format, args...)
	return r.violation(finding)
}

func (r *report) blameClient(finding history.Finding, format string, args ...any) bool {
	finding.Blame, finding.Summary = history.BlameClient, fmt.Sprintf(format, args...)
	return r.violation(finding)
}

// contradiction records a finding that no further event could excuse.
func (r *report) contradiction(finding history.Finding) {
	r.violations++
	if finding.Blame == history.BlameServer {
		r.liesAbout = keepEarliest(r.liesAbout, r.ix.Path(finding.Path), finding)
		r.liesTo = keepEarliest(r.liesTo, finding.Client, finding)
	}
	finding.Events = tidyEvents(finding.Events)
	at, _ := slices.BinarySearchFunc(r.findings, finding.T, func(f history.Finding, t int64) int {
		return cmp.Or(cmp.Compare(f.T, t), -1)
	})
	r.findings = slices.Insert(r.findings, at, finding)
	r.findings = r.findings[:min(len(r.findings), maxFindings)]
}

func keepEarliest[K comparable](findings map[K]history.Finding, key K, finding history.Finding) map[K]history.Finding {
	if findings == nil {
		findings = map[K]history.Finding{}
	}
	if kept, ok := findings[key]; !ok || finding.T < kept.T {
		findings[key] = finding
	}
	return findings
}

// tidyEvents sorts event numbers, less repeats and the zeros of events that never came.
func tidyEvents(events []int64) []int64 {
	tidy := append([]int64{}, events...)
	slices.Sort(tidy)
	return slices.DeleteFunc(slices.Compact(tidy), func(n int64) bool { return n == 0 })
}

// exposure records a stretch of unavoidable false belief, and its span.
func (r *report) exposure(client, path string, from, to int64, summary string, events ...int64) {
	if len(r.exposures) == maxExposures {
		return
	}
	to = min(to, r.ix.End)
	r.exposures = append(r.exposures, history.Exposure{
		Property: r.property, Client: client, Path: path, T: from, Summary: summary, Events: tidyEvents(events),
		MS: (to - from + int64(time.Millisecond) - 1) / int64(time.Millisecond),
	})
	r.span(Span{Client: client, Path: path, Kind: SpanExposure, From: from, To: to, Text: summary})
}

// inconclusive says why the check could not finish. The first reason stands.
func (r *report) inconclusive(format string, args ...any) {
	if r.doubt == "" {
		r.doubt = fmt.Sprintf(format, args...)
	}
}

// span adds to the timeline. An open end becomes the end of the history.
func (r *report) span(span Span) {
	span.Property, span.To = r.property, min(span.To, r.ix.End)
	r.spans = append(r.spans, span)
}

// at gives a time as a summary shows it: in seconds since the steps began.
func (r *report) at(t int64) string {
	return fmt.Sprintf("%.3f s", time.Duration(min(t, r.ix.End)-r.ix.Start).Seconds())
}

// length gives a duration in nanoseconds as a summary shows it.
func length(nanos int64) string {
	if d := time.Duration(nanos); d < time.Second {
		return fmt.Sprintf("%d ms", d.Milliseconds())
	}
	return fmt.Sprintf("%.2f s", time.Duration(nanos).Seconds())
}

func (r *report) tried() bool { return r.evidence > 0 || r.violations > 0 || r.doubt != "" }

func (r *report) check() history.Check {
	check := history.Check{Property: r.property, Verdict: history.Pass, Evidence: r.evidence}
	switch {
	case r.violations > 0:
		check.Verdict, check.Violations, check.Findings = history.Violation, r.violations, r.findings
		check.Evidence = max(r.evidence, r.violations)
		check.Blame, check.Summary = r.findings[0].Blame, r.findings[0].Summary
	case r.doubt != "":
		check.Verdict, check.Summary = history.Inconclusive, r.doubt
	}
	return check
}
