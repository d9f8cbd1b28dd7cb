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
	"github.com/zkchaos/zkchaos/internal/testenv"
)

// scale multiplies an excuse's bound by a factor, and returns what puts it back.
func scale(x *excuse.Excuse, factor float64) (restore func()) {
	was := *x
	x.Number *= factor
	x.Length = excuse.Length{
		Timeouts: was.Length.Timeouts * factor, SyncLimits: was.Length.SyncLimits * factor, Ticks: was.Length.Ticks * factor,
		Graces: was.Length.Graces * factor, Plus: time.Duration(float64(was.Length.Plus) * factor),
	}
	return func() { *x = was }
}

// pins reports whether the pair's two tellings come out alike as soon as its excuse's bound moves either way.
func (b bound) pins(t *testing.T) bool {
	factors := []float64{0.75, 1.25}
	switch {
	case b.excuse.Number != 0:
		factors = []float64{0.5, 2}
	case b.excuse.Length == excuse.Length{}:
		return true
	}
	within, past := b.story(false).build().Bytes(), b.story(true).build().Bytes()
	for _, factor := range factors {
		restore := scale(b.excuse, factor)
		alike := b.accused(judge(t, within).Trial) == b.accused(judge(t, past).Trial)
		restore()
		if !alike {
			return false
		}
	}
	return true
}

func TestEachExcuseHasAHistoryJustWithinItsBoundAndOneJustPast(t *testing.T) {
	for _, x := range excuse.All() {
		if !slices.ContainsFunc(bounds, func(b bound) bool { return b.excuse == x && b.pins(t) }) {
			t.Errorf("no pair of histories pins the bound of %q", x.Name)
		}
	}
}

func TestTheManualListsTheExcusesAndTheCauses(t *testing.T) {
	const page = "../docs/properties.md"
	rows := [][]string{{"excuse", "where it ends", "why it is allowed", "counted"}}
	for _, x := range excuse.All() {
		rows = append(rows, []string{x.Name, x.BoundInWords(), x.Reason, pick(x.Margin, "yes", "no")})
	}
	testenv.Table(t, page, "excuses", rows)

	rows = [][]string{{"cause", "property", "blame", "what happened"}}
	for _, c := range cause.All() {
		rows = append(rows, []string{c.Key, strings.Join(c.Properties, ", "), c.Side, strings.ReplaceAll(c.Headline, "{holder}", "holder") + "."})
	}
	testenv.Table(t, page, "causes", rows)
}

func init() { bounds = slices.Concat(bounds, claimExcuses, progressExcuses, serverExcuses) }

// stop ends a history at once, with no replicas.
func stop(h *Builder) {
	h.Phase(history.PhaseFinal)
	h.Add(history.Harness, history.Event{Kind: history.End})
}

// expire ends a client's session, tells it so, and gives it a new one.
func expire(c *Client) {
	c.Expire().LearnExpiry("s1").Connect("s1")
	c.Silenced = false
}

// missChange has a subscriber read a change and, after a wait, report it.
func missChange(a, b *Client, wait func()) {
	watchKey(a, "")
	b.Set(Path, "new")
	a.Notify(history.DataChanged, Path)
	a.Get(Path, false)
	wait()
	a.View(history.ViewWatch, "new")
}

func starve(h *Builder, node string, d time.Duration) {
	h.Add(node, history.Event{Kind: history.Starved, Nanos: int64(d)})
}

// drainFor heals the faults, and gives open calls so long before the last call.
func drainFor(h *Builder, d time.Duration) *Builder {
	h.Phase(history.PhaseHealing)
	h.Phase(history.PhaseDraining)
	h.Idle(d).Phase(history.PhaseLastCall)
	return h
}

// churn has a client open so many connections after healing.
func churn(h *Builder, c *Client, conns int) {
	c.Set(Path, "one")
	h.Drain()
	for range conns {
		c.Close(history.ByServer).Reconnect("s2")
	}
}

