package checker

import (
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
