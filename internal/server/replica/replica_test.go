package replica

import (
	"crypto/rand"
	"log/slog"
	"testing"
	"time"

	"github.com/zkchaos/zkchaos/internal/server/config"
	"github.com/zkchaos/zkchaos/internal/server/store"
	"github.com/zkchaos/zkchaos/internal/server/tree"
	"github.com/zkchaos/zkchaos/internal/server/zab"
	"github.com/zkchaos/zkchaos/internal/wire"
)

// alone is a standalone replica with a clock and a disk that the test moves.
type alone struct {
	*Replica
	disk store.Queue
	now  time.Duration
}

func (a *alone) Now() time.Duration { return a.now }
func (a *alone) Wall() time.Time    { return time.Unix(0, int64(a.now)) }

func newAlone(t testing.TB) *alone {
	cfg := config.Default()
	cfg.Tick, cfg.MinSessionTimeout, cfg.MaxSessionTimeout, cfg.ExtendedTypes = 200*time.Millisecond, time.Second, time.Second, true
	a := new(alone)
	var err error
	if a.Replica, err = New(cfg, zab.State{}, Env{Disk: &a.disk, Clock: a, Random: rand.Reader, Log: slog.New(slog.DiscardHandler)}); err != nil {
		t.Fatal(err)
	}
	a.settle()
	return a
}

func (a *alone) settle() {
	for a.Flush(); a.disk.Pending(); a.Flush() {
		a.Node.Synced(a.disk.Take().Ticket)
	}
}

func (a *alone) runUntil(moment time.Duration) {
	for a.Node.Deadline() <= moment {
		a.now = a.Node.Deadline()
		a.Tick()
		a.settle()
	}
	a.now = moment
}

// deaf is a client that never reads.
type deaf struct {
	*Conn
	unread int
	hungUp bool
}

func (d *deaf) Write(frames []byte) { d.unread += len(frames) }
func (d *deaf) Backlog() int        { return d.unread }
func (d *deaf) Close()              { d.hungUp = true }

func (a *alone) connect() *deaf {
	d := new(deaf)
	d.Conn = a.Accept(d, "127.0.0.1", "1")
	d.Receive(new(wire.ConnectRequest).AppendFrame(nil)[wire.LengthSize:])
	a.settle()
	return d
}

func payload(req wire.Request) []byte { return req.AppendFrame(nil)[wire.LengthSize:] }

func TestSessionExpiresAtTheFirstTickPastItsTimeout(t *testing.T) {
	a := newAlone(t)
	c := a.connect()
	a.runUntil(950 * time.Millisecond)
	c.Receive(payload(wire.Request{Op: wire.OpExists, Path: "/"}))
	if a.runUntil(1999 * time.Millisecond); c.hungUp {
		t.Error("the session expired early: any request should restart its timer")
	}
	if a.runUntil(2 * time.Second); !c.hungUp || len(a.tree.Sessions()) > 0 {
		t.Error("the session has not expired")
	}
}

func TestReadsBehindAWriteCountTowardsCongestion(t *testing.T) {
	a := newAlone(t)
	c := a.connect()
	write := payload(wire.Request{Op: wire.OpSetData, Path: "/", Data: make([]byte, 1e6), Version: wire.AnyVersion})
	c.Receive(write)
	a.settle()
	c.Receive(write)
	for !c.Congested() {
		c.Receive(payload(wire.Request{Op: wire.OpGetData, Path: "/"}))
	}
	if a.settle(); c.unread > maxBacklog+1e6 || c.hungUp {
		t.Errorf("%d bytes wait for the client, which is closed: %v", c.unread, c.hungUp)
	}
}

func TestUnreadNotificationsCloseThatConnectionAlone(t *testing.T) {
	a := newAlone(t)
	watcher, writer := a.connect(), a.connect()
	watcher.Receive(payload(wire.Request{Op: wire.OpAddWatch, Path: "/", WatchKind: wire.AddRecursive}))
	a.settle()
	watcher.unread = hopelessBacklog
	writer.Receive(payload(wire.Request{Op: wire.OpSetData, Path: "/", Version: wire.AnyVersion}))
	if a.settle(); !watcher.hungUp || writer.hungUp || a.watches.Data.Watched("/") {
		t.Errorf("closed are the watcher: %v, and the writer: %v", watcher.hungUp, writer.hungUp)
	}
}

// FuzzRequests checks that no frames harm another session, or leave a tree that cannot be stored.
func FuzzRequests(f *testing.F) {
	create := wire.Request{Op: wire.OpCreate, Path: "/a", ACL: wire.OpenACL(), Mode: wire.Ephemeral}
	remove := wire.Request{Op: wire.OpDelete, Path: "/a"}
	for _, second := range []wire.Request{
		remove, {Op: wire.OpCloseSession}, {Op: wire.OpGetChildren2, Path: "/", Watch: true}, {Op: wire.OpAuth, Scheme: "digest"},
		{Op: wire.OpSetWatches2, Watches: &wire.Watches{Data: []string{"/a"}, Recursive: []string{""}}},
		{Op: wire.OpMulti, Ops: []wire.Request{remove, create, create}},
	} {
		f.Add(payload(create), payload(second))
	}
	f.Fuzz(func(t *testing.T, first, second []byte) {
		a := newAlone(t)
		bystander, c := a.connect(), a.connect()
		for _, frame := range [][]byte{first, second, first} {
			c.Receive(frame)
		}
		a.settle()
		before := bystander.unread
		bystander.Receive(payload(wire.Request{Op: wire.OpPing}))
		if a.settle(); bystander.hungUp || bystander.unread == before {
			t.Error("another session is no longer served")
		}
		snapshot := a.tree.Snapshot()
		if restored, err := tree.Restore(snapshot, ""); err != nil || string(restored.Snapshot()) != string(snapshot) {
			t.Errorf("the tree does not survive a snapshot: %v", err)
		}
		if a.runUntil(2 * time.Second); len(a.tree.Sessions()) > 0 {
			t.Error("a session does not expire")
		}
	})
}
