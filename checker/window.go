package checker

import (
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/anishathalye/porcupine"
)

// searchLimit bounds each of porcupine's searches. They are over small windows and
// take microseconds, so only a hostile history comes near it.
const searchLimit = 10 * time.Second

// Window is a few operations as porcupine judged them.
type Window struct {
	Property string
	Title    string
	Failing  bool
	From, To int64 // on the history's clock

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
		ops[i].Call, ops[i].Return = ops[i].Call-w.start, min(ops[i].Return, w.To+1)-w.start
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

// window offers a view of a few operations, whose times are on the history's clock
// and whose ClientId is any number that tells their rows apart. The first few failing
// windows are kept, and if there are none, the first passing one.
func (r *report) window(title string, failing bool, model porcupine.Model, ops []porcupine.Operation) {
	if len(ops) == 0 || !r.wantsWindow(failing) {
		return
	}
	w := Window{Property: r.property, Title: title, Failing: failing, From: r.ix.End, model: model, ops: slices.Clone(ops), start: r.ix.Start}
	rows := map[int]int{}
	for i, op := range w.ops {
		if _, ok := rows[op.ClientId]; !ok {
			rows[op.ClientId] = len(rows)
		}
		w.ops[i].ClientId = rows[op.ClientId]
		w.From, w.To = min(w.From, op.Call), max(w.To, op.Call)
		if op.Return <= r.ix.End {
			w.To = max(w.To, op.Return)
		}
	}
	if failing {
		r.windows = slices.DeleteFunc(r.windows, func(w Window) bool { return !w.Failing })
	}
	r.windows = append(r.windows, w)
}

// wantsWindow reports whether such a window would be kept, and so is worth making.
func (r *report) wantsWindow(failing bool) bool {
	return len(r.windows) == 0 || failing && len(r.windows) < maxWindows
}

// chosenWindows leaves out windows that disagree with the check's verdict.
func (r *report) chosenWindows() []Window {
	return slices.DeleteFunc(r.windows, func(w Window) bool { return w.Failing != (r.violations > 0) })
}

// pinnedWindow is how many operations porcupine is given at once. Its memory grows
// with the square of this.
const pinnedWindow = 256

// verify has porcupine check that steps, in just this order, are legal for the model,
// which gets each as its input. It works window by window, each from the state in
// which the last one ended, and returns how many steps were accepted and the state
// after them.
func verify[Step any](model porcupine.Model, steps []Step) (accepted int, state any) {
	state = model.Init()
	pinned := porcupine.Model{
		Init: func() any { return state },
		// With no two operations overlapping, each is tried once and in order.
		Step: func(before, input, output any) (bool, any) {
			ok, after := model.Step(before, input, output)
			if ok {
				accepted, state = accepted+1, after
			}
			return ok, after
		},
		Equal: model.Equal,
	}
	ops := make([]porcupine.Operation, 0, min(len(steps), pinnedWindow))
	for window := range slices.Chunk(steps, pinnedWindow) {
		ops = ops[:0]
		for i := range window {
			ops = append(ops, porcupine.Operation{Input: &window[i], Call: int64(2 * i), Return: int64(2*i + 1)})
		}
		if !porcupine.CheckOperations(pinned, ops) {
			break
		}
	}
	return accepted, state
}
