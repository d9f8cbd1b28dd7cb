package checker

import (
	"slices"
	"sort"

	"github.com/zkchaos/zkchaos/checker/internal/index"
	"github.com/zkchaos/zkchaos/history"
)

var lossNotice = property{Property{
	Name:     "loss-notice",
	Promise:  "A client learns in bounded time that its session is or may be gone.",
	Evidence: "silences and expiries",
}, func(ix *index.Index, r *report) {
	for _, node := range ix.Clients() {
		for _, session := range node.Sessions {
			for _, silence := range hushes(session) {
				checkHush(session, silence, r)
			}
			if sign := expiryWarning(session); sign.t != index.Never {
				checkClaimsEnd(session, sign, "expiry unnoticed", index.Never, r)
			}
		}
	}
}}

// hush is a time in which a session's client was handed no frame, after the last one on conn.
type hush struct {
	index.Interval
	conn *index.Conn
}

// hushes returns those of more than half a timeout. A healthy client pings more often.
func hushes(session *index.Session) (all []hush) {
	var last hush
	next := func(t int64, conn *index.Conn) {
		if last.conn != nil && t-last.From > session.Timeout/2 {
			last.To = t
			all = append(all, last)
		}
		if t >= last.From {
			last = hush{index.Interval{From: t}, conn}
		}
	}
	for _, conn := range session.Conns {
		if conn.Node == session.Node {
			for t := range conn.Heard {
				next(t, conn)
			}
		}
	}
	if session.Refused == nil {
		next(index.Never, nil)
	}
	return all
}

func checkHush(session *index.Session, quiet hush, r *report) {
	ix, node, conn := r.ix, session.Node, quiet.conn
	if quiet.From+session.Timeout/2 > ix.End {
		return
	}
	sign := warning{t: ix.RunFor(node, quiet.From, session.Timeout), what: "it had heard nothing for a whole timeout"}
	if checkClaimsEnd(session, sign, "silence unnoticed", quiet.To, r) {
		return
	}
	// Claim or no claim, a client that waits on a silent connection has noticed nothing.
	asked := sort.Search(len(conn.Ops), func(i int) bool { return conn.Ops[i].Seen > quiet.From && conn.Ops[i].Sent > quiet.From })
	if asked == len(conn.Ops) || conn.Ops[asked].Sent > min(sign.t, quiet.To) {
		return
	}
	r.evidence++
	due := ix.RunFor(node, sign.t, index.Grace)
	warned := slices.ContainsFunc(node.Losses, func(loss index.Loss) bool { return quiet.From < loss.T && loss.T <= due })
	if until := min(quiet.To, conn.Closed, ix.End); due < until && !warned && !node.Died(quiet.From, due) {
		r.blameClient(history.Finding{Cause: "silence unnoticed", Client: node.Name, T: due, Events: []int64{conn.Ops[asked].N, conn.CloseN}},
			"%s heard nothing from %s for %s from %s, against a timeout of %s, and neither hung up nor warned of it.",
			node.Name, conn.Server, length(until-quiet.From), r.at(quiet.From), length(session.Timeout))
	}
}

// checkClaimsEnd holds the session's claims to a warning that stands until a time,
// and reports whether one failed.
func checkClaimsEnd(session *index.Session, sign warning, cause string, until int64, r *report) (failed bool) {
	ix, node := r.ix, session.Node
	// A client that has opened another session knows that this one is over. What it
	// claims from then on is for the check of ownership to judge.
	replaced := int64(index.Never)
	if next := slices.Index(node.Sessions, session) + 1; next < len(node.Sessions) {
		replaced = node.Sessions[next].Conns[0].AnswerSeen
	}
	for _, znode := range session.Ephemerals {
		if znode.Deleted.Cause == index.Acknowledged && znode.Deleted.Latest < sign.t-session.Timeout {
			continue
		}
		claim := claimOn(ix, znode)
		if claim == nil || claim.Ended() < sign.t-session.Timeout || claim.Began() > min(until, replaced) {
			continue
		}
		r.evidence++
		due, ended := sign.due(ix, claim), min(claim.Ended(), ix.End)
		if due >= min(ended, until) {
			continue
		}
		failed = true
		if r.blameClient(history.Finding{Cause: cause, Client: node.Name, Path: claim.Path, T: due, Events: []int64{claim.N, sign.n, claim.EndN}},
			"%s was given no warning: %s at %s, and it kept its claim on %s for %s more.", node.Name, sign.what, r.at(sign.t), claim.Path, length(ended-sign.t)) {
			r.span(Span{Client: node.Name, Path: claim.Path, Kind: SpanViolation, From: max(sign.t, claim.Began()), To: ended, Text: cause})
		}
	}
	return failed
}

// claimOn returns the last claim that rests on a znode, or nil.
func claimOn(ix *index.Index, znode *index.Znode) *index.Claim {
	if q := ix.Queue(znode.Path.Parent.Name); q != nil {
		for _, i := range slices.Backward(q.MadeBy(znode.Maker, znode.Created.Earliest)) {
			if q.Contenders[i].Znode == znode {
				return q.Contenders[i].Claimed
			}
		}
	}
	return nil
}
