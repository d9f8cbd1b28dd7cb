package checker_test

import (
	"io"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/zkchaos/zkchaos/checker"
	. "github.com/zkchaos/zkchaos/checker/internal/historytest" //nolint:revive // stories read better without the prefix
	"github.com/zkchaos/zkchaos/history"
	"github.com/zkchaos/zkchaos/history/cause"
)

const (
	client = history.BlameClient
	server = history.BlameServer
)

// crimes are named for the cause that their finding must have.
var crimes = []struct {
	property, blame string
	story
}{
	{"mutual-exclusion", client, story{"claim out of turn", "lock", func(_ *Builder, a, b, _ *Client) {
		first, second := a.Enqueue().Grant(), b.Enqueue().Grant()
		first.Release()
		second.Release()
	}}},
	{"mutual-exclusion", client, story{"claim without a node", "lock", func(_ *Builder, a, _, _ *Client) {
		a.Enqueue().Grant().Release()
		a.Return(a.Invoke(history.Acquire, Path), history.OK)
	}}},
	{"mutual-exclusion", client, story{"claim kept after its node was gone", "lock", func(h *Builder, a, b, _ *Client) {
		a.Enqueue().Grant()
		sleepThroughExpiry(h, a)
		b.Enqueue().Grant().Release()
		h.Process("a", history.Resumed)
		a.Close(history.ByServer).LearnExpiry("s1").Connect("s1")
	}}},
	{"mutual-exclusion", server, story{"claim out of turn", "lock", func(_ *Builder, a, b, _ *Client) {
		first, second := a.Enqueue().Grant(), b.Enqueue()
		second.WaitFor(first)
		b.Notify(history.Deleted, first.Node)
		b.Return(second.Invoke, history.OK)
		first.Release()
		second.Release()
	}}},
	{"single-leader", client, story{"claim out of turn", "election", func(_ *Builder, a, b, _ *Client) {
		first, second := a.Enqueue().Grant(), b.Enqueue().Grant()
		first.Release()
		second.Release()
	}}},
	{"single-leader", client, story{"term fell", "election", func(_ *Builder, a, b, c *Client) {
		old := a.Enqueue().Grant()
		old.Release()
		c.View(history.ViewWatch, "b").Token = b.Enqueue().Grant().Token
		c.View(history.ViewWatch, "a").Token = old.Token
	}}},
	{"fairness", client, story{"waiter overtaken", "lock", func(_ *Builder, a, b, c *Client) {
		holder := a.Enqueue().Grant()
		patient := b.Enqueue().WaitFor(holder)
		c.Enqueue().Grant().Release()
		holder.Release()
		b.Notify(history.Deleted, holder.Node)
		patient.Grant().Release()
	}}},
	{"fairness", client, story{"waiter overtaken", "lock", func(_ *Builder, a, b, c *Client) {
		holder, patient, other := a.Enqueue().Grant(), b.Enqueue(), c.Enqueue()
		b.Delete(patient.Node)
		patient.Node = b.Create(Path+"/b-", "", EphemeralSequential).Path
		holder.Release()
		other.Grant().Release()
		patient.Grant().Release()
	}}},
	{"fairness", server, story{"sequence number reused", "lock", func(h *Builder, a, b, _ *Client) {
		a.Enqueue().Grant().Release()
		b.Create(Path+"/b-0000000000", "", Ephemeral)
		request := h.Event(h.Last().N - 1)
		request.Path, request.Flags = Path+"/b-", EphemeralSequential
	}}},
	{"linearizability", server, story{"acknowledged write lost", "config", func(_ *Builder, a, b, _ *Client) {
		a.Set(Path, "one")
		b.Set(Path, "two").Stat.Version = 1
	}}},
	{"linearizability", server, story{"condition ignored", "config", func(h *Builder, a, b, _ *Client) {
		a.Set(Path, "one")
		b.Set(Path, "two")
		h.Event(h.Last().N - 1).Version = new(int32(0))
	}}},
	{"linearizability", server, story{"condition wrongly refused", "config", func(h *Builder, a, _, _ *Client) {
		setIf(a, "one", 7)
		h.Event(h.Last().N - 1).Version = new(int32(0))
	}}},
	{"linearizability", server, story{"node vanished", "config", func(h *Builder, a, _, _ *Client) {
		h.Tree.Apply(0, history.Call{Op: "delete", Path: Path})
		a.Set(Path, "one")
	}}},
	{"linearizability", server, story{"order against real time", "config", func(_ *Builder, a, b, _ *Client) {
		refused := setIf(b, "one", 7)
		a.Set(Root, "two")
		setIf(b, "three", 7).Zxid = refused.Zxid
	}}},
	{"linearizability", client, story{"result that the wire does not bear out", "config", func(_ *Builder, a, _, _ *Client) {
		invoke := a.Invoke(history.Set, Path)
		invoke.Value = "never sent"
		a.Return(invoke, history.OK)
	}}},
	{"watch-delivery", server, story{"lost notification", "config", func(_ *Builder, a, b, _ *Client) {
		a.Get(Path, true)
		b.Set(Path, "one")
	}}},
	{"watch-delivery", server, story{"lost notification", "registry", func(_ *Builder, a, b, _ *Client) {
		a.Children(Path, true)
		register(b)
	}}},
	{"watch-delivery", server, story{"lost notification", "config", func(_ *Builder, a, b, _ *Client) {
		armed := a.Get(Path, true)
		a.Close(history.ByFault)
		b.Set(Path, "one")
		a.Reconnect("s2").Answer(setWatches(a, armed.Zxid, history.Watches{Data: []string{Path}}))
	}}},
	{"watch-delivery", server, story{"late notification", "config", func(_ *Builder, a, b, _ *Client) {
		a.Get(Path, true)
		b.Set(Path, "one")
		a.Get(Path, false)
		a.Notify(history.DataChanged, Path)
	}}},
	{"watch-delivery", server, story{"late notification", "config", func(_ *Builder, a, b, _ *Client) {
		a.Get(Path, true)
		a.Get(Root, true)
		b.Set(Path, "one")
		b.Set(Root, "two")
		a.Notify(history.DataChanged, Root)
		a.Notify(history.DataChanged, Path)
	}}},
	{"watch-delivery", server, story{"doubled notification", "config", func(_ *Builder, a, b, _ *Client) {
		a.Get(Path, true)
		b.Set(Path, "one")
		a.Notify(history.DataChanged, Path)
		a.Notify(history.DataChanged, Path)
	}}},
	{"watch-delivery", server, story{"invented notification", "config", func(_ *Builder, a, _, _ *Client) {
		a.Get(Path, true)
		a.Notify(history.Deleted, Path)
	}}},
	{"session-order", server, story{"read went back", "config", func(_ *Builder, a, _, _ *Client) {
		old := a.Get(Path, false)
		a.Set(Path, "one")
		answerWith(a, old)
	}}},
	{"session-order", server, story{"server behind its client", "config", func(_ *Builder, a, _, _ *Client) {
		old := a.Get(Path, false)
		a.Set(Path, "one")
		answerWith(a.Close(history.ByFault).Reconnect("s2"), old)
	}}},
	{"session-order", server, story{"state that the node never had", "config", func(_ *Builder, a, b, _ *Client) {
		a.Set(Path, "one")
		b.Get(Path, false).Data = "other"
	}}},
	{"fencing", client, story{"lost update", "lock", func(h *Builder, _, _, _ *Client) {
		h.Counter(history.CounterRead, "a", "", 0, history.OK)
		h.Counter(history.CounterRead, "b", "", 0, history.OK)
		h.Counter(history.CounterWrite, "b", "", 1, history.OK)
		h.Counter(history.CounterWrite, "a", "", 1, history.OK)
	}}},
	{"view-convergence", client, story{"stale view", "config", func(_ *Builder, a, b, _ *Client) {
		watchKey(a, "")
		b.Set(Path, "one")
		a.Notify(history.DataChanged, Path)
	}}},
	{"view-convergence", client, story{"change found only by a refresh", "config", func(h *Builder, a, b, _ *Client) {
		watchKey(a, "")
		b.Set(Path, "one")
		a.Notify(history.DataChanged, Path)
		h.Idle(Timeout)
		a.Get(Path, false)
		a.View(history.ViewRefresh, "one")
	}}},
	{"view-convergence", client, story{"stale view", "registry", func(_ *Builder, a, b, _ *Client) {
		watchKey(a, "")
		register(b)
	}}},
	{"view-convergence", client, story{"live provider unlisted", "registry", func(h *Builder, a, b, _ *Client) {
		register(a)
		sleepThroughExpiry(h, a)
		b.Children(Path, false)
		h.Process("a", history.Resumed)
		a.Close(history.ByServer).LearnExpiry("s1").Connect("s1")
	}}},
	{"view-convergence", client, story{"stopped while listed", "registry", func(_ *Builder, a, _, _ *Client) {
		register(a)
		provide(a, history.Stop, func() {})
		a.Delete(Path + "/a")
	}}},
	{"session-expiry", server, story{"early expiry", "registry", func(h *Builder, a, b, _ *Client) {
		register(a)
		h.Sleep(Timeout / 4)
		a.Expire().Close(history.ByServer).LearnExpiry("s1")
		b.Children(Path, false)
	}}},
	{"session-expiry", server, story{"late expiry", "registry", func(h *Builder, a, _, _ *Client) {
		h.Process("a", history.Paused)
		h.Idle(3 * Timeout)
		h.Process("a", history.Resumed)
		register(a)
	}}},
	{"session-expiry", server, story{"ephemeral outlived its session", "registry", func(h *Builder, a, b, _ *Client) {
		register(a)
		a.Frame(history.Event{Kind: history.Reply, Xid: a.Request(history.Call{Op: "closeSession"}).Xid, Zxid: h.Tree.Zxid + 1})
		a.Close(history.ByServer)
		h.Tree.Zxid++
		b.Children(Path, false)
	}}},
	{"session-expiry", server, story{"another session", "registry", func(h *Builder, a, _, _ *Client) {
		a.Close(history.ByFault).Reconnect("s2")
		h.Last().Session++
	}}},
	{"loss-notice", client, story{"silence unnoticed", "lock", func(h *Builder, a, _, _ *Client) {
		a.Enqueue().Grant()
		a.Close(history.ByFault)
		h.Idle(2 * Timeout)
		a.Expire().Lost()
	}}},
	{"progress", client, story{"call never returned", "lock", func(_ *Builder, a, _, _ *Client) {
		a.Invoke(history.Acquire, Path)
	}}},
	{"progress", server, story{"request never answered", "config", func(h *Builder, a, _, _ *Client) {
		h.Drain()
		a.Invoke(history.Set, Path)
		a.Request(history.Call{Op: "setData", Path: Path})
		h.Idle(2 * Timeout).Settle()
	}}},
	{"progress", client, story{"call failed after healing", "config", func(h *Builder, a, _, _ *Client) {
		h.Drain()
		a.Return(a.Invoke(history.Set, Path), history.Fail)
		h.Settle()
	}}},
	{"progress", client, story{"never reconnected", "config", func(h *Builder, a, _, _ *Client) {
		sleepThroughExpiry(h, a)
		h.Process("a", history.Resumed)
		a.Close(history.ByServer).LearnExpiry("s1")
		h.Drain()
		a.Return(a.Invoke(history.Set, Path), history.Fail)
		h.Settle()
	}}},
	{"progress", server, story{"client turned away", "config", func(h *Builder, a, _, _ *Client) {
		a.Close(history.ByFault)
		h.Drain()
		a.Dial("s2").Close(history.ByServer)
		a.Return(a.Invoke(history.Set, Path), history.Fail)
		h.Settle()
	}}},
	{"progress", client, story{"orphan node", "lock", func(_ *Builder, a, b, _ *Client) {
		orphan := a.Enqueue()
		a.Return(orphan.Invoke, history.Unknown)
		b.Enqueue().WaitFor(orphan)
	}}},
	{"progress", client, story{"holder waits behind itself", "lock", func(_ *Builder, a, _, _ *Client) {
		held := a.Enqueue().Grant()
		a.Enqueue().WaitFor(held)
	}}},
	{"progress", client, story{"session lost with a server in reach", "lock", func(h *Builder, a, _, _ *Client) {
		a.Close(history.ByFault).Dial("s2")
		h.Idle(Timeout + Tick)
		a.Expire().Close(history.ByClient).LearnExpiry("s3")
	}}},
	{"replica-agreement", server, story{"replicas differ", "config", func(h *Builder, a, _, _ *Client) {
		a.Set(Path, "one")
		h.Finish().Event(h.Last().N - 2).Tree[2].Data = "other"
	}}},
	{"fairness", client, story{"waiter overtaken", "lock", func(_ *Builder, a, b, c *Client) {
		try := func(c *Client) *Bid {
			bid := &Bid{Invoke: c.Invoke(history.Acquire, Path), Node: Path + "/lock", By: c}
			c.Create(bid.Node, "", Ephemeral)
			return bid
		}
		holder, patient := try(a).Grant(), try(b)
		holder.Release()
		try(c).Grant().Release()
		b.Create(patient.Node, "", Ephemeral)
		patient.Grant().Release()
	}}},
	{"view-convergence", client, story{"view that was never true", "config", func(_ *Builder, a, _, _ *Client) {
		watchKey(a, "invented")
		a.View(history.ViewWatch, "")
	}}},
	{"view-convergence", client, story{"view that was never true", "registry", func(_ *Builder, a, _, _ *Client) {
		watchKey(a, "", "invented")
		a.View(history.ViewWatch, "")
	}}},
	{"view-convergence", client, story{"view that was never true", "election", func(_ *Builder, a, _, c *Client) {
		a.Enqueue().Grant().Release()
		c.View(history.ViewWatch, "b")
	}}},
	{"view-convergence", client, story{"view that was never true", "election", func(_ *Builder, a, b, c *Client) {
		b.Enqueue().Grant().Release()
		first, second := a.Enqueue().Grant(), b.Enqueue()
		c.View(history.ViewWatch, "b").Token = second.Token
		first.Release()
		second.Grant().Release()
		c.View(history.ViewWatch, "")
	}}},
	{"linearizability", client, story{"result that the wire does not bear out", "config", func(_ *Builder, a, _, _ *Client) {
		invoke := a.Invoke(history.Get, Path)
		a.Get(Path, false)
		a.Return(invoke, history.OK).Value = "invented"
	}}},
	{"linearizability", client, story{"result that the wire does not bear out", "config", func(_ *Builder, a, b, _ *Client) {
		b.Set(Path, "one")
		invoke := a.Invoke(history.Set, Path)
		invoke.Value, invoke.Version = "unconditional", new(int32(0))
		a.Set(Path, invoke.Value)
		a.Return(invoke, history.OK)
	}}},
	{"linearizability", client, story{"result that the wire does not bear out", "config", func(_ *Builder, a, _, _ *Client) {
		invoke := a.Invoke(history.Set, Path)
		invoke.Value = "done"
		a.Set(Path, invoke.Value)
		a.Return(invoke, history.Fail)
	}}},
	{"view-convergence", client, story{"leader overlooked", "election", func(h *Builder, a, _, c *Client) {
		watchKey(c, "")
		leader := a.Enqueue().Grant()
		h.Idle(2 * Timeout)
		leader.Release()
	}}},
	{"view-convergence", client, story{"stale view", "config", func(_ *Builder, a, b, _ *Client) {
		a.Return(a.Invoke(history.Watch, Path), history.OK)
		b.Set(Path, "one")
	}}},
	{"linearizability", server, story{"write without a zxid", "config", func(_ *Builder, a, _, _ *Client) {
		a.Set(Path, "one").Zxid = 0
	}}},
	{"session-order", server, story{"request passed over", "config", func(_ *Builder, a, _, _ *Client) {
		a.Unanswered(history.Call{Op: "getData", Path: Path})
		a.Get(Path, false)
	}}},
	{"progress", server, story{"error after healing", "config", func(h *Builder, a, _, _ *Client) {
		h.Drain()
		invoke := a.Invoke(history.Set, Path)
		call := history.Call{Op: "setData", Path: Path}
		request := a.Request(call)
		call.Err = -1
		a.Frame(history.Event{Kind: history.Reply, Xid: request.Xid, Call: call})
		a.Return(invoke, history.Unknown)
		h.Settle()
	}}},
	// The lie behind this one is not among the ten findings that are kept.
	{"mutual-exclusion", server, story{"claim out of turn", "lock", func(_ *Builder, a, b, c *Client) {
		for range 10 {
			c.Notify(history.Deleted, "/elsewhere")
		}
		first, second := a.Enqueue().Grant(), b.Enqueue()
		second.WaitFor(first)
		b.Notify(history.Deleted, first.Node)
		b.Return(second.Invoke, history.OK)
		first.Release()
		second.Release()
	}}},
	{"progress", server, story{"call never returned", "lock", func(h *Builder, a, b, _ *Client) {
		holder := a.Enqueue().Grant()
		h.Process("a", history.Killed)
		a.Close(history.ByClient)
		b.Enqueue().WaitFor(holder)
		h.Drain()
		h.Client(history.Probe).Close(history.ByClient).Connect("s1").Children(Path, false)
		h.Settle()
	}}},
	{"no-herd", client, story{"herd", "lock", func(_ *Builder, a, b, c *Client) {
		a.Enqueue().Grant()
		b.Enqueue()
		c.Enqueue()
		b.Children(Path, true)
		c.Children(Path, true)
	}}},
}

