package server_test

import (
	"errors"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/zkchaos/zkchaos/internal/wire"
)

// onBoth runs test on our server and, to show that it asks for the right thing, on Apache.
func onBoth(t *testing.T, s setup, test func(*testing.T, ensemble)) {
	t.Parallel()
	t.Run("bundled", func(t *testing.T) { test(t, launch(t, s)) })
	s.apache = true
	t.Run("apache", func(t *testing.T) { test(t, launch(t, s)) })
}

func (c client) awaitHangUp() {
	c.t.Helper()
	select {
	case <-c.Done():
	case <-bounded(c.t).Done():
		c.t.Fatal("the connection stays open")
	}
}

func TestSessions(t *testing.T) {
	onBoth(t, setup{voters: 3}, func(t *testing.T, e ensemble) {
		leader, followers := e.leader(), e.inMode("follower")
		for _, test := range []func(*testing.T, *node, ensemble){
			timeoutIsClamped, sessionMoves, wrongPasswordLooksExpired, clientAheadIsClosed, silentSessionExpires, pipelineKeepsItsOrder,
		} {
			test(t, leader, followers)
		}
	})
}

func timeoutIsClamped(t *testing.T, leader *node, _ ensemble) {
	for asked, want := range map[int32]int32{-1: 400, 399: 400, 1234: 1234, 1 << 30: 120_000} {
		if got := leader.connectAs(wire.ConnectRequest{TimeoutMs: asked}).Hello.TimeoutMs; got != want {
			t.Errorf("asking for %d ms gave %d, want %d", asked, got, want)
		}
	}
}

func sessionMoves(t *testing.T, leader *node, followers ensemble) {
	old := followers[0].connect()
	old.ok(create("/moves", wire.Ephemeral))
	moved := followers[1].connectAs(old.Resume())
	if owner := moved.ok(get("/moves")).Stat.EphemeralOwner; owner != old.Hello.Session {
		t.Errorf("the ephemeral belongs to %x, want %x", owner, old.Hello.Session)
	}
	old.ok(get("/moves"))
	if _, err := old.Do(bounded(t), create("/stale", wire.Persistent)); err == nil {
		t.Error("a write on the connection that the session left was answered")
	}
	moved.ok(wire.Request{Op: wire.OpCloseSession})
	moved.awaitHangUp()
	c := leader.connect()
	c.want(wire.NoNode, get("/stale"))
	c.want(wire.NoNode, get("/moves"))
}

func wrongPasswordLooksExpired(t *testing.T, leader *node, followers ensemble) {
	c := leader.connect()
	hello := c.Resume()
	hello.Password = nil
	if _, err := wire.Dial(bounded(t), followers[0].address, hello); !errors.Is(err, wire.ErrExpired) {
		t.Errorf("a wrong password gave %v", err)
	}
	c.ok(set("/", nil))
}

func clientAheadIsClosed(t *testing.T, leader *node, _ ensemble) {
	if _, err := wire.Dial(bounded(t), leader.address, wire.ConnectRequest{LastZxid: 1 << 50}); err == nil || errors.Is(err, wire.ErrExpired) {
		t.Errorf("a client ahead of the server got %v", err)
	}
}

func silentSessionExpires(t *testing.T, leader *node, followers ensemble) {
	owner := followers[0].connectAs(wire.ConnectRequest{TimeoutMs: 2000})
	owner.ok(create("/silent", wire.Ephemeral))
	lastSpoke := time.Now()
	owner.ok(wire.Request{Op: wire.OpPing})
	leader.connect().awaitGone("/silent")
	if lived := time.Since(lastSpoke); lived < owner.Timeout() {
		t.Errorf("the session lasted %v", lived)
	}
	owner.awaitHangUp()
	if _, err := wire.Dial(bounded(t), leader.address, owner.Resume()); !errors.Is(err, wire.ErrExpired) {
		t.Errorf("attaching after expiry gave %v", err)
	}
}

func pipelineKeepsItsOrder(t *testing.T, _ *node, followers ensemble) {
	c := followers[0].connect()
	c.ok(create("/order", wire.Persistent))
	var reads []*wire.Call
	for range 200 {
		c.Send(set("/order", nil))
		reads = append(reads, c.Send(get("/order")))
	}
	for i, read := range reads {
		if reply, err := read.Wait(bounded(t)); err != nil || int(reply.Stat.Version) != i+1 {
			t.Fatalf("the read after write %d saw version %d, %v", i+1, reply.Stat.Version, err)
		}
	}
}

