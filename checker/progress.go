package checker

import (
	"slices"
	"sort"

	"github.com/zkchaos/zkchaos/checker/internal/excuse"
	"github.com/zkchaos/zkchaos/checker/internal/index"
	"github.com/zkchaos/zkchaos/history"
	"github.com/zkchaos/zkchaos/history/replay"
)

var progress = property{
	Property: Property{
		Name: "progress",
		Promise: "Once the faults have ended, the servers serve, calls return and succeed, and no forgotten znode blocks a queue. " +
			"A running client with a serving server in reach for a whole timeout keeps its session.",
		Evidence: "calls after the faults, reentries and lost connections",
	},
	rules:        checkProgress,
	timesClients: true,
}

func checkProgress(c *check) {
	blocked := map[string]bool{} // queues with a forgotten znode that outlasted the faults
	for _, q := range c.ix.Queues {
		for _, z := range q.Contenders {
			for _, v := range []*violation{firstZnodeIsUsed(c, q, z), failedAcquireCleansUp(c, q, z)} {
				c.add(v)
				if v != nil && z.Deleted.Latest > c.ix.Phase(history.PhaseDraining) {
					blocked[v.Path] = true
				}
			}
		}
		for _, g := range q.Grants {
			for _, again := range reentriesOf(g) {
				c.add(holderDoesNotQueueAgain(c, g, again))
			}
		}
	}
	for _, s := range c.ix.Sessions {
		if s.OfClient() {
			c.add(clientKeepsItsSession(c, s))
		}
	}
	for _, node := range c.ix.Clients {
		c.add(clientTriesEveryServer(c, node))
	}
	checkRecovery(c, blocked)
}

// firstZnodeIsUsed demands that the owner of a znode that has its turn claims the lock or removes the
// znode. It gets excuse.TurnLag on one connection of the znode's session.
func firstZnodeIsUsed(c *check, q *index.Queue, z *index.Znode) *violation {
	if z.Owner == nil || !waitsForTheLock(q, z) {
		return nil
	}
	lag := c.ix.BoundFor(z.Owner, excuse.TurnLag)
	idle := idleTime(c.ix, q, z, lag)
	if idle.Length() < lag {
		return nil
	}
	idle.From = max(idle.From, standsAgainUntil(q, z))
	if idle.Length() < lag {
		return c.excused(excuse.StandsAgain)
	}
	if due := hadTimeToRemove(c.ix, z, idle, lag); due != index.Never {
		return c.describe.turnUnused(q, z, idle, due)
	}
	return c.excused(excuse.TurnLag)
}

// hadTimeToRemove returns when, within a stretch, a znode's owner had had so much healthy time on one connection, or Never.
func hadTimeToRemove(ix *index.Index, z *index.Znode, idle index.Interval, lag int64) int64 {
	for _, conn := range z.Maker.ConnsIn(idle.From, idle.To) {
		healthy, found := ix.HealthyPart(max(idle.From, conn.AnswerSeen), min(idle.To, conn.Closed), lag)
		if !found || conn.Session != z.Owner {
			continue
		}
		due := conn.RunFor(healthy.From, lag)
		if due <= idle.To && ix.Healthy(healthy.From, due) {
			return due
		}
	}
	return index.Never
}

// idleTime returns the stretch in which a contender was surely first, and its owner made no claim. It may be empty.
func idleTime(ix *index.Index, q *index.Queue, z *index.Znode, lag int64) index.Interval {
	idle := between(z.First.Latest, min(z.Deleted.SurelyNotBefore(), ix.End))
	switch g := z.Claimed; {
	case g == nil:
		idle.From = firstAtTheLatest(ix, q, z)
	case sharesLate(ix, z, lag):
		idle.To = min(idle.To, g.Began)
	case g.Last.Release != nil:
		idle.From = max(idle.From, g.Last.Release.Invoked)
	default:
		return index.Interval{}
	}
	return idle
}

// standsAgainUntil returns when a driver was next asked about the lock, if it lost the last claim that it had
// before it made the contender. Otherwise it returns 0.
func standsAgainUntil(q *index.Queue, z *index.Znode) int64 {
	var last *index.Grant
	for _, g := range z.Maker.Grants {
		if g.Queue == q && g.Began < z.Created.Earliest {
			last = g
		}
	}
	if last == nil || last.Last.EndedBy != history.Lost {
		return 0
	}
	for _, task := range z.Maker.Tasks {
		releases := task.Op == history.Stop || task.Op == history.Release && task.Path == q.Name
		if task.N > last.Last.EndN && (releases || q.IsAcquire(task)) {
			return task.Invoked
		}
	}
	return index.Never
}

// firstAtTheLatest returns by when a contender was first. A znode ahead of it may have gone with its
// session long before anyone looked. session-expiry holds the servers to the time that is taken for that.
func firstAtTheLatest(ix *index.Index, q *index.Queue, z *index.Znode) int64 {
	if z.Deleted.Happened() || !z.First.Happened() {
		return z.First.Latest
	}
	by := z.Created.Latest
	for _, ahead := range q.Contenders[:slices.Index(q.Contenders, z)] {
		gone := ahead.Deleted.Latest
		wentWithKnownSession := ahead.Deleted.Origin == index.SessionEnd && ahead.Owner != nil
		if wentWithKnownSession && gone > by {
			_, expired := fatalSilence(ix, ahead.Owner)
			gone = min(gone, expired)
		}
		by = max(by, gone)
	}
	return min(by, z.First.Latest)
}

// sharesLate reports whether a driver that may share the lock claimed it only long after it could have.
func sharesLate(ix *index.Index, z *index.Znode, lag int64) bool {
	if ix.Others(z.Mode) == 0 {
		return false
	}
	return z.First.Latest < z.Claimed.Began-lag
}

// waitsForTheLock reports whether a contender is known to be a place in a lock's queue, and not some other znode.
func waitsForTheLock(q *index.Queue, z *index.Znode) bool {
	lockIsOneZnode := q.Understood && !q.Sequential
	switch {
	case q.StoredOtherwise():
		return false
	case lockIsOneZnode && z.Sequential:
		return false
	}
	return z.Maker.Driven() && z.Maker.WasAsked(history.Acquire, q.Name)
}

// reentriesOf returns the acquires that a driver was handed while it held that lock.
func reentriesOf(g *index.Grant) (acquires []*replay.Task) {
	if g.Acquire == nil || g.Contender == nil {
		return nil
	}
	tasks := g.Node.Tasks
	for _, task := range tasks[sort.Search(len(tasks), func(i int) bool { return tasks[i].N > g.N }):] {
		if task.Invoked >= g.Until() {
			break
		}
		if g.Queue.IsAcquire(task) {
			acquires = append(acquires, task)
		}
	}
	return acquires
}

// holderDoesNotQueueAgain demands that a holder's second acquire does not make a znode behind its first, and come to nothing.
func holderDoesNotQueueAgain(c *check, g *index.Grant, again *replay.Task) *violation {
	c.evidence++
	own := g.Queue.MadeBy(g.Node, min(again.Returned, g.Until()))
	switch {
	case succeeded(again), len(own) == 0:
		return nil
	case g.EndedBy == history.Lost:
		return nil // After a loss that it has yet to report, a client rightly queues again.
	}
	second := &own[len(own)-1].Created
	madeByTheCall := second.Origin == index.Acknowledged && second.Op.Sent >= again.Invoked
	firstStillStood := second.By <= g.Contender.Deleted.After
	if madeByTheCall && firstStillStood {
		return c.describe.holderBehindItself(g, again, second)
	}
	return nil
}
