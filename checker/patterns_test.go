package checker_test

import (
	"testing"
	"time"

	. "github.com/zkchaos/zkchaos/checker/internal/historytest" //nolint:revive // stories read better without the prefix
	"github.com/zkchaos/zkchaos/history"
	"github.com/zkchaos/zkchaos/history/identity"
)

func TestANodeMadeAgainDuringADeregisterIsToldFromOneNeverDeleted(t *testing.T) {
	for remade, want := range map[bool]string{true: identity.CreatedInCall, false: ""} {
		s := story{"", "registry", func(_ *Builder, a, _, _ *Client) {
			register(a)
			provide(a, history.Deregister, func() {
				if remade {
					a.Delete(Path + "/a")
					a.Create(Path+"/a", "", Ephemeral)
				}
			})
			a.Delete(Path + "/a")
		}}
		wantOneFinding(t, s.build(), "view-convergence", want)
	}
}

func TestAnAcquireThatFailsJustBeforeTheTapSeesItsCloseGaveUpOnABreak(t *testing.T) {
	for hangsUp, want := range map[bool]string{true: identity.GaveUpOnBreak, false: identity.GaveUp} {
		h := New("lock", "a")
		a := h.Client("a")
		bid := a.Enqueue()
		if hangsUp {
			a.Request(history.Call{Op: "delete", Path: bid.Node})
		}
		a.Return(bid.Invoke, history.Fail)
		a.Close(history.ByClient).Reconnect("s2")
		h.Idle(3 * Timeout)
		a.Children(Path, false)
		wantOneFinding(t, h.Finish(), "progress", want)
	}
}

func TestADeleteThatIsRepeatedLateIsToldFromOneThatIsGivenUp(t *testing.T) {
	for _, c := range []struct {
		repeats, askedAgain bool
		want                string
	}{
		{repeats: true, want: identity.DeleteLate},
		{repeats: true, askedAgain: true, want: identity.ReleasedNotGone},
		{want: identity.ReleasedNotGone},
	} {
		h := New("lock", "a")
		a := h.Client("a")
		bid := a.Enqueue().Grant()
		// This call spans both deletes, but has no part in either.
		another := a.Invoke(history.Acquire, "/locks/another")
		release := a.Invoke(history.Release, Path)
		a.Request(history.Call{Op: "delete", Path: bid.Node})
		a.Close(history.ByClient).Reconnect("s2")
		a.Children(Path, false)
		h.Idle(3 * Timeout)
		if c.askedAgain {
			a.Return(release, history.Fail)
			release = a.Invoke(history.Release, Path)
		}
		a.Children(Path, false)
		if c.repeats {
			a.Delete(bid.Node)
		}
		a.Return(release, history.OK)
		a.Return(another, history.Fail)
		wantOneFinding(t, h.Finish(), "progress", c.want)
	}
}

func TestALostCreateAfterASearchIsToldFromAFirstOne(t *testing.T) {
	type start struct{ connected, searches bool }
	for began, want := range map[start]string{
		{connected: true, searches: true}: identity.RepeatUnanswered,
		{searches: true}:                  identity.RepeatUnanswered,
		{connected: true}:                 identity.CreateUnanswered,
	} {
		h := New("lock", "a")
		a := h.Client("a")
		if !began.connected {
			a.Close(history.ByClient)
		}
		acquire := a.Invoke(history.Acquire, Path)
		h.Sleep(time.Millisecond)
		if began.connected {
			a.Close(history.ByClient)
		}
		a.Reconnect("s2")
		if began.searches {
			a.Children(Path, false)
		}
		a.Unanswered(history.Call{Op: "create", Path: Path + "/_c_a-lock-", Data: "a", Flags: EphemeralSequential})
		a.Close(history.ByClient).Reconnect("s3")
		a.Children(Path, false)
		a.Return(acquire, history.Fail)
		h.Idle(3 * Timeout)
		a.Children(Path, false)
		wantOneFinding(t, h.Finish(), "progress", want)
	}
}

