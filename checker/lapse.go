package checker

import (
	"fmt"
	"slices"

	"github.com/zkchaos/zkchaos/checker/internal/index"
	"github.com/zkchaos/zkchaos/checker/internal/queue"
	"github.com/zkchaos/zkchaos/history"
)

// checkLapse judges a claim that outlasted its znode, and reports whether that was a violation.
func checkLapse(q *index.Queue, grant index.Grant, r *report, words office) bool {
	contender, name := q.Contenders[grant.Contender], grant.Node.Name
	gone := contender.Deleted
	from, to := max(gone.Latest, grant.Began()), min(grant.Ended(), r.ix.End)
	if from >= to {
		return false
	}
	sign := warningOf(r.ix, contender, grant.Claim)
	due := max(from, sign.due(r.ix, grant.Claim))
	also, rivalN := rivalDuring(q, grant, from, r, words)
	story := fmt.Sprintf("%s went on %s %s for %s after its node had gone at %s%s", name, words.believing, q.Name, length(to-from), r.at(gone.Latest), also)
	if to <= due {
		r.exposure(name, q.Name, from, to, story+". It had no fair chance to know.", grant.N, gone.N, rivalN, grant.EndN)
		return false
	}
	finding := history.Finding{Cause: "claim kept after its node was gone", Client: name, Path: q.Name, T: due, Events: []int64{grant.N, gone.N, sign.n, rivalN, grant.EndN}}
	if !r.blameClient(finding, "%s. It could have known: %s at %s.", story, sign.what, r.at(sign.t)) {
		return false
	}
	r.span(Span{Client: name, Path: q.Name, Kind: SpanViolation, From: from, To: to, Text: finding.Cause})
	return true
}

// drawLapse shows porcupine the claim as made anew when it should have been over.
func drawLapse(q *index.Queue, grant index.Grant, grants []queue.Grant, r *report) {
	contender := q.Contenders[grant.Contender]
	due := max(warningOf(r.ix, contender, grant.Claim).due(r.ix, grant.Claim), contender.Deleted.Latest+1)
	plan := queue.Ownership(queueNodes(q), append(slices.Clip(grants), queue.Grant{Node: grant.Contender, Interval: queue.Interval{Call: due, Return: due}}))
	for _, refusal := range plan.Verify() {
		if refusal.Op.Kind == queue.Claim && refusal.Op.Grant == len(grants) {
			model, ops := plan.Scene(refusal)
			r.window(fmt.Sprintf("The queue of %s while %s still claimed it", q.Name, grant.Node.Name), true, model, ops)
		}
	}
}
