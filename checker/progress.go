package checker

import (
	"fmt"
	"slices"
	"sort"

	"github.com/zkchaos/zkchaos/checker/internal/index"
	"github.com/zkchaos/zkchaos/history"
)

var progress = property{Property{
	Name: "progress",
	Promise: "After healing, open calls return, each live client's next operation succeeds, and no orphan blocks a queue. " +
		"A running client with a serving server in reach for a whole timeout keeps its session.",
	Evidence: "calls after healing, reentries and lost connections",
}, func(ix *index.Index, r *report) {
	orphaned := map[string]bool{}
	for _, q := range ix.Queues {
		orphaned[q.Name] = checkOrphans(q, r)
		checkReentries(q, r)
	}
	for _, node := range ix.Clients() {
		for _, task := range node.Tasks {
			// Those who wait behind an orphan are its victims.
			if task.Returned > ix.Phase(history.PhaseHealing) && task.Abandoned == index.Never && !orphaned[task.Path] {
				checkCallAfterHealing(task, r)
			}
		}
		for _, session := range node.Sessions {
			checkSessionKept(session, r)
		}
	}
}}

func checkCallAfterHealing(task *index.Task, r *report) {
	ix, node := r.ix, task.Node
	from, deadline := ix.Phase(history.PhaseDraining), ix.Phase(history.PhaseLastCall)
	lastCall := task.Invoked >= deadline
	if lastCall {
		from, deadline = deadline, ix.Phase(history.PhaseSettling)
	}
	if deadline == index.Never || task.Invoked > deadline || task.Outcome == history.Unsupported {
		return
	}
	r.evidence++
	finding := history.Finding{Client: node.Name, Path: task.Path, T: min(task.Returned, deadline), Events: []int64{task.N, task.ReturnN}}
	waited := deadline - max(from, task.Invoked)
	switch conn := node.ConnAt(task.Invoked-index.Grace, task.Returned); {
	case task.Returned <= deadline:
		// A call that meets the end of a connection that a fault had doomed may fail.
		if lastCall && task.Outcome != history.OK && conn != nil && !reportServerError(task, conn, finding, r) {
			finding.Cause = "call failed after healing"
			r.blameClient(finding, "%s's %s of %s failed at %s, on a healthy connection after all faults were healed: %s",
				node.Name, task.Op, task.Path, r.at(task.Returned), sentence(task.Text, string(task.Outcome)))
		}
	case waited < ix.Timeout() || behindApplication(ix, task, deadline):
	case ix.Stalled(from, deadline) > waited/4:
		r.inconclusive("the machine stalled while %s's %s had its time", node.Name, task.Op)
	default:
		reportHang(task, deadline, finding, r)
	}
}

func sentence(text, otherwise string) string {
	if text == "" {
		text = otherwise
	}
	return fmt.Sprintf("%.200q.", text)
}

func reportHang(task *index.Task, deadline int64, finding history.Finding, r *report) {
	node := task.Node
	if conn := node.ConnAt(deadline, deadline); conn != nil {
		at := slices.IndexFunc(conn.Ops, func(op *index.Op) bool {
			return op.Answered > deadline && op.Passed < deadline-conn.Session.Timeout && op.Passed > r.ix.Phase(history.PhaseDraining)
		})
		if reportServerError(task, conn, finding, r) {
			return
		}
		if at >= 0 {
			op := conn.Ops[at]
			finding.Cause, finding.Events = "request never answered", append(finding.Events, op.N)
			r.blameServer(finding, "%s left %s's %s of %s unanswered from %s on, after all faults were healed.", conn.Server, node.Name, op.Verb, pathName(op), r.at(op.Passed))
			return
		}
	}
	finding.Cause = "call never returned"
	r.blameClient(finding, "%s's %s of %s, begun at %s, had still not returned %s after all faults were healed.",
		node.Name, task.Op, task.Path, r.at(task.Invoked), length(deadline-r.ix.Phase(history.PhaseDraining)))
}

// reportServerError blames the server for a call that came to nothing after healing, if it
// answered one of the call's requests with an error of its own.
func reportServerError(task *index.Task, conn *index.Conn, finding history.Finding, r *report) bool {
	from, path := max(task.Invoked, r.ix.Phase(history.PhaseDraining)), r.ix.Path(task.Path)
	at := slices.IndexFunc(conn.Ops, func(op *index.Op) bool {
		return op.Sent >= from && op.Answered <= finding.T && op.ServerFailed() && related(op.Path, path)
	})
	if at < 0 {
		return false
	}
	op := conn.Ops[at]
	finding.Cause, finding.Events = "error after healing", append(finding.Events, op.N, op.ReplyN)
	r.blameServer(finding, "%s answered %s's %s of %s with error %d at %s, after all faults were healed, and the %s came to nothing.",
		conn.Server, task.Node.Name, op.Verb, pathName(op), op.Err, r.at(op.Answered), task.Op)
	return true
}

// behindApplication reports whether a call waits for an application, which nobody can tell to release.
func behindApplication(ix *index.Index, task *index.Task, t int64) bool {
	q := ix.Queue(task.Path)
	return q != nil && slices.ContainsFunc(q.Contenders, func(c index.Contender) bool {
		return c.Maker != nil && c.Maker.Client != nil && c.Maker.Client.App && c.Deleted.Latest > t-ix.Timeout()
	})
}

