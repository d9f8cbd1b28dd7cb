package queue

import (
	"cmp"
	"slices"
)

// Plan is one candidate order of a queue's operations. Every operation is as early
// as it can be, so if any order is legal, this one is.
type Plan struct {
	Rules Rules
	Ops   []Op
}

// Ownership plans for the rule that a claim's node is the first in the queue.
// A grant may take effect anywhere in its interval.
func Ownership(nodes []Node, grants []Grant) Plan {
	p := Plan{Rules: Rules{nodes: nodes}}
	var aheadGone int64
	p.lay(grants, func(create Op, claims []Op, remove *Op) {
		for i := range claims {
			claim := &claims[i]
			earliest := max(create.At, claim.Call)
			if turn := max(earliest, aheadGone); turn <= min(claim.Return, remove.Return) {
				claim.At, remove.At = turn, max(remove.At, turn)
			} else {
				// No point can work, so the claim is put where the model shows best why not.
				claim.At = max(claim.Call, min(claim.Return, remove.Return))
			}
		}
		aheadGone = max(aheadGone, remove.At)
	})
	return p
}

// Fairness plans for the rules that sequence numbers rise, and that nobody is
// granted while an earlier node still waits. A grant counts when it returns: were
// it free to move, an overtaken waiter's later grant could be put first.
func Fairness(nodes []Node, grants []Grant) Plan {
	p := Plan{Rules: Rules{nodes: nodes, fair: true}}
	p.lay(grants, func(_ Op, claims []Op, _ *Op) {
		for i := range claims {
			claims[i].Call, claims[i].At = claims[i].Return, claims[i].Return
		}
	})
	return p
}

// lay puts each node's create and remove at their earliest, lets place put its
// claims and delay its remove, and sorts the lot.
func (p *Plan) lay(grants []Grant, place func(create Op, claims []Op, remove *Op)) {
	claims := make([]Op, len(grants))
	for i, grant := range grants {
		claims[i] = Op{Kind: Claim, Node: grant.Node, Grant: i, Interval: grant.Interval}
	}
	slices.SortStableFunc(claims, func(a, b Op) int { return cmp.Compare(a.Node, b.Node) })

	p.Ops = make([]Op, 0, 2*len(p.Rules.nodes)+len(grants))
	var created int64
	for i, node := range p.Rules.nodes {
		created = max(created, node.Create.Call)
		create := Op{Kind: Create, Node: i, Interval: node.Create, At: created}
		remove := Op{Kind: Remove, Node: i, Interval: node.Remove, At: max(created, node.Remove.Call)}
		// The order of the nodes is given, and outranks what their own intervals say.
		create.Return, remove.Return = max(create.Return, create.At), max(remove.Return, remove.At)

		own := 0
		for own < len(claims) && claims[own].Node == i {
			own++
		}
		place(create, claims[:own], &remove)
		p.Ops = append(append(p.Ops, create), claims[:own]...)
		claims = claims[own:]
		if remove.Call != Never {
			p.Ops = append(p.Ops, remove)
		}
	}
	slices.SortFunc(p.Ops, func(a, b Op) int {
		return cmp.Or(cmp.Compare(a.At, b.At), cmp.Compare(a.Node, b.Node), cmp.Compare(a.Kind, b.Kind), cmp.Compare(a.Grant, b.Grant))
	})
}