func TestALeaseBelowTheLockIsKnownToBeOfAnEarlierSession(t *testing.T) {
	h := New("semaphore", "a", "b", "c")
	h.Header.Holders = 2
	a, b, c := h.Client("a"), h.Client("b"), h.Client("c")
	a.Create(Path+"/leases", "", 0)
	lease := func(holder *Client) *history.Event {
		acquire := holder.Invoke(history.Acquire, Path)
		holder.Create(Path+"/leases/lease-", "", EphemeralSequential)
		return acquire
	}
	b.Return(lease(b), history.OK)
	late := lease(a)
	a.Close(history.ByClient)
	h.Idle(2 * Timeout)
	a.Expire()
	c.Return(lease(c), history.OK)
	a.LearnExpiry("s1").Connect("s1")
	a.Return(late, history.OK)
	h.Idle(Timeout)
	wantOneFinding(t, h.Finish(), "mutual-exclusion", identity.EarlierLease)
}

func wantOneFinding(t *testing.T, h *Builder, property, pattern string) {
	t.Helper()
	findings := checkOf(judge(t, h.Bytes()).Trial, property).Findings
	if len(findings) != 1 || findings[0].Pattern != pattern {
		t.Errorf("found %+v, want one finding with the pattern %q", findings, pattern)
	}
}

func TestAWatchThatIsSetAgainLateIsToldFromOneThatIsNot(t *testing.T) {
	const other = Root + "/other"
	loseRead := func(a *Client, path string) {
		a.Request(history.Call{Op: "getData", Path: path, Watch: true})
		a.Close(history.ByFault)
	}
	change := func(a, b *Client) {
		b.Set(Path, "v1")
		a.Notify(history.DataChanged, Path)
	}
	notifyOfOther := func(a, b *Client) {
		b.Create(other, "v0", 0)
		a.Get(other, true)
		b.Set(other, "v1")
		a.Notify(history.DataChanged, other)
	}
	expire := func(h *Builder, a *Client) {
		h.Idle(2 * Timeout)
		a.Expire().Connect("s2")
	}
	for _, c := range []struct {
		want   string
		before func(h *Builder, a, b *Client)
	}{
		{identity.NotifiedInVain, func(_ *Builder, a, b *Client) { change(a, b) }},
		{identity.ReadRepeatedLate, func(h *Builder, a, b *Client) {
			change(a, b)
			a.Close(history.ByFault)
			expire(h, a)
		}},
		{identity.ReadRepeatedLate, func(h *Builder, a, b *Client) {
			loseRead(a.Close(history.ByFault).Reconnect("s3"), Path)
			b.Set(Path, "v1")
			expire(h, a)
		}},
		{identity.NoWatchInNewSession, func(h *Builder, a, b *Client) {
			a.Close(history.ByFault)
			b.Set(Path, "v1")
			expire(h, a)
		}},
		{identity.NotifiedBehindRead, func(_ *Builder, a, b *Client) {
			loseRead(a, other)
			a.Reconnect("s2").Get(Path, true)
			change(a, b)
		}},
		{identity.NotifiedBehindRead, func(_ *Builder, a, b *Client) {
			notifyOfOther(a, b)
			a.Close(history.ByFault).Reconnect("s2").Get(Path, true)
			change(a, b)
		}},
		{identity.NotifiedInVain, func(_ *Builder, a, b *Client) {
			notifyOfOther(a, b)
			change(a, b)
		}},
	} {
		h := New("config", "a", "b")
		a, b := h.Client("a"), h.Client("b")
		b.Set(Path, "v0")
		watchKey(a, "v0")
		c.before(h, a, b)
		h.Idle(3 * Timeout)
		a.Get(other, true)
		a.Get(Path, true)
		a.View(history.ViewWatch, "v1")
		wantOneFinding(t, h.Finish(), "view-convergence", c.want)
	}
}
