package checker_test

import (
	"time"

	"github.com/zkchaos/zkchaos/checker/internal/excuse"
	. "github.com/zkchaos/zkchaos/checker/internal/historytest" //nolint:revive // stories read better without the prefix
	"github.com/zkchaos/zkchaos/history"
	"github.com/zkchaos/zkchaos/history/cause"
	"github.com/zkchaos/zkchaos/history/steady"
)

func init() { bounds = append(bounds, steadyBounds...) }

const (
	recovery = 4 * Timeout
	own      = Path + "/own"
	leader   = Path + "/leader"
)

// service makes the clients copies of one application, and has the story end with snapshots that span the recovery time.
func service(tell func(h *Builder, a, b *Client, past bool) (meanwhile func())) func(h *Builder, a, b, c *Client, past bool) {
	return func(h *Builder, a, b, _ *Client, past bool) {
		for i := range h.Header.Clients {
			h.Header.Clients[i].App = true
		}
		h.Header.Clients[0].Use, h.Header.Clients[1].Use = "app:service", "app:service"
		meanwhile := tell(h, a, b, past)
		h.Phase(history.PhaseHealing)
		h.Phase(history.PhaseDraining)
		for range 2*recovery/Timeout + 1 {
			if meanwhile != nil {
				meanwhile()
			}
			snapshot(h)
			h.Idle(Timeout / 2)
		}
		h.Phase(history.PhaseLastCall)
		h.Settle()
	}
}

// electsWithTwo has a lead some time after b has joined it, and then die for good. b goes on watching the members.
func electsWithTwo(h *Builder, a, b *Client, alone, together time.Duration) {
	const members = Path + "/members"
	a.Create(members, "", 0)
	a.Create(members+"/a", "", Ephemeral)
	h.Idle(alone)
	b.Create(members+"/b", "", Ephemeral)
	h.Idle(together)
	a.Create(leader, "a", Ephemeral)
	b.Create(leader, "b", Ephemeral)
	b.Children(members, true)
	crashForGood(h.Idle(2*Timeout), a)
	b.Notify(history.ChildrenChanged, members)
	b.Children(members, true)
}

func timeOut(h *Builder, c *Client) *Client {
	h.Links(h.Isolation(c.Name)...)
	c.Close(history.ByFault)
	h.Idle(Timeout + Tick).Links()
	return c.Expire()
}

func snapshot(h *Builder) {
	h.Add(history.Harness, history.Event{Kind: history.Snapshot, Tree: h.Tree.Znodes(), Nanos: int64(recovery)})
}

func strike(h *Builder, c *Client, effect func()) {
	heal := h.Fault("expire", c.Name)
	effect()
	heal()
}

func loseSession(h *Builder, c *Client) {
	strike(h, c, func() { timeOut(h, c).LearnExpiry("s1").Connect("s1") })
}

func blip(h *Builder, c *Client) {
	strike(h, c, func() { c.Close(history.ByFault).Reconnect("s1") })
}

func crashForGood(h *Builder, c *Client) {
	strike(h, c, func() {
		h.Process(c.Name, history.Killed)
		timeOut(h, c)
	})
}

func ofSteadyState(name string, why *cause.Cause, x *excuse.Excuse, tell func(h *Builder, a, b *Client, past bool) func()) bound {
	return bound{name, "config", "steady-state", why, x, service(tell)}
}

// unless returns what a correct program does, and nothing for the one that is past the bound.
func unless(past bool, do func()) func() { return pick(past, do, nil) }

