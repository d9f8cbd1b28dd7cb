package checker

import (
	"slices"

	"github.com/zkchaos/zkchaos/checker/internal/index"
	"github.com/zkchaos/zkchaos/history"
)

// checkSessionKept looks for a session that expired through its own client's doing.
func checkSessionKept(session *index.Session, r *report) {
	ix, last := r.ix, session.LastConn()
	for _, conn := range session.Conns {
		if conn.Node == session.Node && conn.AnswerSeen != index.Never && conn.Closed < ix.End {
			r.count(conn.Closed)
		}
	}
	// A program that was started again at once may run before its old connection is seen to close.
	if last == nil || session.Close != nil || session.Ended.Latest == index.Never || session.Node.Died(last.Opened, min(last.Closed, session.Ended.Latest)) {
		return
	}
	// The silence after the last frame of the session's last connection.
	quiet := session.Latest
	if at := slices.IndexFunc(session.Silences, func(s index.Silence) bool { return s.Conn == last && s.To >= last.Closed }); at >= 0 {
		quiet = session.Silences[at]
	}
	if quiet.Conn != last || quiet.From > last.Closed-session.Timeout/2 {
		checkTriedInTime(session, last, r)
	} else {
		checkKeptPinging(session, quiet, r)
	}
}

// checkKeptPinging looks for a running client that sent nothing on a sound connection until its session expired.
func checkKeptPinging(session *index.Session, quiet index.Silence, r *report) {
	ix, node, conn := r.ix, session.Node, quiet.Conn
	// The servers count from the last request, which came a little before its answer.
	until := quiet.From + session.Timeout*9/10
	if quiet.Asked != nil && quiet.Asked.Sent < until || session.Ended.Latest < until || ix.RunConnected(conn, quiet.From, until-quiet.From) != until ||
		!ix.Healthy(quiet.From, until) || ix.Targeted(node, quiet.From, until) {
		return
	}
	r.blameClient(history.Finding{Cause: "session lost for want of pings", Client: node.Name, T: session.Ended.Latest, Events: []int64{conn.AnswerN, conn.CloseN, session.Ended.N}},
		"%s was running and connected to %s, but sent nothing from %s on, and so let its session of %s expire.", node.Name, conn.Server, r.at(quiet.From), length(session.Timeout))
}

// checkTriedInTime looks for a client that knew that it had no connection, and left a sound server untried for a whole timeout.
func checkTriedInTime(session *index.Session, last *index.Conn, r *report) {
	ix, node := r.ix, session.Node
	if last.Closed > ix.End-session.Timeout {
		return
	}
	unconnected := index.Interval{From: last.Closed, To: last.Closed + session.Timeout}
	// A session that was gone, or nearly, when the connection closed could not be kept.
	if lastAnswered(session, unconnected.From).t < unconnected.From-session.Timeout/2 || session.Ended.Latest < unconnected.From+session.Timeout/4 ||
		!ix.Healthy(unconnected.From, unconnected.To) || !node.Ran(unconnected.From, unconnected.To) {
		return
	}
	untried := slices.DeleteFunc(slices.Clone(node.Client.Reaches), func(server string) bool {
		return ix.Impaired(node.Name, server, unconnected.From, unconnected.To) || ix.Removed(server, unconnected.From, unconnected.To)
	})
	finding := history.Finding{Cause: "session lost with a server in reach", Client: node.Name, T: max(unconnected.To, session.Ended.Latest), Events: []int64{last.CloseN, session.Ended.N}}
	held := 0
	for _, conn := range node.Conns {
		switch {
		case !unconnected.Overlaps(conn.Opened, conn.Opened):
		case conn.AnswerSeen <= unconnected.To:
			if conn.Asked != session.ID && ix.Window.Has(finding.T) {
				r.excuse("opened a new session instead")
			}
			return
		// To hang up before any server could have answered is no try.
		case conn.ClosedBy != history.ByClient || conn.Closed-conn.Opened > min(index.Grace, session.Timeout/10):
			untried = slices.DeleteFunc(untried, func(server string) bool { return server == conn.Server })
			finding.Events = append(finding.Events[:min(len(finding.Events), 4)], conn.N, conn.HandshakeN)
			if conn.HandshakeHeld {
				held++
			}
		}
	}
	// A hung server holds one try. To hold the next as well is a trap's doing, and that leaves no server in reach.
	if len(untried) > 0 && held < 2 {
		r.blameClient(finding, "%s lost its connection at %s and let its session expire, though %s was serving and in reach for the whole timeout; it never waited for that server's answer.",
			node.Name, r.at(unconnected.From), untried[0])
	}
}
