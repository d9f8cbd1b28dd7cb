package page

import (
	"fmt"
	"strings"

	"github.com/zkchaos/zkchaos/checker"
)

const maxWindows = 4

// windowView is porcupine's own page, which the report puts in a sandboxed frame.
// Page is empty where there was no room for it.
type windowView struct{ Title, Page string }

// windows renders the judgement's first windows, as far as they fit in so many bytes.
func windows(j *checker.Judgement, room int) ([]windowView, error) {
	script, err := asset[string]("porcupine.js")
	if err != nil {
		return nil, err
	}
	var views []windowView
	for _, window := range first(j.Windows, maxWindows).Items {
		var page strings.Builder
		if err := window.WriteHTML(&page, nil); err != nil {
			return nil, fmt.Errorf("drawing porcupine's view of %s: %w", window.Property, err)
		}
		view := windowView{Title: window.Title}
		if page.Len() <= room {
			room -= page.Len()
			view.Page = page.String() + "<script>" + script + "</script>"
		}
		views = append(views, view)
	}
	return views, nil
}
