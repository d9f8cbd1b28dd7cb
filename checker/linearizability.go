package checker

import (
	"fmt"

	"github.com/zkchaos/zkchaos/checker/internal/index"
	"github.com/zkchaos/zkchaos/checker/internal/model"
	"github.com/zkchaos/zkchaos/checker/internal/search"
	"github.com/zkchaos/zkchaos/history"
)

var linearizability = property{Property{
	Name:     "linearizability",
	Promise:  "All writes take effect in one order, and none that was acknowledged is lost. A read that follows a write sees all before it.",
	Evidence: "writes, and reads that follow one",
}, func(ix *index.Index, r *report) {
	var calls []search.Call[model.RegisterOp]
	for _, path := range ix.Paths {
		calls = checkRegister(path, calls[:0], r)
	}
	// Real time also ties the paths together.
	checkRealTime(ix, r)
	checkDriverResults(ix, r)
}}

// checkRegister has porcupine search a path's writes, and what linearizable operations saw of it.
// zxids give the likeliest order, and say where the state is certain. It returns calls for reuse.
func checkRegister(path *index.Path, calls []search.Call[model.RegisterOp], r *report) []search.Call[model.RegisterOp] {
	var facts []*index.Fact
	for i := range path.Facts {
		fact := &path.Facts[i]
		if fact.Change == nil && !fact.Op.Strong() {
			continue
		}
		call := search.Call[model.RegisterOp]{Op: fact.Step(), Client: "unknown", To: index.Never, Cut: true}
		if fact.Call == nil {
			// What only a plain read showed is for session-order to object to.
			call.From, call.Op.Unrequested = fact.Change.Earliest, call.Op.Unrequested && fact.Op.Strong()
			if excuse := excuseFor(fact.Change); excuse != "" {
				r.excuse(excuse)
			}
		} else {
			call.Client, call.From, call.To = fact.Op.Conn.Node.Name, fact.Op.Began(), fact.Op.Answered
		}
		facts, calls = append(facts, fact), append(calls, call)
	}
	if len(calls) == 0 {
		return calls
	}
	start, reported := model.Register{Znode: path.Before.Left()}, false
	decide(r, "Writes and reads of ", path.Name, start, calls, func(at, before int) bool {
		// Once a path has gone wrong, what follows tells nothing new. checkRealTime words the rest.
		if reported || before >= 0 {
			return !reported
		}
		state, last := start, path.Before
		for i := range calls[:at] {
			if _, state = state.Step(&calls[i].Op); facts[i].Change != nil {
				last = facts[i].Change
			}
		}
		reported = reportFlaw(path, last, facts[at], state.Flaw(&calls[at].Op), r)
		return reported
	})
	return calls
}

// excuseFor names what accounts for a change that no reply acknowledged, where that is an excuse.
func excuseFor(change *index.Change) string {
	switch {
	case change.Cause == index.Inherited && change.Verb == index.Delete:
		return "node from before the trial, which may have been ephemeral"
	case change.Cause == index.Inherited:
		return "written before the trial"
	case change.Cause == index.Untapped:
		return "change by a client with no tap"
	case change.Cause != index.Inferred:
		return ""
	case change.Certain && change.Op.Conn.Session != nil && change.After >= change.Op.Conn.Session.Ended.By:
		return "write of an ended session, which local sessions let through"
	}
	return "write of unknown outcome"
}

// reportFlaw words a fact that the register refused after a change, and reports whether it counts.
func reportFlaw(path *index.Path, last *index.Change, fact *index.Fact, flaw model.Flaw, r *report) bool {
	op := fact.Op
	if op == nil {
		return false
	}
	// A fact comes up in one round only, which need not be the one whose window holds its time.
	finding := history.Finding{
		Cause: string(flaw), Server: op.Conn.Server, Client: op.Conn.Node.Name, Path: path.Name,
		T: min(max(op.Answered, r.ix.Window.From+1), r.ix.Window.To), Events: []int64{op.N, op.ReplyN},
	}
	was := "Nobody had made " + path.Name
	if last != nil {
		finding.Events = append(finding.Events, last.N)
		was = fmt.Sprintf("By %s, %s was %s", r.at(last.Latest), path.Name, last.Left())
		if last.Cause == index.Acknowledged {
			finding.Events = append(finding.Events, last.Op.N)
			was = fmt.Sprintf("At %s %s acknowledged %s's %s of %s, which left it %s",
				r.at(last.Op.Answered), last.Op.Conn.Server, nameOf(last.Op.Conn.Node), last.Verb, path.Name, last.Left())
		}
	}
	return r.blameServer(finding, "%s, but at %s %s %s.", was, r.at(op.Answered), op.Conn.Server, tell(fact, last.Left()))
}

// tell gives a fact as what a server did, for a sentence that has named the path.
func tell(fact *index.Fact, held *model.Znode) string {
	call, client := fact.Call, nameOf(fact.Op.Conn.Node)
	if call == nil {
		return fmt.Sprintf("showed %s that it had been %s, which no request explains", client, fact.Change.NotificationType())
	}
	asked := fmt.Sprintf("%s's %s", client, call.Verb)
	if call.Version != index.AnyVersion {
		asked += fmt.Sprintf(" on condition of version %d", call.Version)
	}
	switch {
	case call.Err == index.NoNode:
		return fmt.Sprintf("told %s that there was no such node", client)
	case call.Err != 0:
		return "refused " + asked
	case call.Stat == nil:
		return "accepted " + asked
	case call.Verb.IsWrite():
		return fmt.Sprintf("accepted %s as version %d", asked, call.Stat.Version)
	}
	read := fact.Step().Znode
	told := fmt.Sprintf("told %s that it was %s, written at zxid %#x", client, &read, call.Stat.Mzxid)
	if held != nil && held.Owner != 0 && read.Owner != held.Owner {
		told += ", and not an ephemeral of the session that made it"
	}
	return told
}
