package checker_test

import (
	"strings"
	"testing"

	. "github.com/zkchaos/zkchaos/checker/internal/historytest" //nolint:revive // stories read better without the prefix
	"github.com/zkchaos/zkchaos/history"
)

func TestATrialThatProvesNothingIsInconclusive(t *testing.T) {
	// Each is named for a part of the reason that it must be given.
	for _, s := range []story{
		{"gave mutual-exclusion nothing to judge", "lock", func(_ *Builder, a, _, _ *Client) { a.Get(Path, false) }},
		{"the driver of a does not support enter in the barrier workload", "barrier", func(_ *Builder, a, _, _ *Client) {
			a.Return(a.Invoke(history.Enter, Path), history.Unsupported)
		}},
		{"set localSessionsUpgradingEnabled", "lock", func(h *Builder, a, _, _ *Client) {
			h.Header.LocalSessions = true
			h.Drain()
			invoke, create := a.Invoke(history.Acquire, Path), a.Request(history.Call{Op: "create", Path: Path + "/a-", Flags: EphemeralSequential})
			a.Frame(history.Event{Kind: history.Reply, Xid: create.Xid, Zxid: h.Tree.Zxid, Call: history.Call{Op: "create", Err: -120}})
			a.Return(invoke, history.Fail)
			h.Settle()
		}},
		{"the call that zkchaos gives each client afterwards", "lock", func(h *Builder, a, _, _ *Client) {
			h.Drain()
			a.Enqueue().Grant().Release()
			h.Settle()
		}},
		{"gave linearizability or watch-delivery or view-convergence nothing", "config", func(h *Builder, a, _, _ *Client) {
			h.Drain()
			set(a, "last", func() { a.Set(Path, "last") })
			h.Settle()
		}},
		{"no line that a or b or c printed matched its claims pattern", "lock", func(h *Builder, a, _, _ *Client) {
			asApplications(h)
			a.Create(Path+"/a-", "", EphemeralSequential)
		}},
		{"the pause of a did not land", "lock", func(h *Builder, a, _, _ *Client) {
			a.Enqueue().Grant().Release()
			h.Add(history.Harness, history.Event{Kind: history.Fault, ID: 99, Fault: "pause", State: history.Begun, Targets: []string{"a"}})
		}},
		{"none of the 1 random faults landed", "lock", func(h *Builder, a, _, _ *Client) {
			a.Enqueue().Grant().Release()
			h.Add(history.Harness, history.Event{Kind: history.Fault, ID: 99, Fault: "pause", State: history.Begun, Random: true})
		}},
		{"a wait ran out", "lock", func(h *Builder, a, _, _ *Client) {
			a.Enqueue().Grant().Release()
			h.Add(history.Harness, history.Event{Kind: history.Doubt, Text: "a wait ran out"})
		}},
		{"the machine is overloaded", "lock", func(h *Builder, a, b, _ *Client) {
			// Had the machine run, a's silence and its late warning would be violations.
			a.Enqueue().Grant()
			h.Stall("a", 2*Timeout)
			a.Expire().Close(history.ByServer)
			b.Enqueue().Grant().Release()
			h.Stall("a", Timeout)
			a.Lost()
		}},
		{"the machine stalled while a's acquire had its time", "lock", func(h *Builder, a, b, _ *Client) {
			b.Enqueue().Grant().Release()
			h.Drain()
			a.Invoke(history.Acquire, Path)
			for range 10 {
				h.Stall("a", Timeout/5)
				h.Idle(Timeout / 10)
			}
			h.Settle()
		}},
	} {
		t.Run(s.name, func(t *testing.T) {
			trial := judge(t, s.build().Bytes()).Trial
			wantNoViolation(t, trial)
			if trial.Verdict != history.Inconclusive || !strings.Contains(strings.Join(trial.Reasons, "\n"), s.name) {
				t.Errorf("got %s, because %q", trial.Verdict, trial.Reasons)
			}
		})
	}
}
