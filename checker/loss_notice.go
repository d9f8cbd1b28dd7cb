package checker

import (
	"slices"

	"github.com/zkchaos/zkchaos/checker/internal/index"
	"github.com/zkchaos/zkchaos/history"
)

var lossNotice = property{Property{
	Name:     "loss-notice",
	Promise:  "A client learns in bounded time that its session is or may be gone.",
	Evidence: "silences and expiries",
}, func(ix *index.Index, r *report) {
	for _, session := range ix.Sessions {
		if !session.OfClient() {
			continue
		}
		for _, silence := range silencesOf(session) {
			checkSilence(session, silence, r)
		}
		if refusal := session.Refusal; refusal != nil && refusal.AnswerSeen != index.Never {
			checkClaimsHeed(session, refusal.AnswerSeen, index.Never, "expiry unnoticed", func(g *index.Grant) warning { return expiryWarning(g, session) }, r)
		}
	}
}}

// silencesOf includes the silence in which a session was last left, unless it was told that it had expired.
func silencesOf(session *index.Session) []index.Silence {
	if session.Refusal != nil || session.Latest.Conn == nil {
		return session.Silences
	}
	return append(slices.Clip(session.Silences), session.Latest)
}

func checkSilence(session *index.Session, silence index.Silence, r *report) {
	ix, node, conn := r.ix, session.Node, silence.Conn
	if silence.From+session.Timeout/2 > ix.End {
		return
	}
	noticed := node.RunFor(silence.From, session.Timeout)
	if checkClaimsHeed(session, noticed, silence.To, "silence unnoticed", func(g *index.Grant) warning { return warn(g, noticed, 0, heardNothing) }, r) {
		return
	}
	// Claim or no claim, a client that waits on a silent connection has noticed nothing.
	if silence.Asked == nil || silence.Asked.Sent > min(noticed, silence.To) {
		return
	}
	r.count(silence.From + session.Timeout/2)
	due := node.RunFor(noticed, index.Grace)
	warned := slices.ContainsFunc(node.Losses, func(t int64) bool { return silence.From < t && t <= due })
	if until := min(silence.To, conn.Closed, ix.End); due < until && !warned && !node.Died(silence.From, due) {
		r.blameClient(history.Finding{Cause: "silence unnoticed", Client: node.Name, T: due, Events: []int64{silence.Asked.N, conn.CloseN}},
			"%s heard nothing from %s for %s from %s, against a session timeout of %s, and neither hung up nor warned of it.",
			node.Name, conn.Server, length(until-silence.From), r.at(silence.From), length(session.Timeout))
	}
}

// checkClaimsHeed holds the claims that rest on the session's ephemerals to a warning that stands
// from one time until another, and reports whether one failed.
func checkClaimsHeed(session *index.Session, from, until int64, cause string, signFor func(*index.Grant) warning, r *report) (failed bool) {
	// A client that has opened another session knows that this one is over. What it
	// claims from then on is for the check of ownership to judge.
	replaced := int64(index.Never)
	if session.Next != nil {
		replaced = session.Next.Opening.AnswerSeen
	}
	for _, z := range session.Ephemerals {
		g := z.Claimed
		if g == nil || g.Asked || !g.Queue.Understood || g.Until() < from-session.Timeout || g.Began > min(until, replaced) {
			continue
		}
		sign, ended := signFor(g), min(g.Until(), r.ix.End)
		if r.count(min(sign.t, g.Until())); sign.due >= min(ended, until) {
			continue
		}
		failed = true
		finding := history.Finding{Cause: cause, Client: g.Node.Name, Path: g.Queue.Name, T: sign.due, Events: []int64{g.N, sign.n, g.Last.EndN}}
		if r.blameClient(finding, "Client %s had a warning at %s: %s. For %s more it went on believing that it %s %s.",
			g.Node.Name, r.at(sign.t), sign.what, length(ended-sign.t), r.claims.Words.Held, g.Queue.Name) {
			r.mark(finding, SpanViolation, max(sign.t, g.Began), ended)
		}
	}
	return failed
}