func TestEachViolationIsFoundAndExplained(t *testing.T) {
	for _, crime := range crimes {
		t.Run(crime.property+"/"+crime.name, func(t *testing.T) {
			h := crime.build()
			judgement := judge(t, h.Bytes())
			check := checkOf(judgement.Trial, crime.property)
			at := slices.IndexFunc(check.Findings, func(f history.Finding) bool { return f.Cause == crime.name })
			if at < 0 || check.Verdict != history.Violation || judgement.Trial.Verdict != history.Violation {
				t.Fatalf("not found: %+v", judgement.Trial.Checks)
			}
			finding := check.Findings[at]
			t.Log(finding.Summary)
			if finding.Blame != crime.blame {
				t.Errorf("blames the %s, want the %s", finding.Blame, crime.blame)
			}
			if !strings.HasSuffix(finding.Summary, ".") || strings.Contains(finding.Summary, "%!") {
				t.Errorf("the summary is no sentence: %s", finding.Summary)
			}
			if n := len(finding.Events); n == 0 || n > 8 || finding.Events[n-1] > h.Last().N {
				t.Errorf("the proof is events %v of %d", finding.Events, h.Last().N)
			}
			drawn := slices.ContainsFunc(judgement.Windows, func(w checker.Window) bool { return w.Failing && w.Property == crime.property })
			if strings.HasPrefix(crime.name, "claim kept") && !drawn {
				t.Error("porcupine does not draw it")
			}
			for _, window := range judgement.Windows {
				if err := window.WriteHTML(io.Discard, nil); err != nil {
					t.Error(err)
				}
			}
		})
	}
}

