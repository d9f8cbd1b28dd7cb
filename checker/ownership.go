package checker

import (
	"fmt"
	"slices"

	"github.com/zkchaos/zkchaos/checker/internal/index"
	"github.com/zkchaos/zkchaos/checker/internal/queue"
	"github.com/zkchaos/zkchaos/history"
)

// office is what is claimed, in the words of a lock or of an election.
type office struct{ claimed, believing, rival string }

// checkOwnership holds every claim to the queue: its znode must have been first,
// and the claim must end once the client has had a fair chance to know that it is not.
func checkOwnership(ix *index.Index, r *report, words office) {
	for _, q := range ix.Queues {
		if len(q.Grants) == 0 {
			continue
		}
		r.evidence += len(q.Grants)
		drawQueue(q, r)
		var resting []index.Grant
		var grants []queue.Grant
		for _, grant := range q.Grants {
			if grant.Contender < 0 {
				reportUnowned(q, grant, nil, r, words)
				continue
			}
			resting = append(resting, grant)
			grants = append(grants, queue.Grant{Node: grant.Contender, Interval: queue.Interval{Call: grant.Since(), Return: grant.Began()}})
		}
		plan := queue.Ownership(queueNodes(q), grants)
		refused := map[int]bool{}
		for _, refusal := range plan.Verify() {
			if refusal.Op.Kind != queue.Claim {
				continue
			}
			refused[refusal.Op.Grant] = true
			var blocker *index.Contender
			if refusal.Blocker >= 0 {
				blocker = &q.Contenders[refusal.Blocker]
			}
			if reportUnowned(q, resting[refusal.Op.Grant], blocker, r, words) && r.wantsWindow(true) {
				model, ops := plan.Scene(refusal)
				r.window("The queue of "+q.Name, true, model, ops)
			}
		}
		for i, grant := range resting {
			if !refused[i] && checkLapse(q, grant, r, words) && r.wantsWindow(true) {
				drawLapse(q, grant, grants, r)
			}
		}
		if len(refused) == 0 && r.wantsWindow(false) {
			model, ops := plan.Opening()
			r.window("The queue of "+q.Name, false, model, ops)
		}
	}
}

func queueNodes(q *index.Queue) []queue.Node {
	nodes := make([]queue.Node, len(q.Contenders))
	for i, contender := range q.Contenders {
		created, deleted := contender.Created, contender.Deleted
		nodes[i] = queue.Node{
			Maker: makerName(contender.Znode), Seq: contender.Path.Sequence(),
			Create: queue.Interval{Call: created.Earliest, Return: created.Latest},
			Remove: queue.Interval{Call: queue.Never, Return: queue.Never},
		}
		if deleted.Happened() {
			nodes[i].Remove = queue.Interval{Call: deleted.Earliest, Return: deleted.Latest}
		}
	}
	return nodes
}

func makerName(znode *index.Znode) string {
	if znode.Maker == nil {
		return "nobody"
	}
	return znode.Maker.Name
}

// drawQueue sets what each client believed beside what it owned.
func drawQueue(q *index.Queue, r *report) {
	for _, grant := range q.Grants {
		r.span(Span{Client: grant.Node.Name, Path: q.Name, Kind: SpanClaim, From: grant.Began(), To: grant.Ended()})
	}
	for _, contender := range q.Contenders {
		span := Span{Client: makerName(contender.Znode), Path: q.Name, Text: contender.Path.Base()}
		made, first, gone := contender.Created.Latest, contender.First.Latest, contender.Deleted.Latest
		if made < first {
			span.Kind, span.From, span.To = SpanWait, made, min(first, gone)
			r.span(span)
		}
		if first < gone {
			span.Kind, span.From, span.To = SpanOwn, first, gone
			r.span(span)
		}
	}
}

func reportUnowned(q *index.Queue, grant index.Grant, blocker *index.Contender, r *report, words office) bool {
	name := grant.Node.Name
	finding := history.Finding{Cause: "claim without a node", Client: name, Path: q.Name, T: grant.Began(), Events: []int64{grant.N}}
	why := "with no node of its own in the queue"
	if blocker != nil {
		own := q.Contenders[grant.Contender]
		finding.Cause, finding.Events = "claim out of turn", append(finding.Events, own.Created.N, blocker.Created.N, blocker.Deleted.N)
		why = fmt.Sprintf("while %s's node %s was still ahead of its own", makerName(blocker.Znode), blocker.Path.Base())
	} else if grant.Acquire != nil {
		finding.Events = append(finding.Events, grant.Acquire.N)
	}
	also, rivalN := rivalDuring(q, grant, grant.Began(), r, words)
	finding.Events = append(finding.Events, rivalN)
	if !r.blameClient(finding, "%s %s %s at %s %s%s.", name, words.claimed, q.Name, r.at(grant.Began()), why, also) {
		return false
	}
	r.span(Span{Client: name, Path: q.Name, Kind: SpanViolation, From: grant.Began(), To: grant.Ended(), Text: finding.Cause})
	return true
}

// rivalDuring words another client's claim that met this one at or after a time.
func rivalDuring(q *index.Queue, grant index.Grant, from int64, r *report, words office) (clause string, n int64) {
	if r.violations > maxFindings && len(r.findings) == maxFindings && from > r.findings[maxFindings-1].T {
		return "", 0 // It would not be shown.
	}
	at := slices.IndexFunc(q.Grants, func(other index.Grant) bool {
		return other.Node != grant.Node && other.Began() < grant.Ended() && other.Ended() > from
	})
	if at < 0 {
		return "", 0
	}
	rival := q.Grants[at]
	return fmt.Sprintf("; %s %s from %s", rival.Node.Name, words.rival, r.at(rival.Began())), rival.N
}
