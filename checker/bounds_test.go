package checker_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/zkchaos/zkchaos/checker/internal/excuse"
	. "github.com/zkchaos/zkchaos/checker/internal/historytest" //nolint:revive // stories read better without the prefix
	"github.com/zkchaos/zkchaos/history"
	"github.com/zkchaos/zkchaos/history/cause"
	"github.com/zkchaos/zkchaos/history/replay"
)

// bound is one story told twice: just within what is legal, and just past it.
type bound struct {
	name, workload string
	// The illegal telling must be found by property, for this cause. With no cause, it must be inconclusive.
	property string
	cause    *cause.Cause
	// excuse, unless nil, is the one whose bound lies between the two.
	excuse *excuse.Excuse
	tell   func(h *Builder, a, b, c *Client, past bool)
}

func (b bound) story(past bool) story {
	return story{b.name, b.workload, func(h *Builder, x, y, z *Client) { b.tell(h, x, y, z, past) }}
}

func pick[T any](past bool, within, beyond T) T {
	if past {
		return beyond
	}
	return within
}

// around is a tenth less than a bound, or if past it, a tenth more.
func around(past bool, d time.Duration) time.Duration { return pick(past, d*9/10, d*11/10) }

// takeVersion acquires a lock that is a holder's name in a node's data.
func takeVersion(c *Client) {
	invoke := c.Invoke(history.Acquire, Path)
	c.Set(Path, c.Name)
	c.Return(invoke, history.OK)
}

func giveVersion(c *Client) {
	invoke := c.Invoke(history.Release, Path)
	c.Set(Path, "")
	c.Return(invoke, history.OK)
}

// asApplications makes every client one with a pattern for its claims.
func asApplications(h *Builder) {
	for i := range h.Header.Clients {
		h.Header.Clients[i].App, h.Header.Clients[i].Claims, h.Header.Clients[i].Use = true, true, "app:./service"
	}
}

func claim(c *Client) { c.Say(history.Event{Kind: history.Claim, Call: history.Call{Path: Path}}) }

func lose(c *Client, call history.Call) { c.Request(call); c.Close(history.ByFault).Reconnect("s2") }

func set(c *Client, value string, work func()) *history.Event {
	invoke := c.Invoke(history.Set, Path)
	invoke.Value = value
	work()
	return c.Return(invoke, history.OK)
}

// reattachUnderFault has a provider resume its session while a server is under a fault, and lose it after a wait.
func reattachUnderFault(h *Builder, provider, witness *Client, wait func()) {
	register(provider)
	heal := h.Fault("slow", "s3")
	h.Idle(2 * Timeout)
	provider.Close(history.ByFault).Reconnect("s2")
	wait()
	provider.Expire().Close(history.ByServer)
	witness.Children(Path, false)
	register(provider.LearnExpiry("s1").Connect("s1"))
	heal()
}

// dieListed kills a provider that has registered with a persistent znode.
func dieListed(h *Builder, c *Client) {
	provide(c, history.Register, func() { c.Create(Path+"/"+c.Name, "", Persistent) })
	c.Close(history.ByClient)
	h.Process(c.Name, history.Killed)
}

// insist kills s1, and has its client try only that server, so often from first to last in a time.
func insist(h *Builder, c *Client, tries int, lasting time.Duration) {
	h.Process("s1", history.Killed)
	c.Close(history.ByServer).Dial("s1").Close(history.ByServer)
	for range tries - 1 {
		h.Idle(lasting / time.Duration(tries-1))
		c.Dial("s1").Close(history.ByServer)
	}
	h.Idle(Tick).Process("s1", history.Started)
	c.Expire().LearnExpiry("s1").Connect("s1")
}

func showMembers(c *Client, members ...string) {
	c.Children(Path, false)
	c.View(history.ViewWatch, "", members...)
}

func showValue(c *Client, value string) {
	c.Get(Path, false)
	c.View(history.ViewWatch, value)
}

// blank has a client lose its connection for a time, in which it shows no value and only these members.
func blank(h *Builder, c *Client, d time.Duration, members ...string) {
	c.Close(history.ByFault).View(history.ViewWatch, "", members...)
	h.Idle(d)
	c.Reconnect("s2")
}

// outliveAPing has a session that nothing kept safe be answered twice, and then expire at once.
func outliveAPing(h *Builder, a, _, _ *Client, past bool) {
	recoverUnheard(h, a)
	a.Ping()
	h.Idle(Tick + pick(past, 950*time.Millisecond, 1050*time.Millisecond))
	a.Ping()
	a.Silenced = false
	a.Expire().Close(history.ByServer).LearnExpiry("s1").Connect("s1")
}

