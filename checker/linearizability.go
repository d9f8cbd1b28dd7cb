package checker

import (
	"fmt"
	"slices"
	"sort"

	"github.com/anishathalye/porcupine"

	"github.com/zkchaos/zkchaos/checker/internal/index"
	"github.com/zkchaos/zkchaos/checker/internal/register"
	"github.com/zkchaos/zkchaos/history"
)

var linearizability = property{Property{
	Name:     "linearizability",
	Promise:  "Writes, refused conditional writes and reads behind a write form one order; nothing acknowledged is lost.",
	Evidence: "writes and reads behind a write",
}, func(ix *index.Index, r *report) {
	// The order is that of the zxids. porcupine verifies it path by path, and real
	// time, which ties the paths together, is checked apart.
	checkRealTime(ix, r)
	sample := ix.Paths[0]
	for _, path := range ix.Paths {
		checkStory(path, r)
		if len(path.Changes) > len(sample.Changes) {
			sample = path
		}
	}
	if story := strongFacts(sample); len(story) > 1 {
		drawStory(r, sample, story, min(len(story), 2*sceneReach)-1, false)
	}
	checkDriverResults(ix, r)
}}

// sceneReach is about how many operations lead up to the last one of a window.
const sceneReach = 12

// strongFacts are a path's changes, and what linearizable operations saw of it.
func strongFacts(path *index.Path) []index.Fact {
	weak := func(fact index.Fact) bool { return fact.Kind != index.Changed && !fact.Op.Strong() }
	return slices.DeleteFunc(slices.Clone(path.Facts), weak)
}

func checkStory(path *index.Path, r *report) {
	if len(path.Facts) == 0 {
		return
	}
	story := strongFacts(path)
	var state register.State
	for done := 0; done < len(story); done++ {
		accepted, reached := verify(register.Model(state), story[done:])
		if done += accepted; done == len(story) {
			return
		}
		fact, before := &story[done], reached.(register.State)
		flaw, next := register.Step(before, fact)
		// What only a plain read showed is for session-order to object to.
		if state = next; fact.Op.Strong() && reportFlaw(path, before, fact, flaw, r) {
			drawStory(r, path, story, done, true)
			return
		}
	}
}

// reportFlaw words a fact that the register refused, and reports whether it counts.
func reportFlaw(path *index.Path, before register.State, fact *index.Fact, flaw register.Flaw, r *report) bool {
	op := fact.Op
	finding := history.Finding{Cause: string(flaw), Client: op.Conn.Node.Name, Path: path.Name, T: op.Answered, Events: []int64{op.N, op.ReplyN}}
	was := "Nobody had made " + path.Name
	if last := before.Last; last != nil {
		finding.Events = append(finding.Events, last.N)
		was = fmt.Sprintf("By %s, %s was %s", r.at(last.Latest), path.Name, before)
		if last.Cause == index.Acknowledged {
			finding.Events = append(finding.Events, last.Op.N)
			was = fmt.Sprintf("At %s %s acknowledged %s's %s of %s, which left it %s",
				r.at(last.Op.Answered), last.Op.Conn.Server, last.Op.Conn.Node.Name, last.Verb, path.Name, before)
		}
	}
	return r.blameServer(finding, "%s, but at %s %s %s.", was, r.at(op.Answered), op.Conn.Server, before.Tell(fact, finding.Client))
}

// drawStory offers the facts that lead up to story[last] as a window, in which
// porcupine is free to try any order that their times allow.
func drawStory(r *report, path *index.Path, story []index.Fact, last int, failing bool) {
	if !r.wantsWindow(failing) {
		return
	}
	first := max(last-2*sceneReach+1, 0)
	var state register.State
	for i := range story[:first] {
		_, state = register.Step(state, &story[i])
	}
	var ops []porcupine.Operation
	for i := first; i <= last; i++ {
		fact := &story[i]
		if fact.Op == nil {
			_, state = register.Step(state, fact)
			continue
		}
		op := porcupine.Operation{ClientId: slices.Index(r.ix.Nodes, fact.Op.Conn.Node), Input: fact, Call: began(fact.Op), Return: fact.Op.Answered}
		if fact.Call == nil {
			op.ClientId, op.Call, op.Return = -1-i, max(fact.Change.Earliest, story[first].Op.Sent), fact.Change.Latest
			op.Call = min(op.Call, op.Return)
		}
		ops = append(ops, op)
	}
	r.window("Writes and reads of "+path.Name, failing, register.Model(state), ops)
}

