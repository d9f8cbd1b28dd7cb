package checker

import (
	"cmp"
	"slices"

	"github.com/zkchaos/zkchaos/checker/internal/excuse"
	"github.com/zkchaos/zkchaos/checker/internal/index"
	"github.com/zkchaos/zkchaos/history"
)

var noHerd = property{
	Property: Property{
		Name:     "no-herd",
		Promise:  "Waiters do not all watch one node, unless its deletion lets them all in.",
		Evidence: "watches set by waiters",
	},
	rules: checkHerds,
}

func checkHerds(c *check) {
	if !c.promised() {
		return
	}
	watches := waitersWatches(c.ix)
	for _, q := range c.ix.Queues {
		c.evidence += len(watches[q])
		c.add(waitersFormNoHerd(c, q, watches[q]))
	}
}

// waitersWatch is a watch that a client set while its contender was waiting. Watches that
// fire do not count, since a waiter that gave up leaves its own behind.
type waitersWatch struct {
	op     *index.Op
	waiter *index.Znode
}

// waitersFormNoHerd demands that at no time the last watches of all waiters are on one znode.
func waitersFormNoHerd(c *check, q *index.Queue, watches []waitersWatch) *violation {
	slices.SortStableFunc(watches, func(a, b waitersWatch) int {
		return cmp.Or(cmp.Compare(a.op.Zxid, b.op.Zxid), cmp.Compare(a.op.Answered, b.op.Answered), cmp.Compare(a.op.ReplyN, b.op.ReplyN))
	})
	byWaiter := map[*index.Znode][]waitersWatch{}
	for _, w := range watches {
		byWaiter[w.waiter] = append(byWaiter[w.waiter], w)
	}
	var current []waitersWatch // the last of each waiter
	for _, w := range watches {
		if w.mayBeLeftOver(byWaiter[w.waiter]) {
			c.excuse(excuse.LateWatch)
			continue
		}
		current = slices.DeleteFunc(current, func(other waitersWatch) bool {
			return other.op.Conn.Node == w.op.Conn.Node || !waitsAt(other.waiter, w.op.Zxid)
		})
		current = append(current, w)
		if isHerd(q, current, c.ix.Holders()) {
			return c.describe.herd(q, current)
		}
	}
	return nil
}

// mayBeLeftOver reports whether a watch may be the work of a request that was lost with an earlier connection and repeated late.
// That takes another of the waiter's watches, on a znode that is nearer to its own, while both znodes stand.
func (w waitersWatch) mayBeLeftOver(all []waitersWatch) bool {
	far := w.znode()
	if far == nil {
		return false
	}
	hasReconnected := len(w.op.Conn.Node.ConnsIn(far.Created.Earliest, w.op.Sent)) > 1
	return hasReconnected && slices.ContainsFunc(all, func(other waitersWatch) bool {
		near := other.znode()
		isNearer := near != nil && far.Created.By < near.Created.By
		return isNearer && w.op.Zxid < near.Deleted.By && other.op.Zxid < far.Deleted.By
	})
}

// znode returns the one that is watched, or nil.
func (w waitersWatch) znode() *index.Znode { return w.op.Path.ZnodeAt(w.op.Answered) }

// isHerd reports whether all waiters watch one znode, and more of them than there is room for.
// Readers that wait on one writer do not count: all can go on when it goes.
func isHerd(q *index.Queue, watches []waitersWatch, holders int) bool {
	woken := 0
	for _, w := range watches {
		if w.op.Path != watches[0].op.Path {
			return false
		}
		if !w.waiter.MayRead() || w.op.Path.Name == q.Name {
			woken++
		}
	}
	return woken > holders
}

func waitersWatches(ix *index.Index) map[*index.Queue][]waitersWatch {
	watches := map[*index.Queue][]waitersWatch{}
	for _, node := range ix.Clients {
		for q, own := range waitersWatchesOf(ix, node) {
			// A candidate may also follow who leads, which takes a watch on the parent or the leader.
			if node.WasAsked(history.Watch, q.Name) {
				continue
			}
			onSiblings := slices.DeleteFunc(slices.Clone(own), func(w waitersWatch) bool { return w.op.Path.Name == q.Name })
			if len(onSiblings) > 0 {
				own = onSiblings
			}
			watches[q] = append(watches[q], own...)
		}
	}
	return watches
}

func waitersWatchesOf(ix *index.Index, node *index.Node) map[*index.Queue][]waitersWatch {
	watches := map[*index.Queue][]waitersWatch{}
	for _, conn := range node.Conns {
		for _, op := range conn.Replies {
			q := queueWatchedBy(ix, op)
			if q == nil || !q.Understood {
				continue
			}
			if waiter := waiterBehind(q, op); waiter != nil {
				watches[q] = append(watches[q], waitersWatch{op, waiter})
			}
		}
	}
	return watches
}

// queueWatchedBy returns the queue on whose list, or on one of whose znodes, an operation set a watch, or nil.
func queueWatchedBy(ix *index.Index, op *index.Op) *index.Queue {
	switch {
	case !op.Watch, op.Path == nil, op.Outcome() != history.OK:
		return nil
	case op.Verb == index.GetChildren:
		return ix.Queue(op.Path.Name)
	}
	return ix.Queue(index.Parent(op.Path.Name))
}

// waiterBehind returns the waiting contender for whose sake a client set a watch, or nil.
func waiterBehind(q *index.Queue, op *index.Op) *index.Znode {
	own := q.MadeBy(op.Conn.Node, op.Sent)
	if len(own) == 0 {
		return nil
	}
	waiter := own[len(own)-1]
	if waiter.Sequential && waiter.Path != op.Path && waitsAt(waiter, op.Zxid) {
		return waiter
	}
	return nil
}

// waitsAt reports whether a contender was surely there, and surely not first, at a zxid.
func waitsAt(z *index.Znode, zxid int64) bool {
	return z.Created.By <= zxid && zxid <= min(z.Deleted.After, z.First.After)
}
