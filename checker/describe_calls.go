package checker

import (
	"cmp"
	"fmt"

	"github.com/zkchaos/zkchaos/checker/internal/index"
	"github.com/zkchaos/zkchaos/history"
	"github.com/zkchaos/zkchaos/history/cause"
	"github.com/zkchaos/zkchaos/history/identity"
	"github.com/zkchaos/zkchaos/history/replay"
)

// ofCall begins the finding of a driver's call that had gone wrong by a time.
func ofCall(node *index.Node, task *replay.Task, t int64, events ...int64) history.Finding {
	return history.Finding{Client: node.Name, Path: task.Path, T: t, Events: append(events, task.N, task.ReturnN)}
}

// turnUnused describes a znode that was first while its owner did nothing.
func (d describer) turnUnused(q *index.Queue, z *index.Znode, idle index.Interval, due int64) *violation {
	owner := z.Maker.Name
	finding := history.Finding{Client: owner, Path: q.Name, T: due, Pattern: orphanPattern(z, due), Events: []int64{z.Created.N, z.First.N}}
	if z.Created.Op != nil {
		finding.Events = append(finding.Events, z.Created.Op.N)
	}
	why, format := cause.OrphanNode, "%s's node %s stood first in the queue of %s for %s from %s, and %s neither took its turn nor removed it, so nobody else could."
	beforeAnyClaim := z.Claimed == nil || z.Claimed.Began >= idle.To
	if beforeAnyClaim && d.ix.Others(z.Mode) > 0 {
		why, format = cause.TurnNotTaken, "Nothing ahead of %s's node %s kept it from sharing %s for %s from %s, and %s neither took its turn nor removed it."
	}
	return d.violation(why, finding, format, owner, z.Path.Base(), q.Name, length(idle.Length()), d.at(idle.From), owner).lasting(idle.From, idle.To)
}

// leftBelowTheLock describes a znode that a failed acquire left in one of its recipe's inner queues.
func (d describer) leftBelowTheLock(z *index.Znode, acquire *replay.Task, idle index.Interval, due int64) *violation {
	finding := ofCall(z.Maker, acquire, due, z.Created.Op.N, z.Created.N)
	finding.Pattern = orphanPattern(z, due)
	return d.violation(cause.OrphanNode, finding, "%s's acquire of %s had failed by %s, and its node %s kept its place in the queue for %s more.",
		z.Maker.Name, acquire.Path, d.at(idle.From), z.Path.Name, length(idle.Length())).lasting(idle.From, idle.To)
}

func (d describer) holderBehindItself(g *index.Grant, again *replay.Task, second *index.Change) *violation {
	cameToNothing := max(second.Latest, min(again.Returned, second.Latest+d.ix.Timeout()))
	return d.violation(cause.HolderBehindItself, ofCall(g.Node, again, cameToNothing, g.N, second.N),
		"%s held %s and acquired it again at %s; it queued a second node behind its own, where its turn can never come.", g.Node.Name, g.Queue.Name, d.at(again.Invoked))
}

func (d describer) sinceHealing(t int64) string { return length(t - d.ix.Phase(history.PhaseDraining)) }

func errorOf(task *replay.Task) string { return cmp.Or(task.Text, string(task.Outcome)) }

func (d describer) callNeverReturned(node *index.Node, task *replay.Task, deadline int64) *violation {
	finding := ofCall(node, task, deadline)
	finding.Pattern = identity.InCall(task.Op)
	return d.violation(cause.CallNeverReturned, finding, "%s's %s of %s, begun at %s, had still not returned %s after all faults were healed.",
		node.Name, task.Op, task.Path, d.at(task.Invoked), d.sinceHealing(deadline))
}

func (d describer) callFailed(node *index.Node, task *replay.Task) *violation {
	finding := ofCall(node, task, task.Returned)
	finding.Pattern = identity.InCall(task.Op)
	return d.violation(cause.CallFailed, finding, "%s's %s of %s failed at %s, on a healthy connection after all faults were healed: %.200q.",
		node.Name, task.Op, task.Path, d.at(task.Returned), errorOf(task))
}

