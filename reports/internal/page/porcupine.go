package page

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/zkchaos/zkchaos/checker"
	"github.com/zkchaos/zkchaos/reports/internal/trace"
)

const maxWindows = 4

// windowView is porcupine's own page, which the report puts in a sandboxed frame.
// Page is empty where there was no room for it.
type windowView struct {
	Title, Property, Page string
	Failing               bool
	From, To              time.Duration
}

// windows renders the judgement's first windows, as far as they fit in so many bytes.
func windows(j *checker.Judgement, tr *trace.Trace, room int) ([]windowView, error) {
	var views []windowView
	faults := annotations(tr)
	for _, window := range first(mostTelling(j.Windows, tr), maxWindows).Items {
		var page strings.Builder
		if err := window.WriteHTML(&page, faults); err != nil {
			return nil, fmt.Errorf("drawing porcupine's view of %s: %w", window.Property, err)
		}
		if err := templates().ExecuteTemplate(&page, "in porcupine", window.Rows); err != nil {
			return nil, err
		}
		view := windowView{Title: window.Title, Property: window.Property, Failing: window.Failing, From: tr.Since(window.From), To: tr.Since(window.To)}
		if page.Len() <= room {
			room -= page.Len()
			view.Page = page.String()
		}
		views = append(views, view)
	}
	return views, nil
}

// mostTelling puts the failing windows first, in the order of the page's cases.
func mostTelling(windows []checker.Window, tr *trace.Trace) []checker.Window {
	rank := func(w checker.Window) int {
		if !w.Failing {
			return len(tr.Cases) + 1
		}
		for i, c := range tr.Cases {
			if c.Property == w.Property && strings.Contains(w.Title, c.Subject) {
				return i
			}
		}
		return len(tr.Cases)
	}
	return slices.SortedStableFunc(slices.Values(windows), func(a, b checker.Window) int { return cmp.Compare(rank(a), rank(b)) })
}

// annotations gives each fault that landed, on a row for its targets.
func annotations(tr *trace.Trace) []checker.Annotation {
	var all []checker.Annotation
	for _, f := range tr.Faults {
		if f.Landed {
			all = append(all, checker.Annotation{
				Lane: "fault on " + strings.Join(f.Targets, ", "), Text: f.What(),
				From: tr.Origin + int64(f.From), To: tr.Origin + int64(f.To),
			})
		}
	}
	return all
}