func TestEveryPropertyCanFail(t *testing.T) {
	for _, property := range checker.Properties() {
		convicts := false
		for _, crime := range crimes {
			convicts = convicts || crime.property == property.Name
		}
		if !convicts && !slices.ContainsFunc(bounds, func(b bound) bool { return b.property == property.Name }) {
			t.Errorf("no history violates %s", property.Name)
		}
	}
}

func TestChecksDoNotReadThePlantedBug(t *testing.T) {
	h := crimes[0].build()
	unnamed := judge(t, h.Bytes()).Trial.Checks
	h.Header.Bug, h.Header.Expect = "herd", []string{"no-herd"}
	if named := judge(t, h.Bytes()).Trial.Checks; !slices.EqualFunc(unnamed, named, func(a, b history.Check) bool { return a.Summary == b.Summary }) {
		t.Errorf("got %+v, and without the name %+v", named, unnamed)
	}
}

func TestAViolationStandsWhateverElseWentWrong(t *testing.T) {
	trial := judge(t, story{workload: "lock", tell: func(h *Builder, a, b, _ *Client) {
		a.Enqueue().Grant()
		b.Enqueue().Grant()
		h.Stall(history.Harness, 2*time.Second)
		h.Add(history.Harness, history.Event{Kind: history.Failure, Text: "a driver crashed"})
	}}.build().Bytes()).Trial
	if trial.Verdict != history.Violation {
		t.Errorf("got %s", trial.Verdict)
	}
}

