package checker

import (
	"slices"

	"github.com/zkchaos/zkchaos/checker/internal/index"
	"github.com/zkchaos/zkchaos/history"
)

// warning is the first thing on the wire that told a client that its znode is, or may be, gone.
type warning struct {
	t, n int64 // t is index.Never if nothing did
	what string
	// certain is set where the client needs no grace: it did the deed itself.
	certain bool
}

// due is when a claim should have ended because of the warning.
func (w warning) due(ix *index.Index, claim *index.Claim) int64 {
	if w.certain {
		return w.t
	}
	return ix.RunFor(claim.Node, max(w.t, claim.Began()), index.Grace)
}

func (w warning) first(other warning) warning {
	if other.t < w.t {
		return other
	}
	return w
}

// warningOf finds what told a claimant of its contender's end.
func warningOf(ix *index.Index, contender index.Contender, claim *index.Claim) warning {
	if gone := contender.Deleted; gone.Cause == index.Acknowledged && gone.Op.Conn.Node == claim.Node {
		// A library that gives up after a reconnect may tell its application a moment later.
		deliberate := claim.Acquire != nil && claim.EndedBy != history.Lost && gone.Op.Sent > claim.Began() && gone.Op.Conn.AnswerSeen < claim.Acquire.Invoked
		return warning{gone.Op.Sent, gone.Op.N, "it deleted that node itself", deliberate}
	}
	session := contender.Owner
	if session == nil {
		return warning{t: index.Never}
	}
	sign := expiryWarning(session)
	// Earlier connections do not count: the session was seen to outlive them.
	for _, conn := range slices.Backward(session.Conns) {
		if conn.Node == claim.Node && conn.Session == session && conn.AnswerSeen != index.Never {
			var heard int64
			for t := range conn.Heard {
				heard = max(heard, t)
			}
			return sign.first(warning{t: conn.Closed, n: conn.CloseN, what: "its connection was closed"}).
				first(warning{t: ix.RunFor(claim.Node, heard, session.Timeout), what: "it had heard nothing for a whole timeout"})
		}
	}
	return sign
}

func expiryWarning(session *index.Session) warning {
	if refused := session.Refused; refused != nil {
		return warning{t: refused.AnswerSeen, n: refused.AnswerN, what: refused.Server + " told it that its session had expired"}
	}
	return warning{t: index.Never}
}
