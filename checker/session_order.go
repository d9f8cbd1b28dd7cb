package checker

import (
	"github.com/zkchaos/zkchaos/checker/internal/index"
	"github.com/zkchaos/zkchaos/checker/internal/model"
	"github.com/zkchaos/zkchaos/history"
)

var sessionOrder = property{Property{
	Name:     "session-order",
	Promise:  "A read returns a state that the node really had; a session's reads never go back, and include its own writes.",
	Evidence: "replies",
}, func(ix *index.Index, r *report) {
	for _, conn := range ix.Conns {
		checkReplies(conn, r)
	}
	for _, path := range ix.Paths {
		checkPlainReads(path, r)
	}
}}

// checkReplies follows one connection, up to its first fault. Its floor is the handshake's
// zxid, and not the last connection's, since the tap sees replies that the client never read.
func checkReplies(conn *index.Conn, r *report) {
	name, last := conn.Node.Name, kept[*index.Conn, *index.Op](r)
	previous := last[conn]
	for _, op := range conn.RepliesIn(r.ix.Window) {
		finding := history.Finding{Server: conn.Server, Client: name, Path: op.PathName(), T: op.Answered}
		if op.Overtook != nil && checkOvertaken(op, finding, r) {
			break
		}
		if op.Zxid <= 0 || !op.Ordered() && (!op.Verb.IsRead() || op.Err != 0 && op.Err != index.NoNode) {
			continue
		}
		switch r.countOf(conn.Node, op.Answered, op.Sent); {
		case op.Late:
			r.excuse("reply from a state too old to judge")
		case op.Unconfirmed:
			checkUnconfirmedRead(op, finding, r)
		case op.Verb == index.GetEphemerals && op.Err == 0:
			checkEphemeralsListed(op, finding, r)
		case op.Descendants != nil && !op.Path.Private:
			checkDescendantsCounted(op, finding, r)
		}
		if op.Zxid < conn.LastZxid {
			finding.Cause, finding.Events = "server behind its client", []int64{conn.HandshakeN, conn.AnswerN, op.ReplyN}
			r.blameServer(finding, "%s came to %s having seen zxid %#x, was let in, and at %s was answered from the older zxid %#x: its reads went back in time.",
				name, conn.Server, conn.LastZxid, r.at(op.Answered), op.Zxid)
			break
		}
		if previous != nil && op.Zxid < previous.Zxid {
			finding.Cause, finding.Events = "read went back", []int64{previous.ReplyN, op.N, op.ReplyN}
			r.blameServer(finding, "%s answered %s's %s at zxid %#x, and at %s its next request from the older zxid %#x.",
				conn.Server, name, previous.Verb, previous.Zxid, r.at(op.Answered), op.Zxid)
			break
		}
		previous = op
	}
	if last[conn] = previous; conn.Closed <= r.ix.Window.To {
		delete(last, conn)
	}
}

// checkOvertaken judges a reply that came while an earlier request had none, and reports whether
// that was a fault. A library may hang up on it, which would hide it.
func checkOvertaken(op *index.Op, finding history.Finding, r *report) bool {
	conn, open := op.Conn, op.Overtook
	finding.Path, finding.Events = open.PathName(), []int64{open.N, op.N, op.ReplyN, open.ReplyN}
	switch {
	// A read-only server is not going down, whatever became of the request.
	case open.Answered != index.Never || op.Err == index.NotReadOnly:
		finding.Cause = "replies out of order"
		return (open.Answered == index.Never || open.Outcome() != history.Unknown) && open.Err > index.SessionExpired &&
			r.blameServer(finding, "%s answered %s's %s at %s, ahead of the %s that was sent before it.", conn.Server, finding.Client, op.Verb, r.at(op.Answered), open.Verb)
	// Apache drops the reply to a write of a session that the leader last saw at another server,
	// and hangs up only once it has answered the reads behind it.
	case conn.Session != nil && len(conn.Session.Conns) > 1 && min(conn.Closed, r.ix.End) <= conn.Node.RunFor(op.Answered, index.Grace):
		r.excuse("reply dropped as its session moved")
	case !r.ix.Healthy(open.Sent, op.Answered+index.Grace) && conn.Replies[len(conn.Replies)-1].Sent <= op.Answered+r.ix.SyncTime()+index.Grace:
		r.excuse("request dropped by a server that was going down")
	default:
		finding.Cause = "request passed over"
		return r.blameServer(finding, "%s answered %s's %s at %s, and never the %s of %s that was sent before it.",
			conn.Server, finding.Client, op.Verb, r.at(op.Answered), open.Verb, finding.Path)
	}
	return false
}

// checkPlainReads holds each read, however stale, to the state at its own zxid.
func checkPlainReads(path *index.Path, r *report) {
	last := path.Before
	for i := range path.Facts {
		fact := &path.Facts[i]
		if fact.Op != nil && !fact.Op.Strong() {
			step := fact.Step()
			if flaw := (model.Register{Znode: last.Left()}).Flaw(&step); flaw != "" && reportFlaw(path, last, fact, flaw, r) {
				return
			}
		}
		if fact.Change != nil {
			last = fact.Change
		}
	}
}
