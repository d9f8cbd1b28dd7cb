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
