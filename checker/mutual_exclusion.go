package checker

import (
	"cmp"
	"slices"
	"time"

	"github.com/zkchaos/zkchaos/checker/internal/index"
	"github.com/zkchaos/zkchaos/checker/internal/model"
	"github.com/zkchaos/zkchaos/checker/internal/search"
	"github.com/zkchaos/zkchaos/history"
)

var mutualExclusion = property{Property{
	Name:     "mutual-exclusion",
	Promise:  "One holder at a time; nobody claims a lock that it does not own.",
	Evidence: "claims",
}, checkClaims}

// checkClaims judges claims, under the property that their recipe names for that.
func checkClaims(ix *index.Index, r *report) {
	if r.claims.Exclusion != r.property {
		return
	}
	for _, q := range ix.Queues {
		grants := slices.DeleteFunc(slices.Clone(q.Grants), func(g *index.Grant) bool { return g.Until() <= ix.Window.From })
		for _, grant := range grants {
			r.countOf(grant.Node, grant.Began, max(grant.Since, 0))
			if !checkOwnership(grant, r) {
				checkClaimEnds(grant, r)
			}
		}
		checkExclusion(q, grants, r)
		noteOverlaps(q, grants, r)
		drawQueue(q, r)
	}
}

// checkExclusion has porcupine look for an order in which the claims hold the lock one at a
// time. That needs no knowledge of how the lock is stored.
func checkExclusion(q *index.Queue, grants []*index.Grant, r *report) {
	type hold struct {
		*index.Grant
		acquire, release search.Call[model.LockOp]
	}
	holds := make([]hold, len(grants))
	for i, g := range grants {
		// Leaving out whole claims never makes a legal order illegal, so any claim can begin a piece.
		acquire := search.Call[model.LockOp]{Op: model.LockOp{Claim: i + 1, Client: g.Node.Name}, Client: g.Node.Name, From: g.Since, To: g.Began, Cut: true}
		holds[i] = hold{g, acquire, releaseOf(g, acquire)}
	}
	slices.SortStableFunc(holds, func(a, b hold) int { return cmp.Compare(min(a.Began, a.release.To), min(b.Began, b.release.To)) })
	calls := make([]search.Call[model.LockOp], 0, 2*len(holds))
	for _, h := range holds {
		calls = append(calls, h.acquire, h.release)
	}
	decide(r, "The claims on ", q.Name, model.Lock{}, calls, func(at, before int) bool {
		return reportTwoHolders(holds[max(before, 0)/2].Grant, holds[at/2].Grant, r)
	})
}

// outputLag is how late a line that ends a claim may be stamped, if it has no stamp of its own.
const outputLag = int64(50 * time.Millisecond)

// releaseOf returns the call that ends a claim's hold on the lock: the first of its release,
// and of what took the lock from it. checkClaimEnds bounds how long a claim may outlast that.
func releaseOf(g *index.Grant, acquire search.Call[model.LockOp]) search.Call[model.LockOp] {
	call := search.Call[model.LockOp]{Op: acquire.Op, Client: acquire.Client, From: g.Until(), To: g.Until()}
	call.Op.Release = "releases"
	if g.Last.EndedBy == history.Invoke {
		call.To = max(call.To, g.Last.Release.Returned)
	} else if g.Until() != index.Never {
		call.Op.Release, call.From = "gives up", announcedSince(g)
	}
	if lost, what := lossOf(g); lost.Latest != index.Never && removerOf(g) == nil && lost.Earliest < call.From {
		call.Op.Release, call.From, call.To = "loses its "+what, lost.Earliest, min(call.To, lost.Latest)
	}
	call.From = max(call.From, g.Since)
	call.To = max(call.To, call.From)
	return call
}

// announcedSince returns the first time at which a client that said that its claim was over
// may in fact have given the lock up: a program may write first and say so afterwards.
func announcedSince(g *index.Grant) int64 {
	since := g.Until()
	if !g.Last.Stamped {
		since -= outputLag + g.Node.Stopped(since-outputLag, since)
	}
	if !g.Queue.Understood {
		for _, conn := range g.Node.ConnsIn(g.Began, g.Until()) {
			for _, op := range conn.RepliesIn(index.Window{From: g.Began, To: g.Until()}) {
				if op.Sent > g.Began && op.Sent < since && op.TookEffect() && g.Node.RunFor(op.Sent, index.Grace) >= g.Until() {
					since = op.Sent
				}
			}
		}
	}
	return since
}

// reportTwoHolders words a claim that porcupine could not put before or after a holder's.
func reportTwoHolders(holder, g *index.Grant, r *report) bool {
	if !owns(g) || !owns(holder) {
		return r.ix.Window.Has(g.Began) && r.violations > 0 // The wire has told the story.
	}
	until := min(holder.Until(), g.Until(), r.ix.End)
	finding := history.Finding{Cause: "two holders", Client: g.Node.Name, Path: g.Queue.Name, T: g.Began, Events: []int64{holder.N, g.N, holder.Last.EndN, g.Last.EndN}}
	both := "For " + length(until-g.Began) + " from " + r.at(g.Began) + " both " + holder.Node.Name + " and " + g.Node.Name + " " + r.claims.Words.Held + " " + g.Queue.Name
	if remover := removerOf(holder); remover != nil && holder.Contender.Deleted.Earliest <= g.Began {
		gone := &holder.Contender.Deleted
		finding.Cause, finding.Client, finding.Events = "deleted another's node", remover.Name, append(finding.Events, gone.Op.N, gone.N)
		return r.blameClient(finding, "%s, because %s had deleted %s's node %s at %s.", both, remover.Name, holder.Node.Name, gone.Znode.Path.Name, r.at(gone.Latest)) &&
			r.mark(finding, SpanViolation, gone.Latest, until)
	}
	return r.blameClient(finding, "%s. %s had not released it, and its session had not ended.", both, holder.Node.Name) &&
		r.mark(finding, SpanViolation, g.Began, until)
}

// noteOverlaps keeps the longest stretches in which two clients claimed at once, whoever is to blame.
func noteOverlaps(q *index.Queue, grants []*index.Grant, r *report) {
	var open []*index.Grant
	for _, g := range grants {
		open = slices.DeleteFunc(open, func(other *index.Grant) bool { return other.Until() <= g.Began })
		for _, other := range open {
			until := min(other.Until(), g.Until())
			if other.Node == g.Node || until == g.Began || !r.ix.Window.Has(until) {
				continue
			}
			if lost, _ := lossOf(other); lost.Latest == index.Never && other.Last.EndedBy != history.Invoke && announcedSince(other) <= g.Began {
				r.excuse("said a moment late that it had released")
			}
			r.overlaps = append(r.overlaps, history.Overlap{Path: q.Name, Clients: []string{other.Node.Name, g.Node.Name}, T: g.Began, MS: r.millis(g.Began, until)})
			slices.SortStableFunc(r.overlaps, func(a, b history.Overlap) int { return cmp.Compare(b.MS, a.MS) })
			r.overlaps = r.overlaps[:min(len(r.overlaps), maxOverlaps)]
		}
		open = append(open, g)
	}
}