// checkOrphans looks for a znode that stood first for two calm timeouts, was never
// deleted, and that its connected owner was not claiming.
func checkOrphans(q *index.Queue, r *report) (found bool) {
	ix := r.ix
	for _, c := range q.Contenders {
		owner := c.Maker
		if !c.Ephemeral || !c.First.Happened() || c.Deleted.Cause == index.Acknowledged || owner == nil || owner.Client == nil || owner.Client.App {
			continue
		}
		from, wanted := c.First.Latest, false
		for _, task := range owner.Tasks {
			wanted = wanted || task.Path == q.Name && task.Op == history.Acquire
		}
		if claim := c.Claimed; claim != nil {
			from = max(from, releasedAt(claim))
		}
		if !wanted || c.Owner == nil || from == index.Never {
			continue
		}
		for _, conn := range c.Owner.Conns {
			part, ok := ix.CalmPart(max(from, min(conn.AnswerSeen, ix.End)), min(conn.Closed, c.Deleted.Latest, ix.End), 2*c.Owner.Timeout)
			if !ok || conn.Node != owner || !running(ix, owner, part) || !conn.Responsive(part.From, part.To) {
				continue
			}
			finding := history.Finding{Cause: "orphan node", Client: owner.Name, Path: q.Name, T: part.To, Events: []int64{c.Created.N, c.First.N}}
			if c.Created.Op != nil {
				finding.Events = append(finding.Events, c.Created.Op.N)
			}
			until := min(c.Deleted.Latest, ix.End)
			if r.blameClient(finding, "%s's node %s stood first in the queue of %s for %s from %s, and %s neither took its turn nor removed it, so nobody else could.",
				owner.Name, c.Path.Base(), q.Name, length(until-from), r.at(from), owner.Name) {
				r.span(Span{Client: owner.Name, Path: q.Name, Kind: SpanViolation, From: from, To: until, Text: finding.Cause})
				found = true
			}
			break
		}
	}
	return found
}

// releasedAt is when the client was told to give up a claim, lost or not, for good.
func releasedAt(claim *index.Claim) int64 {
	if claim.EndedBy != history.Lost {
		return claim.To
	}
	// After a loss, a reentered lock has several releases to come.
	released := int64(index.Never)
	for _, task := range claim.Node.Tasks {
		if task.Path != claim.Path || task.Invoked < claim.To {
			continue
		}
		if task.Op != history.Release {
			break
		}
		released = task.Invoked
	}
	return released
}

// running reports whether the node's program ran, unfrozen, all through a time.
func running(ix *index.Index, node *index.Node, during index.Interval) bool {
	return ix.RunFor(node, during.From, during.To-during.From) == during.To && !node.Died(during.From, during.To)
}

// checkReentries looks for a holder that acquired again and queued behind itself.
func checkReentries(q *index.Queue, r *report) {
	for _, grant := range q.Grants {
		if grant.Acquire == nil || grant.Contender < 0 {
			continue
		}
		node := grant.Node
		after := sort.Search(len(node.Tasks), func(i int) bool { return node.Tasks[i].N > grant.N })
		for _, task := range node.Tasks[after:] {
			if task.Invoked >= grant.To {
				break
			}
			if task.Op != history.Acquire || task.Path != q.Name || task.Outcome == history.Unsupported {
				continue
			}
			r.evidence++
			own := q.MadeBy(node, min(task.Returned, grant.To))
			held, second := q.Contenders[grant.Contender], q.Contenders[own[len(own)-1]]
			// After a loss that it has yet to report, a client rightly queues again.
			if task.Outcome == history.OK || second.Created.Cause != index.Acknowledged || second.Created.Op.Sent < task.Invoked ||
				second.Created.By > held.Deleted.After || grant.EndedBy == history.Lost {
				continue
			}
			r.blameClient(history.Finding{
				Cause: "holder waits behind itself", Client: node.Name, Path: q.Name, T: second.Created.Latest,
				Events: []int64{grant.N, task.N, second.Created.N, task.ReturnN},
			}, "%s held %s and acquired it again at %s; it queued a second node behind its own, where its turn can never come.", node.Name, q.Name, r.at(task.Invoked))
		}
	}
}

// checkSessionKept looks for a session that expired while its client, which knew that
// it had no connection, left a sound server untried for a whole timeout.
func checkSessionKept(session *index.Session, r *report) {
	ix, node := r.ix, session.Node
	var last *index.Conn
	for _, conn := range session.Conns {
		if conn.Node == node && conn.Session == session && conn.AnswerSeen != index.Never {
			last = conn
			if conn.Closed < ix.End {
				r.evidence++
			}
		}
	}
	if last == nil || last.Closed > ix.End-session.Timeout || session.Close != nil || session.Ended.Latest == index.Never {
		return
	}
	adrift := index.Interval{From: last.Closed, To: last.Closed + session.Timeout}
	// A session that was gone, or nearly, when the connection closed could not be kept.
	if lastAnswered(session, adrift.From).t < adrift.From-session.Timeout/2 || session.Ended.Latest < adrift.From+session.Timeout/4 ||
		!ix.Calm(adrift.From, adrift.To) || !running(ix, node, adrift) {
		return
	}
	untried := slices.DeleteFunc(slices.Clone(node.Client.Reaches), func(server string) bool { return ix.Impaired(node.Name, server, adrift.From, adrift.To) })
	events := []int64{last.CloseN, session.Ended.N}
	for _, conn := range node.Conns {
		if adrift.Overlaps(conn.Opened, conn.Opened) {
			if conn.AnswerSeen <= adrift.To {
				return
			}
			untried = slices.DeleteFunc(untried, func(server string) bool { return server == conn.Server })
			events = append(events, conn.N, conn.HandshakeN)
		}
	}
	if len(untried) > 0 {
		r.blameClient(history.Finding{Cause: "session lost with a server in reach", Client: node.Name, T: max(adrift.To, session.Ended.Latest), Events: events[:min(len(events), 6)]},
			"%s lost its connection at %s and let its session expire, though %s was serving and in reach for the whole timeout; it never tried that server.",
			node.Name, r.at(adrift.From), untried[0])
	}
}
