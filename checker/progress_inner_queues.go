package checker

import (
	"slices"

	"github.com/zkchaos/zkchaos/checker/internal/excuse"
	"github.com/zkchaos/zkchaos/checker/internal/index"
	"github.com/zkchaos/zkchaos/history"
	"github.com/zkchaos/zkchaos/history/replay"
	"github.com/zkchaos/zkchaos/internal/wire"
)

// failedAcquireCleansUp demands that an acquire which failed leaves no znode in a queue below its lock's path. Curator's
// semaphore has two such queues. Claims do not follow their order, so a znode there is judged by its acquire alone.
func failedAcquireCleansUp(c *check, q *index.Queue, z *index.Znode) *violation {
	if z.Owner == nil || z.Created.Op == nil || !z.Sequential {
		return nil
	}
	lag := c.ix.BoundFor(z.Owner, excuse.TurnLag)
	stood := between(z.Created.Latest, min(z.Deleted.SurelyNotBefore(), c.ix.End))
	if stood.Length() < lag {
		return nil
	}
	if z.Maker.WasAsked(history.Acquire, q.Name) {
		return nil // This is the lock's own queue, which firstZnodeIsUsed judges.
	}
	acquire := acquireThatMade(z)
	if acquire == nil {
		return nil
	}
	failedAfterMakingIt := acquire.Returned != index.Never && acquire.Returned >= z.Created.Op.Sent && !succeeded(acquire)
	if !failedAfterMakingIt {
		return nil
	}
	idle := between(max(stood.From, acquire.Returned), min(stood.To, takenUpAgain(q, z, acquire)))
	if due := hadTimeToRemove(c.ix, z, idle, lag); due != index.Never {
		return c.describe.leftBelowTheLock(z, acquire, idle, due)
	}
	return c.excused(excuse.TurnLag)
}

// acquireThatMade returns the last acquire of a path at or above a znode that began before its create, or nil.
// If several were open then, it returns the one with the best right to the znode: one that succeeded, or else the last to end.
func acquireThatMade(z *index.Znode) (maker *replay.Task) {
	sent := z.Created.Op.Sent
	for _, task := range z.Maker.Tasks {
		wasTakenOn := task.Op == history.Acquire && task.Outcome != history.Unsupported
		if !wasTakenOn || task.Invoked > sent || !wire.IsAtOrUnder(z.Path.Name, task.Path) {
			continue
		}
		earlierIsOpen := maker != nil && endOf(maker) > sent
		if !earlierIsOpen {
			maker = task
			continue
		}
		hasBetterRight := succeeded(task) || endOf(task) > endOf(maker)
		if hasBetterRight && !succeeded(maker) {
			maker = task
		}
	}
	return maker
}

// takenUpAgain returns when the next acquire began, which may go on with the znode that a failed one left.
// It returns Never if there was none, or if that one queued a new znode beside it.
func takenUpAgain(q *index.Queue, z *index.Znode, failed *replay.Task) int64 {
	i := slices.IndexFunc(z.Maker.Tasks, func(task *replay.Task) bool {
		return task.N > failed.N && task.Op == history.Acquire && task.Path == failed.Path
	})
	if i < 0 {
		return index.Never
	}
	next := z.Maker.Tasks[i]
	queuedBeside := slices.ContainsFunc(q.MadeBy(z.Maker, next.Returned), func(other *index.Znode) bool {
		return other.Created.Earliest >= next.Invoked && other.Created.By <= z.Deleted.After
	})
	if queuedBeside {
		return index.Never
	}
	return next.Invoked
}
