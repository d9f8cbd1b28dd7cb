// Package watch follows a connection in wire order, and lays out the life of each of its
// watches as calls of the model. Watches belong to the connection, so one that is still
// set at its end owes nothing.
package watch

import (
	"cmp"
	"slices"

	"github.com/zkchaos/zkchaos/checker/internal/index"
	"github.com/zkchaos/zkchaos/history"
)

// key names a watch: a connection has one of each kind on a path.
type key struct {
	path     string
	children bool
}

// Follower is the state of one connection's watches.
type Follower struct {
	ix   *index.Index
	conn *index.Conn
	// judge takes each life as it ends, and excuse each notification that needs one.
	judge  func(*Life)
	excuse func(name string)

	armed   map[key]*Life
	due     int64 // no armed watch is owed below this zxid
	reached int64 // the highest zxid of a reply so far
	spent   map[explanation]bool
	// caughtUp counts the notifications of each watch while a setWatches was open.
	caughtUp   map[key]int
	persistent []persistent
}

// NewFollower starts at a connection's first frame.
func NewFollower(ix *index.Index, conn *index.Conn, judge func(*Life), excuse func(string)) *Follower {
	return &Follower{ix: ix, conn: conn, judge: judge, excuse: excuse, armed: map[key]*Life{}, spent: map[explanation]bool{}, caughtUp: map[key]int{}}
}

// Follow goes through the frames of the index's window.
func (f *Follower) Follow() {
	for _, life := range f.armed {
		f.lookAhead(life)
	}
	replies := f.conn.RepliesIn(f.ix.Window)
	for _, n := range f.conn.Notifications {
		if !f.ix.Window.Has(n.T) {
			continue
		}
		for ; len(replies) > 0 && replies[0].ReplyN < n.N; replies = replies[1:] {
			f.reply(replies[0])
		}
		f.notify(n)
	}
	for _, op := range replies {
		f.reply(op)
	}
}

func (f *Follower) reply(op *index.Op) {
	if op.Unconfirmed {
		return // Nothing changes on a read-only server.
	}
	switch session := f.conn.Session; {
	case op.Zxid <= 0:
	// The end of the session cancels all that was owed.
	case op.Verb == index.CloseSession || op.Err <= index.SessionExpired || session == nil || op.Zxid >= session.Ended.By:
		for k := range f.armed {
			f.relax(k)
		}
	default:
		f.reached = max(f.reached, op.Zxid)
		f.reach(Frame{op.Zxid, op.ReplyN, op.Answered})
	}
	switch {
	case op.Rewatch != nil:
		f.rewatch(op)
	case op.Path == nil:
	case op.Watch && (op.Err == 0 || op.Err == index.NoNode && op.Verb == index.Exists):
		f.replace(op.Path.Name)
		f.arm(key{op.Path.Name, op.Verb == index.GetChildren}, op, op.Zxid)
	case op.Verb == index.AddWatch && op.Err == 0:
		f.persist(op.Path.Name, op.Flags == recursiveMode)
	case op.Verb == index.RemoveWatches || op.Verb == index.SetACL:
		f.replace(op.Path.Name)
		f.relax(key{op.Path.Name, false}, key{op.Path.Name, true})
	}
	for _, p := range f.persistent {
		if p.owed && op.Zxid > 0 {
			f.arm(key{p.path, false}, op, op.Zxid)
			f.arm(key{p.path, true}, op, op.Zxid)
		}
	}
}

// relax notes that the server may or may not still have some watches.
func (f *Follower) relax(keys ...key) {
	for _, k := range keys {
		if life := f.armed[k]; life != nil {
			life.optional = true
		}
	}
}

func (f *Follower) arm(k key, op *index.Op, zxid int64) *Life {
	if life := f.armed[k]; life != nil && !life.optional {
		return life
	}
	life := &Life{Path: k.path, children: k.children, Armed: op, zxid: zxid}
	f.armed[k] = life
	f.lookAhead(life)
	return life
}

// lookAhead notes the changes that a watch waits for, before the index forgets them.
func (f *Follower) lookAhead(life *Life) {
	if life.Owed == nil {
		life.Owed = firstChange(f.ix.Path(life.Path), life.children, life.zxid, true)
		life.next = cmp.Or(life.next, firstChange(f.ix.Path(life.Path), life.children, life.zxid, false))
	}
	if life.Owed != nil {
		f.due = min(f.due, life.Owed.By)
	}
}

// reach takes in proof that the server has carried out everything up to a zxid.
func (f *Follower) reach(proof Frame) {
	if proof.Zxid < f.due {
		return
	}
	f.due = index.Never
	var passed []*Life
	for _, life := range f.armed {
		switch {
		case life.Owed == nil || life.optional:
		case life.Owed.By > proof.Zxid:
			f.due = min(f.due, life.Owed.By)
		default:
			passed = append(passed, life)
		}
	}
	slices.SortFunc(passed, func(a, b *Life) int { return cmp.Or(cmp.Compare(a.Armed.N, b.Armed.N), cmp.Compare(a.Path, b.Path)) })
	for _, life := range passed {
		f.pass(life, proof)
	}
}

// pass ends a watch's life, but keeps the watch in case its notification is only late.
func (f *Follower) pass(life *Life, proof Frame) {
	life.optional = true
	fired := life.Owed.Zxids
	if life.next != nil {
		fired.After = min(fired.After, life.next.After)
	}
	if path := f.ix.Path(life.Path); path != nil && path.MayHide(life.Armed, fired) {
		f.excuse("watcher may not read the node")
		return
	}
	life.Passed = proof
	f.judge(life)
}

func (f *Follower) notify(n *index.Notification) {
	excuse := cmp.Or(f.catchUp(n), f.underPersistent(n))
	var fired *Life
	for _, k := range keysOf(n) {
		life := f.armed[k]
		if life == nil {
			continue
		}
		// A catch-up may or may not have used up a watch that a read had set meanwhile.
		if life.optional = life.optional || excuse != ""; excuse == "" {
			delete(f.armed, k)
		}
		if fired == nil || life.zxid < fired.zxid {
			fired = life
		}
	}
	switch {
	case fired != nil && fired.Passed.N != 0:
	case excuse != "" && (fired == nil || fired.owedEvent() != events[n.Type] || fired.Owed.Earliest > n.T):
		f.excuse(excuse)
	case fired == nil:
		f.judge(&Life{Path: n.Path.Name, Notification: n})
	case n.Path.Private:
	case fired.Armed.Late:
		f.excuse("watch set on a state too old to judge")
	default:
		fired.Notification, fired.cause = n, f.causeOf(n, fired)
		f.judge(fired)
		// One path's changes are in a known order, so this also shows how far the server was.
		if owed := fired.Owed; owed != nil && owed == fired.next && !fired.optional && !fired.children && len(n.Path.Unseen(false, fired.zxid)) == 0 && !n.Path.SharedWithUntapped(false) {
			f.reach(Frame{owed.After, n.N, n.T})
		}
	}
}

// keysOf returns the watches that a notification uses up.
func keysOf(n *index.Notification) []key {
	switch n.Type {
	case history.Deleted:
		return []key{{n.Path.Name, false}, {n.Path.Name, true}}
	case history.ChildrenChanged:
		return []key{{n.Path.Name, true}}
	}
	return []key{{n.Path.Name, false}}
}
