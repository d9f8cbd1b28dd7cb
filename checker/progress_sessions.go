package checker

import (
	"math"
	"slices"
	"strings"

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
		!ix.Healthy(unconnected.From, unconnected.To) || node.Died(unconnected.From, unconnected.To) {
		return
	}
	// A short wait for a processor leaves time enough to try another server.
	if node.Paused(unconnected.From, unconnected.To) || node.Stopped(unconnected.From, unconnected.To) > session.Timeout/10 {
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

// byChance is how rarely a client that picks servers at random may pass one over as often as a client that is blamed for it.
const byChance = 1e-6

// checkTriedOthers looks for a client that went without a connection for a whole timeout, and kept
// trying the same servers while another served. The ensemble need not be healthy for that.
func checkTriedOthers(node *index.Node, r *report) {
	for _, name := range node.Client.Reaches {
		if server := r.ix.Node(name); server != nil && checkPassedOver(node, server, r) {
			return
		}
	}
}

// checkPassedOver is checkTriedOthers for one server, and reports whether the client is blamed.
func checkPassedOver(node, server *index.Node, r *report) bool {
	var (
		tries     []*index.Conn
		tried     []string
		connected int64 // until when
	)
	ix := r.ix
	for _, conn := range node.Conns {
		if conn.AnswerSeen != index.Never {
			connected = max(connected, conn.Closed)
		}
		since := conn.Opened
		if len(tries) > 0 {
			since = tries[len(tries)-1].Opened
		}
		if conn.Opened <= connected || conn.Server == server.Name || node.Died(since, conn.Opened) || !servesInReach(ix, node, server, since, conn.Opened) {
			tries, tried = nil, nil
			continue
		}
		// A connection with no handshake may be a health check.
		if conn.Handshake == index.Never {
			continue
		}
		if tries = append(tries, conn); !slices.Contains(tried, conn.Server) {
			tried = append(tried, conn.Server)
		}
		first := tries[0]
		if node.RunFor(first.Opened, ix.Timeout()) > conn.Opened || chanceOfOnly(ix, node, tried, len(tries), conn.Opened) > byChance {
			continue
		}
		finding := history.Finding{Cause: "other servers never tried", Client: node.Name, T: conn.Opened, Events: []int64{first.N, first.CloseN, conn.N}}
		if r.blameClient(finding, "%s had no connection for %s from %s, longer than its session timeout. It tried %s %d times, and never %s, which was serving and in reach.",
			node.Name, length(conn.Opened-first.Opened), r.at(first.Opened), strings.Join(tried, " and "), len(tries), server.Name) {
			return true
		}
		tries, tried = nil, nil
	}
	return false
}

// servesInReach reports whether a server was there for a client all through [from, to].
// One that has ever left the ensemble may rightly be gone from the client's list.
func servesInReach(ix *index.Index, node, server *index.Node, from, to int64) bool {
	during := func(i index.Interval) bool { return i.Overlaps(from, to) }
	return !server.Died(from, to) && !server.Paused(from, to) && !slices.ContainsFunc(server.Idle, during) &&
		!ix.Impaired(node.Name, server.Name, from, to) && !ix.Removed(server.Name, 0, to)
}

// chanceOfOnly is how likely so many random picks from a client's list at a time are to be all among some servers.
func chanceOfOnly(ix *index.Index, node *index.Node, tried []string, picks int, t int64) float64 {
	listed := len(tried)
	for _, server := range node.Client.Reaches {
		if !slices.Contains(tried, server) && !ix.Removed(server, 0, t) {
			listed++
		}
	}
	return math.Pow(float64(len(tried))/float64(listed), float64(picks))
}
