package checker

import (
	"github.com/zkchaos/zkchaos/checker/internal/index"
	"github.com/zkchaos/zkchaos/history"
)

// warning is something on the wire that told a client that its claim is, or may be, void.
type warning struct {
	t, n int64
	what string
	// due is when the claim should have ended because of it, or index.Never.
	due int64
}

// warn gives a claim a grace from a time on.
func warn(g *index.Grant, t, n int64, what string) warning {
	return warning{t, n, what, g.Node.RunFor(max(t, g.Began), index.Grace)}
}

func (w warning) first(other warning) warning {
	if other.due < w.due {
		return other
	}
	return w
}

// warningOf finds what first told a claimant of a loss.
func warningOf(ix *index.Index, g *index.Grant, lost index.Moment) warning {
	if z := g.Basis; z != nil && z.Deleted.Cause == index.Acknowledged && z.Deleted.Op.Conn.Node == g.Node {
		op := z.Deleted.Op
		sign := warn(g, op.Sent, op.N, "it deleted that znode itself")
		// A library that gives up after a reconnect may tell its application a moment later.
		if g.Acquire != nil && g.EndedBy != history.Lost && op.Sent > g.Began && op.Conn.AnswerSeen < g.Acquire.Invoked {
			sign.due = op.Sent
		}
		return sign
	}
	sign, timeout := warning{due: index.Never}, ix.Timeout()
	if s := g.Session; s != nil {
		sign, timeout = expiryWarning(g, s), s.Timeout
		// Earlier connections do not count: the session was seen to outlive them.
		if conn := s.LastConn(); conn != nil {
			sign = sign.first(warn(g, conn.Closed, conn.CloseN, "its connection was closed")).
				first(warn(g, g.Node.RunFor(s.Latest.From, s.Timeout), 0, heardNothing))
		}
		for _, silence := range s.Silences {
			if t := g.Node.RunFor(silence.From, s.Timeout); t < silence.To && silence.To > lost.Earliest {
				sign = sign.first(warn(g, t, 0, heardNothing))
			}
		}
	}
	// With no warning at all, a client has a timeout in which to look, on a server that knows.
	for _, conn := range g.Node.ConnsIn(lost.Latest, g.Until()) {
		if informed := conn.Informed(lost.By, max(lost.Latest, g.Began)); informed != nil {
			due := ix.RunConnected(conn, informed.Seen, timeout+index.Grace)
			sign = sign.first(warning{informed.Seen, informed.ReplyN, "from then on it had a whole session timeout to look on " + conn.Server + ", which knew of the loss", due})
		}
		if conn.Session == g.Session && conn.Closed > lost.Latest {
			sign = sign.first(warn(g, conn.Closed, conn.CloseN, "its connection was closed"))
		}
	}
	return sign
}

const heardNothing = "it had heard nothing for a whole session timeout"

func expiryWarning(g *index.Grant, s *index.Session) warning {
	if refusal := s.Refusal; refusal != nil {
		return warn(g, refusal.AnswerSeen, refusal.AnswerN, refusal.Server+" told it that its session had expired")
	}
	return warning{due: index.Never}
}
