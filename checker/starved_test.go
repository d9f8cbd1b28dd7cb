package checker_test

import (
	"testing"
	"time"

	. "github.com/zkchaos/zkchaos/checker/internal/historytest" //nolint:revive // stories read better without the prefix
	"github.com/zkchaos/zkchaos/history"
)

func TestOnlyAClientsOwnWaitForAProcessorLengthensItsGrace(t *testing.T) {
	for starved, want := range map[string]history.Verdict{"a": history.Pass, "b": history.Violation} {
		late := story{"", "config", func(h *Builder, a, b, _ *Client) {
			a.Get(Path, true)
			a.View("initial", "")
			b.Set(Path, "new")
			a.Notify("changed", Path)
			a.Get(Path, true)
			h.Sleep(900*time.Millisecond).Add(starved, history.Event{Kind: history.Starved, Nanos: int64(600 * time.Millisecond)})
			a.View("watch", "new")
		}}
		if check := checkOf(judge(t, late.build().Bytes()).Trial, "view-convergence"); check.Verdict != want {
			t.Errorf("with %s starved: %+v", starved, check)
		}
	}
}
