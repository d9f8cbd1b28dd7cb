package checker_test

import (
	"time"

	"github.com/zkchaos/zkchaos/checker/internal/excuse"
	. "github.com/zkchaos/zkchaos/checker/internal/historytest" //nolint:revive // stories read better without the prefix
	"github.com/zkchaos/zkchaos/history"
	"github.com/zkchaos/zkchaos/history/cause"
)

func init() { bounds = append(bounds, requestBounds...) }

// refuse records a request that the server answers with an error, from the current state.
func refuse(h *Builder, c *Client, call history.Call, code int32) {
	request := c.Request(call)
	c.Frame(history.Event{Kind: history.Reply, Xid: request.Xid, Zxid: h.Tree.Zxid, Call: history.Call{Op: call.Op, Path: call.Path, Err: code}})
}

// applyUnanswered has some writes take effect while their replies are lost with the connection.
func applyUnanswered(c *Client, calls ...history.Call) {
	for _, call := range calls {
		c.Unanswered(call)
	}
	c.Close(history.ByFault).Reconnect("s2")
}

// behindTheirBacks applies writes that are sent, and lost, in the legal telling only.
func behindTheirBacks(h *Builder, c *Client, past bool, calls ...history.Call) {
	if !past {
		applyUnanswered(c, calls...)
		return
	}
	for _, call := range calls {
		h.Tree.Apply(c.Session, call)
	}
}

// whileRestricted closes the list of Path and opens it again. It acts in between, or else afterwards.
func whileRestricted(h *Builder, c *Client, inBetween bool, act func()) {
	setACL(h, c, Path, true)
	if inBetween {
		act()
	}
	h.Tree.Zxid++
	setACL(h, c, Path, false)
	if !inBetween {
		c.Set(Root, "next")
		act()
	}
	h.Tree.Zxid++
}

