package page

import (
	"github.com/zkchaos/zkchaos/history"
	"github.com/zkchaos/zkchaos/reports/internal/overview"
)

type changesView struct {
	*overview.Changes
	Shown Part[overview.Change]
}

// toneOf gives a change the colour of the verdict that is nearest to what it means.
func toneOf(c overview.Change) history.Verdict {
	switch {
	case c.Fails:
		return history.Violation
	case c.Status == history.Gone && c.Moved:
		return history.Pass
	case c.Status == history.StillThere:
		return overview.Known
	}
	return history.Inconclusive
}
