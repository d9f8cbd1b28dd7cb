package checker

import (
	"cmp"
	"slices"
	"sort"

	"github.com/zkchaos/zkchaos/checker/internal/excuse"
	"github.com/zkchaos/zkchaos/checker/internal/index"
	"github.com/zkchaos/zkchaos/checker/internal/model"
)

// turn is one client's wait for a lock. Turns are listed in the order in which they joined.
type turn struct {
	client       string
	joined, left index.Moment
	grants       []*index.Grant
	// waited is false for a client that found the lock free. behind is how many waiters were ahead of it.
	waited bool
	behind int
	others model.Others
}

func (t *turn) stillWaitsAt(at int64) bool {
	granted := len(t.grants) > 0 && t.grants[0].Began <= at
	return !granted && t.left.SurelyNotBefore() > at
}

func waitersAmong(turns []*turn) []*turn {
	return slices.DeleteFunc(slices.Clone(turns), func(t *turn) bool { return !t.waited })
}

// queueTurns gives each sequential contender a turn.
func queueTurns(c *check, q *index.Queue) (turns []*turn) {
	turnOf := map[*index.Znode]*turn{}
	for _, z := range q.Contenders {
		if z.Sequential {
			turnOf[z] = &turn{client: z.MakerName(), joined: z.Created.Moment, left: z.Deleted.Moment, waited: true, behind: len(turns), others: c.ix.Others(z.Mode)}
			turns = append(turns, turnOf[z])
		}
	}
	for _, g := range q.Grants {
		if turnOf[g.Contender] == nil {
			continue
		}
		c.countEvidence(g.Node, g.Since)
		first := turnOf[firstContender(c, g)]
		first.grants = append(first.grants, g)
		if first != turnOf[g.Contender] {
			first.left = g.Contender.Deleted.Moment
		}
	}
	return turns
}

// firstContender returns the one that gave a waiter its place in the queue. A waiter that
// withdraws and queues again within one acquire still has its first place, unless it lost
// its connection between the two, or had only just got that connection.
func firstContender(c *check, g *index.Grant) *index.Znode {
	first, made := g.Contender, &g.Contender.Created
	if g.Acquire == nil || made.Origin != index.Acknowledged {
		return first
	}
	conn := made.Op.Conn
	for _, z := range slices.Backward(g.Queue.MadeBy(g.Node, made.Latest)) {
		if z.Created.By >= made.By {
			continue
		}
		if !withdrawnOn(conn, z) || z.Created.Op.Sent < g.Since {
			break
		}
		reconnected := conn != g.Node.Conns[0]
		if reconnected && z.Created.Op.Sent < g.Node.RunFor(conn.AnswerSeen, excuse.QueuedAgain.Fixed()) {
			c.excuse(excuse.QueuedAgain)
			// What was made while that znode stood is the late repeat of a lost create, and gave the waiter no place.
			if first.Created.By <= z.Deleted.After {
				return g.Contender
			}
			break
		}
		first = z
	}
	// If the acquire was handed over behind another call, that call may have made the earlier znode.
	if first != g.Contender && begunAt(g.Node, g.Acquire) > g.Since {
		return g.Contender
	}
	return first
}

// withdrawnOn reports whether a waiter's znode was made and deleted on a connection, with no claim between.
func withdrawnOn(conn *index.Conn, z *index.Znode) bool {
	madeOnConn := func(change *index.Change) bool { return change.Origin == index.Acknowledged && change.Op.Conn == conn }
	if !z.Sequential || z.Claimed != nil {
		return false
	}
	return madeOnConn(&z.Created) && madeOnConn(&z.Deleted)
}

// raceTurns gives a turn to each grant of a lock that is one znode, for which all race. A waiter's
// place is that of its first refused create on the connection that won. An application's lock
// does not promise to be fair.
func raceTurns(q *index.Queue) (turns []*turn) {
	for _, g := range q.Grants {
		z := g.Contender
		switch {
		case g.Acquire == nil, z == nil:
		case z.Sequential, z.Created.Origin != index.Acknowledged:
		default:
			turns = append(turns, raceTurn(g))
		}
	}
	slices.SortStableFunc(turns, func(a, b *turn) int { return cmp.Compare(a.joined.Latest, b.joined.Latest) })
	waiters := waitersAmong(turns)
	for _, t := range turns {
		t.behind = sort.Search(len(waiters), func(i int) bool { return waiters[i].joined.Latest >= t.grants[0].Since })
	}
	return turns
}

func raceTurn(g *index.Grant) *turn {
	z := g.Contender
	t := &turn{client: g.Node.Name, joined: z.Created.Moment, left: z.Deleted.Moment, grants: []*index.Grant{g}}
	for _, op := range z.Created.Op.Conn.RepliesBetween(g.Since, z.Created.Latest) {
		refused := op.Path == z.Path && op.Err == index.NodeExists
		if refused && op.Sent >= g.Since {
			t.waited = true
			t.joined = index.Moment{Earliest: op.Sent, Latest: op.Answered, N: op.ReplyN}
			break
		}
	}
	return t
}
