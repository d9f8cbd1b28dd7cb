package index

import (
	"cmp"
	"slices"
	"sort"
)

// Queue is a lock or an election: the znodes that contend for it, and the claims on it.
type Queue struct {
	Name       string
	Path       *Path       // nil if the wire never mentions it
	Contenders []Contender // in order of creation
	Grants     []Grant     // in order of time

	byMaker map[*Node][]int
}

// Contender is a sequential or ephemeral child of a queue's path.
type Contender struct {
	*Znode
	// First bounds when it was made and all before it had gone.
	First Moment
	// Claimed is the last claim that rests on it, or nil.
	Claimed *Claim
}

// Grant is a claim with the contender that it rests on.
type Grant struct {
	*Claim
	// Contender is an index, or -1 if the client had none while it was acquiring.
	Contender int
}

// Since is when the claim's acquire began. An application does not say.
func (g Grant) Since() int64 {
	if g.Acquire == nil {
		return 0
	}
	return g.Acquire.Invoked
}

// Owned reports whether the contender may ever have been first.
func (c Contender) Owned() bool {
	return c.First.Happened() && c.First.After < c.Deleted.By && c.First.Earliest <= c.Deleted.Latest
}

// MadeBy returns the indexes of the contenders that a node may have made by time t.
func (q *Queue) MadeBy(node *Node, t int64) []int {
	own := q.byMaker[node]
	return own[:sort.Search(len(own), func(i int) bool { return q.Contenders[own[i]].Created.Earliest > t })]
}

// Queue returns the queue of that name, or nil.
func (ix *Index) Queue(name string) *Queue { return ix.queues[name] }

func (ix *Index) buildQueues() {
	ix.queues = map[string]*Queue{}
	queue := func(name string) *Queue {
		if ix.queues[name] == nil {
			ix.queues[name] = newQueue(name, ix.paths[name])
			ix.Queues = append(ix.Queues, ix.queues[name])
		}
		return ix.queues[name]
	}
	for _, path := range ix.Paths {
		if slices.ContainsFunc(path.Children, func(z *Znode) bool { return z.Sequential }) {
			queue(path.Name)
		}
	}
	for _, node := range ix.Nodes {
		var guess string
		for _, claim := range node.Claims {
			if claim.Path == "" && guess == "" {
				guess = ix.contestedPath()
			}
			claim.Path = cmp.Or(claim.Path, guess)
			queue(claim.Path).grant(claim)
		}
	}
	for _, q := range ix.Queues {
		slices.SortStableFunc(q.Grants, func(a, b Grant) int { return cmp.Compare(a.Began(), b.Began()) })
	}
}

// contestedPath is where applications that do not name their lock most likely keep it.
func (ix *Index) contestedPath() string {
	best, bestScore := ix.Header.Root, [2]int{}
	for _, path := range ix.Paths {
		var score [2]int
		for _, znode := range path.Children {
			if znode.Ephemeral && znode.Sequential {
				score[0]++
			} else if znode.Ephemeral {
				score[1] = max(score[1], len(znode.Path.Znodes))
			}
		}
		if slices.Compare(score[:], bestScore[:]) > 0 {
			best, bestScore = path.Name, score
		}
	}
	return best
}

func newQueue(name string, path *Path) *Queue {
	q := &Queue{Name: name, Path: path, byMaker: map[*Node][]int{}}
	if path == nil {
		return q
	}
	for _, znode := range path.Children {
		if znode.Sequential || znode.Ephemeral {
			q.Contenders = append(q.Contenders, Contender{Znode: znode})
		}
	}
	all := q.Contenders
	slices.SortStableFunc(all, func(a, b Contender) int { return cmp.Compare(a.Created.By, b.Created.By) })
	// Where zxids leave the order open, sequence numbers settle it.
	for i := range all {
		for j := i; j > 0 && all[j].Sequential && all[j].Created.After < all[j-1].Created.By &&
			all[j].Path.Sequence() < all[j-1].Path.Sequence(); j-- {
			all[j], all[j-1] = all[j-1], all[j]
		}
	}
	var aheadGone Moment
	for i := range all {
		all[i].First = aheadGone.later(all[i].Created.Moment)
		aheadGone = aheadGone.later(all[i].Deleted.Moment)
		q.byMaker[all[i].Maker] = append(q.byMaker[all[i].Maker], i)
	}
	return q
}

// later bounds whichever of two transactions came last.
func (m Moment) later(other Moment) Moment {
	if other.By > m.By {
		m.By, m.N = other.By, other.N
	}
	m.After, m.Earliest, m.Latest = max(m.After, other.After), max(m.Earliest, other.Earliest), max(m.Latest, other.Latest)
	return m
}

// grant rests a claim on the contender that suits it best: the client's last that
// may have been first, or else its last.
func (q *Queue) grant(claim *Claim) {
	grant := Grant{Claim: claim, Contender: -1}
	own := q.MadeBy(claim.Node, claim.Began())
	// A retried create leaves a few contenders at once, never many.
	const fewAtOnce = 16
	for _, i := range slices.Backward(own[max(len(own)-fewAtOnce, 0):]) {
		contender := q.Contenders[i]
		// An application's output may come a little late, but a znode that is long
		// gone does not excuse a claim made while a newer one waits.
		superseded := claim.Acquire == nil && grant.Contender >= 0 && contender.Deleted.Latest < claim.Began()-Grace
		if superseded || contender.Deleted.Latest < grant.Since() {
			continue
		}
		if contender.Owned() && contender.First.Earliest <= claim.Began() {
			grant.Contender = i
			break
		}
		if grant.Contender < 0 {
			grant.Contender = i
		}
	}
	if grant.Contender >= 0 {
		q.Contenders[grant.Contender].Claimed = claim
	}
	q.Grants = append(q.Grants, grant)
}