func (d describer) neverReconnected(node *index.Node, task *replay.Task) *violation {
	return d.violation(cause.NeverReconnected, ofCall(node, task, task.Returned), "%s still had no session %s after all faults were healed, and its %s of %s failed at %s: %.200q.",
		node.Name, d.sinceHealing(task.Invoked), task.Op, task.Path, d.at(task.Returned), errorOf(task))
}

// ofCallOn is ofCall where the server of a connection is to blame.
func ofCallOn(conn *index.Conn, task *replay.Task, t int64, events ...int64) history.Finding {
	finding := ofCall(conn.Node, task, t, events...)
	finding.Server = conn.Server
	return finding
}

func (d describer) turnedAwayInCall(task *replay.Task, conn *index.Conn) *violation {
	return d.violation(cause.ClientTurnedAway, ofCallOn(conn, task, task.Returned, conn.HandshakeN, conn.CloseN),
		"%s hung up on %s's handshake at %s, after all faults were healed, and %s's %s failed for want of a session.",
		conn.Server, conn.Node.Name, d.at(conn.Closed), conn.Node.Name, task.Op)
}

func (d describer) requestNeverAnswered(task *replay.Task, op *index.Op, deadline int64) *violation {
	return d.violation(cause.RequestNeverAnswered, ofCallOn(op.Conn, task, deadline, op.N), "%s left %s's %s of %s unanswered from %s on, after all faults were healed.",
		op.Conn.Server, op.Conn.Node.Name, op.Verb, op.PathName(), d.at(op.Passed))
}

func (d describer) errorAfterHealing(task *replay.Task, op *index.Op, t int64) *violation {
	return d.violation(cause.ErrorAfterHealing, ofCallOn(op.Conn, task, t, op.N, op.ReplyN),
		"%s answered %s's %s of %s with error %d at %s, after all faults were healed, and the %s came to nothing.",
		op.Conn.Server, op.Conn.Node.Name, op.Verb, op.PathName(), op.Err, d.at(op.Answered), task.Op)
}

func (d describer) falseResult(finding history.Finding, task *replay.Task, pattern, objection string) *violation {
	finding.Pattern = pattern
	return d.violation(cause.FalseResult, finding, "%s reported a %s of %.80q on %s at %s%s.", finding.Client, task.Op, valueOf(task), task.Path, d.at(task.Returned), objection)
}

func (d describer) valueNeverHeld(node *index.Node, task *replay.Task) *violation {
	return d.falseResult(ofCall(node, task, task.Returned), task, identity.NeverSuchValue, ", but the node had never held that")
}

func (d describer) valueOutdated(node *index.Node, task *replay.Task, changeN int64) *violation {
	return d.falseResult(ofCall(node, task, task.Returned, changeN), task, identity.OutdatedValue, ", but the node did not hold that at any time during the call")
}

func ofSet(task *replay.Task, write *index.Change) history.Finding {
	return ofCall(write.Op.Conn.Node, task, max(task.Returned, write.Latest), write.N)
}

func (d describer) failedButApplied(task *replay.Task, write *index.Change) *violation {
	objection := fmt.Sprintf(" as failed, which means certainly not done, but it was applied as version %d", write.Version)
	return d.falseResult(ofSet(task, write), task, identity.FailedButApplied, objection)
}

func (d describer) conditionDropped(task *replay.Task, write *index.Change) *violation {
	objection := fmt.Sprintf(" on condition of version %d, but it replaced version %d", *task.Version, write.Version-1)
	return d.falseResult(ofSet(task, write), task, identity.ConditionIgnored, objection)
}

func (d describer) setAppliedTwice(first, undone, second *index.Change) *violation {
	client, task := second.Op.Conn.Node.Name, second.Op.Task
	return d.violation(cause.SetAppliedTwice, history.Finding{Client: client, Path: task.Path, T: second.Latest, Events: []int64{task.N, first.N, undone.N, second.N}},
		"%s's one set of %q on %s was applied twice, as versions %d and %d, and at %s undid the write of %q between them.",
		client, task.Value, task.Path, first.Version, second.Version, d.at(second.Latest), undone.Data)
}
