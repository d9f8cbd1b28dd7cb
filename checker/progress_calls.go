package checker

import (
	"fmt"
	"slices"

	"github.com/zkchaos/zkchaos/checker/internal/index"
	"github.com/zkchaos/zkchaos/history"
)

func checkCallAfterHealing(task *index.Task, r *report) {
	ix, node := r.ix, task.Node
	from, deadline := ix.Phase(history.PhaseDraining), ix.Phase(history.PhaseLastCall)
	lastCall := task.Invoked >= deadline
	if lastCall {
		from, deadline = deadline, ix.Phase(history.PhaseSettling)
	}
	if deadline == index.Never || task.Invoked > deadline || task.Outcome == history.Unsupported {
		return
	}
	r.evidence++
	finding := history.Finding{Client: node.Name, Path: task.Path, T: min(task.Returned, deadline), Events: []int64{task.N, task.ReturnN}}
	waited := deadline - max(from, task.Invoked)
	switch conn := node.ConnAt(task.Invoked-index.Grace, task.Returned); {
	case task.Returned <= deadline:
		if !lastCall || task.Outcome == history.OK {
			return
		}
		if conn == nil {
			checkReconnected(task, finding, r)
		} else if !reportServerError(task, conn, finding, r) {
			finding.Cause = "call failed after healing"
			r.blameClient(finding, "%s's %s of %s failed at %s, on a healthy connection after all faults were healed: %s",
				node.Name, task.Op, task.Path, r.at(task.Returned), sentence(task.Text, string(task.Outcome)))
		}
	case waited < ix.Timeout() || behindApplication(ix, task, deadline):
	case ix.Stalled(from, deadline) > waited/4:
		r.inconclusive("the machine stalled while %s's %s had its time", node.Name, task.Op)
	default:
		reportHang(task, deadline, finding, r)
	}
}

// checkReconnected judges a last call that failed without a sound connection. One that
// met the end of a doomed connection, or the start of a new one, is excused.
func checkReconnected(task *index.Task, finding history.Finding, r *report) {
	ix, node, healed := r.ix, task.Node, r.ix.Phase(history.PhaseDraining)
	if _, calm := ix.CalmPart(healed, task.Invoked, 2*ix.Timeout()); !calm || node.Died(healed, task.Returned) {
		return
	}
	var turnedAway *index.Conn
	for _, conn := range node.Conns {
		if conn.Session != nil && conn.AnswerSeen <= task.Returned && conn.Closed >= task.Invoked-index.Grace {
			return
		}
		if conn.Opened > healed && conn.Handshake < conn.Closed && conn.Answered == index.Never && conn.ClosedBy == history.ByServer {
			turnedAway = conn
		}
	}
	if turnedAway != nil {
		finding.Cause, finding.Events = "client turned away", append(finding.Events, turnedAway.HandshakeN, turnedAway.CloseN)
		r.blameServer(finding, "%s hung up on %s's handshake at %s, after all faults were healed, and %s's %s failed for want of a session.",
			turnedAway.Server, node.Name, r.at(turnedAway.Closed), node.Name, task.Op)
		return
	}
	finding.Cause = "never reconnected"
	r.blameClient(finding, "%s still had no session %s after all faults were healed, and its %s of %s failed at %s: %s",
		node.Name, length(task.Invoked-healed), task.Op, task.Path, r.at(task.Returned), sentence(task.Text, string(task.Outcome)))
}

func sentence(text, otherwise string) string {
	if text == "" {
		text = otherwise
	}
	return fmt.Sprintf("%.200q.", text)
}

func reportHang(task *index.Task, deadline int64, finding history.Finding, r *report) {
	node := task.Node
	if conn := node.ConnAt(deadline, deadline); conn != nil {
		at := slices.IndexFunc(conn.Ops, func(op *index.Op) bool {
			return op.Answered > deadline && op.Passed < deadline-conn.Session.Timeout && op.Passed > r.ix.Phase(history.PhaseDraining)
		})
		if reportServerError(task, conn, finding, r) {
			return
		}
		if at >= 0 {
			op := conn.Ops[at]
			finding.Cause, finding.Events = "request never answered", append(finding.Events, op.N)
			r.blameServer(finding, "%s left %s's %s of %s unanswered from %s on, after all faults were healed.", conn.Server, node.Name, op.Verb, pathName(op), r.at(op.Passed))
			return
		}
	}
	finding.Cause = "call never returned"
	r.blameClient(finding, "%s's %s of %s, begun at %s, had still not returned %s after all faults were healed.",
		node.Name, task.Op, task.Path, r.at(task.Invoked), length(deadline-r.ix.Phase(history.PhaseDraining)))
}

// reportServerError blames the server for a call that came to nothing after healing, if it
// answered one of the call's requests with an error of its own.
func reportServerError(task *index.Task, conn *index.Conn, finding history.Finding, r *report) bool {
	from, path := max(task.Invoked, r.ix.Phase(history.PhaseDraining)), r.ix.Path(task.Path)
	at := slices.IndexFunc(conn.Ops, func(op *index.Op) bool {
		return op.Sent >= from && op.Answered <= finding.T && op.ServerFailed() && related(op.Path, path)
	})
	if at < 0 {
		return false
	}
	op := conn.Ops[at]
	finding.Cause, finding.Events = "error after healing", append(finding.Events, op.N, op.ReplyN)
	r.blameServer(finding, "%s answered %s's %s of %s with error %d at %s, after all faults were healed, and the %s came to nothing.",
		conn.Server, task.Node.Name, op.Verb, pathName(op), op.Err, r.at(op.Answered), task.Op)
	return true
}

// behindApplication reports whether a call waits for an application, which nobody can tell to release.
func behindApplication(ix *index.Index, task *index.Task, t int64) bool {
	q := ix.Queue(task.Path)
	return q != nil && slices.ContainsFunc(q.Contenders, func(c index.Contender) bool {
		return c.Maker != nil && c.Maker.Client != nil && c.Maker.Client.App && c.Deleted.Latest > t-ix.Timeout()
	})
}
