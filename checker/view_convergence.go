package checker

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/zkchaos/zkchaos/checker/internal/index"
	"github.com/zkchaos/zkchaos/history"
)

var viewConvergence = property{Property{
	Name: "view-convergence",
	Promise: "Once quiet, each consumer's member list or config is the true one, and each live provider is listed. " +
		"A provider that stops in good order is unlisted first.",
	Evidence: "final and refreshed views, providers and their stops",
}, func(ix *index.Index, r *report) {
	for _, node := range ix.Clients() {
		checkViews(node, r)
		checkProviders(node, r)
	}
}}

func checkViews(node *index.Node, r *report) {
	final := r.ix.Phase(history.PhaseFinal)
	shown := map[string]index.View{}
	invented := map[string]bool{} // one for each path tells all, and each costs a search of its past
	for _, view := range node.Views {
		if view.T > final {
			break
		}
		if invented[view.Path] = invented[view.Path] || checkInvented(node, view, r); invented[view.Path] {
			continue
		}
		if before, ok := shown[view.Path]; ok && !node.Died(before.T, view.T) {
			if t := cmp.Or(view.At, view.T); !checkTermsMissed(node, before, t, r) && view.Cause == history.ViewRefresh {
				checkView(node, before, &view, t, r)
			}
		}
		shown[view.Path] = view
	}
	// A client that watches and has reported nothing believes the path to be empty.
	for _, task := range node.Tasks {
		if _, ok := shown[task.Path]; !ok && task.Op == history.Watch && task.Outcome == history.OK {
			shown[task.Path] = index.View{N: task.ReturnN, T: task.Returned, Path: task.Path}
		}
	}
	for _, path := range slices.Sorted(maps.Keys(shown)) {
		if view := shown[path]; final != index.Never && !invented[path] && !node.Died(view.T, final) && !checkTermsMissed(node, view, final, r) {
			checkView(node, view, nil, final, r)
		}
	}
}

// checkTermsMissed looks for a leader that an observer overlooked for a whole timeout, and
// reports whether there was one. The end would not show it, since by then all have resigned.
func checkTermsMissed(node *index.Node, view index.View, until int64, r *report) bool {
	ix, q := r.ix, r.ix.Queue(view.Path)
	if ix.Header.Workload != "election" || q == nil || until-view.T < ix.Timeout() {
		return false
	}
	for _, leader := range q.Contenders[max(mayHaveLed(q, view.T)-1, 0):mayHaveLed(q, until)] {
		from, to := max(leader.First.Latest, view.T), min(leader.Deleted.Earliest, until)
		if to-from < ix.Timeout() || goesBy(leader, view.Value) {
			continue
		}
		informed := chanceToKnow(ix, node, leader.First, view.T, to)
		if informed == nil || ix.RunFor(node, informed.Seen, ix.Timeout()) > to {
			continue
		}
		belief := fmt.Sprintf("that %s led %s", cmp.Or(view.Value, "nobody"), view.Path)
		if r.blameClient(history.Finding{Cause: "leader overlooked", Client: node.Name, Path: view.Path, T: to, Events: []int64{view.N, leader.First.N, informed.ReplyN}},
			"%s went on believing %s while %s did, for %s from %s, though it was connected.", node.Name, belief, makerName(leader.Znode), length(to-from), r.at(from)) {
			r.span(Span{Client: node.Name, Path: view.Path, Kind: SpanStaleView, From: from, To: to, Text: "believed " + belief})
			return true
		}
	}
	return false
}

// checkInvented reports whether a view shows what had never been true. No staleness excuses that.
func checkInvented(node *index.Node, view index.View, r *report) bool {
	ix, never := r.ix, index.Moment{}
	var belief string
	switch ix.Header.Workload {
	case "config":
		if view.Value != "" && valueWrongSince(ix.Path(view.Path), view.Value, view.T) == never {
			belief = fmt.Sprintf("%s was %q", view.Path, view.Value)
		}
	case "registry":
		if at := slices.IndexFunc(view.Members, func(name string) bool { return latestZnode(childPath(ix, view.Path, name), view.T) == nil }); at >= 0 {
			belief = fmt.Sprintf("%s listed %q", view.Path, view.Members[at])
		}
	case "election":
		switch q := ix.Queue(view.Path); {
		case q == nil || view.Value == "":
		case leaderWrongSince(q, view.Value, view.T) == never:
			belief = fmt.Sprintf("%q led %s", view.Value, view.Path)
		case termNeverCame(q, view.Token, view.T):
			belief = fmt.Sprintf("%q led %s in term %s", view.Value, view.Path, view.Token)
		}
	}
	return belief != "" && r.blameClient(history.Finding{Cause: "view that was never true", Client: node.Name, Path: view.Path, T: view.T, Events: []int64{view.N}},
		"%s believed at %s that %s, which had never been so.", node.Name, r.at(view.T), belief)
}

