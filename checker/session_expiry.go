package checker

import (
	"slices"

	"github.com/zkchaos/zkchaos/checker/internal/index"
	"github.com/zkchaos/zkchaos/history"
)

var sessionExpiry = property{Property{
	Name:     "session-expiry",
	Promise:  "A session expires neither early nor long after its timeout, its ephemerals go with it, and its client is told so.",
	Evidence: "reconnects, ended sessions and their ephemerals",
}, func(ix *index.Index, r *report) {
	for _, conn := range ix.Conns {
		checkReattach(conn, r)
	}
	for _, session := range ix.Sessions {
		if session.OfClient() {
			checkNotEarly(session, r)
			checkNotLate(session, r)
			checkEphemeralsWent(session, r)
		}
	}
}}

func checkReattach(conn *index.Conn, r *report) {
	if conn.Asked == 0 || conn.Session == nil {
		return
	}
	r.count(conn.Answered)
	if conn.Session.ID != conn.Asked {
		r.blameServer(history.Finding{Cause: "another session", Server: conn.Server, Client: conn.Node.Name, T: conn.Answered, Events: []int64{conn.HandshakeN, conn.AnswerN}},
			"%s asked %s for its session %s back at %s, and was given %s instead of being told that it had expired.",
			nameOf(conn.Node), conn.Server, sessionName(conn.Asked), r.at(conn.Handshake), sessionName(conn.Session.ID))
	}
}

func checkNotEarly(session *index.Session, r *report) {
	ended, name := session.Ended, session.Node.Name
	if ended.Latest == index.Never {
		return
	}
	r.count(ended.Latest)
	// A deposed leader may call a session expired that lives on, so only its fate in the tree counts then.
	if write := session.LastWrite; write != nil && write.Zxid > ended.By {
		r.blameServer(history.Finding{Cause: "ended session lives", Server: write.Conn.Server, Client: name, T: write.Answered, Events: []int64{ended.N, write.N, write.ReplyN}},
			"%s accepted a %s from %s at %s, in a session that had been closed at %s.", write.Conn.Server, write.Verb, name, r.at(write.Answered), r.at(ended.Latest))
		return
	}
	if ended.Latest >= ended.Earliest || session.LastWrite != nil && session.LastWrite.Sent > ended.Latest {
		return
	}
	heard := lastAnswered(session, ended.Latest)
	// A local session is unknown to the other servers, and to its own once that has stopped serving.
	if refusal := session.Refusal; refusal != nil && refusal.RefusedLocal && refusal.Answered == ended.Latest &&
		(refusal.Server != session.Opening.Server || !r.ix.Healthy(heard.t, ended.Latest)) {
		if r.ix.Window.Has(ended.Latest) {
			r.excuse("local session lost with its server")
		}
		return
	}
	r.blameServer(history.Finding{Cause: "early expiry", Client: name, T: ended.Latest, Events: []int64{heard.n, ended.N}},
		"%s's session had been ended by %s, only %s after the servers last heard from it; its timeout is %s.",
		name, r.at(ended.Latest), length(ended.Latest-heard.t), length(session.Timeout))
}

type stamp struct{ t, n int64 }

// lastAnswered returns the session's last request, sent by a time, that had an answer.
func lastAnswered(session *index.Session, by int64) (last stamp) {
	for _, conn := range session.Conns {
		if conn.Handshake <= by && conn.Handshake >= last.t {
			last = stamp{conn.Handshake, conn.HandshakeN}
		}
		if replies := conn.RepliesIn(index.Window{From: -1, To: by}); len(replies) > 0 && replies[len(replies)-1].Sent >= last.t {
			last = stamp{replies[len(replies)-1].Sent, replies[len(replies)-1].N}
		}
	}
	return last
}

// expiryLimit is the healthy silence that no session survives. Deadlines round up to a
// tick, and followers pass activity on up to a tick late.
func expiryLimit(ix *index.Index, timeout int64) int64 { return timeout + 2*ix.Tick() + 2*index.Grace }

// checkNotLate looks for a sign of life after a silence that must have ended the session.
func checkNotLate(session *index.Session, r *report) {
	ix, name := r.ix, session.Node.Name
	limit := expiryLimit(ix, session.Timeout)
	alive, what := lastSignOfLife(session, ix.Window.To)
	if alive.t <= ix.Window.From && !ix.Window.Last() {
		return
	}
	for _, silence := range unheard(ix, session) {
		part, ok := ix.HealthyPart(silence.From, min(silence.To, ix.End), limit)
		if !ok || alive.t < part.To || silence.To < ix.Window.From-session.Timeout {
			continue
		}
		// The silence says nothing of a session that was opened after it.
		heard := lastAnswered(session, part.To)
		if heard.n == 0 || heard.t > part.From {
			continue
		}
		cause := "late expiry"
		if session.Ended.Latest < part.To {
			cause = "ephemeral outlived its session"
		}
		finding := history.Finding{Cause: cause, Client: name, T: max(alive.t, ix.Window.From+1), Events: []int64{heard.n, session.Ended.N, alive.n}}
		if !r.blameServer(finding, "Nothing of %s's session reached the servers for %s from %s, against a timeout of %s, yet %s at %s.",
			name, length(min(silence.To, alive.t)-silence.From), r.at(silence.From), length(session.Timeout), what, r.at(alive.t)) {
			return
		}
		// Whoever waited for one of its ephemerals to go was let down too.
		for _, znode := range session.Ephemerals {
			if znode.Deleted.Latest > part.To {
				r.wrongAnswers.add(znode.Path.Name, finding)
			}
		}
		return
	}
}