func TestAZnodeThatAFailedAcquireLeftBelowTheLockIsAnOrphanUnlessTheNextGoesOnWithIt(t *testing.T) {
	enqueue := func(a *Client) string { return a.Create(Path+"/locks/lock-", "a", EphemeralSequential).Path }
	for name, c := range map[string]struct {
		then   func(a *Client, left string)
		orphan bool
	}{
		"left":    {func(*Client, string) {}, true},
		"removed": {func(a *Client, left string) { a.Delete(left) }, false},
		"used":    {func(a *Client, _ string) { a.Invoke(history.Acquire, Path) }, false},
		"joined": {func(a *Client, _ string) {
			a.Invoke(history.Acquire, Path)
			enqueue(a)
		}, true},
	} {
		h := New("lock", "a")
		a := h.Client("a")
		acquire := a.Invoke(history.Acquire, Path)
		a.Create(Path+"/locks", "", 0)
		left := enqueue(a)
		a.Return(acquire, history.Fail)
		c.then(a, left)
		h.Idle(3 * Timeout)
		a.Children(Path+"/locks", false)
		findings := checkOf(judge(t, h.Finish().Bytes()).Trial, "progress").Findings
		isOrphan := func(f history.Finding) bool { return f.Cause == cause.OrphanNode.Key && f.Path == Path }
		if slices.ContainsFunc(findings, isOrphan) != c.orphan || c.orphan && len(findings) > 1 {
			t.Errorf("%s: found %+v", name, findings)
		}
	}
}

