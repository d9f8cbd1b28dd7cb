package checker

import (
	"cmp"
	"maps"
	"slices"

	"github.com/zkchaos/zkchaos/checker/internal/index"
	"github.com/zkchaos/zkchaos/history"
	"github.com/zkchaos/zkchaos/internal/identity"
	"github.com/zkchaos/zkchaos/internal/replay"
)

// checkStillListed looks, once all is quiet, for a provider that serves and is not listed.
func checkStillListed(node *index.Node, r *report) {
	ix, final := r.ix, r.ix.Phase(history.PhaseFinal)
	for _, task := range slices.SortedFunc(maps.Values(node.State.Providers), func(a, b *replay.Task) int { return cmp.Compare(a.N, b.N) }) {
		if task.Op != history.Register || task.Outcome != history.OK || final == index.Never {
			continue
		}
		r.countOf(node, final, task.Invoked)
		var gone index.Moment
		if z := ix.Child(task.Path, task.Value).ZnodeAt(final); z != nil {
			gone = z.Deleted.Moment
		}
		from := max(gone.Latest, task.Returned)
		// An earlier connection does not count: the client may have been about to list it again.
		if conn := node.ConnAt(final, final); conn != nil {
			informed, _ := chanceToKnow(ix, node, gone.By, max(from, conn.AnswerSeen), final)
			finding := history.Finding{Cause: "live provider unlisted", Client: node.Name, Path: task.Path, T: final, Events: []int64{task.ReturnN, gone.N}}
			if informed != nil {
				finding.Events, finding.Pattern = append(finding.Events, informed.ReplyN), unlistedPattern(conn, task, final)
				if finding.Pattern == identity.MetNodeExists {
					finding.Events = append(finding.Events, lastCreate(node, task, final).ReplyN)
				}
				_ = r.blameClient(finding, "%s registered %s/%s at %s and went on serving, but that znode was gone by %s and never came back. It was still unlisted %s later.",
					node.Name, task.Path, task.Value, r.at(task.Returned), r.at(from), length(final-from)) && r.mark(finding, SpanViolation, from, final)
			}
		}
	}
}

// checkDepartures holds each deregister or stop that was answered ok to the wire, until the provider is next registered.
func checkDepartures(node *index.Node, r *report) {
	back := map[replay.Provider]int64{}
	for _, task := range slices.Backward(node.Tasks) {
		switch provider := (replay.Provider{Path: task.Path, Name: task.Value}); {
		case task.Op == history.Register:
			back[provider] = task.Invoked
		case task.Path != "" && task.Outcome == history.OK && (task.Op == history.Deregister || task.Op == history.Stop):
			r.countOf(node, task.Returned, task.Invoked)
			checkUnlisted(node, task, cmp.Or(back[provider], index.Never), r)
		}
	}
}

func checkUnlisted(node *index.Node, task *replay.Task, back int64, r *report) {
	done := task.Done()
	path := r.ix.Child(task.Path, task.Value)
	if path == nil {
		return
	}
	for _, z := range slices.Backward(index.MadeBy(path.Znodes, back)) {
		if z.Deleted.Earliest <= done {
			return
		}
		finding := history.Finding{Client: node.Name, Path: task.Path, T: max(done, z.Created.Latest), Events: []int64{task.N, task.ReturnN, z.Created.N, z.Deleted.N}}
		if z.Maker != node || z.Created.Latest >= back || !r.ix.Window.Has(finding.T) {
			continue
		}
		from, until := max(done, z.Created.Earliest), min(z.Deleted.Earliest, r.ix.End)
		switch {
		case z.Created.Earliest > done:
			finding.Cause = "listed again after it left"
			_ = r.blameClient(finding, "%s finished its %s of %s at %s, and at %s listed it under %s again, for %s.",
				node.Name, task.Op, task.Value, r.at(done), r.at(z.Created.Latest), task.Path, length(until-from)) && r.mark(finding, SpanViolation, from, until)
		case z.Owner != nil && z.Owner.Next != nil && z.Owner.Next.Opening.AnswerSeen <= done && (z.Owner.LastConn() == nil || z.Owner.LastConn().Closed <= done):
			r.excuse("node of an earlier session, which goes with that")
		default:
			finding.Cause, finding.Pattern = "stopped while listed", patternIf(brokeIn(node, task.Invoked, done), identity.ConnectionBroke)
			_ = r.blameClient(finding, "%s finished its %s of %s at %s while that was still listed under %s, and it stayed listed for %s more.",
				node.Name, task.Op, task.Value, r.at(done), task.Path, length(until-done)) && r.mark(finding, SpanViolation, done, until)
		}
	}
}
