package checker

import (
	"cmp"
	"slices"

	"github.com/zkchaos/zkchaos/checker/internal/index"
	"github.com/zkchaos/zkchaos/history"
)

var noHerd = property{Property{
	Name:     "no-herd",
	Promise:  "Waiters do not all watch one node, unless its deletion lets them all in.",
	Evidence: "watches set by waiters",
}, func(ix *index.Index, r *report) {
	if !r.promised() {
		return
	}
	watches := gatherWaitersWatches(ix)
	for _, q := range ix.Queues {
		r.evidence += len(watches[q])
		findHerd(q, watches[q], r)
	}
}}

// waitersWatch is a watch that a client set while its contender was waiting. Watches that
// fire do not count, since a waiter that gave up leaves its own behind.
type waitersWatch struct {
	op     *index.Op
	waiter *index.Znode
}

func gatherWaitersWatches(ix *index.Index) map[*index.Queue][]waitersWatch {
	watches := map[*index.Queue][]waitersWatch{}
	for _, node := range ix.Clients {
		byQueue := map[*index.Queue][]waitersWatch{}
		for _, conn := range node.Conns {
			for _, op := range conn.RepliesIn(ix.Window) {
				if q, waiter := waitingOn(ix, op); q != nil {
					byQueue[q] = append(byQueue[q], waitersWatch{op, waiter})
				}
			}
		}
		for q, own := range byQueue {
			// A candidate may also follow who leads, which takes a watch on the parent or the leader.
			if node.Asked[[2]string{history.Watch, q.Name}] {
				continue
			}
			onParent := func(v waitersWatch) bool { return v.op.Path.Name == q.Name }
			if slices.ContainsFunc(own, func(v waitersWatch) bool { return !onParent(v) }) {
				own = slices.DeleteFunc(own, onParent)
			}
			watches[q] = append(watches[q], own...)
		}
	}
	return watches
}

// waitingOn returns the queue and the contender for whose sake op set a watch, if any.
func waitingOn(ix *index.Index, op *index.Op) (*index.Queue, *index.Znode) {
	if !op.Watch || op.Outcome() != history.OK || op.Path == nil {
		return nil, nil
	}
	parent := op.Path.Parent
	if op.Verb == index.GetChildren {
		parent = op.Path
	}
	if parent == nil {
		return nil, nil
	}
	q := ix.Queue(parent.Name)
	if q == nil || !q.Understood {
		return nil, nil
	}
	own := q.MadeBy(op.Conn.Node, op.Sent)
	if len(own) == 0 {
		return nil, nil
	}
	waiter := own[len(own)-1]
	if !waiter.Sequential || waiter.Path == op.Path || !waits(waiter, op.Zxid) {
		return nil, nil
	}
	return q, waiter
}

// waits reports whether a contender was surely there, and surely not first, at a zxid.
func waits(c *index.Znode, zxid int64) bool {
	return c.Created.By <= zxid && zxid <= c.Deleted.After && zxid <= c.First.After
}

// isHerd reports whether all waiters watch one node, and more of them than there is room for.
// Readers that wait on one writer do not count: all can go on when it goes.
func isHerd(q *index.Queue, watches []waitersWatch, holders int) bool {
	woken := 0
	for _, v := range watches {
		if v.op.Path != watches[0].op.Path {
			return false
		}
		if !v.waiter.MayRead() || v.op.Path.Name == q.Name {
			woken++
		}
	}
	return woken > holders
}

func findHerd(q *index.Queue, watches []waitersWatch, r *report) {
	slices.SortStableFunc(watches, func(a, b waitersWatch) int {
		return cmp.Or(cmp.Compare(a.op.Zxid, b.op.Zxid), cmp.Compare(a.op.ReplyN, b.op.ReplyN))
	})
	var current []waitersWatch // the last of each waiter
	for _, v := range watches {
		current = slices.DeleteFunc(current, func(other waitersWatch) bool {
			return other.op.Conn.Node == v.op.Conn.Node || !waits(other.waiter, v.op.Zxid)
		})
		if current = append(current, v); !isHerd(q, current, r.ix.Holders()) {
			continue
		}
		name := v.op.Conn.Node.Name
		r.blameClient(history.Finding{Cause: "herd", Client: name, Path: q.Name, T: v.op.Answered, Events: []int64{current[0].op.N, v.op.N}},
			"At %s every waiter for %s was watching %s, so one change wakes them all. There were %d, such as %s and %s.",
			r.at(v.op.Answered), q.Name, v.op.Path.Name, len(current), current[0].op.Conn.Node.Name, name)
		return
	}
}
