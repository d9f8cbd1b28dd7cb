package checker

import (
	"fmt"
	"slices"

	"github.com/zkchaos/zkchaos/checker/internal/index"
	"github.com/zkchaos/zkchaos/checker/internal/model"
	"github.com/zkchaos/zkchaos/history"
)

const unconfirmedExcuse = "read-only server showed what may not have been committed"

// checkUnconfirmedRead judges a read from a state that may never have been the ensemble's. A read-only
// server serves all that it has logged, so it may show any write that was asked for, but no other.
func checkUnconfirmedRead(op *index.Op, finding history.Finding, r *report) {
	path, invented := op.Path, ""
	switch {
	case op.Err != 0 || path == nil || path.Private || path.SharedWithUntapped(op.Verb == index.GetChildren) || slices.ContainsFunc(path.Znodes, (*index.Znode).Foreign):
	case op.Verb == index.GetData:
		_, ever := dataFalsehoods(r.ix, path.Name, op.Data, op.Answered, op.Answered)
		if !ever && !slices.ContainsFunc(path.Unknown, func(w *index.UnknownWrite) bool { return w.Call.Data == op.Data }) {
			invented = fmt.Sprintf("was %.80q", op.Data)
		}
	case op.Verb == index.GetChildren:
		for _, child := range op.Children {
			_, forgot := r.ix.Forgot(path.Name, child.Base())
			if len(child.Znodes) == 0 && !forgot && !slices.ContainsFunc(path.UnknownBelow, func(w *index.UnknownWrite) bool { return w.MayMake(child) }) {
				invented = "had the child " + child.Base()
			}
		}
	}
	if invented == "" {
		r.excuse(unconfirmedExcuse)
		return
	}
	finding.Cause, finding.Events = string(model.WrongState), []int64{op.N, op.ReplyN}
	r.blameServer(finding, "%s, which was read-only, told %s at %s that %s %s, which nobody had asked for.", finding.Server, finding.Client, r.at(op.Answered), path.Name, invented)
}

// readUnconfirmed returns the connection on which a client had just been answered from such a state, or nil.
func readUnconfirmed(node *index.Node, t int64) *index.Conn {
	for _, conn := range node.Conns {
		if conn.ReadOnly && t <= node.RunFor(conn.Closed, index.Grace) {
			if replies := conn.RepliesIn(index.Window{From: -1, To: t}); len(replies) > 0 && replies[len(replies)-1].Unconfirmed {
				return conn
			}
		}
	}
	return nil
}
