package checker

import (
	"sort"

	"github.com/zkchaos/zkchaos/checker/internal/index"
	"github.com/zkchaos/zkchaos/history"
)

var progress = property{Property{
	Name: "progress",
	Promise: "Once the faults have ended, the servers serve, calls return and succeed, and no forgotten znode blocks a queue. " +
		"A running client with a serving server in reach for a whole timeout keeps its session.",
	Evidence: "calls after the faults, reentries and lost connections",
}, func(ix *index.Index, r *report) {
	orphaned := kept[string, bool](r)
	for _, q := range ix.Queues {
		if checkOrphans(q, r) {
			orphaned[q.Name] = true
		}
		checkReentries(q, r)
	}
	for _, session := range ix.Sessions {
		if session.OfClient() {
			checkSessionKept(session, r)
		}
	}
	for _, node := range ix.Clients {
		checkTriedOthers(node, r)
	}
	if ix.Window.Last() {
		checkRecovery(orphaned, r)
	}
}}

// checkOrphans looks for a znode that stood first for two healthy timeouts while its connected
// owner neither claimed it nor removed it. A driver that may share must not wait so long even if it claims in the end.
func checkOrphans(q *index.Queue, r *report) (found bool) {
	ix := r.ix
	for _, z := range q.Contenders {
		owner, from := z.Maker, z.First.Latest
		g, shares := z.Claimed, ix.Others(z.Mode) > 0
		late := g != nil && g.Acquire != nil && shares && z.Owner != nil && from < g.Began-2*z.Owner.Timeout
		switch {
		case g == nil || late:
		case g.Last.Release != nil:
			from = max(from, g.Last.Release.Invoked)
		case g.Acquire == nil && g.Last.EndedBy == history.Lost:
			from = max(from, g.Until())
		default:
			continue
		}
		until := min(z.Deleted.Earliest, ix.End)
		if !z.Deleted.Happened() {
			until = ix.End
		}
		if late {
			until = min(until, g.Began)
		}
		if z.Owner == nil || from > until-2*z.Owner.Timeout || q.Claimed && (!q.Understood || z.Sequential && !q.Sequential) {
			continue
		}
		if isApplication(owner) {
			if !ix.Window.Last() || !blocksForEver(ix, q, z) {
				continue
			}
		} else if !owner.Driven() || !owner.Asked[[2]string{history.Acquire, q.Name}] {
			continue
		}
		for _, conn := range owner.ConnsIn(from, until) {
			part, ok := ix.HealthyPart(max(from, conn.AnswerSeen), min(conn.Closed, until), 2*z.Owner.Timeout)
			due := ix.RunConnected(conn, part.From, 2*z.Owner.Timeout)
			if !ok || conn.Session != z.Owner || due > until || !ix.Healthy(part.From, due) {
				continue
			}
			finding := history.Finding{Cause: "orphan node", Pattern: orphanPattern(z, due), Client: owner.Name, Path: q.Name, T: due, Events: []int64{z.Created.N, z.First.N}}
			if isApplication(owner) {
				finding.T = until
			}
			if z.Created.Op != nil {
				finding.Events = append(finding.Events, z.Created.Op.N)
			}
			story := "%s's node %s stood first in the queue of %s for %s from %s, and %s neither took its turn nor removed it, so nobody else could."
			if shares && (late || g == nil) {
				finding.Cause, story = "turn not taken", "Nothing ahead of %s's node %s kept it from sharing %s for %s from %s, and %s neither took its turn nor removed it."
			}
			found = r.blameClient(finding, story,
				owner.Name, z.Path.Base(), q.Name, length(until-from), r.at(from), owner.Name) && r.mark(finding, SpanViolation, from, until) || found
			break
		}
	}
	return found
}

// checkReentries looks for a holder that acquired again and queued behind itself.
func checkReentries(q *index.Queue, r *report) {
	for _, g := range q.Grants {
		if g.Acquire == nil || g.Contender == nil || g.Until() <= r.ix.Window.From {
			continue
		}
		node := g.Node
		for _, task := range node.Tasks[sort.Search(len(node.Tasks), func(i int) bool { return node.Tasks[i].N > g.N }):] {
			if task.Invoked >= g.Until() {
				break
			}
			if task.Op != history.Acquire || task.Path != q.Name || task.Outcome == history.Unsupported {
				continue
			}
			r.count(task.Invoked)
			own := q.MadeBy(node, min(task.Returned, g.Until()))
			// After a loss that it has yet to report, a client rightly queues again.
			if len(own) == 0 || task.Outcome == history.OK || g.EndedBy == history.Lost {
				continue
			}
			// It counts once the acquire has come to nothing.
			if second := &own[len(own)-1].Created; second.Cause == index.Acknowledged && second.Op.Sent >= task.Invoked && second.By <= g.Contender.Deleted.After {
				r.blameClient(history.Finding{
					Cause: "holder waits behind itself", Client: node.Name, Path: q.Name, T: max(second.Latest, min(task.Returned, second.Latest+r.ix.Timeout())),
					Events: []int64{g.N, task.N, second.N, task.ReturnN},
				}, "%s held %s and acquired it again at %s; it queued a second node behind its own, where its turn can never come.", node.Name, q.Name, r.at(task.Invoked))
			}
		}
	}
}
