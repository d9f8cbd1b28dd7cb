package checker_test

import (
	"testing"

	. "github.com/zkchaos/zkchaos/checker/internal/historytest" //nolint:revive // stories read better without the prefix
	"github.com/zkchaos/zkchaos/history"
)

func TestAServerThatIsDownExcusesOnlyWhileItIsAMember(t *testing.T) {
	for name, c := range map[string]struct {
		lists [][]string
		late  bool
	}{
		"a member":   {nil, false},
		"removed":    {[][]string{{"s1", "s2"}}, true},
		"added back": {[][]string{{"s1", "s2"}, {"s1", "s2", "s3"}}, false},
	} {
		trial := judge(t, story{name, "registry", func(h *Builder, a, _, _ *Client) {
			for _, voters := range c.lists {
				h.Add(history.Harness, history.Event{Kind: history.Membership, Members: voters})
			}
			h.Process("s3", history.Killed)
			h.Process("a", history.Paused)
			h.Idle(5 * Timeout)
			h.Process("a", history.Resumed)
			register(a)
			h.Process("s3", history.Started)
		}}.build().Bytes()).Trial
		if got := checkOf(trial, "session-expiry"); (got.Verdict == history.Violation) != c.late {
			t.Errorf("%s: got %+v, want a late expiry: %v", name, got, c.late)
		}
	}
}

func TestAFindingNamesTheProgramThatItsServerThenRan(t *testing.T) {
	trial := judge(t, story{"upgrade", "registry", func(h *Builder, a, _, _ *Client) {
		for _, version := range []string{"3.8.0", "3.8.0", "3.9.5"} {
			h.Role("s2", history.Follower).Text = version
		}
		h.Add(history.Harness, history.Event{Kind: history.Program, Server: "s2", Value: "apache:new"})
		a.Close(history.ByFault).Reconnect("s2")
		h.Last().Session++
		h.Idle(Timeout / 2)
		h.Add(history.Harness, history.Event{Kind: history.Program, Server: "s2", Value: "apache:later"})
	}}.build().Bytes()).Trial
	if got := checkOf(trial, "session-expiry"); len(got.Findings) == 0 || got.Findings[0].Program != "apache:new" {
		t.Errorf("got %+v", got)
	}
	if got := trial.Versions["s2"]; len(got) != 2 || got[0] != "3.8.0" || got[1] != "3.9.5" {
		t.Errorf("s2 had the versions %q", got)
	}
}