var steadyBounds = []bound{
	ofSteadyState("a service has time to recover", cause.EphemeralNotRegained, excuse.Recovery, func(h *Builder, a, _ *Client, past bool) func() {
		a.Create(own, "", Ephemeral)
		loseSession(h.Idle(2*Timeout), a)
		// The legal one has its znode for the first snapshot, and so is without it for one snapshot less.
		snapshots := 0
		return unless(past, func() {
			if snapshots++; snapshots == 1 {
				a.Create(own, "", Ephemeral)
			} else if snapshots == 2 {
				a.Delete(own)
			}
		})
	}),
	ofSteadyState("a service shows what it keeps", cause.EphemeralNotRegained, excuse.ShortBaseline, func(h *Builder, a, _ *Client, past bool) func() {
		a.Create(own, "", Ephemeral)
		loseSession(h.Idle(around(past, steady.LeastBaseline*Timeout)), a)
		return nil
	}),
	ofSteadyState("a provider may leave", cause.EphemeralNotRegained, excuse.GivenUp, func(h *Builder, a, _ *Client, past bool) func() {
		a.Create(own, "", Ephemeral)
		blip(h.Idle(2*Timeout), a)
		h.Idle(around(!past, steady.Undisturbed*Timeout))
		a.Delete(own)
		return nil
	}),
	ofSteadyState("a service connects again", cause.SessionNotRegained, nil, func(h *Builder, a, _ *Client, past bool) func() {
		a.Exists(Path, false)
		strike(h.Idle(2*Timeout), a, func() { timeOut(h, a) })
		if !past {
			a.Connect("s1")
		}
		return nil
	}),
	ofSteadyState("a service registers once", cause.EphemeralLeftOver, nil, func(h *Builder, a, _ *Client, past bool) func() {
		first := queueUp(a)
		blip(h.Idle(2*Timeout), a)
		queueUp(a)
		if !past {
			a.Delete(first)
		}
		return nil
	}),
	ofSteadyState("a standby takes over", cause.NobodyTookOver, nil, func(h *Builder, a, b *Client, past bool) func() {
		a.Create(leader, "a", Ephemeral)
		b.Create(leader, "b", Ephemeral)
		crashForGood(h.Idle(2*Timeout), a)
		return unless(past, func() { b.Create(leader, "b", Ephemeral) })
	}),
	ofSteadyState("a role that waited for a member may stay vacant", cause.NobodyTookOver, excuse.TooFewMembers, func(h *Builder, a, b *Client, past bool) func() {
		electsWithTwo(h, a, b, around(!past, Timeout/steady.LeastVacancy), 0)
		return nil
	}),
	ofSteadyState("a role that was taken long after the last member came did not wait for it", cause.NobodyTookOver, excuse.TooFewMembers, func(h *Builder, a, b *Client, past bool) func() {
		electsWithTwo(h, a, b, Timeout/4, around(past, steady.TakenWithin))
		return nil
	}),
	ofSteadyState("a lock goes with its holder", cause.DeadHoldersLock, nil, func(h *Builder, a, b *Client, past bool) func() {
		mode := pick[int32](past, Ephemeral, 0)
		a.Create(leader, "a", mode)
		for range 3 {
			b.Create(leader, "b", mode)
		}
		crashForGood(h.Idle(2*Timeout), a)
		return func() { b.Create(leader, "b", mode) }
	}),
	ofSteadyState("a persistent znode that is no address may stay", cause.DeadProviderListed, nil, func(h *Builder, a, b *Client, past bool) func() {
		a.Create(Path+"/a", pick(past, "done", "host:80"), 0)
		b.Create(Path+"/b", pick(past, "done", "host:81"), 0)
		crashForGood(h.Idle(2*Timeout), a)
		return nil
	}),
	ofSteadyState("a poll may take the place of a watch", cause.WatchNotRegained, nil, func(h *Builder, a, _ *Client, past bool) func() {
		a.Get(Path, true)
		loseSession(h.Idle(2*Timeout), a)
		a.Get(Path, false)
		return unless(past, func() { a.Get(Path, false) })
	}),
	ofSteadyState("a watch left over from the start is not expected", cause.WatchNotRegained, nil, func(h *Builder, a, _ *Client, past bool) func() {
		pick(past, a.Exists, a.Get)(Path, true)
		loseSession(h.Idle(2*Timeout), a)
		return nil
	}),
	ofSteadyState("a poll goes on", cause.WorkStopped, nil, func(h *Builder, a, _ *Client, past bool) func() {
		for range 8 {
			a.Get(Path, false)
			h.Idle(Timeout / 4)
		}
		blip(h, a)
		return unless(past, func() { a.Get(Path, false) })
	}),
	ofSteadyState("only the leader does its work", cause.LeadersWorkDoubled, nil, func(h *Builder, a, b *Client, past bool) func() {
		a.Create(leader, "a", Ephemeral)
		b.Create(leader, "b", Ephemeral)
		for range 8 {
			a.Set(Path, "a")
			h.Idle(Timeout / 4)
		}
		loseSession(h, a)
		b.Create(leader, "b", Ephemeral)
		return func() {
			b.Set(Path, "b")
			pick(past, b, a).Set(Path, "again")
		}
	}),
	ofSteadyState("the first in a queue claims", cause.HeldUnclaimed, nil, func(h *Builder, a, b *Client, past bool) func() {
		h.Header.Clients[0].Claims = true
		queueUp(a)
		says(h, a, history.Claim, "")
		queueUp(b)
		if past {
			says(h, a, history.Lost, "output")
		}
		h.Idle(2 * Timeout)
		return nil
	}),
	{"a program that shuts down may let its session expire", "config", "progress", cause.ServerInReach, nil, func(h *Builder, a, b, _ *Client, past bool) {
		a.Get(Path, false)
		heal := h.Fault("restart", pick(past, a, b).Name)
		a.Close(history.ByClient)
		h.Idle(Timeout + Tick)
		a.Expire().LearnExpiry("s1").Connect("s1")
		heal()
	}},
	{"an application may say first that it is unlisted", "registry", "view-convergence", cause.StoppedWhileListed, excuse.UnlistedSaidEarly, func(h *Builder, a, _, _ *Client, past bool) {
		h.Header.Clients[0].App = true
		a.Create(own, "", Ephemeral)
		says(h, a, history.Unlisted, "")
		h.Sleep(around(past, 500*time.Millisecond))
		a.Delete(own)
	}},
}
