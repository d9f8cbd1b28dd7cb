package index

import (
	"cmp"
	"slices"
	"sort"
)

// Conn is one connection of a client or the probe. Times that did not come are Never.
type Conn struct {
	Node   *Node
	Server string
	N      int64
	Opened int64

	// The handshake: when it reached the tap, and the session and last zxid that it named.
	HandshakeN, Handshake int64
	Asked, LastZxid       int64
	// HandshakeHeld is set if a fault kept the handshake waiting in the tap.
	HandshakeHeld bool
	// Its answer: when it reached the tap, and when it was passed on to the client.
	AnswerN, Answered, AnswerSeen int64
	// Session is the one that the server granted, and Refused the one that it called expired.
	Session, Refused *Session
	// ReadOnly is set if a server with no quorum granted it, and RefusedLocal if the refused session may have been local.
	ReadOnly, RefusedLocal bool

	CloseN, Closed int64
	ClosedBy       string

	// Replies are the answered requests, pings too, in the order answered. Of the past only a few are kept.
	Replies       []*Op
	Unanswered    []*Op // once it is closed, or in the last round
	Rewatches     []*Op // its setWatches requests
	Notifications []*Notification

	// Swallowed is set if a trap dropped one of its frames.
	Swallowed bool

	// waits are the times in which the client waited long for a frame, and from stuck on
	// it waited for one that never came.
	waits []Interval
	stuck int64
}

// Notification is a watch's event.
type Notification struct {
	N, T int64
	Type string
	Path *Path
}

// slowAnswer is how long a frame may take before the wait for it is not the client's own time.
const slowAnswer = Grace / 10

func (c *Conn) waited(from, to int64) {
	if to-from <= slowAnswer {
		return
	}
	for n := len(c.waits); n > 0 && c.waits[n-1].To >= from; n-- {
		from, c.waits = min(from, c.waits[n-1].From), c.waits[:n-1]
	}
	c.waits = append(c.waits, Interval{from, to})
}

// RepliesIn returns the replies that came in a window.
func (c *Conn) RepliesIn(w Window) []*Op {
	after := func(t int64) int {
		return sort.Search(len(c.Replies), func(i int) bool { return c.Replies[i].Answered > t })
	}
	return c.Replies[after(w.From):after(max(w.From, w.To))]
}

// Informed returns the first reply from a time on that showed the client a server at or past zxid, or nil.
func (c *Conn) Informed(zxid, notBefore int64) *Op {
	for _, op := range c.RepliesIn(Window{notBefore - 1, Never}) {
		if op.Seen != Never && op.Zxid >= zxid {
			return op
		}
	}
	return nil
}

// RunConnected returns when the client, from a time on, had run for so long on this
// connection: time spent waiting for a slow server does not count. It may be Never.
func (ix *Index) RunConnected(c *Conn, from, length int64) int64 {
	t := runFor(merged(slices.Concat(endingAfter(c.waits, from), endingAfter(c.Node.stops, from))), from, length)
	if t >= min(c.Closed, c.stuck) || c.Node.Died(from, t) {
		return Never
	}
	return t
}

// ConnsIn returns the node's connections that had a session at some time in [from, to].
func (n *Node) ConnsIn(from, to int64) (conns []*Conn) {
	opened := sort.Search(len(n.Conns), func(i int) bool { return n.Conns[i].Opened > to })
	for _, conn := range n.Conns[:opened] {
		if conn.Session != nil && conn.AnswerSeen <= to && conn.Closed >= from {
			conns = append(conns, conn)
		}
	}
	return conns
}

// ConnAt returns the connection on which the node had a session all through [from, to], or nil.
func (n *Node) ConnAt(from, to int64) *Conn {
	for _, conn := range slices.Backward(n.ConnsIn(from, from)) {
		if conn.Closed > to {
			return conn
		}
	}
	return nil
}

// SessionAt returns the session of the node's last write by a time, or else the last that
// it had been granted, or nil. A program may have several at once.
func (n *Node) SessionAt(t int64) (session *Session) {
	wrote := int64(-1)
	for _, conn := range slices.Backward(n.Conns) {
		if conn.Session == nil || conn.AnswerSeen > t || conn.Closed < wrote {
			continue
		}
		session = cmp.Or(session, conn.Session)
		for _, op := range slices.Backward(conn.RepliesIn(Window{wrote, t})) {
			if op.TookEffect() && op.Verb != CloseSession {
				session, wrote = conn.Session, op.Answered
				break
			}
		}
	}
	return session
}
