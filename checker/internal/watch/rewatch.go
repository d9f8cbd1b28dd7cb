package watch

import (
	"slices"
	"strings"

	"github.com/zkchaos/zkchaos/checker/internal/index"
	"github.com/zkchaos/zkchaos/history"
)

// catchUp excuses a notification that may be the work of a setWatches. Those come before its
// reply, in any order, with the type of the end state, and once for each watch that it names.
func (f *Follower) catchUp(n *index.Notification) (excuse string) {
	for _, op := range f.conn.Rewatches {
		if op.N > n.N || op.ReplyN != 0 && op.ReplyN < n.N {
			continue
		}
		asked := op.Rewatch
		for _, k := range keysOf(n) {
			lists := [][]string{asked.Data, asked.Exist}
			if k.children {
				lists = [][]string{asked.Child}
			}
			named := 0
			for _, list := range lists {
				if slices.Contains(list, k.path) {
					named++
				}
			}
			// A deletion is told once for a watch of either kind, or once for each.
			if named > 0 && f.caughtUp[k] < named*len(keysOf(n))*len(f.conn.Rewatches) {
				f.caughtUp[k]++
				excuse = "catch-up after a reconnect"
			}
		}
	}
	return excuse
}

// rewatch takes in the reply to a setWatches: each watch has caught up, or is set.
func (f *Follower) rewatch(op *index.Op) {
	if op.Err != 0 || op.Zxid <= 0 {
		return
	}
	asked := op.Rewatch
	restore := func(k key, since int64, missed *index.Change) {
		switch {
		case f.caughtUp[k] > 0:
			if f.armed[k] == nil {
				f.arm(k, op, min(asked.Since, op.Zxid)).optional = true
			}
		case missed != nil && missed.By <= op.Zxid:
			life := &Life{Path: k.path, children: k.children, Armed: op, Owed: missed, zxid: since}
			if f.pass(life, Frame{op.Zxid, op.ReplyN, op.Answered}); f.armed[k] == nil {
				f.armed[k] = life
			}
		default:
			f.arm(k, op, op.Zxid)
		}
	}
	for _, name := range asked.Data {
		restore(key{name, false}, asked.Since, firstChange(f.ix.Path(name), false, asked.Since, true))
	}
	for _, name := range asked.Child {
		restore(key{name, true}, asked.Since, firstChange(f.ix.Path(name), true, asked.Since, true))
	}
	for _, name := range asked.Exist {
		// It is told only of a znode that is there now, so it misses a create and a delete.
		var made *index.Change
		if path := f.ix.Path(name); path != nil {
			for _, znode := range path.Znodes {
				if znode.Created.By <= op.Zxid && op.Zxid <= znode.Deleted.After {
					made = &znode.Created
				}
			}
		}
		restore(key{name, false}, 0, made)
	}
	for _, name := range asked.Persistent {
		f.persist(name, false)
	}
	for _, name := range asked.Recursive {
		f.persist(name, true)
	}
	clear(f.caughtUp)
}

// recursiveMode is addWatch's mode for a watch on a whole subtree.
const recursiveMode = 1

// persistent is a persistent watch. It gets no catch-up, and is judged as a watch that
// sets itself again at each reply.
type persistent struct {
	path      string
	recursive bool
	// owed is false once something may have replaced or removed it.
	owed bool
}

func (f *Follower) persist(path string, recursive bool) {
	f.replace(path)
	f.persistent = slices.DeleteFunc(f.persistent, func(old persistent) bool { return old.path == path && old.recursive == recursive })
	f.persistent = append(f.persistent, persistent{path, recursive, true})
}

// replace gives up what a persistent watch on the path was owed. In Apache 3.8 a
// later watch on the same path replaces it.
func (f *Follower) replace(path string) {
	for i, p := range f.persistent {
		if p.path == path && p.owed {
			f.persistent[i].owed = false
			f.relax(key{path, false}, key{path, true})
		}
	}
}

// underPersistent excuses a notification that a persistent watch covers.
func (f *Follower) underPersistent(n *index.Notification) (excuse string) {
	for _, p := range f.persistent {
		if p.path == n.Path.Name || p.recursive && strings.HasPrefix(n.Path.Name, strings.TrimSuffix(p.path, "/")+"/") {
			excuse = "persistent watch"
			// A recursive watch hears of a change of children from the child.
			if p.recursive && index.Parent(n.Path.Name) == p.path && n.Type != history.DataChanged {
				f.relax(key{p.path, true})
			}
		}
	}
	return excuse
}
