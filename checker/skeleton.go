// Package checker judges a history.
package checker

import (
	"context"
	"io"

	"github.com/zkchaos/zkchaos/history"
)

// Judgement is all that judging a history gives.
type Judgement struct {
	Header history.Header
	Trial  history.Trial
	Spans  []Span
}

// Span is a stretch of belief or truth, for a timeline.
type Span struct {
	Client, Path, Kind, Property string
	From, To                     int64
	Text                         string
}

// Property describes one check.
type Property struct{ Name, Promise, Evidence string }

// Properties lists the checks.
func Properties() []Property { return nil }

// Judge reads a history. With no checks, every trial is inconclusive.
func Judge(_ context.Context, r io.Reader) (*Judgement, error) {
	reader, err := history.NewReader(r)
	if err != nil {
		return nil, err
	}
	h := reader.Header
	return &Judgement{Header: h, Trial: history.Trial{
		Name: h.Name, Seed: h.Seed, Runtime: h.Runtime, Server: h.Server, Client: h.Client, Workload: h.Workload,
		Verdict: history.Inconclusive, Reasons: []string{"no property was checked"},
	}}, nil
}
