package checker_test

import (
	"testing"
	"time"

	. "github.com/zkchaos/zkchaos/checker/internal/historytest" //nolint:revive // stories read better without the prefix
	"github.com/zkchaos/zkchaos/history"
	"github.com/zkchaos/zkchaos/internal/testenv"
)

// unpromised are legal histories that a naive check would object to. Each names the
// property that must have judged it, and how many exposures it holds.
var unpromised = []struct {
	property  string
	exposures int
	story
}{
	{"session-order", 1, story{"a read is stale even after sync", "config", func(_ *Builder, a, b, _ *Client) {
		old := b.Get(Path, false)
		a.Set(Path, "one")
		b.Do(history.Call{Op: "sync", Path: Path}).Zxid = old.Zxid
		answerWith(b, old)
	}}},
	{"linearizability", 0, story{"a write lands long after its connection was lost", "config", func(h *Builder, a, b, _ *Client) {
		write := a.Request(history.Call{Op: "setData", Path: Path, Data: "late"})
		a.Close(history.ByFault)
		b.Set(Path, "one")
		b.Get(Path, false)
		h.Idle(time.Second)
		h.Tree.Apply(a.Session, write.Call)
		a.Reconnect("s2")
		setIf(b, "two", 1)
		b.Get(Path, false)
	}}},
	{"mutual-exclusion", 0, story{"one call makes two nodes", "lock", func(_ *Builder, a, _, _ *Client) {
		invoke := a.Invoke(history.Acquire, Path)
		create := history.Call{Op: "create", Path: Path + "/a-", Flags: EphemeralSequential}
		first := a.Unanswered(create)
		second := a.Close(history.ByFault).Reconnect("s2").Do(create)
		a.Children(Path, false)
		a.Delete(second.Path)
		a.Return(invoke, history.OK)
		release := a.Invoke(history.Release, Path)
		a.Delete(first.Path)
		a.Return(release, history.OK)
	}}},
	{"linearizability", 0, story{"a retry collides with its own first attempt", "config", func(_ *Builder, a, _, _ *Client) {
		invoke := a.Invoke(history.Set, Path)
		invoke.Value = "one"
		a.Unanswered(history.Call{Op: "setData", Path: Path, Data: "one", Version: new(int32(0))})
		setIf(a.Close(history.ByFault).Reconnect("s2"), "one", 0)
		a.Return(invoke, history.Unknown)
	}}},
	{"session-order", 0, story{"a process's new session is behind its old one", "config", func(_ *Builder, a, _, _ *Client) {
		old := a.Get(Path, false)
		a.Set(Path, "one")
		a.Do(history.Call{Op: "closeSession"})
		answerWith(a.Close(history.ByServer).Connect("s2"), old)
	}}},
	{"view-convergence", 0, story{"an observer skips short terms, and sleeps through a long one", "election", func(h *Builder, a, b, c *Client) {
		watchKey(c, "")
		a.Enqueue().Grant().Release()
		h.Process("c", history.Paused)
		leader := b.Enqueue().Grant()
		h.Idle(Timeout * 3 / 4)
		h.Process("c", history.Resumed)
		h.Idle(Timeout / 5)
		leader.Release()
		c.View(history.ViewWatch, "b").Token = leader.Token
		c.View(history.ViewWatch, "")
	}}},
	{"linearizability", 0, story{"a retry is refused because of an attempt whose reply was never read", "config", func(_ *Builder, a, _, _ *Client) {
		invoke := a.Invoke(history.Set, Path)
		invoke.Value, invoke.Version = "one", new(int32(0))
		setIf(a, "one", 0)
		setIf(a.Close(history.ByClient).Reconnect("s2"), "one", 0)
		a.Return(invoke, history.Unknown)
	}}},
	{"fairness", 0, story{"numbers have gaps, and start again under a new parent", "lock", func(h *Builder, a, b, _ *Client) {
		a.Delete(Path)
		a.Create(Path, "", Container)
		a.Enqueue().Grant().Release()
		a.Delete(a.Create(Path+"/other", "", Persistent).Path)
		a.Enqueue().Grant().Release()
		h.Tree.Zxid += 1 << 32
		h.Tree.Apply(0, history.Call{Op: "delete", Path: Path})
		b.Create(Path, "", Container)
		b.Enqueue().Grant().Release()
	}}},
	{"mutual-exclusion", 1, story{"a grant rests on a stale read", "lock", func(h *Builder, a, b, _ *Client) {
		bid := a.Enqueue()
		a.Children(Path, false)
		sleepThroughExpiry(h, a)
		b.Enqueue().Grant().Release()
		h.Process("a", history.Resumed)
		a.Return(bid.Invoke, history.OK)
		a.Close(history.ByServer).Lost()
	}}},
	{"mutual-exclusion", 1, story{"a frozen holder's session really ended", "lock", func(h *Builder, a, b, _ *Client) {
		a.Enqueue().Grant()
		sleepThroughExpiry(h, a)
		next := b.Enqueue().Grant()
		h.Idle(2 * Timeout)
		h.Process("a", history.Resumed)
		a.Close(history.ByServer)
		h.Sleep(200 * time.Millisecond)
		a.Lost()
		next.Release()
	}}},
	{"session-expiry", 0, story{"the timeout is the negotiated one", "registry", func(h *Builder, a, b, _ *Client) {
		a.Close(history.ByClient).Expire().Connect("s1")
		h.Last().TimeoutMS = 2 * Tick.Milliseconds()
		register(a)
		h.Process("a", history.Killed)
		a.Close(history.ByClient)
		h.Idle(3 * Tick)
		a.Expire()
		b.Children(Path, false)
	}}},
	{"session-expiry", 0, story{"nothing expires without a quorum, and a new leader restarts the timers", "registry", func(h *Builder, a, _, _ *Client) {
		h.Process("a", history.Paused)
		h.Links(append(h.Isolation("s1"), h.Isolation("s2")...)...)
		h.Sleep(3 * Timeout).Links()
		h.Idle(Timeout - Tick)
		h.Process("a", history.Resumed)
		register(a.Close(history.ByServer).Reconnect("s2"))
	}}},
	{"session-expiry", 1, story{"a cut-off follower answers pings for a session that the leader ends", "lock", func(h *Builder, _, b, c *Client) {
		b.Enqueue().Grant()
		h.Links(h.Isolation("s2")...)
		h.Idle(Timeout + Tick)
		b.Expire()
		c.Enqueue().Grant().Release()
		b.Close(history.ByServer).Lost()
	}}},
	{"session-expiry", 0, story{"a long silence is not held against the next session", "registry", func(h *Builder, a, _, _ *Client) {
		sleepThroughExpiry(h, a)
		h.Idle(2 * Timeout)
		h.Process("a", history.Resumed)
		register(a.Close(history.ByServer).LearnExpiry("s1").Connect("s1"))
	}}},
	{"fairness", 0, story{"a waiter starts again, twice, after a reconnect", "lock", func(_ *Builder, a, b, c *Client) {
		holder := a.Enqueue().Grant()
		invoke := b.Invoke(history.Acquire, Path)
		first := b.Close(history.ByFault).Reconnect("s1").Create(Path+"/b-", "", EphemeralSequential)
		other := c.Enqueue()
		second := b.Create(Path+"/b-", "", EphemeralSequential)
		b.Delete(first.Path)
		holder.Release()
		other.Grant().Release()
		(&Bid{Invoke: invoke, Node: second.Path, By: b}).Grant().Release()
	}}},
	{"view-convergence", 0, story{"an observer names a leader whose node holds something else", "election", func(h *Builder, a, b, _ *Client) {
		invoke := a.Invoke(history.Acquire, Path)
		bid := &Bid{Invoke: invoke, Node: a.Create(Path+"/a-", `{"port":80}`, EphemeralSequential).Path, By: a}
		bid.Grant()
		watchKey(b, "a")
		h.Idle(2 * Timeout)
		bid.Release()
		b.Children(Path, false)
		b.View(history.ViewWatch, "")
	}}},
	{"progress", 0, story{"a last call meets the end of its connection", "config", func(h *Builder, a, _, _ *Client) {
		h.Drain()
		invoke := a.Invoke(history.Set, Path)
		a.Close(history.ByServer).Return(invoke, history.Unknown)
		a.Reconnect("s2")
		h.Settle()
	}}},
	{"session-order", 0, story{"a write of a session that moved gets no reply, and the read behind it does", "config", func(_ *Builder, a, _, _ *Client) {
		a.Close(history.ByFault).Dial("s3").Close(history.ByClient).Reconnect("s2")
		a.Request(history.Call{Op: "setData", Path: Path})
		a.Get(Path, false)
		a.Close(history.ByServer).Reconnect("s1")
	}}},
	{"progress", 0, story{"a restarted client owes nothing to its old session", "registry", func(h *Builder, a, b, _ *Client) {
		register(a)
		h.Process("a", history.Killed)
		h.Process("a", history.Started)
		a.Close(history.ByClient)
		h.Idle(Timeout + Tick)
		a.Expire()
		b.Children(Path, false)
	}}},
	{"fencing", 0, story{"a stale holder writes before its successor reads", "lock", func(h *Builder, _, _, _ *Client) {
		h.Counter(history.CounterRead, "a", "1", 0, history.OK)
		h.Counter(history.CounterWrite, "a", "1", 1, history.OK)
		h.Counter(history.CounterRead, "a", "1", 1, history.OK)
		h.Counter(history.CounterRead, "b", "2", 1, history.OK)
		h.Counter(history.CounterWrite, "a", "1", 2, history.Fail)
		h.Counter(history.CounterWrite, "b", "2", 2, history.OK)
	}}},
	{"watch-delivery", 0, story{"watches skip values, and several give one event", "config", func(_ *Builder, a, b, _ *Client) {
		a.Get(Path, true)
		a.Exists(Path, true)
		b.Set(Path, "one")
		b.Set(Path, "two")
		a.Notify(history.DataChanged, Path)
		a.Get(Path, false)
	}}},
	{"session-expiry", 0, story{"expiry cancels what was owed", "config", func(h *Builder, a, b, _ *Client) {
		a.Get(Path, true)
		sleepThroughExpiry(h, a)
		b.Set(Path, "one")
		h.Process("a", history.Resumed)
		a.Close(history.ByServer).LearnExpiry("s1").Connect("s1")
	}}},
	{"session-order", 0, story{"catch-up misses a create and a delete, and comes in any order with the last type", "config", func(_ *Builder, a, b, _ *Client) {
		b.Create(Root+"/doomed", "", Persistent)
		a.Exists(Root+"/brief", true)
		a.Get(Root+"/doomed", true)
		armed := a.Get(Path, true)
		a.Close(history.ByFault)
		b.Delete(b.Create(Root+"/brief", "", Persistent).Path)
		b.Set(Path, "one")
		b.Set(Root+"/doomed", "two")
		b.Delete(Root + "/doomed")
		request := setWatches(a.Reconnect("s2"), armed.Zxid, history.Watches{Data: []string{Path, Root + "/doomed"}, Exist: []string{Root + "/brief"}})
		a.Notify(history.Deleted, Root+"/doomed")
		a.Notify(history.DataChanged, Path)
		a.Answer(request)
	}}},
	{"watch-delivery", 0, story{"the next server is behind an event already seen", "config", func(_ *Builder, a, b, _ *Client) {
		old := a.Get(Path, true)
		b.Set(Path, "one")
		a.Notify(history.DataChanged, Path)
		answerWith(a.Close(history.ByFault).Reconnect("s2"), old)
	}}},
	{"watch-delivery", 0, story{"a persistent watch gets no catch-up", "config", func(_ *Builder, a, b, _ *Client) {
		armed := a.Do(history.Call{Op: "addWatch", Path: Path})
		a.Close(history.ByFault)
		b.Set(Path, "one")
		a.Reconnect("s2").Answer(setWatches(a, armed.Zxid, history.Watches{Persistent: []string{Path}}))
		b.Set(Path, "two")
		a.Notify(history.DataChanged, Path)
		b.Set(Path, "three")
		a.Notify(history.DataChanged, Path)
	}}},
	{"session-order", 0, story{"a watch that is not set again is not the server's to fire", "config", func(_ *Builder, a, b, _ *Client) {
		a.Get(Path, true)
		a.Close(history.ByFault).Reconnect("s2")
		b.Set(Path, "one")
	}}},
	{"no-herd", 0, story{"a waiter that gave up leaves its watch behind", "lock", func(_ *Builder, a, b, c *Client) {
		holder := a.Enqueue().Grant()
		quitter := b.Enqueue().WaitFor(holder)
		b.Delete(quitter.Node)
		b.Return(quitter.Invoke, history.Fail)
		waiter := c.Enqueue().WaitFor(holder)
		holder.Release()
		b.Notify(history.Deleted, holder.Node)
		c.Notify(history.Deleted, holder.Node)
		waiter.Grant().Release()
	}}},
	{"session-order", 0, story{"the tap saw a reply that the client never read", "config", func(h *Builder, a, b, _ *Client) {
		old := a.Get(Path, false)
		b.Set(Path, "one")
		a.Get(Path, false)
		a.Close(history.ByClient).Reconnect("s2")
		h.Event(h.Last().N - 1).Zxid = old.Zxid
		answerWith(a, old)
	}}},
	{"session-order", 0, story{"/zookeeper differs between servers", "config", func(_ *Builder, a, b, _ *Client) {
		for _, c := range []*Client{a, b} {
			reply := c.Get("/zookeeper/config", false)
			reply.Err, reply.Data, reply.Stat = 0, c.Name, &history.Stat{}
		}
	}}},
	{"mutual-exclusion", 0, story{"a holder acquires again", "lock", func(_ *Builder, a, _, _ *Client) {
		bid := a.Enqueue().Grant()
		a.Return(a.Invoke(history.Acquire, Path), history.OK)
		a.Return(a.Invoke(history.Release, Path), history.OK)
		bid.Release()
	}}},
	{"view-convergence", 0, story{"a refresh finds a change that was made while disconnected", "config", func(h *Builder, a, b, _ *Client) {
		watchKey(a, "")
		a.Close(history.ByFault)
		b.Set(Path, "one")
		h.Idle(Timeout / 2)
		a.Reconnect("s2").Get(Path, false)
		a.View(history.ViewRefresh, "one")
	}}},
}

func TestWhatZooKeeperDoesNotPromiseIsNoViolation(t *testing.T) {
	for _, legal := range unpromised {
		t.Run(legal.name, func(t *testing.T) {
			trial := judge(t, legal.build().Bytes()).Trial
			wantNoViolation(t, trial)
			if check := checkOf(trial, legal.property); check.Verdict != history.Pass || check.Evidence == 0 {
				t.Errorf("%s did not judge it: %+v", legal.property, check)
			}
			if len(trial.Exposures) != legal.exposures {
				t.Errorf("got the exposures %+v, want %d", trial.Exposures, legal.exposures)
			}
		})
	}
}

func TestACrowdOnACorrectServerPasses(t *testing.T) {
	testenv.Slow(t)
	for seed := range uint64(20) {
		crowd := NewCrowd(seed, 12, 0.05)
		crowd.Work(1500)
		crowd.Disperse()
		trial := judge(t, crowd.Bytes()).Trial
		if wantNoViolation(t, trial); trial.Verdict != history.Pass {
			t.Fatalf("seed %d: %s %v", seed, trial.Verdict, trial.Reasons)
		}
	}
}