// checkView judges a view that stood until time t, when a refresh replaced it or,
// with none, all was quiet.
func checkView(node *index.Node, view index.View, refresh *index.View, t int64, r *report) {
	ix := r.ix
	r.evidence++
	var wrong index.Moment
	var belief string
	switch ix.Header.Workload {
	case "config":
		wrong, belief = valueWrongSince(ix.Path(view.Path), view.Value, t), fmt.Sprintf("that %s was %q", view.Path, view.Value)
	case "registry":
		var present []string
		if refresh != nil {
			present = refresh.Members
		} else {
			present = survivors(ix.Path(view.Path))
		}
		var member string
		wrong, member = membersWrongSince(ix, view.Path, view.Members, present, t)
		if belief = fmt.Sprintf("that %s did not list %s", view.Path, member); slices.Contains(view.Members, member) {
			belief = fmt.Sprintf("that %s still listed %s", view.Path, member)
		}
	default:
		wrong, belief = leaderWrongSince(ix.Queue(view.Path), view.Value, t), fmt.Sprintf("that %s led %s", cmp.Or(view.Value, "nobody"), view.Path)
	}
	informed := chanceToKnow(ix, node, wrong, view.T, t)
	if informed == nil {
		return
	}
	finding := history.Finding{Cause: "stale view", Client: node.Name, Path: view.Path, T: t, Events: []int64{view.N, wrong.N, informed.ReplyN}}
	ending := "it never caught up"
	if refresh != nil {
		finding.Cause, finding.Events = "change found only by a refresh", append(finding.Events, refresh.N)
		ending = "only its periodic refresh found out"
	}
	from := max(wrong.Latest, view.T)
	if r.blameClient(finding, "%s went on believing %s for %s after that stopped being true at %s, though it was connected; %s.",
		node.Name, belief, length(t-from), r.at(from), ending) {
		r.span(Span{Client: node.Name, Path: view.Path, Kind: SpanStaleView, From: from, To: t, Text: "believed " + belief})
	}
}

// chanceToKnow returns a reply that proves that the client should have acted on a
// change by time t, or nil. That reply came from a server that had the change, so any
// notification was ahead of it, and a grace of healthy running has passed since.
func chanceToKnow(ix *index.Index, node *index.Node, change index.Moment, notBefore, t int64) *index.Op {
	conn := node.ConnAt(t, t)
	if conn == nil || change.Latest > t {
		return nil
	}
	informed := conn.Informed(change.By, max(notBefore, change.Latest))
	if informed == nil || ix.RunFor(node, informed.Seen, index.Grace) > t || !conn.Responsive(informed.Seen, t) {
		return nil
	}
	return informed
}

func checkProviders(node *index.Node, r *report) {
	ix := r.ix
	final := ix.Phase(history.PhaseFinal)
	var last []*index.Task
	places := map[[2]string]int{}
	for _, task := range node.Tasks {
		if task.Path == "" || task.Op != history.Register && task.Op != history.Deregister && task.Op != history.Stop {
			continue
		}
		if task.Op != history.Register && task.Outcome == history.OK {
			checkUnlisted(task, r)
		}
		provider := [2]string{task.Path, task.Value}
		if at, ok := places[provider]; !ok {
			places[provider], last = len(last), append(last, task)
		} else if task.Outcome != history.Unsupported {
			last[at] = task
		}
	}
	for _, task := range last {
		if task.Op != history.Register || task.Outcome != history.OK || final == index.Never || node.Died(task.Invoked, final) {
			continue
		}
		r.evidence++
		gone := listedWrongSince(childPath(ix, task.Path, task.Value), final)
		from := max(gone.Latest, task.Returned)
		if informed := chanceToKnow(ix, node, gone, task.Returned, final); informed != nil &&
			r.blameClient(history.Finding{Cause: "live provider unlisted", Client: node.Name, Path: task.Path, T: final, Events: []int64{task.ReturnN, gone.N, informed.ReplyN}},
				"%s registered %s under %s at %s and went on serving, but was unlisted from %s on and never came back.",
				node.Name, task.Value, task.Path, r.at(task.Returned), r.at(from)) {
			r.span(Span{Client: node.Name, Path: task.Path, Kind: SpanViolation, From: from, To: final, Text: "live provider unlisted"})
		}
	}
}

func checkUnlisted(task *index.Task, r *report) {
	r.evidence++
	name, done := task.Node.Name, cmp.Or(task.At, task.Returned)
	znode := latestZnode(childPath(r.ix, task.Path, task.Value), task.Invoked)
	if znode == nil || znode.Maker != task.Node || znode.Created.Latest > task.Invoked || znode.Deleted.Earliest <= done {
		return
	}
	// A znode of an earlier session is no longer the client's to remove.
	if conn := task.Node.ConnAt(task.Invoked, done); conn == nil || conn.Session != znode.Owner {
		return
	}
	until := min(znode.Deleted.Earliest, r.ix.End)
	if r.blameClient(history.Finding{Cause: "stopped while listed", Client: name, Path: task.Path, T: done, Events: []int64{task.N, task.ReturnN, znode.Deleted.N}},
		"%s finished its %s of %s at %s while that was still listed under %s, and it stayed listed for %s more.",
		name, task.Op, task.Value, r.at(done), task.Path, length(until-done)) {
		r.span(Span{Client: name, Path: task.Path, Kind: SpanViolation, From: done, To: until, Text: "stopped while listed"})
	}
}