// requestBounds are about requests that recipes seldom send, and applications do.
var requestBounds = []bound{
	{"a recursive watch is told by the list of the child", "config", "watch-delivery", cause.LostNotification, excuse.MayNotRead, func(_ *Builder, a, b, _ *Client, past bool) {
		hearOfRoot(a)
		addWatch(a, Path, true)
		a.Get(Path, false)
		b.Do(history.Call{Op: "create", Path: node, Restricted: !past})
	}},
	{"only a read of that znode proves that a watcher may read it", "config", "watch-delivery", cause.LostNotification, excuse.MayNotRead, func(_ *Builder, a, b, _ *Client, past bool) {
		hearOfRoot(a)
		b.Do(history.Call{Op: "create", Path: node, Restricted: true})
		addWatch(a, node, false)
		b.Set(node, "one")
		a.Get(pick(past, Root, node), false)
		b.Set(node, "two")
	}},
	{"a stat bears out that a client with no tap set an access list", "config", "watch-delivery", cause.LostNotification, excuse.MayNotRead, func(h *Builder, a, _, _ *Client, past bool) {
		h.Header.Untapped = []string{Path}
		hearOfRoot(a)
		a.Get(Path, true)
		h.Tree.Zxid++
		untapped(h, "setData", Path, 0)
		a.Exists(Path, false).Stat.Aversion = pick[int32](past, 1, 0)
	}},
	{"a withheld deletion uses up a watch on the children", "config", "watch-delivery", cause.LostNotification, excuse.MayNotRead, func(h *Builder, a, b, _ *Client, past bool) {
		hearOfRoot(a)
		a.Children(Path, true)
		setACL(h, b, Path, !past)
		b.Delete(Path)
		b.Create(Path, "", Persistent)
		b.Create(node, "", Persistent)
	}},
	{"a restricted znode that came and went unseen uses up a watch", "config", "watch-delivery", cause.LostNotification, excuse.MayNotRead, func(_ *Builder, a, b, c *Client, past bool) {
		hearOfRoot(a)
		a.Exists(node, true)
		b.Unanswered(history.Call{Op: "create", Path: node, Flags: Ephemeral, Restricted: !past})
		b.Close(history.ByFault).Reconnect("s2").Do(history.Call{Op: "closeSession"})
		c.Create(node, "", Persistent)
	}},
	{"a restricted znode is unseen only if it can have gone again", "config", "watch-delivery", cause.LostNotification, excuse.MayNotRead, func(h *Builder, a, b, c *Client, past bool) {
		hearOfRoot(a)
		a.Exists(node, true)
		lose(b, history.Call{Op: "create", Path: node, Restricted: true})
		if !past {
			lose(b, history.Call{Op: "delete", Path: node})
		}
		h.Tree.Zxid += 2
		c.Create(node, "", Persistent)
	}},
	{"an unseen znode uses up only a watch that was set before it", "config", "watch-delivery", cause.LostNotification, excuse.MayNotRead, func(h *Builder, a, b, c *Client, past bool) {
		hearOfRoot(a)
		lose(b, history.Call{Op: "create", Path: node, Flags: Ephemeral, Restricted: true})
		if past {
			b.Set(Root, "next")
		}
		a.Exists(node, true)
		h.Tree.Zxid += 2
		c.Create(node, "", Persistent)
	}},
	{"an unseen update uses up a watch in silence while the list is restricted", "config", "watch-delivery", cause.LostNotification, excuse.MayNotRead, func(h *Builder, a, b, c *Client, past bool) {
		hearOfRoot(a)
		a.Get(Path, true)
		whileRestricted(h, c, !past, func() { lose(b, history.Call{Op: "setData", Path: Path}) })
		c.Delete(Path)
	}},
	{"an unseen child uses up a watch in silence while the list is restricted", "config", "watch-delivery", cause.LostNotification, excuse.MayNotRead, func(h *Builder, a, b, c *Client, past bool) {
		hearOfRoot(a)
		a.Children(Path, true)
		whileRestricted(h, c, !past, func() { lose(b, history.Call{Op: "create", Path: Path + "/unseen", Flags: Ephemeral}) })
		c.Create(node, "", Persistent)
	}},
	{"an error cancels what a connection is owed only if it ends the session", "config", "watch-delivery", cause.LostNotification, nil, func(h *Builder, a, b, _ *Client, past bool) {
		const sessionMoved, noWatcher = -118, -121
		a.Get(Path, true)
		refuse(h, a, history.Call{Op: "checkWatches", Path: Root}, pick[int32](past, sessionMoved, noWatcher))
		b.Set(Path, "one")
	}},
	{"an error comes in its turn unless it ends the session", "config", "session-order", cause.RepliesOutOfOrder, nil, func(h *Builder, a, _, _ *Client, past bool) {
		const authFailed, invalidACL = -115, -114
		read := a.Request(history.Call{Op: "getData", Path: Path})
		refuse(h, a, history.Call{Op: "create", Path: node}, pick[int32](past, authFailed, invalidACL))
		a.Answer(read)
	}},
	{"a refused request keeps a session alive unless its error ends it", "config", "session-expiry", cause.EarlyExpiry, nil, func(h *Builder, a, _, _ *Client, past bool) {
		const sessionMoved, quotaExceeded = -118, -125
		a.Silenced = true
		for range 4 {
			h.Idle(Timeout / 3)
			refuse(h, a, history.Call{Op: "create", Path: node}, pick[int32](past, sessionMoved, quotaExceeded))
		}
		expire(a.Close(history.ByServer))
	}},
	{"a removeWatches that failed removes nothing", "config", "watch-delivery", cause.LostNotification, nil, func(h *Builder, a, b, _ *Client, past bool) {
		const dataWatcher, noWatcher = 2, -121
		a.Get(Path, true)
		refuse(h, a, history.Call{Op: "removeWatches", Path: Path, Flags: dataWatcher}, pick[int32](past, 0, noWatcher))
		b.Set(Path, "one")
	}},
	{"from 3.9, removing one mode of watch leaves the others", "config", "watch-delivery", cause.LostNotification, nil, func(h *Builder, a, b, _ *Client, past bool) {
		const dataWatcher, persistentWatcher = 2, 4
		runVersion(h, "s1", "3.9.2")
		addWatch(a, Path, false)
		a.Get(Path, true)
		a.Do(history.Call{Op: "removeWatches", Path: Path, Flags: pick[int32](past, persistentWatcher, dataWatcher)})
		b.Set(Path, "one")
	}},

	{"a condition may be refused because the znode was made again", "config", "linearizability", cause.NodeVanished, excuse.LostWrite, func(h *Builder, a, b, _ *Client, past bool) {
		a.Set(Path, "one")
		behindTheirBacks(h, b, past, history.Call{Op: "delete", Path: Path}, history.Call{Op: "create", Path: Path})
		setIf(a, "two", 1)
		a.Get(Path, false)
	}},
	{"what was last listed may have been a TTL node that lost writes put in a znode's place", "config", "linearizability", cause.NodeVanished, excuse.LostWrite,
		func(h *Builder, a, b, _ *Client, past bool) {
			a.Create(node, "", Persistent)
			applyUnanswered(b, history.Call{Op: "delete", Path: node}, history.Call{Op: "create", Path: node, Flags: pick[int32](past, WithTTL, Persistent)})
			b.Set(Root, "next")
			a.Children(Path, false)
			h.Tree.Apply(0, history.Call{Op: "delete", Path: node})
			a.Set(node, "too late")
		}},
	{"a session may have put a lasting znode in its ephemeral's place", "config", "session-expiry", cause.EphemeralOutlived, nil, func(_ *Builder, a, b, _ *Client, past bool) {
		a.Create(node, "", Ephemeral)
		applyUnanswered(a, history.Call{Op: "delete", Path: node}, history.Call{Op: "create", Path: node, Flags: pick[int32](past, Persistent, Ephemeral)})
		a.Do(history.Call{Op: "closeSession"})
		a.Close(history.ByServer)
		b.Children(Path, false).Children = []string{"n"}
		b.Delete(node).Err = 0
	}},
	{"a lost create may hide that a container was removed", "config", "watch-delivery", cause.InventedNotification, excuse.UnseenChange, func(h *Builder, a, b, _ *Client, past bool) {
		removedAndRemadeUnseen(h, a, b, past)
		b.Delete(node)
	}},
	{"a delete that names a version does not show which znode it removed", "config", "watch-delivery", cause.InventedNotification, excuse.UnseenChange, func(h *Builder, a, b, _ *Client, past bool) {
		removedAndRemadeUnseen(h, a, b, past)
		b.Do(history.Call{Op: "delete", Path: node, Version: new(int32(0))})
	}},
	{"a lost create of a name with digits is not taken for a sequential one", "config", "session-order", cause.UnrequestedChange, nil, func(h *Builder, a, b, c *Client, past bool) {
		a.Set(Path, "moves on")
		behindTheirBacks(h, b, past, history.Call{Op: "create", Path: node + "0000000000"})
		applyUnanswered(c, history.Call{Op: "create", Path: node, Flags: Sequential})
		a.Delete(a.Create(Path+"/own", "", Persistent).Path)
		a.Get(Root, false)
		a.Do(history.Call{Op: "getChildren", Path: Path})
	}},
	{"a lost write to an older znode is its sender's", "config", "linearizability", cause.FalseResult, excuse.LostWrite, func(h *Builder, a, b, _ *Client, past bool) {
		h.Tree.Inherit("/old", 0)
		b.Get("/old", false)
		invoke := a.Invoke(history.Set, "/old")
		invoke.Value = "one"
		applyUnanswered(a, history.Call{Op: "setData", Path: "/old", Data: "one"})
		a.Return(invoke, pick(past, history.Unknown, history.Fail))
		b.Get("/old", false)
		b.Set(Root, "evidence")
	}},
	{"a client with no tap excuses no name outside its subtree", "config", "session-order", cause.UnrequestedChange, nil, func(h *Builder, a, _, _ *Client, past bool) {
		h.Header.Untapped = []string{pick(past, Path, Root+"/neighbour")}
		a.Get(untapped(h, "create", Root+"/neighbour", Persistent).Path, false)
		a.Children(Path, false).Children = []string{"ghost"}
	}},
	{"a TTL node goes only when its time has come", "config", "linearizability", cause.NodeVanished, excuse.Reaped, func(h *Builder, a, b, _ *Client, past bool) {
		createWithTTL(a, node, time.Second)
		reap(h.Idle(around(!past, time.Second)), b, node)
	}},
	{"a container goes only once it has had a child", "config", "linearizability", cause.NodeVanished, excuse.Reaped, func(h *Builder, a, b, _ *Client, past bool) {
		a.Create(node, "", Container)
		a.Delete(a.Create(pick(past, node, Path)+"/child", "", Persistent).Path)
		reap(h, b, node)
	}},

	{"notifications do not keep a session alive", "config", "progress", cause.NoPings, nil, func(h *Builder, a, b, _ *Client, past bool) {
		addWatch(a, Path, false)
		a.Silenced = past
		for range 11 {
			h.Idle(Tick)
			write := b.Apply(b.Request(history.Call{Op: "setData", Path: Path}))
			a.Notify(history.DataChanged, Path)
			b.Frame(write)
		}
		if past {
			expire(a.Close(history.ByServer))
		}
	}},
	{"time with no ping and time with no connection add up", "config", "progress", cause.LostWithoutFault, nil, func(h *Builder, a, _, _ *Client, past bool) {
		if !past {
			h.Fault("disconnect", "a")()
		}
		a.Ping()
		h.Sleep(Timeout * 6 / 10)
		a.Close(history.ByClient)
		h.Idle(Timeout * 6 / 10)
		expire(a)
	}},
	{"an enter that is queued behind its driver's last has not been made", "barrier", "barrier", cause.StuckAtBarrier, nil, func(_ *Builder, a, b, _ *Client, past bool) {
		first := enter(b)
		first.Value = "0"
		if past {
			b.Return(first, history.Fail)
		}
		enter(a)
		enter(b)
	}},
	{"a lost watch that is repeated late is no part of a herd", "lock", "no-herd", cause.Herd, excuse.LateWatch, func(_ *Builder, a, b, c *Client, past bool) {
		holder := a.Enqueue().Grant()
		if !past {
			b.Close(history.ByFault).Reconnect("s1")
		}
		second := c.Enqueue().WaitFor(holder)
		third := b.Enqueue().WaitFor(second)
		b.Get(holder.Node, true)
		holder.Release()
		b.Notify(history.Deleted, holder.Node)
		c.Notify(history.Deleted, holder.Node)
		second.Grant().Release()
		b.Notify(history.Deleted, second.Node)
		third.Grant().Release()
	}},
	{"a watch for a replaced waiter is no part of a herd, though the nearer one comes after it", "lock", "no-herd", cause.Herd, excuse.LateWatch, func(_ *Builder, a, b, c *Client, past bool) {
		holder := a.Enqueue().Grant()
		b.Close(history.ByFault).Reconnect("s1")
		second := c.Enqueue().WaitFor(holder)
		third := b.Enqueue().WaitFor(holder)
		if !past {
			third.WaitFor(second)
		}
		holder.Release()
		b.Notify(history.Deleted, holder.Node)
		c.Notify(history.Deleted, holder.Node)
		if past {
			third.WaitFor(second)
		}
		second.Grant().Release()
		b.Notify(history.Deleted, second.Node)
		third.Grant().Release()
	}},
	{"a znode is an orphan even if nobody saw the dead session's znode ahead of it go", "lock", "progress", cause.OrphanNode, nil, func(h *Builder, a, b, c *Client, past bool) {
		a.Enqueue()
		a.Close(history.ByClient)
		h.Process("a", history.Killed)
		bid := b.Enqueue()
		b.Return(bid.Invoke, history.Fail)
		h.Idle(Timeout + Tick)
		a.Expire()
		h.Idle(pick(past, 2*Timeout, 3*Timeout))
		c.Children(Path, false)
		stop(h)
	}},
}

// removedAndRemadeUnseen has a znode go with no request, which only a container may, and come back by a create whose reply is lost.
func removedAndRemadeUnseen(h *Builder, a, b *Client, past bool) {
	a.Create(node, "", pick[int32](past, Container, Persistent))
	a.Get(node, true)
	h.Tree.Apply(0, history.Call{Op: "delete", Path: node})
	a.Notify(history.Deleted, node)
	applyUnanswered(b, history.Call{Op: "create", Path: node})
}
