package checker

import (
	"cmp"
	"slices"
	"sort"
	"strings"
	"time"

	"github.com/zkchaos/zkchaos/checker/internal/index"
	"github.com/zkchaos/zkchaos/checker/internal/model"
	"github.com/zkchaos/zkchaos/checker/internal/search"
	"github.com/zkchaos/zkchaos/history"
)

var mutualExclusion = property{Property{
	Name:     "mutual-exclusion",
	Promise:  "A lock has one holder at a time, but for readers and the leases of a semaphore. A client holds it only while its znode has its turn.",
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

// hold is a claim as calls on a lock.
type hold struct {
	*index.Grant
	acquire, release search.Call[model.LockOp]
	// beside are the shared claims that certainly stood when it began.
	beside []*hold
}

// latest is the last time at which the claim may have taken the lock.
func (h *hold) latest() int64 { return min(h.Began, h.release.To) }

// checkExclusion has porcupine look for an order in which no claims hold the lock together
// but those that may. That needs no knowledge of how the lock is stored.
func checkExclusion(q *index.Queue, grants []*index.Grant, r *report) {
	holds := make([]hold, len(grants))
	for i, g := range grants {
		op := model.LockOp{Claim: i + 1, Client: g.Node.Name, Others: r.ix.Others(g.Mode)}
		acquire := search.Call[model.LockOp]{Op: op, Client: g.Node.Name, From: g.Since, To: g.Began}
		holds[i] = hold{Grant: g, acquire: acquire, release: releaseOf(g, acquire)}
	}
	calls, of := listHolds(holds)
	decide(r, "The claims on ", q.Name, model.Lock{}, calls, func(at, before int) bool {
		h := of[at]
		switch {
		case before >= 0 || len(h.beside) == 0:
			return reportTwoHolders(of[max(before, 0)].Grant, h.Grant, r)
		case h.acquire.Op.Others == 0:
			return reportTwoHolders(h.beside[0].Grant, h.Grant, r)
		}
		return reportTooManyHolders(h, r)
	})
}

// listHolds lists the calls in their likeliest order, in which each claim holds as briefly as it can.
func listHolds(holds []hold) (calls []search.Call[model.LockOp], of []*hold) {
	slices.SortStableFunc(holds, func(a, b hold) int { return cmp.Compare(a.latest(), b.latest()) })
	// A claim that was lost before it began may have held at any moment from its loss back.
	reachBack := slices.Repeat([]int64{index.Never}, len(holds)+1)
	for i, h := range slices.Backward(holds) {
		if reachBack[i] = reachBack[i+1]; h.release.From < h.latest() {
			reachBack[i] = min(reachBack[i], h.release.From)
		}
	}
	calls, of = make([]search.Call[model.LockOp], 0, 2*len(holds)), make([]*hold, 0, 2*len(holds))
	var open []*hold // in order of release
	releaseBy := func(t int64) {
		for ; len(open) > 0 && open[0].release.From <= t; open = open[1:] {
			calls, of = append(calls, open[0].release), append(of, open[0])
		}
	}
	for i := range holds {
		h := &holds[i]
		releaseBy(h.latest())
		// Leaving out whole claims never makes a legal order illegal. A piece can begin among
		// open ones too, unless a later claim may need to go before them.
		h.acquire.Cut, h.beside = len(open) == 0 || reachBack[i] > holds[i-1].latest(), open
		if calls, of = append(calls, h.acquire), append(of, h); h.acquire.Op.Others == 0 {
			calls, of = append(calls, h.release), append(of, h)
			continue
		}
		at := sort.Search(len(open), func(i int) bool { return open[i].release.From > h.release.From })
		open = slices.Insert(slices.Clip(open), at, h)
	}
	releaseBy(index.Never)
	return calls, of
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
	// Whether a session that has been silent for a timeout has ended may come out only in a later round.
	if s := holder.Session; !r.ix.Window.Last() && !g.Queue.Understood && s != nil && s.Ended.Latest == index.Never && s.Latest.From+s.Timeout < g.Began {
		if r.ix.Window.Has(g.Began) {
			r.excuse("the holder's session was silent, and its fate not yet read")
		}
		return false
	}
	until := min(holder.Until(), g.Until(), r.ix.End)
	finding := history.Finding{Cause: "two holders", Client: g.Node.Name, Path: g.Queue.Name, T: g.Began, Events: []int64{holder.N, g.N, holder.Last.EndN, g.Last.EndN}}
	both := "For " + length(until-g.Began) + " from " + r.at(g.Began) + " both " + holder.Node.Name + " and " + g.Node.Name + " " + r.claims.Words.Held + " " + g.Queue.Name
	if remover := removerOf(holder); remover != nil && holder.Basis.Deleted.Earliest <= g.Began {
		gone := &holder.Basis.Deleted
		finding.Cause, finding.Client, finding.Events = "deleted another's node", remover.Name, append(finding.Events, gone.Op.N, gone.N)
		return r.blameClient(finding, "%s, because %s had deleted %s's node %s at %s.", both, remover.Name, holder.Node.Name, gone.Znode.Path.Name, r.at(gone.Latest)) &&
			r.mark(finding, SpanViolation, gone.Latest, until)
	}
	return r.blameClient(finding, "%s. %s had not released it, and its session had not ended.", both, holder.Node.Name) &&
		r.mark(finding, SpanViolation, g.Began, until)
}

// reportTooManyHolders words a claim for which the others had left no room.
func reportTooManyHolders(h *hold, r *report) bool {
	finding := history.Finding{Cause: "too many holders", Client: h.Node.Name, Path: h.Queue.Name, T: h.Began, Events: []int64{h.N}}
	until, owned := min(h.Until(), r.ix.End), owns(h.Grant)
	var names []string
	for _, other := range h.beside {
		until, owned = min(until, other.Until()), owned && owns(other.Grant)
		names, finding.Events = append(names, other.Node.Name), append(finding.Events, other.N)
	}
	if !owned {
		return r.ix.Window.Has(h.Began) && r.violations > 0 // The wire has told the story.
	}
	return r.blameClient(finding, "For %s from %s, %s and %s all %s %s, which admits %d. None had released it or lost its session.",
		length(until-h.Began), r.at(h.Began), strings.Join(names, ", "), h.Node.Name, r.claims.Words.Held, h.Queue.Name, r.ix.Holders()) &&
		r.mark(finding, SpanViolation, h.Began, until)
}

func claimants(grants []*index.Grant) (names []string) {
	for _, g := range grants {
		names = append(names, g.Node.Name)
	}
	return names
}

// fits reports whether there is room for a claim beside others.
func fits(ix *index.Index, g *index.Grant, others []*index.Grant) bool {
	return model.Fits(ix.Others(g.Mode), others, func(other *index.Grant) model.Others { return ix.Others(other.Mode) })
}

// noteOverlaps keeps the longest stretches in which a client claimed with no room for it, whoever is to blame.
func noteOverlaps(q *index.Queue, grants []*index.Grant, r *report) {
	var open []*index.Grant
	for _, g := range grants {
		open = slices.DeleteFunc(open, func(other *index.Grant) bool { return other.Until() <= g.Began })
		for _, other := range inTheWay(r.ix, g, open) {
			until := min(other.Until(), g.Until())
			if other.Node == g.Node || until == g.Began || !r.ix.Window.Has(until) {
				continue
			}
			if lost, _ := lossOf(other); lost.Latest == index.Never && other.Last.EndedBy != history.Invoke && announcedSince(other) <= g.Began {
				r.excuse("said a moment late that it had released")
			}
			crowd := []*index.Grant{other}
			if fits(r.ix, g, crowd) {
				crowd = open
			}
			r.overlaps = append(r.overlaps, history.Overlap{Path: q.Name, Clients: append(claimants(crowd), g.Node.Name), T: g.Began, MS: r.millis(g.Began, until)})
			slices.SortStableFunc(r.overlaps, func(a, b history.Overlap) int { return cmp.Compare(b.MS, a.MS) })
			r.overlaps = r.overlaps[:min(len(r.overlaps), maxOverlaps)]
		}
		open = append(open, g)
	}
}

// inTheWay returns those of the open claims that leave no room for another. Where it is only
// their number, that is the first to end.
func inTheWay(ix *index.Index, g *index.Grant, open []*index.Grant) []*index.Grant {
	if fits(ix, g, open) {
		return nil
	}
	rivals := slices.DeleteFunc(slices.Clone(open), func(other *index.Grant) bool { return fits(ix, g, []*index.Grant{other}) })
	if len(rivals) > 0 {
		return rivals
	}
	return []*index.Grant{slices.MinFunc(open, func(a, b *index.Grant) int { return cmp.Compare(a.Until(), b.Until()) })}
}
