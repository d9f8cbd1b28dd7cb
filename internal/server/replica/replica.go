// Package replica is a whole server without its IO: it joins ZAB, the tree,
// sessions and watches to the clients' connections. Frames, messages, syncs and
// time go in through method calls and effects come out through interfaces, so the
// real process and the simulator run the same code.
package replica

import (
	"cmp"
	"io"
	"log/slog"
	"maps"
	"slices"
	"time"

	"github.com/zkchaos/zkchaos/internal/server/config"
	"github.com/zkchaos/zkchaos/internal/server/planted"
	"github.com/zkchaos/zkchaos/internal/server/session"
	"github.com/zkchaos/zkchaos/internal/server/tree"
	"github.com/zkchaos/zkchaos/internal/server/watch"
	"github.com/zkchaos/zkchaos/internal/server/zab"
	"github.com/zkchaos/zkchaos/internal/wire"
)

// maxRetained is the most committed entries that a learner can catch up on without a snapshot.
const maxRetained = 10_000

// Clock gives the two kinds of time.
type Clock interface {
	// Now is monotonic, and runs every timer.
	Now() time.Duration
	// Wall stamps nodes.
	Wall() time.Time
}

// Env is the world around a replica.
type Env struct {
	Network zab.Network
	Disk    zab.Disk
	Clock   Clock
	// Random gives passwords and the start of each series of ids. It never fails.
	Random io.Reader
	Log    *slog.Logger
	Bug    planted.Bug
	// Applied, if set, sees each committed entry.
	Applied func(zab.Entry)
}

// Replica is one server. It is not safe for concurrent use. Call Flush after any
// run of calls to it or to its Node.
type Replica struct {
	// Node takes the votes, messages and syncs.
	Node *zab.Node

	cfg *config.Config
	env Env

	tree    *tree.Tree
	zxid    int64 // of the last entry applied
	watches watch.Watches[*Conn]
	serving bool

	conns       map[int64]*Conn
	bySession   map[int64]*Conn
	dirty       []*Conn
	lastConn    int64
	lastSession int64
	touched     []*Conn // heard from since the leader was last told

	tracker  *session.Tracker // nil unless leading
	nextReap time.Duration

	identities identityCache
	stats      stats
	bugState
}

// New returns a replica that has recovered state and begun to look for a leader.
func New(cfg *config.Config, state zab.State, env Env) (*Replica, error) {
	r := &Replica{cfg: cfg, env: env, conns: map[int64]*Conn{}, bySession: map[int64]*Conn{}}
	// Entries name their connection and outlive this process, so ids must not start again from zero.
	r.lastConn = r.randomNumber() >> 1
	r.lastSession = cfg.ID<<56 | r.randomNumber()&0x007fffffffff0000
	var err error
	if r.Node, err = zab.New(zabConfig(cfg, env), state, env.Network, env.Disk, (*app)(r)); err != nil {
		return nil, err
	}
	r.afterRecovery(state.Tail)
	r.Node.Start()
	return r, nil
}

func zabConfig(cfg *config.Config, env Env) zab.Config {
	c := zab.Config{
		ID: zab.ID(cfg.ID), Tick: cfg.Tick,
		InitLimit: time.Duration(cfg.InitLimit) * cfg.Tick, SyncLimit: time.Duration(cfg.SyncLimit) * cfg.Tick,
		SnapCount: cfg.SnapCount, Retain: min(cfg.SnapCount, maxRetained),
		Now: env.Clock.Now, Log: env.Log, Bug: env.Bug,
	}
	if cfg.Standalone() {
		c.Voters, c.Retain = []zab.ID{c.ID}, 0
	}
	for _, m := range cfg.Members {
		if !m.Observer {
			c.Voters = append(c.Voters, zab.ID(m.ID))
		}
	}
	return c
}

func (r *Replica) randomBytes(n int) []byte {
	b := make([]byte, n)
	_, _ = r.env.Random.Read(b)
	return b
}

func (r *Replica) randomNumber() int64 { return wire.NewDecoder(r.randomBytes(8)).Int64() }

// Mode returns leader, follower, observer or standalone, or "" while the server is not serving.
func (r *Replica) Mode() string {
	switch {
	case !r.serving:
		return ""
	case r.cfg.Standalone():
		return "standalone"
	case r.Node.Leading():
		return "leader"
	case r.Node.Observer():
		return "observer"
	default:
		return "follower"
	}
}

// Tree returns the replicated state, for reading, and the zxid that it is at.
func (r *Replica) Tree() (*tree.Tree, int64) { return r.tree, r.zxid }

// Tick runs the timers. Call it at Node.Deadline.
func (r *Replica) Tick() {
	r.Node.Tick()
	if r.tracker != nil {
		r.expireSessions()
		r.reapNodes()
	}
}

// Flush sends and syncs what has built up.
func (r *Replica) Flush() {
	r.Node.Flush()
	for _, c := range r.dirty {
		c.flush()
	}
	clear(r.dirty)
	r.dirty = r.dirty[:0]
}

func (r *Replica) sortedConns() []*Conn {
	return slices.SortedFunc(maps.Values(r.conns), func(a, b *Conn) int { return cmp.Compare(a.id, b.id) })
}

// app is the face that a Replica shows to its Node.
type app Replica

func (a *app) Snapshot() []byte { return a.tree.Snapshot() }

func (a *app) Restore(zxid zab.Zxid, snapshot []byte) error {
	restored, err := tree.Restore(snapshot, a.env.Bug)
	if err != nil {
		return err
	}
	a.tree, a.zxid = restored, int64(zxid)
	if !a.cfg.Standalone() {
		a.tree.SetConfig(a.cfg.Membership(), a.env.Clock.Wall().UnixMilli())
	}
	return nil
}

func (a *app) Apply(e zab.Entry)                  { (*Replica)(a).apply(e) }
func (a *app) Serving(serving bool)               { (*Replica)(a).setServing(serving) }
func (a *app) Forwarded(from zab.ID, data []byte) { (*Replica)(a).takeForwarded(from, data) }
func (a *app) Answered(data []byte)               { (*Replica)(a).takeAnswer(data) }
func (a *app) Pinged()                            { (*Replica)(a).reportTouches() }

func (r *Replica) setServing(serving bool) {
	for _, c := range r.sortedConns() {
		if c.state != awaitingHello {
			c.Close()
		}
	}
	r.serving, r.tracker, r.touched = serving, nil, nil
	if !serving {
		r.env.Log.Info("not serving: looking for a leader")
		return
	}
	r.stats.servingSince = r.env.Clock.Now()
	r.env.Log.Info("serving", "mode", r.Mode(), "zxid", zab.Zxid(r.zxid))
	if r.Node.Leading() {
		r.startLeading()
	}
}