// recoverUnheard takes the servers through a fault and back to health, after which a client sends no pings.
func recoverUnheard(h *Builder, c *Client) {
	heal := h.Fault("slow", "s3")
	h.Idle(2 * Timeout)
	heal()
	c.Silenced = true
	h.Idle(7 * Tick)
}

var bounds = []bound{
	{"a lock in a node's data has one holder", "lock", "mutual-exclusion", cause.TwoHolders, nil, func(_ *Builder, a, b, _ *Client, past bool) {
		takeVersion(a)
		if !past {
			giveVersion(a)
		}
		takeVersion(b)
		giveVersion(b)
	}},
	{"a lock that leaves no trace on the wire has one holder", "election", "single-leader", cause.TwoHolders, nil, func(_ *Builder, a, b, _ *Client, past bool) {
		first, second := a.Invoke(history.Acquire, Path), b.Invoke(history.Acquire, Path)
		b.Return(second, history.OK)
		release := b.Invoke(pick(past, history.Release, history.Get), Path)
		a.Return(first, history.OK)
		b.Return(release, history.Unsupported)
	}},
	{"only a session that really ended explains a second holder", "lock", "mutual-exclusion", cause.TwoHolders, excuse.SessionLossUnknown, func(h *Builder, a, b, _ *Client, past bool) {
		takeVersion(a)
		sleepThroughExpiry(h, a)
		takeVersion(b)
		giveVersion(b)
		h.Process("a", history.Resumed)
		if a.Close(history.ByServer); past {
			a.Reconnect("s1")
		} else {
			a.LearnExpiry("s1")
		}
		a.Lost()
	}},
	{"a grant that returns last may have held first", "lock", "mutual-exclusion", cause.TwoHolders, nil, func(h *Builder, a, b, _ *Client, past bool) {
		invoke := a.Invoke(history.Acquire, Path)
		a.Set(Path, "a")
		if !past {
			sleepThroughExpiry(h, a)
		}
		takeVersion(b)
		h.Process("a", history.Resumed)
		a.Return(invoke, history.OK)
		if a.Close(history.ByServer); !past {
			a.LearnExpiry("s1")
		}
		a.Lost()
		h.Sleep(time.Second)
		giveVersion(b)
	}},
	{"an application may say a moment late that it has released", "lock", "mutual-exclusion", cause.TwoHolders, excuse.ReleaseSaidLate, func(h *Builder, a, b, _ *Client, past bool) {
		asApplications(h)
		a.Set(Path, "a")
		claim(a)
		h.Idle(time.Second)
		a.Set(Path, "")
		b.Set(Path, "b")
		claim(b)
		h.Sleep(pick(past, 400*time.Millisecond, 600*time.Millisecond))
		a.Lost()
	}},
	{"a rival that deletes the holder's node is to blame", "lock", "mutual-exclusion", cause.DeletedAnothersNode, nil, func(h *Builder, a, b, _ *Client, past bool) {
		held := a.Enqueue().Grant()
		if b.Delete(held.Node); !past {
			a.Lost()
		}
		next := b.Enqueue().Grant()
		h.Sleep(100 * time.Millisecond)
		a.Lost()
		a.Return(a.Invoke(history.Release, Path), history.Fail)
		next.Release()
	}},
	{"a holder whose node the operator removed has a timeout and a grace to notice", "lock", "mutual-exclusion", cause.ClaimKept, excuse.NoWarning,
		func(h *Builder, a, b, _ *Client, past bool) {
			h.Client(history.Probe).Delete(a.Enqueue().Grant().Node)
			a.Ping()
			next := b.Enqueue().Grant()
			h.Idle(Timeout + pick(past, 450*time.Millisecond, 550*time.Millisecond))
			a.Lost()
			next.Release()
		}},
	{"a leader on one fixed node, beside a member's entry", "election", "single-leader", cause.ClaimWithoutNode, nil, func(h *Builder, a, b, c *Client, past bool) {
		asApplications(h)
		c.Create(Path+"/member-c", "", Ephemeral)
		a.Create(Path+"/leader", "", Ephemeral)
		claim(a)
		b.Create(Path+"/leader", "", Ephemeral)
		h.Idle(time.Second)
		a.Lost()
		if a.Delete(Path + "/leader"); !past {
			b.Create(Path+"/leader", "", Ephemeral)
		}
		claim(b)
	}},
	{"a leader whose path names its node", "election", "single-leader", cause.DeletedAnothersNode, nil, func(h *Builder, a, b, _ *Client, past bool) {
		asApplications(h)
		a.Delete(Path)
		a.Create(Path, "", Ephemeral)
		claim(a)
		if h.Idle(time.Second); !past {
			a.Lost()
		}
		pick(past, a, b).Delete(Path)
		b.Create(Path, "", Ephemeral)
		claim(b)
	}},
	{"a claim that is printed again needs a node again", "lock", "mutual-exclusion", cause.ClaimKept, nil, func(h *Builder, a, _, _ *Client, past bool) {
		asApplications(h)
		a.Create(Path+"/a-", "", EphemeralSequential)
		claim(a)
		sleepThroughExpiry(h, a)
		h.Process("a", history.Resumed)
		if a.Close(history.ByServer).LearnExpiry("s1").Connect("s1"); !past {
			a.Create(Path+"/a-", "", EphemeralSequential)
		}
		a.Children(Path, false)
		for range 10 {
			claim(a)
			h.Idle(200 * time.Millisecond)
		}
	}},

	{"a waiter may have left before its delete was answered", "lock", "fairness", cause.WaiterOvertaken, nil, func(_ *Builder, a, b, c *Client, past bool) {
		a.Enqueue().Grant().Release()
		quitter, next := b.Enqueue(), c.Enqueue()
		if past {
			next.Grant()
		}
		request := b.Request(history.Call{Op: "delete", Path: quitter.Node})
		reply := b.Apply(request)
		if !past {
			next.Grant()
		}
		b.Frame(reply)
		b.Return(quitter.Invoke, history.Fail)
		next.Release()
	}},
	{"a lost create excuses queueing again only as its client reconnects", "lock", "fairness", cause.WaiterOvertaken, excuse.QueuedAgain, func(h *Builder, a, b, c *Client, past bool) {
		holder, invoke := a.Enqueue().Grant(), b.Invoke(history.Acquire, Path)
		lose(b, history.Call{Op: "create", Path: Path + "/b-", Flags: EphemeralSequential})
		h.Idle(around(past, excuse.Grace))
		first, other := b.Create(Path+"/b-", "", EphemeralSequential), c.Enqueue()
		b.Delete(first.Path)
		second := b.Create(Path+"/b-", "", EphemeralSequential)
		holder.Release()
		other.Grant().Release()
		(&Bid{Invoke: invoke, Node: second.Path, By: b}).Grant().Release()
	}},
	{"a znode made beside that of the reconnect gives no place", "lock", "fairness", cause.WaiterOvertaken, excuse.QueuedAgain, func(h *Builder, a, b, c *Client, past bool) {
		holder, invoke := a.Enqueue().Grant(), b.Invoke(history.Acquire, Path)
		lose(b, history.Call{Op: "create", Path: Path + "/b-", Flags: EphemeralSequential})
		first := b.Create(Path+"/b-", "", EphemeralSequential)
		h.Idle(2 * excuse.Grace)
		if past {
			b.Delete(first.Path)
		}
		repeated, other := b.Create(Path+"/b-", "", EphemeralSequential), c.Enqueue()
		b.Delete(repeated.Path)
		last := b.Create(Path+"/b-", "", EphemeralSequential)
		if !past {
			b.Delete(first.Path)
		}
		holder.Release()
		other.Grant().Release()
		(&Bid{Invoke: invoke, Node: last.Path, By: b}).Grant().Release()
	}},
	{"a lost create restarts numbering only while it can land", "lock", "fairness", cause.SequenceNumberReused, excuse.ParentRemade, func(h *Builder, a, b, _ *Client, past bool) {
		lose(b, history.Call{Op: "create", Path: Path})
		if past {
			b.Set(Root, "next")
		}
		a.Enqueue().Grant().Release()
		made := a.Create(Path+"/a-0000000000", "", Ephemeral)
		request := h.Event(made.N - 1)
		request.Path, request.Flags = Path+"/a-", EphemeralSequential
		a.Delete(made.Path)
	}},

	{"a lost create explains one notification", "registry", "watch-delivery", cause.InventedNotification, excuse.UnseenChange, func(_ *Builder, a, b, _ *Client, past bool) {
		lose(b, history.Call{Op: "create", Path: Path + "/b-", Flags: Sequential})
		for range pick(past, 1, 2) {
			a.Children(Path, true)
			a.Notify(history.ChildrenChanged, Path)
		}
	}},
	{"a lost create explains none after its session's next write", "registry", "watch-delivery", cause.InventedNotification, excuse.UnseenChange, func(h *Builder, a, b, _ *Client, past bool) {
		a.Children(Path, true)
		lose(b, history.Call{Op: "create", Path: Path + "/b", Flags: Ephemeral})
		if past {
			b.Set(Root, "next")
		}
		h.Idle(time.Minute)
		a.Notify(history.ChildrenChanged, Path)
	}},
	{"a lost write lands only until its session's next write", "config", "linearizability", cause.UnrequestedChange, excuse.LostWrite, func(h *Builder, a, b, _ *Client, past bool) {
		write := history.Call{Op: "setData", Path: Path, Data: "late"}
		if lose(a, write); past {
			a.Set(Root, "next")
		}
		b.Set(Path, "one")
		h.Tree.Apply(a.Session, write)
		b.Set(Path, "two")
	}},
	{"a lost write lands only until its session's end", "config", "linearizability", cause.UnrequestedChange, excuse.LostWrite, func(h *Builder, a, b, _ *Client, past bool) {
		write := history.Call{Op: "setData", Path: Path, Data: "late"}
		a.Request(write)
		a.Close(history.ByFault)
		if h.Idle(Timeout + Tick); past {
			a.Expire().LearnExpiry("s1")
		}
		h.Idle(Timeout / 2)
		b.Set(Path, "one")
		h.Tree.Apply(a.Session, write)
		b.Set(Path, "two")
	}},
	{"a lost write explains one change", "config", "linearizability", cause.UnrequestedChange, excuse.LostWrite, func(h *Builder, a, b, _ *Client, past bool) {
		write := history.Call{Op: "setData", Path: Path, Data: "late"}
		lose(a, write)
		for range pick(past, 1, 2) {
			h.Tree.Apply(a.Session, write)
			b.Set(Path, "seen")
		}
	}},
	{"two refused conditions, the higher first, take two lost writes", "config", "linearizability", cause.ConditionWronglyRefused, excuse.LostWrite, func(h *Builder, a, _, _ *Client, past bool) {
		write := history.Call{Op: "setData", Path: Path, Data: "late"}
		for range pick(past, 2, 1) {
			a.Request(write)
		}
		a.Close(history.ByFault).Reconnect("s2")
		for range 2 {
			h.Tree.Apply(a.Session, write)
		}
		for _, version := range []int32{1, 0} {
			a.Do(history.Call{Op: "delete", Path: Path, Version: &version})
		}
		a.Delete(Path)
	}},
	{"a delete's version may be that of a lost create before it", "config", "linearizability", cause.ConditionIgnored, excuse.LostWrite, func(h *Builder, a, b, _ *Client, past bool) {
		remake := func() {
			for _, call := range []history.Call{{Op: "delete", Path: Path}, {Op: "create", Path: Path}} {
				b.Request(call)
			}
			b.Close(history.ByFault).Reconnect("s2")
		}
		if a.Set(Path, "one"); !past {
			remake()
		}
		h.Tree.Zxid += 2
		a.Delete(Path)
		if h.Event(h.Last().N - 1).Version = new(int32(0)); past {
			remake()
		}
	}},
	{"writes that return in another order than they took effect", "config", "linearizability", cause.AgainstRealTime, nil, func(_ *Builder, a, b, _ *Client, past bool) {
		first := a.Request(history.Call{Op: "setData", Path: Path, Data: "one"})
		slow := a.Apply(first)
		if past {
			slow.Stat.Version, slow.Stat.Mzxid, slow.Zxid = 2, slow.Zxid+1, slow.Zxid+1
			a.Frame(slow)
		}
		second := b.Set(Path, "two")
		if past {
			second.Stat.Version, second.Stat.Mzxid, second.Zxid = 1, second.Zxid-1, second.Zxid-1
		} else {
			a.Frame(slow)
		}
	}},
	{"a notification may come before the write's own reply, but not before its request", "config", "watch-delivery", cause.InventedNotification, nil, func(_ *Builder, a, b, _ *Client, past bool) {
		if a.Get(Path, true); past {
			a.Notify(history.DataChanged, Path)
		}
		reply := b.Apply(b.Request(history.Call{Op: "setData", Path: Path, Data: "one"}))
		if !past {
			a.Notify(history.DataChanged, Path)
		}
		b.Frame(reply)
	}},
	{"a watch that is set again catches up once", "config", "watch-delivery", cause.DoubledNotification, excuse.CatchUp, func(_ *Builder, a, b, _ *Client, past bool) {
		hearOfRoot(a)
		armed := a.Get(Path, true)
		a.Close(history.ByFault)
		b.Set(Path, "one")
		request := setWatches(a.Reconnect("s2"), armed.Zxid, history.Watches{Data: []string{Path}})
		for range pick(past, 1, 2) {
			a.Notify(history.DataChanged, Path)
		}
		a.Answer(request)
	}},

	{"a server passes a request over only as it goes down", "config", "session-order", cause.RequestPassedOver, excuse.GoingDown, func(h *Builder, a, _, _ *Client, past bool) {
		heal := h.Fault("slow-disk", "s1")
		a.Unanswered(history.Call{Op: "getData", Path: Path})
		a.Get(Path, false)
		h.Idle(pick(past, 8*Tick, 9*Tick))
		heal()
		a.Close(history.ByServer).Reconnect("s2")
	}},

	{"a view of a long value", "config", "view-convergence", cause.ViewNeverTrue, nil, func(_ *Builder, a, b, _ *Client, past bool) {
		long := strings.Repeat("x", history.MaxData+1)
		b.Set(Path, replay.Data(long))
		watchKey(a, pick(past, long, strings.ToUpper(long)))
	}},
	{"a stale view that a later change heals", "config", "view-convergence", cause.StaleView, excuse.ViewLag, func(h *Builder, a, b, _ *Client, past bool) {
		watchKey(a, "")
		b.Set(Path, "missed")
		a.Notify(history.DataChanged, Path)
		a.Get(Path, true)
		h.Sleep(pick(past, 450*time.Millisecond, 550*time.Millisecond))
		b.Set(Path, "seen")
		a.Notify(history.DataChanged, Path)
		a.Get(Path, true)
		a.View(history.ViewWatch, "seen")
	}},
	{"a member that comes and goes unnoticed", "registry", "view-convergence", cause.StaleView, nil, func(h *Builder, a, b, _ *Client, past bool) {
		watchKey(a, "")
		register(b)
		a.Ping()
		h.Sleep(pick(past, 450*time.Millisecond, 550*time.Millisecond))
		provide(b, history.Deregister, func() { b.Delete(Path + "/b") })
	}},
	{"the wait for a slow server is not the client's own time", "config", "view-convergence", cause.StaleView, nil, func(h *Builder, a, b, _ *Client, past bool) {
		watchKey(a, "")
		b.Set(Path, "one")
		a.Notify(history.DataChanged, Path)
		a.Ping()
		read := a.Request(history.Call{Op: "getData", Path: Path})
		h.Sleep(pick(past, time.Second, 0))
		a.Answer(read)
		h.Sleep(pick(past, 0, time.Second))
		a.View(history.ViewWatch, "one")
	}},
	{"a stop across a lost connection", "registry", "view-convergence", cause.StoppedWhileListed, nil, func(_ *Builder, a, _, _ *Client, past bool) {
		register(a)
		provide(a, history.Stop, func() {
			a.Request(history.Call{Op: "delete", Path: Path + "/a"}).Fate = history.Dropped
			if a.Close(history.ByFault); !past {
				a.Reconnect("s2").Delete(Path + "/a")
			}
		})
		if past {
			a.Reconnect("s2").Children(Path, false)
		}
	}},
	{"a provider comes back only when it is told to", "registry", "view-convergence", cause.ListedAfterLeaving, nil, func(_ *Builder, a, _, _ *Client, past bool) {
		register(a)
		if provide(a, history.Deregister, func() { a.Delete(Path + "/a") }); past {
			a.Create(Path+"/a", "", Ephemeral)
		} else {
			register(a)
		}
	}},
	{"a set that was applied has not failed", "config", "linearizability", cause.FalseResult, nil, func(_ *Builder, a, b, _ *Client, past bool) {
		set(a, "one", func() {
			a.Unanswered(history.Call{Op: "setData", Path: Path, Data: "one", Version: new(int32(0))})
			setIf(a.Close(history.ByFault).Reconnect("s2"), "one", 0)
		}).Outcome = pick(past, history.Unknown, history.Fail)
		b.Get(Path, false)
	}},
	{"a set may be applied twice, but not around another's", "config", "linearizability", cause.SetAppliedTwice, nil, func(_ *Builder, a, b, _ *Client, past bool) {
		set(a, "one", func() {
			if a.Unanswered(history.Call{Op: "setData", Path: Path, Data: "one"}); past {
				b.Set(Path, "other")
			}
			a.Close(history.ByFault).Reconnect("s2").Set(Path, "one")
		})
	}},

	{"a client that reconnects in a tight loop", "config", "progress", cause.ReconnectsWithoutEnd, nil, func(h *Builder, a, _, _ *Client, past bool) {
		a.Set(Path, "one")
		h.Drain()
		invoke := a.Invoke(history.Set, Path)
		for range 20 {
			a.Close(history.ByServer).Reconnect("s2")
		}
		if a.Return(invoke, history.Unknown); past {
			a.Close(history.ByClient)
		}
		h.Settle()
	}},
	{"a running client that stops pinging", "lock", "progress", cause.NoPings, excuse.Frozen, func(h *Builder, a, _, _ *Client, past bool) {
		a.Enqueue().Grant().Release()
		if a.Silenced = true; !past {
			h.Process("a", history.Paused)
		}
		h.Idle(Timeout + Tick)
		h.Process("a", history.Resumed)
		a.Expire().Close(history.ByServer).LearnExpiry("s1").Connect("s1").Silenced = false
	}},
	{"a client that hangs up before any server can answer", "lock", "progress", cause.ServerInReach, excuse.TriedInVain, func(h *Builder, a, _, _ *Client, past bool) {
		a.Close(history.ByFault)
		for _, server := range h.Header.Servers {
			a.Dial(server)
			h.Idle(around(!past, Timeout/10))
			a.Close(history.ByClient)
		}
		h.Idle(Timeout + Tick)
		a.Expire().LearnExpiry("s3").Connect("s1")
	}},
	{"a client that waits for a processor for over a tenth of its timeout", "lock", "progress", cause.ServerInReach, excuse.StarvedToo,
		func(h *Builder, a, _, _ *Client, past bool) {
			a.Close(history.ByFault)
			h.Idle(Timeout / 2)
			h.Add("a", history.Event{Kind: history.Starved, Nanos: int64(pick(past, Timeout/9, Timeout/11))})
			h.Idle(Timeout/2 + Tick)
			a.Expire().LearnExpiry("s3").Connect("s1")
		}},
	{"a trap that holds each try to reconnect", "lock", "progress", cause.ServerInReach, excuse.TriesHeld, func(h *Builder, a, _, _ *Client, past bool) {
		a.Close(history.ByFault)
		for _, server := range []string{"s1", "s2"} {
			a.Dial(server)
			h.Last().Fate = pick(past && server == "s2", history.Held, history.Delivered)
			h.Idle(Timeout / 2)
			a.Close(history.ByClient)
		}
		h.Idle(Tick)
		a.Expire().LearnExpiry("s3").Connect("s1")
	}},
	{"pings protect a session again once it has outlived a healthy one by a tick and two graces", "config", "session-expiry", cause.EarlyExpiry, excuse.ActivityLag,
		outliveAPing},
	{"an answer shows a session unexpired only a grace before", "config", "session-expiry", cause.EarlyExpiry, excuse.FollowerUnaware, outliveAPing},
	{"a healthy reattach that lasts a grace protects a session", "config", "session-expiry", cause.EarlyExpiry, excuse.ShortReattach, func(h *Builder, a, _, _ *Client, past bool) {
		heal := h.Fault("slow", "s3")
		h.Idle(2 * Timeout)
		heal()
		h.Idle(7 * Tick)
		a.Close(history.ByFault).Reconnect("s2")
		h.Idle(pick(past, 450*time.Millisecond, 550*time.Millisecond))
		a.Expire().Close(history.ByServer).LearnExpiry("s1").Connect("s1")
	}},
	{"a reattach under a fault protects a session for a timeout", "registry", "session-expiry", cause.EarlyExpiry, nil, func(h *Builder, a, b, _ *Client, past bool) {
		reattachUnderFault(h, a, b, func() { h.Idle(Timeout + pick(past, Tick, -Tick)/4) })
	}},
	{"a session that lives on after a refusal under a fault did not end early", "config", "session-expiry", cause.EarlyExpiry, nil, func(h *Builder, a, _, _ *Client, past bool) {
		heal := h.Fault("slow", "s3")
		h.Idle(2 * Timeout)
		heal()
		h.Idle(pick(past, 0, 2*Timeout))
		a.Close(history.ByFault).LearnExpiry("s3").Reconnect("s1")
	}},
	{"a reattach under a fault binds no later leader", "registry", "session-expiry", cause.EarlyExpiry, nil, func(h *Builder, a, b, _ *Client, past bool) {
		reattachUnderFault(h, a, b, func() {
			h.Idle(Timeout / 2)
			h.Tree.Zxid += pick[int64](past, 1<<32, 0)
		})
	}},
	{"a dead provider is listed no longer than its session could live", "registry", "view-convergence", cause.DeadProviderListed, excuse.ExpiryLag, func(h *Builder, a, b, _ *Client, past bool) {
		dieListed(h, a)
		h.Idle(Timeout + 2*Tick + pick(past, 950*time.Millisecond, 1050*time.Millisecond))
		b.Delete(Path + "/a")
	}},
	{"a provider that is back in time may keep its znode", "registry", "view-convergence", cause.DeadProviderListed, nil, func(h *Builder, a, _, _ *Client, past bool) {
		dieListed(h, a)
		h.Idle(Timeout + 2*Tick + pick(past, 950*time.Millisecond, 1050*time.Millisecond))
		h.Process("a", history.Started)
		provide(a.Connect("s1"), history.Register, func() { a.Exists(Path+"/a", false) })
	}},
	{"chance explains twelve tries at one server of three", "config", "progress", cause.OthersNeverTried, excuse.ByChance, func(h *Builder, a, _, _ *Client, past bool) {
		insist(h, a, pick(past, 12, 13), 2*Timeout)
	}},
	{"a client may insist on one server for a timeout", "config", "progress", cause.OthersNeverTried, excuse.BriefInsisting, func(h *Builder, a, _, _ *Client, past bool) {
		insist(h, a, 30, Timeout+pick(past, -Tick, Tick)/4)
	}},
	{"a client need not try a server that is out of reach or not serving", "config", "progress", cause.OthersNeverTried, nil, func(h *Builder, a, _, _ *Client, past bool) {
		h.Links(history.Rule{From: "a", To: "s2", Drop: true})
		h.Role("s3", pick(past, history.Looking, history.Follower))
		insist(h, a, 30, 2*Timeout)
		h.Role("s3", history.Follower)
	}},
	{"a client need not try a server that has left the ensemble", "config", "progress", cause.OthersNeverTried, nil, func(h *Builder, a, _, _ *Client, past bool) {
		h.Add(history.Harness, history.Event{Kind: history.Membership, Members: pick(past, []string{"s1"}, []string{"s1", "s2"})})
		h.Add(history.Harness, history.Event{Kind: history.Membership, Members: h.Header.Servers})
		insist(h, a, 30, 2*Timeout)
	}},
	{"a list may go back for a grace", "registry", "view-convergence", cause.ViewWentBack, excuse.BriefReturn, func(h *Builder, a, b, _ *Client, past bool) {
		register(b)
		showMembers(a, "b")
		blank(h, a, pick(past, 450*time.Millisecond, 550*time.Millisecond))
		showMembers(a, "b")
	}},
	{"a value may go back for a grace", "config", "view-convergence", cause.ViewWentBack, nil, func(h *Builder, a, b, _ *Client, past bool) {
		b.Set(Path, "one")
		showValue(a, "one")
		blank(h, a, pick(past, 450*time.Millisecond, 550*time.Millisecond))
		showValue(a, "one")
	}},
	{"a value that recurs may be news for a grace", "config", "view-convergence", cause.ViewWentBack, nil, func(h *Builder, a, b, _ *Client, past bool) {
		b.Set(Path, "one")
		showValue(a, "one")
		b.Set(Path, "")
		b.Set(Path, "one")
		a.Ping()
		h.Sleep(pick(past, 450*time.Millisecond, 550*time.Millisecond))
		blank(h, a, Timeout/2)
		showValue(a, "one")
	}},
	{"a member that comes again may have been seen to leave", "registry", "view-convergence", cause.ViewWentBack, nil, func(h *Builder, a, b, _ *Client, past bool) {
		register(b)
		showMembers(a, "b")
		if !past {
			b.Delete(Path + "/b")
			b.Create(Path+"/b", "", Ephemeral)
		}
		blank(h, a, Timeout/2)
		showMembers(a, "b")
	}},
	{"a member that was seen to leave does not come back", "registry", "view-convergence", cause.ViewWentBack, nil, func(h *Builder, a, b, _ *Client, past bool) {
		showMembers(a)
		register(b)
		if past {
			showMembers(a, "b")
		}
		provide(b, history.Deregister, func() { b.Delete(Path + "/b") })
		showMembers(a)
		blank(h, a, Timeout/2, "b")
		showMembers(a)
	}},
	{"a new process has shown nothing", "registry", "view-convergence", cause.ViewWentBack, nil, func(h *Builder, a, b, _ *Client, past bool) {
		register(b)
		showMembers(a, "b")
		if !past {
			h.Process("a", history.Killed)
			h.Process("a", history.Started)
		}
		blank(h, a, Timeout/2)
		showMembers(a, "b")
	}},
	{"a view may follow a new session's server back", "config", "view-convergence", cause.ViewWentBack, excuse.ServerBehind, func(h *Builder, a, b, _ *Client, past bool) {
		h.Header.LocalSessions = true
		old := h.Tree.Zxid
		b.Set(Path, "one")
		showValue(a, "one")
		if ping := a.Close(history.ByFault).Connect("s3").Ping(); !past {
			ping.Zxid = old
		}
		blank(h, a, Timeout/2)
		showValue(a, "one")
	}},
	{"a cluster that never serves again", "config", "progress", cause.NeverServedAgain, nil, func(h *Builder, a, _, _ *Client, past bool) {
		a.Set(Path, "one")
		h.Phase(history.PhaseHealing)
		if past {
			h.Sleep(time.Minute)
		} else {
			h.Stall(history.Harness, time.Minute)
		}
		h.Add(history.Harness, history.Event{Kind: history.Unserved, Server: "s2", Nanos: int64(time.Minute)})
		h.Add(history.Harness, history.Event{Kind: history.End})
	}},
	{"a server that does not come back on a starved machine", "config", "progress", cause.NeverServedAgain, nil, func(h *Builder, a, _, _ *Client, past bool) {
		a.Set(Path, "one")
		h.Phase(history.PhaseHealing)
		for _, starved := range []string{"s1", "s2", "a"} {
			h.Sleep(20 * time.Second)
			starve(h, starved, around(!past, 5*time.Second))
		}
		h.Add(history.Harness, history.Event{Kind: history.Unserved, Server: "s2", Nanos: int64(time.Minute)})
		h.Add(history.Harness, history.Event{Kind: history.End})
	}},
	{"a reentry whose answer crosses a release", "lock", "mutual-exclusion", cause.ClaimOutOfTurn, nil, func(_ *Builder, a, b, _ *Client, past bool) {
		held := a.Enqueue().Grant()
		reentry, release := a.Invoke(history.Acquire, Path), a.Invoke(history.Release, Path)
		answer := a.Return(reentry, history.OK)
		answer.At, answer.Token = reentry.T, held.Token
		a.Return(release, history.OK)
		if !past {
			held.Release()
		}
		b.Enqueue().Grant().Release()
	}},
	{"a trap that TCP could not produce", "config", "progress", cause.CallNeverReturned, nil, func(_ *Builder, a, _, _ *Client, past bool) {
		a.Invoke(history.Set, Path)
		a.Set(Path, "").Fate = pick(past, history.Dropped, history.Delivered)
	}},
}

// accused reports whether a trial came out as the illegal telling should.
func (b bound) accused(trial history.Trial) bool {
	if b.cause == nil {
		return trial.Verdict == history.Inconclusive
	}
	return slices.ContainsFunc(checkOf(trial, b.property).Findings, func(f history.Finding) bool {
		return f.Cause == b.cause.Key && f.Blame == b.cause.Side
	})
}

func TestEachRuleEndsAtItsBound(t *testing.T) {
	for _, b := range bounds {
		t.Run(b.name, func(t *testing.T) {
			within := judge(t, b.story(false).build().Bytes()).Trial
			wantNoViolation(t, within)
			if b.accused(within) {
				t.Errorf("the legal history gave %s %q", within.Verdict, within.Reasons)
			}
			if excuses := checkOf(within, b.property).Excuses; b.excuse != nil && !b.excuse.Margin && excuses[b.excuse.Name] == 0 {
				t.Errorf("the legal history's excuses are %v", excuses)
			}
			if past := judge(t, b.story(true).build().Bytes()).Trial; !b.accused(past) {
				t.Errorf("the illegal history gave %s %q %+v", past.Verdict, past.Reasons, past.Checks)
			}
		})
	}
}
