package watch

import (
	"cmp"
	"slices"

	"github.com/zkchaos/zkchaos/checker/internal/index"
	"github.com/zkchaos/zkchaos/history"
)

// key names a watch: a connection has one of each kind on a path.
type key struct {
	path     *index.Path
	children bool
}

type follower struct {
	conn  *index.Conn
	steps []Step
	armed map[key]*Life
	due   int64 // no armed watch is owed below this zxid

	// rewatches are the setWatches requests that are still to be answered, and caughtUp
	// the watches that were notified meanwhile.
	rewatches []*index.Op
	caughtUp  map[key]bool
	standing  []standing
}

// Follow goes through a connection in wire order. Watches belong to the connection,
// so one that is still armed at its end owes nothing.
func Follow(conn *index.Conn) []Step {
	f := &follower{conn: conn, armed: map[key]*Life{}, caughtUp: map[key]bool{}, due: index.Never}
	replies := make([]*index.Op, 0, len(conn.Ops))
	for _, op := range conn.Ops {
		if op.Rewatch != nil && op.Passed != index.Never {
			f.rewatches = append(f.rewatches, op)
		}
		if op.Answered != index.Never {
			replies = append(replies, op)
		}
	}
	slices.SortFunc(replies, func(a, b *index.Op) int { return cmp.Compare(a.ReplyN, b.ReplyN) })
	for i := range conn.Notifications {
		for ; len(replies) > 0 && replies[0].ReplyN < conn.Notifications[i].N; replies = replies[1:] {
			f.reply(replies[0])
		}
		f.notify(&conn.Notifications[i])
	}
	for _, op := range replies {
		f.reply(op)
	}
	return f.steps
}

func (f *follower) tell(life *Life, acts ...Act) {
	f.steps = append(f.steps, Step{Begin, life})
	for _, act := range acts {
		f.steps = append(f.steps, Step{act, life})
	}
}

func (f *follower) reply(op *index.Op) {
	if op.Rewatch != nil {
		defer f.rewatch(op)
	}
	// The end of the session cancels all that was owed.
	if op.Zxid <= 0 || op.Verb == index.CloseSession || op.Err <= index.SessionExpired || f.conn.Session == nil || op.Zxid >= f.conn.Session.Ended.By {
		f.cancelIfOver(op)
	} else {
		f.reach(op.Zxid, op.ReplyN, op.Answered)
	}
	switch {
	case op.Path == nil:
	case op.Watch && (op.Err == 0 || op.Err == index.NoNode && op.Verb == index.Exists):
		f.release(op.Path)
		f.arm(key{op.Path, op.Verb == index.GetChildren}, op, op.Zxid)
	case op.Verb == index.AddWatch && op.Err == 0:
		f.stand(op.Path, op.Flags == recursiveMode, op)
	case op.Verb == index.RemoveWatches || op.Verb == index.SetACL:
		f.release(op.Path)
		f.relax(key{op.Path, false}, key{op.Path, true})
	}
	for _, s := range f.standing {
		s.renew(f, op)
	}
}

func (f *follower) cancelIfOver(op *index.Op) {
	if op.Zxid > 0 {
		for k := range f.armed {
			f.relax(k)
		}
	}
}

func (f *follower) relax(keys ...key) {
	for _, k := range keys {
		if life := f.armed[k]; life != nil {
			life.optional = true
		}
	}
}

func (f *follower) arm(k key, op *index.Op, zxid int64) *Life {
	if life := f.armed[k]; life != nil && !life.optional {
		return life
	}
	life := &Life{Path: k.path, Children: k.children, Armed: op, zxid: zxid}
	if life.Change = surelyFires(k, zxid); life.Change != nil {
		f.due = min(f.due, life.Change.By)
	}
	f.armed[k] = life
	return life
}

// reach takes in proof that the server has carried out everything up to a zxid.
func (f *follower) reach(zxid, n, t int64) {
	if zxid < f.due {
		return
	}
	f.due = index.Never
	var missed []*Life
	for _, life := range f.armed {
		switch {
		case life.Change == nil || life.optional:
		case life.Change.By > zxid:
			f.due = min(f.due, life.Change.By)
		default:
			missed = append(missed, life)
		}
	}
	slices.SortFunc(missed, func(a, b *Life) int { return cmp.Compare(a.Armed.N, b.Armed.N) })
	for _, life := range missed {
		f.miss(life, n, t)
	}
}

// miss ends a watch's story, but keeps the watch in case its notification is only late.
func (f *follower) miss(life *Life, n, t int64) {
	life.PassedN, life.PassedT, life.optional = n, t, true
	f.tell(life, Arm, Trigger, Pass)
}

func (f *follower) notify(n *index.Notification) {
	excused := f.catchesUp(n) || f.coveredByStanding(n)
	var fired *Life
	for _, k := range keysOf(n) {
		life := f.armed[k]
		if life == nil {
			continue
		}
		if life.Notification == nil {
			life.Notification = n
		}
		// A catch-up may or may not have used up a watch that a read had set meanwhile.
		if excused {
			life.optional = true
		} else {
			delete(f.armed, k)
		}
		if fired == nil || life.zxid < fired.zxid {
			fired = life
		}
	}
	switch {
	case excused && fired != nil && fired.PassedN == 0 && fired.Change != nil:
		f.tell(fired, Arm, Trigger, Deliver)
	case excused || fired != nil && fired.PassedN != 0:
	case fired == nil:
		f.tell(&Life{Path: n.Path, Children: n.Type == history.ChildrenChanged, Notification: n}, Deliver)
	case !mayHaveFired(n, fired.zxid):
		fired.Change = nil
		f.tell(fired, Arm, Deliver)
	default:
		f.tell(fired, Arm, Trigger, Deliver)
		// One path's changes are in a known order, so this also shows how far the server was.
		if change := fired.Change; change != nil && !fired.optional && !fired.Children && n.Path.Unseen > n.T && change == nextChange(n.Path.Changes, fired.zxid) {
			f.reach(change.After, n.N, n.T)
		}
	}
}

// keysOf returns the watches that a notification uses up.
func keysOf(n *index.Notification) []key {
	switch n.Type {
	case history.Deleted:
		return []key{{n.Path, false}, {n.Path, true}}
	case history.ChildrenChanged:
		return []key{{n.Path, true}}
	}
	return []key{{n.Path, false}}
}
