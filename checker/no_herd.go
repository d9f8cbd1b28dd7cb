package checker

import (
	"cmp"
	"slices"

	"github.com/zkchaos/zkchaos/checker/internal/index"
	"github.com/zkchaos/zkchaos/history"
)

var noHerd = property{Property{
	Name:     "no-herd",
	Promise:  "Waiters do not all watch one node.",
	Evidence: "watches set by waiters",
}, func(ix *index.Index, r *report) {
	for q, vigils := range gatherVigils(ix) {
		r.evidence += len(vigils)
		findHerd(q, vigils, r)
	}
}}

// vigil is a watch that a client set while its contender was waiting. Watches that
// fire do not count, since a waiter that gave up leaves its own behind.
type vigil struct {
	op     *index.Op
	waiter int
}

func gatherVigils(ix *index.Index) map[*index.Queue][]vigil {
	vigils := map[*index.Queue][]vigil{}
	for _, node := range ix.Clients() {
		byQueue := map[*index.Queue][]vigil{}
		for _, conn := range node.Conns {
			for _, op := range conn.Ops {
				if q, waiter := waitingOn(ix, op); q != nil {
					byQueue[q] = append(byQueue[q], vigil{op, waiter})
				}
			}
		}
		for q, own := range byQueue {
			// A candidate may also follow who leads, which takes a watch on the parent or the leader.
			observes := slices.ContainsFunc(node.Tasks, func(t *index.Task) bool { return t.Op == history.Watch && t.Path == q.Name })
			onParent := func(v vigil) bool { return v.op.Path == q.Path }
			if observes {
				continue
			}
			if slices.ContainsFunc(own, func(v vigil) bool { return !onParent(v) }) {
				own = slices.DeleteFunc(own, onParent)
			}
			vigils[q] = append(vigils[q], own...)
		}
	}
	return vigils
}

// waitingOn returns the queue and the contender for whose sake op set a watch, if any.
func waitingOn(ix *index.Index, op *index.Op) (*index.Queue, int) {
	if !op.Watch || op.Outcome() != history.OK || op.Path == nil {
		return nil, 0
	}
	parent := op.Path.Parent
	if op.Verb == index.GetChildren {
		parent = op.Path
	}
	if parent == nil {
		return nil, 0
	}
	q := ix.Queue(parent.Name)
	if q == nil || len(q.Grants) == 0 {
		return nil, 0
	}
	own := q.MadeBy(op.Conn.Node, op.Sent)
	if len(own) == 0 {
		return nil, 0
	}
	waiter := own[len(own)-1]
	if c := q.Contenders[waiter]; !c.Sequential || c.Path == op.Path || !waits(c, op.Zxid) {
		return nil, 0
	}
	return q, waiter
}

// waits reports whether a contender was surely there, and surely not first, at a zxid.
func waits(c index.Contender, zxid int64) bool {
	return c.Created.By <= zxid && zxid <= c.Deleted.After && zxid <= c.First.After
}

func findHerd(q *index.Queue, vigils []vigil, r *report) {
	slices.SortStableFunc(vigils, func(a, b vigil) int {
		return cmp.Or(cmp.Compare(a.op.Zxid, b.op.Zxid), cmp.Compare(a.op.ReplyN, b.op.ReplyN))
	})
	var current []vigil // the last of each waiter
	for _, v := range vigils {
		current = slices.DeleteFunc(current, func(other vigil) bool {
			return other.op.Conn.Node == v.op.Conn.Node || !waits(q.Contenders[other.waiter], v.op.Zxid)
		})
		alone := len(current) == 0
		herd := !alone && !slices.ContainsFunc(current, func(other vigil) bool { return other.op.Path != v.op.Path })
		if current = append(current, v); !herd {
			continue
		}
		name := v.op.Conn.Node.Name
		r.blameClient(history.Finding{Cause: "herd", Client: name, Path: q.Name, T: v.op.Answered, Events: []int64{current[0].op.N, v.op.N}},
			"At %s all %d waiters for %s, %s and %s among them, were watching %s, so one change wakes them all.",
			r.at(v.op.Answered), len(current), q.Name, current[0].op.Conn.Node.Name, name, v.op.Path.Name)
		return
	}
}
