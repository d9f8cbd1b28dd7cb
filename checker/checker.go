// Package checker judges a history. It reads nothing else, so it works for any
// server and any client, and gives the same verdict whenever it is run.
//
// It judges two layers apart. porcupine searches the clients' overlapping calls against the
// models of internal/model. What the wire showed then judges the servers, tells an exposure
// from a violation, and gives the blame and the story.
//
// Each property has a file of its own here, and a section in docs/properties.md.
package checker

import (
	"context"
	"fmt"
	"io"
	"runtime"

	"golang.org/x/sync/errgroup"

	"github.com/zkchaos/zkchaos/checker/internal/index"
	"github.com/zkchaos/zkchaos/history"
)

// Judgement is all that the checks have to say about one history.
type Judgement struct {
	Header history.Header
	// Trial is complete but for Dir and Matrix, which a history does not hold.
	Trial history.Trial
	// Spans set what clients believed beside what was true, for a timeline. Of a very long
	// history they are the longest, and those near a violation.
	Spans []Span
	// Windows are porcupine's views: of violations, and else a sample for each model.
	Windows []Window
}

// Span is a stretch of one client's time, on the history's clock.
type Span struct {
	Client, Path string
	Kind         string // one of the Span constants
	Property     string
	From, To     int64
	Text         string
}

// The kinds of span.
const (
	SpanClaim     = "claim" // the client believed that it held or led
	SpanRead      = "read"  // the same, as a reader
	SpanOwn       = "own"   // its znode really was first
	SpanWait      = "wait"
	SpanExposure  = "exposure"
	SpanViolation = "violation"
	SpanStaleView = "stale-view"
)

// Judge reads a history and checks every property that it gives occasion to.
//
// It returns an error, most often a [*history.DamageError], if from is not a
// readable history. One that merely stops early is judged as far as it goes, and
// cannot pass.
func Judge(ctx context.Context, from io.Reader) (*Judgement, error) {
	return judge(ctx, from, linesPerRound)
}

// linesPerRound is well above the length of an ordinary trial's history, which is thus judged whole.
const linesPerRound = 1 << 16

func judge(ctx context.Context, from io.Reader, lines int64) (*Judgement, error) {
	var reports []*report
	ix, err := index.Read(ctx, from, lines, func(ix *index.Index) error {
		var group errgroup.Group
		group.SetLimit(runtime.GOMAXPROCS(0))
		for i, p := range properties {
			if i == len(reports) {
				reports = append(reports, newReport(ix, p.Name))
			}
			r := reports[i]
			group.Go(func() error { return run(p, r) })
		}
		return group.Wait()
	})
	if err != nil {
		return nil, err
	}
	assignBlame(ix, reports)

	judgement := &Judgement{Header: ix.Header, Trial: summarise(ix, reports)}
	for _, r := range reports {
		judgement.Spans = append(judgement.Spans, r.spans...)
		judgement.Windows = append(judgement.Windows, r.chosenWindows()...)
	}
	return judgement, nil
}

// run keeps a history that trips a check from taking the whole run down with it.
func run(p property, r *report) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("the %s check cannot make sense of this history: %v", p.Name, cause)
		}
	}()
	p.check(r.ix, r)
	return nil
}