// lastSignOfLife dates each sign by its request, before which it cannot have been given.
func lastSignOfLife(session *index.Session, by int64) (last stamp, what string) {
	if write := session.LastWrite; write != nil {
		last, what = stamp{min(write.Sent, by), write.ReplyN}, "it could still write"
	}
	for _, conn := range session.Conns {
		if conn.Handshake > last.t && conn.Handshake <= by && !conn.ReadOnly && len(conn.Replies) > 0 && conn.Replies[0].Outcome() == history.OK {
			last, what = stamp{conn.Handshake, conn.AnswerN}, conn.Server+" gave it back"
		}
	}
	for _, znode := range session.Ephemerals {
		// Only a read that cannot be stale will do, of a name that nobody else may have taken.
		if seen := znode.LastSeen; seen != nil && seen.Conn.Node.Client == nil && seen.Conn.Opened > last.t && seen.Conn.Opened <= by && !znode.MayBeAnothers() {
			last, what = stamp{seen.Conn.Opened, seen.ReplyN}, "its ephemeral "+znode.Path.Name+" was still there"
		}
	}
	return last, what
}

// unheard returns the times in which nothing of the session can have reached a server.
func unheard(ix *index.Index, session *index.Session) []index.Interval {
	node := session.Node
	var all []index.Interval
	// What a client sent before it fell silent may arrive as late as a fault allows.
	for _, pause := range node.Pauses {
		if !slices.ContainsFunc(ix.Rules, func(rule index.Rule) bool {
			return rule.From == node.Name && rule.During.Overlaps(pause.From, pause.To) && (!rule.Drop || rule.During.To < pause.To)
		}) {
			all = append(all, pause)
		}
	}
	for _, rule := range ix.Rules {
		if quiet, ok := cutOff(ix, node, rule); ok {
			all = append(all, quiet)
		}
	}
	// A refused attempt does not keep a session alive, and neither does none at all.
	var abandoned int64
	for _, conn := range ix.Conns {
		if conn.Session == session || conn.Asked == session.ID && conn.Refused == nil {
			abandoned = max(abandoned, conn.Closed)
		}
	}
	for _, rule := range ix.Rules {
		if rule.From == node.Name && rule.During.From <= abandoned {
			abandoned = max(abandoned, rule.During.To)
		}
	}
	if abandoned != index.Never {
		all = append(all, index.Interval{From: abandoned, To: index.Never})
	}
	return all
}

// cutOff returns the part of a rule's time in which all that the node sent to any server was dropped.
func cutOff(ix *index.Index, node *index.Node, rule index.Rule) (index.Interval, bool) {
	quiet := rule.During
	if !rule.Drop || rule.From != node.Name {
		return quiet, false
	}
	for _, server := range node.Client.Reaches {
		at := slices.IndexFunc(ix.Rules, func(other index.Rule) bool {
			return other.Drop && other.From == node.Name && other.To == server && other.During.Overlaps(quiet.From, quiet.From)
		})
		if at < 0 {
			return quiet, false
		}
		quiet.To = min(quiet.To, ix.Rules[at].During.To)
	}
	return quiet, true
}

func checkEphemeralsWent(session *index.Session, r *report) {
	if !session.Ended.Happened() {
		return
	}
	for _, znode := range session.Ephemerals {
		if znode.Deleted.Cause == index.SessionEnd {
			r.count(znode.Deleted.Latest)
		}
		if seen := znode.LastSeen; znode.Outlived {
			r.blameServer(history.Finding{
				Cause: "ephemeral outlived its session", Server: seen.Conn.Server, Client: session.Node.Name, Path: znode.Path.Name,
				T:      min(max(session.Ended.Latest, seen.Answered), r.ix.Window.To),
				Events: []int64{znode.Created.N, session.Ended.N, seen.ReplyN},
			}, "%s's session had ended by %s, but %s still showed its ephemeral %s at %s.",
				session.Node.Name, r.at(session.Ended.Latest), seen.Conn.Server, znode.Path.Name, r.at(seen.Answered))
		}
	}
}