// began is when a linearizable operation began: a read, with the write before it.
func began(op *index.Op) int64 {
	if op.Barrier != nil {
		return op.Barrier.Sent
	}
	return op.Sent
}

func checkRealTime(ix *index.Index, r *report) {
	for _, conn := range ix.Conns {
		for _, op := range conn.Ops {
			if op.Answered == index.Never {
				continue
			}
			if op.Zxid <= 0 {
				checkUndated(op, r)
				continue
			}
			if !op.Strong() {
				checkSyncedRead(op, r)
				continue
			}
			r.evidence++
			newest := ix.Newest(began(op))
			if newest == nil || op.Zxid > newest.Zxid || op.Zxid == newest.Zxid && !tookEffect(op) {
				continue
			}
			r.blameServer(history.Finding{
				Cause: "order against real time", Client: conn.Node.Name, Path: pathName(op), T: op.Answered,
				Events: []int64{newest.ReplyN, op.N, op.ReplyN},
			}, "%s put %s's %s of %s at zxid %#x, though %s had shown zxid %#x before it was sent at %s: the servers keep two orders.",
				conn.Server, conn.Node.Name, op.Verb, pathName(op), op.Zxid, newest.Conn.Server, newest.Zxid, r.at(op.Sent))
		}
	}
	for i := 1; i < len(ix.Writes); i++ {
		if a, b := ix.Writes[i-1], ix.Writes[i]; a.Zxid == b.Zxid && tookEffect(a) && tookEffect(b) {
			r.blameServer(history.Finding{
				Cause: "zxid used twice", Path: pathName(b), T: max(a.Answered, b.Answered), Events: []int64{a.ReplyN, b.ReplyN},
			}, "Two writes, by %s and by %s, were both given zxid %#x.", a.Conn.Node.Name, b.Conn.Node.Name, a.Zxid)
		}
	}
}

// checkUndated judges a reply without a zxid, which has no place in the ledger.
func checkUndated(op *index.Op, r *report) {
	switch name := op.Conn.Node.Name; {
	case op.Outcome() != history.OK:
	case op.Verb == index.Create || op.Verb == index.SetData || op.Verb == index.Delete:
		r.blameServer(history.Finding{Cause: "write without a zxid", Client: name, Path: pathName(op), T: op.Answered, Events: []int64{op.N, op.ReplyN}},
			"%s acknowledged %s's %s of %s at %s, and gave it no zxid.", op.Conn.Server, name, op.Verb, pathName(op), r.at(op.Answered))
	case op.Verb.IsRead():
		r.inconclusive("%s answered %s's %s with no zxid, so its reads cannot be put in order", op.Conn.Server, name, op.Verb)
	}
}

func tookEffect(op *index.Op) bool { return op.Verb.IsWrite() && op.Refusal().Err == 0 }

func pathName(op *index.Op) string {
	for call := range op.Calls {
		if call.Path != nil {
			return call.Path.Name
		}
	}
	return "/"
}

// checkSyncedRead exposes a stale read after sync, which ZooKeeper allows.
func checkSyncedRead(read *index.Op, r *report) {
	sync := read.Barrier
	if sync == nil || sync.Verb != index.Sync || sync.Outcome() != history.OK || read.Path == nil || read.Conn.Node.Client == nil {
		return
	}
	changes := read.Path.Changes
	if read.Verb == index.GetChildren {
		changes = read.Path.ChildChanges
	}
	next := sort.Search(len(changes), func(i int) bool { return changes[i].By > read.Zxid })
	if next == len(changes) || changes[next].After < read.Zxid || changes[next].Latest >= sync.Sent {
		return
	}
	missed := changes[next]
	r.exposure(read.Conn.Node.Name, read.Path.Name, missed.Latest, read.Answered,
		fmt.Sprintf("%s read %s from %s after a sync, and missed a %s that was done %s before the sync; ZooKeeper does not promise otherwise.",
			read.Conn.Node.Name, read.Path.Name, read.Conn.Server, missed.Verb, length(sync.Sent-missed.Latest)),
		missed.N, sync.N, read.ReplyN)
}