func TestALeaseIsNoOrphanOfAnotherAcquireThatWasOpenWhenItWasMade(t *testing.T) {
	for _, outcome := range []history.Outcome{history.Unsupported, history.Fail} {
		h := New("semaphore", "a")
		a := h.Client("a")
		a.Create(Path+"/leases", "", 0)
		first, second := a.Invoke(history.Acquire, Path), a.Invoke(history.Acquire, Path)
		lease := a.Create(Path+"/leases/lease-", "a", EphemeralSequential).Path
		a.Return(first, history.OK)
		a.Return(second, outcome)
		h.Idle(3 * Timeout)
		(&Bid{Node: lease, By: a}).Release()
		wantNoViolation(t, judge(t, h.Finish().Bytes()).Trial)
	}
}

func TestAnOrphanThatWentBeforeTheFaultsEndedExcusesNoHungCall(t *testing.T) {
	for goes, want := range map[bool][]string{true: {cause.CallNeverReturned.Key, cause.OrphanNode.Key}, false: {cause.OrphanNode.Key}} {
		h := New("lock", "a", "b")
		a := h.Client("a")
		bid := a.Enqueue()
		a.Return(bid.Invoke, history.Fail)
		h.Idle(3 * Timeout)
		a.Children(Path, false)
		if goes {
			a.Delete(bid.Node)
		}
		h.Client("b").Invoke(history.Acquire, Path)
		var causes []string
		for _, f := range checkOf(judge(t, h.Finish().Bytes()).Trial, "progress").Findings {
			causes = append(causes, f.Cause)
		}
		if slices.Sort(causes); !slices.Equal(causes, want) {
			t.Errorf("the orphan goes: %v; found %q, want %q", goes, causes, want)
		}
	}
}

// wantOneFinding demands that a history has exactly one finding of a property, and that it has this pattern.