var claimExcuses = []bound{
	{"only a client's own wait for a processor is left out", "config", "view-convergence", cause.StaleView, excuse.Starved, func(h *Builder, a, b, _ *Client, past bool) {
		missChange(a, b, func() { starve(h.Sleep(900*time.Millisecond), pick(past, "a", "b"), 600*time.Millisecond) })
	}},
	{"a frozen client's time runs on when it wakes", "config", "view-convergence", cause.StaleView, excuse.Frozen, func(h *Builder, a, b, _ *Client, past bool) {
		missChange(a, b, func() {
			h.Process("a", history.Paused)
			h.Sleep(time.Second).Process("a", history.Resumed)
			h.Sleep(around(past, excuse.Grace))
		})
	}},
	{"short waits for a server are the client's own time", "config", "view-convergence", cause.StaleView, excuse.SlowServer, func(h *Builder, a, b, _ *Client, past bool) {
		missChange(a, b, func() {
			for range 12 {
				read := a.Request(history.Call{Op: "getData", Path: Path})
				h.Sleep(around(!past, 50*time.Millisecond))
				a.Answer(read)
			}
		})
	}},
	{"a torn history keeps what its end could not excuse", "lock", "mutual-exclusion", cause.ClaimOutOfTurn, excuse.TornEnd, func(h *Builder, a, b, _ *Client, past bool) {
		a.Enqueue().Grant()
		b.Enqueue().Grant()
		h.Idle(around(past, 2*time.Second)).Torn = true
	}},
	{"a holder has a grace from its first warning", "lock", "mutual-exclusion", cause.ClaimKept, excuse.NodeLossUnknown, func(h *Builder, a, b, _ *Client, past bool) {
		a.Enqueue().Grant()
		sleepThroughExpiry(h, a)
		b.Enqueue().Grant().Release()
		h.Process("a", history.Resumed)
		a.Close(history.ByServer)
		h.Sleep(around(past, excuse.Grace))
		a.Lost()
	}},
	{"so has the holder of a lock in a node's data", "lock", "mutual-exclusion", cause.ClaimKept, excuse.SessionLossUnknown, func(h *Builder, a, b, _ *Client, past bool) {
		takeVersion(a)
		sleepThroughExpiry(h, a)
		takeVersion(b)
		h.Process("a", history.Resumed)
		a.Close(history.ByServer).LearnExpiry("s1")
		h.Sleep(around(past, excuse.Grace))
		a.Lost()
		giveVersion(b)
	}},
	{"a frozen program's resource must stop within a grace", "lock", "mutual-exclusion", cause.ClaimKept, excuse.FrozenResource, func(h *Builder, a, b, _ *Client, past bool) {
		asApplications(h)
		answer := func(c *Client, kind history.Kind) {
			c.Say(history.Event{Kind: kind, Cause: history.Asked, Call: history.Call{Path: Path}})
		}
		joinQueue(a)
		answer(a, history.Claim)
		sleepThroughExpiry(h, a)
		joinQueue(b)
		b.Children(Path, false)
		answer(b, history.Claim)
		h.Sleep(around(past, excuse.Grace))
		answer(a, history.Lost)
	}},
	{"a line with no stamp may be read late", "lock", "mutual-exclusion", cause.TwoHolders, excuse.LineReadLate, func(h *Builder, a, b, _ *Client, past bool) {
		asApplications(h)
		claim(a)
		h.Idle(time.Second)
		claim(b)
		h.Sleep(around(past, 50*time.Millisecond)).Add("a", history.Event{Kind: history.Lost})
	}},
	{"an application may print a claim just after its znode went", "lock", "mutual-exclusion", cause.ClaimOutOfTurn, excuse.ClaimSaidLate, func(h *Builder, a, b, _ *Client, past bool) {
		asApplications(h)
		first := a.Create(Path+"/a-", "", EphemeralSequential)
		joinQueue(b)
		a.Delete(first.Path)
		claim(b)
		joinQueue(a)
		h.Sleep(around(past, excuse.Grace))
		claim(a)
		a.Lost()
	}},
	{"an application may say just after its own delete that it has released", "lock", "mutual-exclusion", cause.ClaimKept, excuse.OwnDeleteSaidLate,
		func(h *Builder, a, _, _ *Client, past bool) {
			asApplications(h)
			own := a.Create(Path+"/a-", "", EphemeralSequential)
			claim(a)
			a.Delete(own.Path)
			h.Sleep(around(past, excuse.Grace))
			a.Lost()
		}},
	{"a short stall leaves the trial its verdict", "config", "", nil, excuse.ShortStall, func(h *Builder, a, _, _ *Client, past bool) {
		a.Set(Path, "one")
		h.Stall("a", around(past, Timeout/2))
	}},
	{"a client hangs up on a silent server", "config", "loss-notice", cause.SilenceUnnoticed, excuse.NoticeLag, func(h *Builder, a, _, _ *Client, past bool) {
		a.Ping()
		a.Request(history.Call{Op: "getData", Path: Path})
		a.Silenced = true
		h.Idle(Timeout + around(past, excuse.Grace))
		a.Close(history.ByClient).Reconnect("s2").Silenced = false
	}},
	{"an application whose znode had its turn must have claimed", "lock", "", nil, excuse.ShortTurn, func(h *Builder, a, b, _ *Client, past bool) {
		asApplications(h)
		first := a.Create(Path+"/a-", "", EphemeralSequential)
		claim(a)
		second := b.Create(Path+"/b-", "", EphemeralSequential)
		a.Lost()
		a.Delete(first.Path)
		h.Idle(around(past, time.Second))
		b.Delete(second.Path)
	}},
	{"a server that was behind explains a view only a grace later", "config", "view-convergence", cause.ViewWentBack, excuse.ServerBehind, func(h *Builder, a, b, _ *Client, past bool) {
		old := h.Tree.Zxid
		b.Set(Path, "one")
		a.Close(history.ByFault).Connect("s3").Ping().Zxid = old
		a.Close(history.ByFault)
		h.Idle(around(past, excuse.Grace))
		showValue(a.Connect("s1"), "one")
		blank(h, a, Timeout/2)
		showValue(a, "one")
	}},
	{"a provider that stops need not delete the znode of an old session", "registry", "view-convergence", cause.StoppedWhileListed, excuse.EarlierSessionsNode,
		func(h *Builder, a, b, _ *Client, past bool) {
			register(a)
			old := a.Session
			a.Close(history.ByFault)
			pick(past, a.Connect, a.Reconnect)("s2")
			provide(a, history.Stop, func() {})
			b.Set(Root, "moves on")
			b.Children(Path, false)
			if !past {
				h.Idle(Timeout + Tick).Tree.EndSession(old)
			}
		}},
}

