package watch

import (
	"slices"

	"github.com/zkchaos/zkchaos/checker/internal/index"
	"github.com/zkchaos/zkchaos/history"
)

// catchesUp reports whether a notification may be the work of a setWatches. Those
// come before its reply, in any order, with the type of the end state.
func (f *follower) catchesUp(n *index.Notification) (may bool) {
	for _, op := range f.rewatches {
		asked := op.Rewatch
		for _, k := range keysOf(n) {
			listed := k.children && slices.Contains(asked.Child, k.path) ||
				!k.children && (slices.Contains(asked.Data, k.path) || slices.Contains(asked.Exist, k.path))
			if listed && op.Sent <= n.T {
				f.caughtUp[k], may = true, true
			}
		}
	}
	return may
}

// rewatch takes in the reply to a setWatches: each watch has caught up, or is armed.
func (f *follower) rewatch(op *index.Op) {
	f.rewatches = slices.DeleteFunc(f.rewatches, func(other *index.Op) bool { return other == op })
	if op.Err != 0 || op.Zxid <= 0 {
		return
	}
	asked := op.Rewatch
	restore := func(k key, missed *index.Change) {
		if f.caughtUp[k] {
			if f.armed[k] == nil {
				f.arm(k, op, min(asked.Since, op.Zxid)).optional = true
			}
			return
		}
		if missed != nil && missed.By <= op.Zxid {
			life := &Life{Path: k.path, Children: k.children, Armed: op, Change: missed, zxid: asked.Since}
			if f.miss(life, op.ReplyN, op.Answered); f.armed[k] == nil {
				f.armed[k] = life
			}
			return
		}
		f.arm(k, op, op.Zxid)
	}
	for _, path := range asked.Data {
		restore(key{path, false}, surelyFires(key{path, false}, asked.Since))
	}
	for _, path := range asked.Child {
		restore(key{path, true}, surelyFires(key{path, true}, asked.Since))
	}
	for _, path := range asked.Exist {
		// It is told only of a znode that is there now, so it misses a create and a delete.
		var made *index.Change
		for _, znode := range path.Znodes {
			if znode.Created.By <= op.Zxid && op.Zxid <= znode.Deleted.After {
				made = znode.Created
			}
		}
		restore(key{path, false}, made)
	}
	for _, path := range asked.Persistent {
		f.stand(path, false, op)
	}
	for _, path := range asked.Recursive {
		f.stand(path, true, op)
	}
	clear(f.caughtUp)
}

// recursiveMode is addWatch's mode for a watch on a whole subtree.
const recursiveMode = 1

// standing is a persistent watch. It gets no catch-up, and is judged as a watch that
// sets itself again at each reply.
type standing struct {
	path      *index.Path
	recursive bool
	// owed is false once something may have replaced or removed it.
	owed bool
}

func (f *follower) stand(path *index.Path, recursive bool, op *index.Op) {
	f.release(path)
	s := standing{path, recursive, true}
	f.standing = append(slices.DeleteFunc(f.standing, func(old standing) bool { return old.path == path && old.recursive == recursive }), s)
	s.renew(f, op)
}

func (s standing) renew(f *follower, op *index.Op) {
	if s.owed && op.Zxid > 0 {
		f.arm(key{s.path, false}, op, op.Zxid)
		f.arm(key{s.path, true}, op, op.Zxid)
	}
}

// release gives up what a persistent watch on the path was owed. In Apache 3.8 a
// later watch on the same path replaces it.
func (f *follower) release(path *index.Path) {
	for i, s := range f.standing {
		if s.path == path && s.owed {
			f.standing[i].owed = false
			f.relax(key{path, false}, key{path, true})
		}
	}
}

func (f *follower) coveredByStanding(n *index.Notification) (covered bool) {
	for _, s := range f.standing {
		if s.path == n.Path || s.recursive && n.Path.Within(s.path) {
			covered = true
			// A recursive watch hears of a change of children from the child.
			if s.recursive && n.Path.Parent == s.path && n.Type != history.DataChanged {
				f.relax(key{s.path, true})
			}
		}
	}
	return covered
}
