package checker

import (
	"fmt"
	"slices"

	"github.com/zkchaos/zkchaos/checker/internal/index"
	"github.com/zkchaos/zkchaos/checker/internal/model"
	"github.com/zkchaos/zkchaos/history"
)

// owns reports whether a claim's znode may have been first at some time while its client was
// acquiring, since a grant may rest on a stale read. A lock that is not understood may be anyone's,
// and a resource may rightly say yes with no node, as a database does while it is being set up.
func owns(g *index.Grant) bool {
	z := g.Contender
	return !g.Queue.Understood || g.Asked || z != nil && z.Owned() && z.First.Earliest <= g.Began
}

// checkOwnership holds a claim to the wire, and reports whether it was false from the start.
func checkOwnership(g *index.Grant, r *report) bool {
	if owns(g) {
		return false
	}
	finding := history.Finding{Cause: "claim without a node", Pattern: basisPattern(g), Client: g.Node.Name, Path: g.Queue.Name, T: g.Began, Events: []int64{g.N}}
	why := "with no node of its own in the queue"
	if blocker := blockerOf(r.ix, g); blocker != nil {
		finding.Cause, finding.Events = "claim out of turn", append(finding.Events, g.Contender.Created.N, blocker.Created.N, blocker.Deleted.N)
		finding.Pattern = turnPattern(r.ix, g, blocker)
		why = fmt.Sprintf("while %s's node %s was still ahead of its own", blocker.MakerName(), blocker.Path.Base())
		if others := r.ix.Others(g.Mode); others > 0 && r.ix.Others(blocker.Mode) > 0 {
			why = fmt.Sprintf("while %d nodes, %s's among them, were still ahead of its own", others+1, blocker.MakerName())
		}
		if gone := g.Contender.Deleted; gone.Happened() && gone.Latest < g.Began {
			why = fmt.Sprintf("though its node had gone at %s, while it was still behind %s's", r.at(gone.Latest), blocker.MakerName())
		}
	} else if g.Acquire != nil {
		finding.Events = append(finding.Events, g.Acquire.N)
	}
	also := ""
	if rival := rivalOf(r.ix, g, g.Began); rival != nil {
		also, finding.Events = r.rivalClause(rival), append(finding.Events, rival.N)
	}
	if r.blameClient(finding, "%s %s %s at %s %s%s.", g.Node.Name, r.claims.Words.Claimed, g.Queue.Name, r.at(g.Began), why, also) {
		r.mark(finding, SpanViolation, g.Began, g.Until())
	}
	return true
}

// blockerOf returns the first contender that was ahead of a claim's for as long as that could count, or nil.
func blockerOf(ix *index.Index, g *index.Grant) *index.Znode {
	own := g.Contender
	for _, z := range g.Queue.Contenders {
		if own == nil || z == own {
			break
		}
		if z.Sequential && min(ix.Others(z.Mode), ix.Others(g.Mode)) < model.AnyNumber && (z.Deleted.Earliest > min(g.Began, own.Deleted.Latest) || z.Deleted.After >= own.Deleted.By || !z.Deleted.Happened()) {
			return z
		}
	}
	return nil
}

// rivalOf returns another client's first claim that left no room for this one at or after a time, or nil.
func rivalOf(ix *index.Index, g *index.Grant, from int64) *index.Grant {
	var open []*index.Grant
	for _, other := range g.Queue.Grants {
		if other.Node == g.Node || other.Began >= g.Until() || other.Until() <= from {
			continue
		}
		open = append(slices.DeleteFunc(open, func(o *index.Grant) bool { return o.Until() <= other.Began }), other)
		if !fits(ix, g, open) {
			return other
		}
	}
	return nil
}

func (r *report) rivalClause(rival *index.Grant) string {
	return fmt.Sprintf("; %s %s it too from %s", rival.Node.Name, r.claims.Words.Held, r.at(rival.Began))
}

// drawQueue sets what each client believed beside what it owned.
func drawQueue(q *index.Queue, r *report) {
	for _, g := range q.Grants {
		kind := SpanClaim
		if g.Mode == history.Read {
			kind = SpanRead
		}
		r.span(Span{Client: g.Node.Name, Path: q.Name, Kind: kind, From: g.Began, To: g.Until()})
	}
	if !q.Understood {
		return
	}
	for _, z := range q.Contenders {
		span := Span{Client: z.MakerName(), Path: q.Name, Text: z.Path.Base()}
		made, first, gone := z.Created.Latest, z.First.Latest, z.Deleted.Latest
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