var progressExcuses = []bound{
	{"a waiter has two timeouts to take its turn", "lock", "progress", cause.OrphanNode, excuse.TurnLag, func(h *Builder, a, _, _ *Client, past bool) {
		bid := a.Enqueue()
		h.Idle(around(past, 2*Timeout))
		a.Delete(bid.Node)
		a.Return(bid.Invoke, history.Fail)
	}},
	{"a candidate that stands again after a loss has two timeouts from its release", "election", "progress", cause.OrphanNode, excuse.StandsAgain,
		func(h *Builder, a, _, _ *Client, past bool) {
			first := a.Enqueue().Grant()
			a.Lost()
			a.Delete(first.Node)
			second := a.Create(Path+"/a-", "a", EphemeralSequential)
			h.Idle(3 * Timeout)
			a.Return(a.Invoke(history.Release, Path), history.OK)
			h.Idle(around(past, 2*Timeout))
			a.Delete(second.Path)
			churn(h, a, 1)
		}},
	{"only a call at a barrier may stay open", "barrier", "progress", cause.CallNeverReturned, excuse.AtBarrier, func(_ *Builder, a, _, _ *Client, past bool) {
		a.Invoke(pick(past, history.Enter, history.Get), Path).Count = 2
	}},
	{"a call may wait behind an application that has only just left", "lock", "progress", cause.CallNeverReturned, excuse.BehindApplication, func(h *Builder, a, b, _ *Client, past bool) {
		h.Header.Clients[1].App, h.Header.Clients[1].Claims = true, true
		theirs := b.Create(Path+"/b-", "", EphemeralSequential)
		claim(b)
		bid := a.Enqueue()
		h.Phase(history.PhaseHealing)
		h.Phase(history.PhaseDraining)
		h.Idle(2 * Timeout)
		b.Lost()
		b.Delete(theirs.Path)
		h.Idle(around(past, Timeout)).Phase(history.PhaseLastCall)
		bid.Grant().Release()
		h.Settle()
	}},
	{"a last call may fail just after a reconnect", "config", "progress", cause.CallFailed, excuse.CallMetReconnect, func(h *Builder, a, _, _ *Client, past bool) {
		churn(h, a, 1)
		h.Idle(around(past, excuse.Grace))
		a.Return(a.Invoke(history.Set, Path), history.Unknown)
		h.Settle()
	}},
	{"a client has two healthy timeouts to get a session for its last call", "config", "progress", cause.NeverReconnected, excuse.ReconnectLag,
		func(h *Builder, a, _, _ *Client, past bool) {
			a.Close(history.ByFault)
			drainFor(h, around(past, 2*Timeout))
			a.Return(a.Invoke(history.Set, Path), history.Fail)
			h.Settle()
		}},
	{"a call has a timeout to return", "config", "progress", cause.CallNeverReturned, excuse.ShortWait, func(h *Builder, a, _, _ *Client, past bool) {
		a.Invoke(history.Get, Path)
		drainFor(h, around(past, Timeout)).Settle()
	}},
	{"a call must have had most of its wait", "config", "progress", cause.CallNeverReturned, excuse.SpoiltWait, func(h *Builder, a, _, _ *Client, past bool) {
		const wait = 3 * Timeout
		a.Invoke(history.Get, Path)
		starve(drainFor(h, wait), "a", around(!past, wait/4))
		h.Settle()
	}},
	{"a fault on a client may keep its pings back", "config", "progress", cause.NoPings, excuse.QuietUnderFault, func(h *Builder, a, _, _ *Client, past bool) {
		a.Ping()
		a.Silenced = true
		h.Idle(around(past, Timeout*9/10)).Fault("slow", "a")()
		h.Idle(Timeout / 2)
		expire(a.Close(history.ByServer))
	}},
	{"seven failed connections are no loop", "config", "progress", cause.ReconnectsWithoutEnd, excuse.FewAttempts, func(h *Builder, a, _, _ *Client, past bool) {
		churn(h, a, pick(past, 7, 8))
		a.Close(history.ByServer)
		stop(h)
	}},
	{"a loop ends with a connection that lasts", "config", "progress", cause.ReconnectsWithoutEnd, excuse.ConnectedInTheEnd, func(h *Builder, a, _, _ *Client, past bool) {
		churn(h, a, 10)
		stop(h.Idle(around(!past, time.Second)))
	}},
	{"a loop ends when the client stops trying", "config", "progress", cause.ReconnectsWithoutEnd, excuse.StoppedTrying, func(h *Builder, a, _, _ *Client, past bool) {
		churn(h, a, 10)
		a.Close(history.ByServer)
		stop(h.Idle(around(!past, Timeout+time.Second)))
	}},
	{"a client is held to its pings once the servers have recovered", "config", "progress", cause.NoPings, excuse.Recovering, func(h *Builder, a, _, _ *Client, past bool) {
		h.Fault("slow", "s3")()
		h.Idle(around(past, 6*Tick))
		a.Silenced = true
		h.Idle(Timeout + Tick)
		expire(a.Close(history.ByServer))
	}},
	{"a ping must leave time to arrive", "config", "progress", cause.NoPings, excuse.ShortQuiet, func(h *Builder, a, _, _ *Client, past bool) {
		a.Ping()
		a.Silenced = true
		h.Idle(around(past, Timeout*9/10))
		a.Request(history.Call{Op: "ping"})
		h.Idle(Timeout / 3)
		expire(a.Close(history.ByServer))
	}},
	{"a session may be half spent when its connection closes", "config", "progress", cause.ServerInReach, excuse.HalfSpent, func(h *Builder, a, _, _ *Client, past bool) {
		a.Ping()
		h.Sleep(around(!past, Timeout/2))
		a.Close(history.ByFault)
		h.Idle(Timeout + Tick)
		expire(a)
	}},
	{"a session may end just after its connection", "registry", "progress", cause.ServerInReach, excuse.EndedTooSoon, func(h *Builder, a, b, _ *Client, past bool) {
		a.Create(node, "", Ephemeral)
		recoverUnheard(h, a)
		a.Ping()
		a.Close(history.ByFault)
		h.Idle(around(past, Timeout/4))
		a.Expire()
		b.Children(Path, false)
		h.Idle(Timeout)
		expire(a)
	}},
	{"a client may open a new session within a timeout", "registry", "progress", cause.ServerInReach, excuse.NewSession, func(h *Builder, a, b, _ *Client, past bool) {
		a.Create(node, "", Ephemeral)
		old := a.Close(history.ByFault).Session
		h.Idle(around(past, Timeout))
		a.Connect("s2")
		h.Idle(2 * Tick).Tree.EndSession(old)
		b.Children(Path, false)
	}},
}