func TestSessionOutlivesItsLeaderAndAnOutage(t *testing.T) {
	t.Parallel()
	e := launch(t, setup{voters: 3})
	leader, follower := e.leader(), e.inMode("follower")[0]
	c := follower.connect()
	c.ok(create("/e", wire.Ephemeral))
	leader.kill()
	c.awaitHangUp()
	c = follower.connectAs(c.Resume())
	c.ok(set("/e", nil))

	for _, n := range e {
		n.kill()
	}
	follower.start()
	eventually(t, "the lone server answers", func() bool { return follower.word("ruok") == "imok" })
	if answer := follower.word("srvr"); !strings.Contains(answer, "not currently serving") {
		t.Errorf("without a quorum srvr gives %q", answer)
	}
	if _, err := wire.Dial(bounded(t), follower.address, c.Resume()); err == nil || errors.Is(err, wire.ErrExpired) {
		t.Errorf("without a quorum a handshake gives %v", err)
	}
	leader.start()
	leader.connectAs(c.Resume()).ok(set("/e", nil))
}

func TestObserverServesButDoesNotVote(t *testing.T) {
	t.Parallel()
	e := launch(t, setup{voters: 2, observers: 1})
	if mode := e[2].mode(); mode != "observer" {
		t.Fatalf("the third server is a %s", mode)
	}
	c := e[2].connect()
	c.ok(create("/o", wire.Ephemeral))
	e.leader().connect().ok(get("/o"))
	e.inMode("follower")[0].kill()
	c.awaitHangUp()
}

func TestSpentContainersAndTTLNodesAreDeleted(t *testing.T) {
	t.Parallel()
	c := launch(t, setup{voters: 1, config: "extendedTypesEnabled=true\nznode.container.checkIntervalMs=1"})[0].connect()
	for _, path := range []string{"/never-used", "/in-use", "/spent"} {
		c.ok(wire.Request{Op: wire.OpCreateContainer, Path: path, Mode: wire.Container, ACL: wire.OpenACL()})
	}
	for path, ttl := range map[string]int64{"/lasting": 1e9, "/brief": 1} {
		c.ok(wire.Request{Op: wire.OpCreateTTL, Path: path, Mode: wire.PersistentWithTTL, TTLMs: ttl, ACL: wire.OpenACL()})
	}
	c.ok(create("/in-use/a", wire.Persistent))
	c.ok(create("/spent/a", wire.Persistent))
	c.ok(wire.Request{Op: wire.OpDelete, Path: "/spent/a"})
	c.awaitGone("/spent")
	c.awaitGone("/brief")
	left := c.ok(wire.Request{Op: wire.OpGetChildren, Path: "/"}).Children
	if slices.Sort(left); !slices.Equal(left, []string{"in-use", "lasting", "never-used", "zookeeper"}) {
		t.Errorf("left are %v", left)
	}
}

func TestClockFaults(t *testing.T) {
	t.Parallel()
	n := launch(t, setup{voters: 1})[0]
	c := n.connect()
	c.ok(create("/e", wire.Ephemeral))
	n.tell("clock-jump 48h")
	if ahead := time.Until(time.UnixMilli(c.ok(set("/e", nil)).Stat.Mtime)); ahead < 47*time.Hour {
		t.Errorf("after the jump a write is stamped %v ahead", ahead)
	}
	n.tell("clock-rate 500")
	if status := n.tell("status"); !strings.HasPrefix(status, "ok slow_syncs=0 clock_offset_ms=172800000 clock_rate=500 ticks=") {
		t.Errorf("status gives %q", status)
	}
	c.awaitHangUp() // Its timeout is twice the test's patience.
	for _, line := range []string{"clock-rate 0", "clock-rate NaN", "clock-jump soon", "disk-full", "slow-sync", "reboot"} {
		if answer := n.tell(line); !strings.HasPrefix(answer, "error ") {
			t.Errorf("%q gives %q", line, answer)
		}
	}
}

func TestSecondServerOnOneFolderIsRefused(t *testing.T) {
	t.Parallel()
	first := launch(t, setup{voters: 1})[0]
	second := prepare(t, setup{voters: 1, config: "dataDir=" + first.dir})[0]
	second.start()
	if err := second.cmd.Wait(); err == nil || !strings.Contains(second.log(), "another server is using "+first.dir) {
		t.Errorf("it ended with %v", err)
	}
	first.connect().ok(set("/", nil))
}
