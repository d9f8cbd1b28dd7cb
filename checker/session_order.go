package checker

import (
	"cmp"

	"github.com/zkchaos/zkchaos/checker/internal/index"
	"github.com/zkchaos/zkchaos/checker/internal/register"
	"github.com/zkchaos/zkchaos/history"
)

var sessionOrder = property{Property{
	Name:     "session-order",
	Promise:  "A read returns a state that the node really had; a session's reads never go back, and include its own writes.",
	Evidence: "replies",
}, func(ix *index.Index, r *report) {
	for _, conn := range ix.Conns {
		checkReplyOrder(conn, r)
		checkNonePassedOver(conn, r)
	}
	for _, path := range ix.Paths {
		checkPlainReads(path, r)
	}
}}

// checkReplyOrder follows one connection. Its floor is the handshake's zxid, and not
// the last connection's, since the tap sees replies that the client never read.
func checkReplyOrder(conn *index.Conn, r *report) {
	name := conn.Node.Name
	var previous *index.Op
	for _, op := range conn.Ops {
		if op.Answered == index.Never || op.Zxid <= 0 || !op.Ordered() && (!op.Verb.IsRead() || op.Err != 0 && op.Err != index.NoNode) {
			continue
		}
		r.evidence++
		finding := history.Finding{Client: name, Path: pathName(op), T: op.Answered}
		switch {
		case op.Zxid < conn.LastZxid:
			finding.Cause, finding.Events = "server behind its client", []int64{conn.HandshakeN, conn.AnswerN, op.ReplyN}
			r.blameServer(finding, "%s came to %s having seen zxid %#x, was let in, and at %s was answered from the older zxid %#x: its reads went back in time.",
				name, conn.Server, conn.LastZxid, r.at(op.Answered), op.Zxid)
			return
		case previous != nil && op.ReplyN < previous.ReplyN:
			finding.Cause, finding.Events = "replies out of order", []int64{previous.N, op.N, op.ReplyN, previous.ReplyN}
			r.blameServer(finding, "%s answered %s's %s at %s, ahead of the %s that was sent before it.", conn.Server, name, op.Verb, r.at(op.Answered), previous.Verb)
			return
		case previous != nil && op.Zxid < previous.Zxid:
			finding.Cause, finding.Events = "read went back", []int64{previous.ReplyN, op.N, op.ReplyN}
			r.blameServer(finding, "%s answered %s's %s at zxid %#x, and at %s its next request from the older zxid %#x.",
				conn.Server, name, previous.Verb, previous.Zxid, r.at(op.Answered), op.Zxid)
			return
		}
		previous = op
	}
}

// checkNonePassedOver looks for a request that had no reply though a later one did. A library
// may hang up on that, which would hide it. A server that is going down may drop what it has queued.
func checkNonePassedOver(conn *index.Conn, r *report) {
	name := conn.Node.Name
	var open *index.Op
	for _, op := range conn.Ops {
		switch {
		case op.Passed == index.Never || op.Verb == index.Ping || op.Verb == index.Other || op.Rewatch != nil:
		case op.Answered == index.Never:
			open = cmp.Or(open, op)
		case open != nil && mayHaveMoved(conn, op.Answered, r.ix):
			return
		case open != nil && op.Outcome() == history.OK && r.ix.Calm(open.Sent, op.Answered+index.Grace):
			r.blameServer(history.Finding{Cause: "request passed over", Client: name, Path: pathName(open), T: op.Answered, Events: []int64{open.N, op.N, op.ReplyN}},
				"%s answered %s's %s at %s, and never the %s of %s that was sent before it.", conn.Server, name, op.Verb, r.at(op.Answered), open.Verb, pathName(open))
			return
		}
	}
}

// mayHaveMoved reports whether a connection ended, just after time t, as one does whose session
// the leader last saw at another server. Apache drops the reply to such a write, and hangs
// up only once it has answered the reads behind it.
func mayHaveMoved(conn *index.Conn, t int64, ix *index.Index) bool {
	return conn.Session != nil && len(conn.Session.Conns) > 1 && min(conn.Closed, ix.End) <= ix.RunFor(conn.Node, t, index.Grace)
}

// checkPlainReads holds each read, however stale, to the state at its own zxid.
func checkPlainReads(path *index.Path, r *report) {
	var state register.State
	for i := range path.Facts {
		fact := &path.Facts[i]
		flaw, next := register.Step(state, fact)
		if flaw != "" && fact.Op != nil && !fact.Op.Strong() && reportFlaw(path, state, fact, flaw, r) {
			return
		}
		state = next
	}
}
