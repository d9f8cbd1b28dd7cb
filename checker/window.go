package checker

import (
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/anishathalye/porcupine"

	"github.com/zkchaos/zkchaos/checker/internal/search"
	"github.com/zkchaos/zkchaos/history"
)

// searchLimit bounds the search behind a window's page. That is over a few calls and
// takes microseconds, so only a hostile history comes near it.
const searchLimit = 10 * time.Second

// Window is a few operations as porcupine judged them.
type Window struct {
	Property string
	Title    string
	Failing  bool
	From, To int64 // on the history's clock
	// Rows names the nodes whose rows porcupine numbers from 0.
	Rows []string

	model porcupine.Model
	ops   []porcupine.Operation
	start int64 // of the steps, from which the page counts its times
}

// Annotation marks something, such as a fault, that went on during a window.
type Annotation struct {
	Lane     string // annotations with the same lane share a row
	Text     string
	From, To int64 // on the history's clock
}

// WriteHTML writes porcupine's own view of the window, as a page that needs no
// network. Annotations are clipped to the window, and left out if they miss it.
func (w Window) WriteHTML(to io.Writer, annotations []Annotation) error {
	if len(w.ops) == 0 {
		return fmt.Errorf("the window %q holds no operations", w.Title)
	}
	ops := slices.Clone(w.ops)
	for i := range ops {
		ops[i].Call, ops[i].Return = min(max(ops[i].Call, w.From-1), w.To+1)-w.start, min(max(ops[i].Return, w.From-1), w.To+1)-w.start
	}
	model := asText(w.model)
	_, info := porcupine.CheckOperationsVerbose(model, ops, searchLimit)
	for _, a := range annotations {
		if a.From <= w.To && w.From <= a.To {
			info.AddAnnotations([]porcupine.Annotation{{
				Tag: noMarkup.Replace(a.Lane), Description: noMarkup.Replace(a.Text), BackgroundColor: "#fde7c7",
				Start: max(a.From, w.From) - w.start, End: min(a.To, w.To) - w.start,
			}})
		}
	}
	return porcupine.Visualize(model, info, to)
}

// noMarkup swaps angle brackets for their look-alikes. porcupine's page shows the
// same string as text in one place and as HTML in another, so escaping will not do.
var noMarkup = strings.NewReplacer("<", "‹", ">", "›")

func asText(model porcupine.Model) porcupine.Model {
	if describe := model.DescribeOperation; describe != nil {
		model.DescribeOperation = func(in, out any) string { return noMarkup.Replace(describe(in, out)) }
	}
	if describe := model.DescribeState; describe != nil {
		model.DescribeState = func(state any) string { return noMarkup.Replace(describe(state)) }
	}
	return model
}

// decide has porcupine search calls from a state. refuse words each piece that has no legal
// order, given the places in a [search.Refusal], and reports whether its finding counts.
func decide[S search.State[S, Op], Op fmt.Stringer](r *report, title, path string, from S, calls []search.Call[Op], refuse func(at, before int) bool) {
	result := search.Check(from, calls)
	for _, refusal := range result.Refusals {
		if refuse(refusal.At, refusal.Before) && r.wantsWindow(true) {
			r.window(title+path, true, search.Around(from, calls, refusal.At))
		}
	}
	for _, at := range result.Undecided {
		r.inconclusive("porcupine ran out of steps on %s at %s", path, r.at(calls[at].From))
	}
	sample, byClients := calls[:min(len(calls), search.ExcerptSize)], 0
	for i := range sample {
		if sample[i].Client != history.Probe {
			byClients++
		}
	}
	if len(result.Refusals) == 0 && byClients > r.sampled && r.wantsWindow(false) {
		r.sampled = byClients
		r.window(title+path, false, search.Around(from, calls, len(sample)-1))
	}
}

// wantsWindow reports whether a window would be kept: the first few failing ones are, and if
// there are none, the passing one with the most calls of clients.
func (r *report) wantsWindow(failing bool) bool {
	return len(r.windows) == 0 || !r.windows[0].Failing || failing && len(r.windows) < maxWindows
}

func (r *report) window(title string, failing bool, excerpt search.Excerpt) {
	w := Window{Property: r.property, Title: title, Failing: failing, From: r.ix.End, Rows: excerpt.Rows, model: excerpt.Model, ops: excerpt.Operations, start: r.ix.Start}
	for _, op := range w.ops {
		for _, t := range []int64{op.Call, op.Return} {
			if r.ix.Start <= t && t <= r.ix.End {
				w.From, w.To = min(w.From, t), max(w.To, t)
			}
		}
	}
	w.To = max(w.To, w.From)
	r.windows = append(slices.DeleteFunc(r.windows, func(w Window) bool { return !w.Failing }), w)
}

// chosenWindows leaves out windows that disagree with the check's verdict.
func (r *report) chosenWindows() []Window {
	return slices.DeleteFunc(r.windows, func(w Window) bool { return w.Failing != (r.violations > 0) })
}
