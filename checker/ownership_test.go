package checker_test

import (
	"strings"
	"testing"

	. "github.com/zkchaos/zkchaos/checker/internal/historytest" //nolint:revive // stories read better without the prefix
	"github.com/zkchaos/zkchaos/history"
)

func TestAClaimOnANodeThatWentWhileItWaitedIsToldAsThat(t *testing.T) {
	phantom := story{"", "lock", func(h *Builder, a, b, _ *Client) {
		first, second := b.Enqueue().Grant(), a.Enqueue()
		sleepThroughExpiry(h, a)
		h.Process("a", history.Resumed)
		a.Close(history.ByServer).LearnExpiry("s1").Connect("s1")
		b.Children(Path, false)
		first.Release()
		second.Grant()
	}}
	check := checkOf(judge(t, phantom.build().Bytes()).Trial, "mutual-exclusion")
	if !strings.Contains(check.Summary, "though its node had gone at") {
		t.Errorf("the summary is %q", check.Summary)
	}
}

func TestAHolderMayReplaceItsNodeOnlyIfNobodyIsBetween(t *testing.T) {
	for _, between := range []bool{false, true} {
		replaced := story{"", "lock", func(h *Builder, a, b, _ *Client) {
			held := a.Enqueue().Grant()
			var rival *Bid
			if between {
				rival = b.Enqueue().WaitFor(held)
			}
			next := a.Create(Path+"/_c_again-lock-", "a", EphemeralSequential).Path
			a.Delete(held.Node)
			if between {
				b.Notify("deleted", held.Node)
				rival.Grant()
			}
			h.Idle(3 * Timeout)
			if held.Node = next; between {
				rival.Release()
			}
			held.Release()
		}}
		trial := judge(t, replaced.build().Bytes()).Trial
		if check := checkOf(trial, "mutual-exclusion"); (check.Verdict == history.Violation) != between || !between && trial.Verdict != history.Pass {
			t.Errorf("with a rival between (%v), the verdict is %s: %+v", between, trial.Verdict, trial.Checks)
		}
	}
}
