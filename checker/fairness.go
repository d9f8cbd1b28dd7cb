package checker

import (
	"cmp"
	"slices"
	"sort"

	"github.com/zkchaos/zkchaos/checker/internal/index"
	"github.com/zkchaos/zkchaos/checker/internal/queue"
	"github.com/zkchaos/zkchaos/history"
)

var fairness = property{Property{
	Name:     "fairness",
	Promise:  "Grants follow creation order; a create that returned before another began is ahead of it.",
	Evidence: "sequential nodes and grants",
}, func(ix *index.Index, r *report) {
	for _, q := range ix.Queues {
		checkFairness(q, r)
		if ix.Header.Workload == "lock" {
			checkScramble(q, r)
		}
	}
}}

func checkFairness(q *index.Queue, r *report) {
	nodes := queueNodes(q)
	for i, contender := range q.Contenders {
		if contender.Sequential {
			r.evidence++
		}
		nodes[i].Restarts = i == 0 || !contender.Sequential || !q.Contenders[i-1].Sequential || parentRemade(q.Path, q.Contenders[i-1], contender)
	}
	var resting []index.Grant
	var grants []queue.Grant
	for _, grant := range q.Grants {
		if grant.Contender < 0 || !q.Contenders[grant.Contender].Sequential {
			continue
		}
		r.evidence++
		place := placeOf(q, grant)
		if place != grant.Contender {
			nodes[place].Remove = queue.Interval{Call: grant.Began(), Return: grant.Began()}
		}
		resting = append(resting, grant)
		grants = append(grants, queue.Grant{Node: place, Interval: queue.Interval{Call: grant.Since(), Return: grant.Began()}})
	}
	plan := queue.Fairness(nodes, grants)
	refusals := plan.Verify()
	for _, refusal := range refusals {
		var counts bool
		if refusal.Op.Kind == queue.Create {
			counts = reportReusedNumber(q, refusal.Op.Node, r)
		} else if refusal.Blocker >= 0 {
			counts = reportOvertaking(q, resting[refusal.Op.Grant], refusal, r)
		}
		if counts && r.wantsWindow(true) {
			model, ops := plan.Scene(refusal)
			r.window("The order of grants of "+q.Name, true, model, ops)
		}
	}
}

// checkScramble judges a lock that is one node, for which all race. A waiter's place is
// that of its first refused create. An application's lock does not promise to be fair.
func checkScramble(q *index.Queue, r *report) {
	refused := map[*index.Node][]*index.Op{}
	gathered := map[*index.Path]bool{}
	for _, c := range q.Contenders {
		if c.Sequential || gathered[c.Path] {
			continue
		}
		gathered[c.Path] = true
		for _, fact := range c.Path.Facts {
			if fact.Call != nil && fact.Call.Verb == index.Create && fact.Call.Err == index.NodeExists {
				refused[fact.Op.Conn.Node] = append(refused[fact.Op.Conn.Node], fact.Op)
			}
		}
	}
	for _, ops := range refused {
		slices.SortFunc(ops, func(a, b *index.Op) int { return cmp.Compare(a.N, b.N) })
	}
	for i, grant := range q.Grants {
		ops := refused[grant.Node]
		at := sort.Search(len(ops), func(i int) bool { return ops[i].Sent >= grant.Since() })
		if grant.Acquire == nil || grant.Contender < 0 || at == len(ops) {
			continue
		}
		asked, made := ops[at], q.Contenders[grant.Contender].Created
		if made.Cause != index.Acknowledged || made.Op.Conn != asked.Conn || asked.N > made.Op.N {
			continue
		}
		r.evidence++
		for _, other := range slices.Backward(q.Grants[:i]) {
			if other.Began() < asked.Answered {
				break
			}
			if other.Node != grant.Node && other.Since() > asked.Answered && other.Began() < made.Earliest {
				r.blameClient(history.Finding{
					Cause: "waiter overtaken", Client: other.Node.Name, Path: q.Name, T: other.Began(), Events: []int64{asked.ReplyN, other.Acquire.N, other.N, grant.N},
				}, "%s was granted %s at %s ahead of %s, which had tried for it at %s, before %s began, and was still waiting: the lock keeps no queue.",
					other.Node.Name, q.Name, r.at(other.Began()), grant.Node.Name, r.at(asked.Answered), other.Node.Name)
				break
			}
		}
	}
}

// parentRemade reports whether numbering may have started again between two children.
func parentRemade(parent *index.Path, before, after index.Contender) bool {
	return slices.ContainsFunc(parent.Doubtful, func(d *index.Doubtful) bool { return d.Call.Verb == index.Create }) ||
		latestZnode(parent, after.Created.Latest).Created.By > before.Created.After
}

// placeOf returns the contender that gave a waiter its place in the queue. One that
// withdraws and queues again for no reason still has its first place. After trouble
// with its connection, starting again is reason enough.
func placeOf(q *index.Queue, grant index.Grant) int {
	place, made := grant.Contender, q.Contenders[grant.Contender].Created
	if grant.Acquire == nil || made.Cause != index.Acknowledged {
		return place
	}
	if conn := made.Op.Conn; conn != grant.Node.Conns[0] && conn.AnswerSeen > grant.Since()-index.Grace {
		return place
	}
	for _, i := range slices.Backward(q.MadeBy(grant.Node, made.Latest)) {
		if i >= grant.Contender {
			continue
		}
		earlier := q.Contenders[i]
		if earlier.Created.Cause != index.Acknowledged || earlier.Created.Op.Conn != made.Op.Conn || earlier.Created.Op.Sent < grant.Since() ||
			earlier.Deleted.Cause != index.Acknowledged || earlier.Deleted.Op.Conn != made.Op.Conn || earlier.Claimed != nil {
			break
		}
		place = i
	}
	// An acquire that was handed over behind another's may not have begun yet.
	if place != grant.Contender && slices.ContainsFunc(grant.Node.Tasks, func(other *index.Task) bool {
		return other.Path == q.Name && other.N < grant.Acquire.N && other.Returned > grant.Since()
	}) {
		return grant.Contender
	}
	return place
}

func reportReusedNumber(q *index.Queue, at int, r *report) bool {
	before, after := q.Contenders[at-1], q.Contenders[at]
	return r.blameServer(history.Finding{
		Cause: "sequence number reused", Path: q.Name, T: after.Created.Latest, Events: []int64{before.Created.N, after.Created.N},
	}, "%s's node under %s got the sequence number %d at %s, though the one made before it, %s's, had got %d.",
		makerName(after.Znode), q.Name, after.Path.Sequence(), r.at(after.Created.Latest), makerName(before.Znode), before.Path.Sequence())
}

func reportOvertaking(q *index.Queue, grant index.Grant, refusal queue.Refusal, r *report) bool {
	own, passed := q.Contenders[refusal.Op.Node], q.Contenders[refusal.Blocker]
	how := ""
	if passed.Deleted.Earliest < grant.Began() {
		how = ", but had given up its place and queued again"
	}
	return r.blameClient(history.Finding{
		Cause: "waiter overtaken", Client: grant.Node.Name, Path: q.Name, T: grant.Began(), Events: []int64{passed.Created.N, own.Created.N, grant.N},
	}, "%s was granted %s at %s ahead of %s, which had queued before it (number %d against %d) and was still waiting%s.",
		grant.Node.Name, q.Name, r.at(grant.Began()), makerName(passed.Znode), passed.Path.Sequence(), own.Path.Sequence(), how)
}