// landLate has a lost write take effect between two writes of another client.
func landLate(h *Builder, write *history.Event, writer, witness *Client) {
	witness.Set(Root, "moves on")
	witness.Get(Path, false)
	h.Tree.Apply(writer.Session, write.Call)
	witness.Set(Path, "next")
}

// reap removes a znode behind the clients' backs, just after a client has seen it.
func reap(h *Builder, witness *Client, path string) {
	witness.Set(Root, "moves on")
	witness.Get(path, false)
	h.Tree.Apply(0, history.Call{Op: "delete", Path: path})
	witness.Set(path, "too late")
}

func createWithTTL(c *Client, path string, ttl time.Duration) {
	c.Do(history.Call{Op: "create", Path: path, Flags: WithTTL, TTLMS: ttl.Milliseconds()})
}

func addWatch(c *Client, path string, recursive bool) {
	c.Do(history.Call{Op: "addWatch", Path: path, Flags: pick[int32](recursive, 0, 1)})
}

func runVersion(h *Builder, server, version string) { h.Role(server, history.Leader).Text = version }

var serverExcuses = []bound{
	{"a lost write may land a grace after its session was called expired", "config", "linearizability", cause.UnrequestedChange, excuse.WriteAfterRefusal,
		func(h *Builder, a, b, _ *Client, past bool) {
			write := a.Request(history.Call{Op: "setData", Path: Path, Data: "late"})
			h.Process("a", history.Paused)
			a.Close(history.ByFault)
			h.Idle(Timeout+Tick).Process("a", history.Resumed)
			a.Expire().LearnExpiry("s1")
			landLate(h.Idle(around(past, excuse.Grace)), write, a, b)
		}},
	{"a local session that another server refused may write until it expires", "config", "linearizability", cause.UnrequestedChange, excuse.LocalSessionsWrite,
		func(h *Builder, a, b, _ *Client, past bool) {
			h.Header.LocalSessions = true
			write := a.Request(history.Call{Op: "setData", Path: Path, Data: "late"})
			a.Close(history.ByFault).LearnExpiry("s2")
			landLate(h.Idle(excuse.Grace+around(past, Timeout+Tick)), write, a, b)
		}},
	{"an update does not save a TTL node that the leader has picked", "config", "linearizability", cause.NodeVanished, excuse.Reaped, func(h *Builder, a, b, _ *Client, past bool) {
		createWithTTL(a, node, time.Second)
		h.Idle(1200 * time.Millisecond)
		a.Set(node, "renewed")
		reap(h.Idle(around(past, excuse.Grace)), b, node)
	}},
	{"an access list may be set between the readings of two servers", "config", "replica-agreement", cause.ReplicasDiffer, excuse.ChangedMeanwhile, func(h *Builder, a, _, _ *Client, past bool) {
		read := func(server string) []history.Znode {
			return h.Add(history.Harness, history.Event{Kind: history.Replica, Server: server, Tree: h.Tree.Znodes()}).Tree
		}
		a.Set(Path, "one")
		h.Drain().Phase(history.PhaseFinal)
		read("s1")
		setACL(h, a, pick(past, Path, Root), true)
		second := read("s2")
		second[len(second)-1].Stat.Aversion++
		h.Add(history.Harness, history.Event{Kind: history.End})
	}},
	{"a read may be stale behind a sync, but not behind a write", "config", "linearizability", cause.AgainstRealTime, excuse.StaleAfterSync, func(_ *Builder, a, b, _ *Client, past bool) {
		old := b.Get(Path, false)
		a.Set(Path, "one")
		b.Do(history.Call{Op: pick(past, "sync", "delete"), Path: node}).Zxid = old.Zxid
		answerWith(b, old)
	}},
	{"a server hangs up on a session that moved", "config", "session-order", cause.RequestPassedOver, excuse.SessionMoved, func(h *Builder, a, _, _ *Client, past bool) {
		a.Close(history.ByFault).Reconnect("s2").Request(history.Call{Op: "setData", Path: Path})
		a.Get(Path, false)
		h.Sleep(around(past, excuse.Grace))
		a.Close(history.ByServer).Reconnect("s1")
	}},
	{"a server is seen to go down just after it passed a request over", "config", "session-order", cause.RequestPassedOver, excuse.TroubleSeenLate,
		func(h *Builder, a, _, _ *Client, past bool) {
			a.Request(history.Call{Op: "getData", Path: Path})
			a.Get(Path, false)
			h.Sleep(around(past, excuse.Grace)).Role("s1", history.Looking)
			a.Close(history.ByServer).Connect("s2")
			h.Role("s1", history.Leader)
		}},
	{"a persistent watch fires until it is removed", "config", "watch-delivery", cause.InventedNotification, excuse.PersistentWatch, func(_ *Builder, a, b, _ *Client, past bool) {
		const anyWatcher = 3
		hearOfRoot(a)
		addWatch(a, Path, true)
		a.Do(history.Call{Op: "removeWatches", Path: pick(past, Root, Path), Flags: anyWatcher})
		b.Create(node, "", Persistent)
		a.Notify(history.Created, node)
	}},
	{"a later watch replaces a persistent one only before 3.9", "config", "watch-delivery", cause.LostNotification, excuse.WatchReplaced, func(h *Builder, a, b, _ *Client, past bool) {
		runVersion(h, "s1", pick(past, "3.8.4", "3.9.2"))
		addWatch(a, Path, false)
		a.Get(Path, true)
		b.Set(Path, "one")
		a.Notify(history.DataChanged, Path)
		a.Ping()
		b.Set(Path, "two")
	}},
	{"a changed clock may end a session that began soon after", "config", "session-expiry", cause.EarlyExpiry, excuse.ClockChanged, func(h *Builder, a, _, _ *Client, past bool) {
		a.Do(history.Call{Op: "closeSession"})
		a.Close(history.ByServer)
		h.Fault("clock", "s3")()
		h.Idle(around(past, Timeout))
		expire(a.Connect("s1").Close(history.ByServer))
	}},
}

func TestAPassThatRestsOnAStarvedClientSaysSo(t *testing.T) {
	for late, wantNote := range map[time.Duration]bool{900 * time.Millisecond: true, 400 * time.Millisecond: false} {
		trial := judge(t, story{"", "config", func(h *Builder, a, b, _ *Client) {
			missChange(a, b, func() { starve(h.Sleep(late), "a", late*2/3) })
		}}.build().Bytes()).Trial
		noted := slices.ContainsFunc(trial.Notes, func(note string) bool { return strings.Contains(note, "waited for a processor") })
		if trial.Verdict != history.Pass || noted != wantNote {
			t.Errorf("%s late: got %s with the notes %q", late, trial.Verdict, trial.Notes)
		}
	}
}
