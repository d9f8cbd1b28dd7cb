package index

import "slices"

// Session is one ZooKeeper session.
type Session struct {
	ID      int64
	Node    *Node // that opened it, on the connection Opening; nil if no tap saw that
	Opening *Conn
	Timeout int64 // as negotiated, in nanoseconds
	// Local is set while only the server that opened it may know of it.
	Local bool
	// Conns are all that were granted the session, the probe's included.
	Conns []*Conn
	// Refusal is the first connection on which Node was told "expired", or nil. The
	// client could first know at its AnswerSeen.
	Refusal *Conn
	// Next is the session that Node opened after this one, or nil.
	Next *Session
	// Close is the first closeSession that anyone sent for it, or nil.
	Close *Op
	// Ended bounds the transaction that ended it, as shown by a closeSession or by
	// its ephemerals. A refusal sets only Latest and N, since it carries no zxid.
	// Earliest is the first time at which a correct server could have ended it.
	Ended Moment
	// LastWrite is the last write of the session that the leader put in order, or nil.
	LastWrite  *Op
	Ephemerals []*Znode
	// Silences are those of more than half a timeout; a healthy client pings more often.
	// Latest is the one that has lasted since the last frame, however short.
	Silences []Silence
	Latest   Silence

	unknown []*UnknownWrite // that may yet land
	// safe is a time until which no correct server could end the session, by the replies up to counted.
	safe, counted int64
}

// Silence is a time in which a session's client was handed no frame, after the last one on Conn.
type Silence struct {
	Interval
	Conn *Conn
	// Asked is the first request that the client sent on Conn in that time, or nil.
	Asked *Op
}

func (b *builder) session(id int64) *Session {
	session := b.sessions[id]
	if session == nil {
		session = &Session{ID: id, Timeout: b.Timeout(), Ended: Moment{Zxids: Zxids{By: Never}, Latest: Never}}
		b.sessions[id] = session
		b.Sessions = append(b.Sessions, session)
	}
	return session
}

// OfClient reports whether a client opened the session.
func (s *Session) OfClient() bool { return s.Node != nil && s.Node.Client != nil }

// LastConn returns the last connection on which the session's own client was handed it, or nil.
func (s *Session) LastConn() *Conn {
	for _, conn := range slices.Backward(s.Conns) {
		if conn.Node == s.Node && conn.AnswerSeen != Never {
			return conn
		}
	}
	return nil
}

func (s *Session) open(conn *Conn, timeout int64) {
	s.Node, s.Opening, s.Timeout = conn.Node, conn, timeout
	if before := conn.Node.session; before != nil {
		before.Next = s
	}
	conn.Node.session = s
}

func (s *Session) hear(conn *Conn, t int64) {
	if last := s.Latest; last.Conn != nil && t-last.From > s.Timeout/2 {
		last.To = t
		s.Silences = append(s.Silences, last)
	}
	s.Latest = Silence{Interval: Interval{t, Never}, Conn: conn}
}

func (s *Session) ask(op *Op) {
	if s.Latest.Asked == nil && s.Latest.Conn == op.Conn {
		s.Latest.Asked = op
	}
}

// sessionWrote takes in a write that the leader put in order. What the session had sent before
// it has landed by then or never will, since the leader takes requests from one server only.
func (ix *Index) sessionWrote(s *Session, op *Op) {
	if op.Verb != CloseSession {
		s.LastWrite = op
	} else if op.Zxid < s.Ended.By {
		s.Ended.By, s.Ended.Latest, s.Ended.N = op.Zxid, op.Answered, op.ReplyN
	}
	for _, w := range s.unknown {
		if op.Verb == CloseSession && !ix.outlivesSession(w.Call) || op.Verb != CloseSession && w.Op.Sent < op.Sent && w.Op.Conn.Opened <= op.Conn.Opened {
			w.Landing.byThen(op.Zxid, op.Answered, op.ReplyN)
		}
	}
}

func (m *Moment) byThen(zxid, t, n int64) {
	if zxid < m.By {
		m.By, m.Latest, m.N = zxid, min(m.Latest, t), n
	}
}

// join lists an ephemeral with its session, once that is known.
func (z *Znode) join() {
	if z.Owner != nil && !z.listed {
		z.listed, z.Owner.Ephemerals = true, append(z.Owner.Ephemerals, z)
	}
}

// boundByRefusals ends the time in which a lost write may land. A deposed leader may call a
// session expired that lives on, and any leader may still be committing what came before.
func (ix *Index) boundByRefusals() {
	for _, s := range ix.Sessions {
		if ix.Header.LocalSessions {
			ix.boundOutliving(s)
		}
		if s.Refusal == nil || s.Refusal.RefusedLocal || s.Refusal.Answered > ix.End-Grace || !ix.Healthy(s.Refusal.Opened, s.Refusal.Answered+Grace) {
			continue
		}
		for _, w := range s.unknown {
			w.Landing.Latest = min(w.Landing.Latest, s.Refusal.Answered+Grace)
			w.Removal.Latest = min(w.Removal.Latest, s.Refusal.Answered+Grace)
		}
	}
}

// endSessions bounds the end of each session, and lets that bound its ephemerals and its lost writes.
func (b *builder) endSessions() {
	for _, session := range b.Sessions {
		ended := &session.Ended
		for _, znode := range session.Ephemerals {
			if gone := &znode.Deleted; gone.Cause == SessionEnd {
				ended.byThen(gone.By, gone.Latest, gone.N)
			}
		}
		if ended.Happened() {
			ended.Latest = min(ended.Latest, b.CommittedBy(ended.By))
		}
		if session.LastWrite != nil {
			ended.After = session.LastWrite.Zxid
		}
		ended.Earliest = b.earliestEnd(session)
		for _, znode := range session.Ephemerals {
			b.endWithSession(znode, *ended)
		}
		for _, w := range session.unknown {
			if !b.outlivesSession(w.Call) {
				w.Landing.byThen(ended.By, ended.Latest, ended.N)
			}
			w.Removal.byThen(ended.By, ended.Latest, ended.N)
			w.Removal.Earliest = min(max(w.Op.Passed, ended.Earliest), w.Removal.Latest)
		}
		if refusal := session.Refusal; refusal != nil && refusal.Answered < ended.Latest {
			ended.Latest, ended.N = refusal.Answered, refusal.AnswerN
		}
	}
}

// endWithSession narrows an ephemeral's deletion to the end of its session. Where no reply
// has shown the deletion it is assumed, until the next round looks again.
func (b *builder) endWithSession(znode *Znode, ended Moment) {
	gone, path := &znode.Deleted, znode.Path
	if gone.After >= ended.By {
		znode.Outlived = !znode.MayBeAnothers()
		return
	}
	if !gone.Happened() && ended.Happened() {
		gone.Cause, b.assumed = SessionEnd, append(b.assumed, gone)
		path.Changes, path.Parent.ChildChanges = append(path.Changes, gone), append(path.Parent.ChildChanges, gone)
	}
	if gone.Happened() && gone.Cause != SessionEnd && gone.Cause != Inferred {
		return
	}
	gone.byThen(ended.By, b.CommittedBy(ended.By), ended.N)
	earliest := ended.Earliest
	for _, w := range path.Unknown {
		if w.Call.Verb == Delete && w.MayLand(gone.Zxids) {
			earliest = min(earliest, w.Op.Passed)
		}
	}
	// A server that ended the session too early is judged for that, and may have done it at any time.
	if earliest <= gone.Latest {
		gone.Earliest = max(gone.Earliest, earliest)
	}
	gone.Earliest = min(gone.Earliest, gone.Latest)
}

func (b *builder) retractAssumed() {
	for _, gone := range b.assumed {
		path, isGone := gone.Znode.Path, func(c *Change) bool { return c == gone }
		path.Changes, path.Parent.ChildChanges = slices.DeleteFunc(path.Changes, isGone), slices.DeleteFunc(path.Parent.ChildChanges, isGone)
		gone.Cause = Unexplained
	}
	b.assumed = nil
}

// earliestEnd is the first time at which a correct server could have ended the session.
//
// It lived when it last wrote. Beyond that it is safe for a timeout after each request
// that surely reached the leader in time, which an answer alone does not prove:
// followers pass activity on later, and only while the ensemble is whole. It was in time
// if the session was safe until then, or is known to have been unexpired afterwards.
func (ix *Index) earliestEnd(s *Session) int64 {
	if !s.OfClient() {
		return 0
	}
	alive := s.Opening.Handshake
	if s.LastWrite != nil {
		alive = max(alive, s.LastWrite.Sent)
	}
	if s.counted == 0 && ix.Healthy(s.Opening.Handshake, s.Opening.Answered) {
		s.safe = s.Opening.Handshake + s.Timeout
	}
	lag := ix.Tick() + Grace
	// What shows that a request was in time may come a round after it.
	known := Window{s.counted - s.Timeout, ix.End - lag}
	if ix.Window.Last() {
		known.To = Never
	}
	// Nothing after the first sign of its end protects it: a deposed leader may refuse a session that lives on.
	ended := s.Ended.Latest
	if s.Refusal != nil {
		ended = min(ended, s.Refusal.Answered)
	}
	known.To = min(known.To, ended)
	seen := Window{known.From, min(ix.End, ended)}
	unexpired := max(alive, ix.lastUnexpired(s, seen))
	for _, conn := range s.Conns {
		if seen.Has(conn.Answered+Grace) && s.renewedOn(conn) && ix.Healthy(conn.Handshake, conn.Answered+Grace) {
			s.safe = max(s.safe, conn.Handshake+s.Timeout)
		}
		for _, op := range conn.RepliesIn(known) {
			if op.Answered <= max(s.safe, unexpired)-lag && op.Sent+s.Timeout > s.safe && op.Err > SessionExpired && ix.Healthy(op.Sent, op.Answered+lag) {
				s.safe = op.Sent + s.Timeout
			}
		}
	}
	s.counted = max(s.counted, known.To)
	safe := max(s.safe, ix.safeInEpoch(s, ended))
	if s.Close != nil {
		safe = min(safe, s.Close.Passed)
	}
	for _, fault := range ix.Faults {
		if fault.Verb == "clock" && fault.Healed > alive-s.Timeout {
			safe = min(safe, fault.Begun)
		}
	}
	return max(alive, safe)
}

// lastUnexpired returns a time at which the leader had not decided to expire the session, by the
// replies in a window. A follower answers for such a session until the close is committed,
// which in healthy time takes less than a grace.
func (ix *Index) lastUnexpired(s *Session, w Window) (t int64) {
	for _, conn := range s.Conns {
		for _, op := range slices.Backward(conn.RepliesIn(w)) {
			if from := op.Sent - Grace; !conn.ReadOnly && op.Err > SessionExpired && ix.Healthy(from, op.Answered) && !ix.Removed(conn.Server, from, op.Answered) {
				t = max(t, from)
				break
			}
		}
	}
	return t
}

// renewedOn reports whether a leader reset the session's timer for a connection. Unlike a ping, a
// reattach is granted only once the leader has done so. Apache may grant one in the instant
// between picking a session to expire and marking it, so the connection must last a grace.
func (s *Session) renewedOn(conn *Conn) bool {
	if conn.Node != s.Node || conn.Asked != s.ID || conn.ReadOnly || len(conn.Replies) == 0 {
		return false
	}
	last := conn.Replies[len(conn.Replies)-1]
	return last.Err > SessionExpired && last.Sent-Grace >= conn.Answered
}

// safeInEpoch returns until when a reattach kept the session safe, healthy or not. The leader that
// granted it may have been deposed already, but not if the session ended in that leader's epoch.
// No connection outlasts its server's leader, so none of its replies is from a later epoch.
func (ix *Index) safeInEpoch(s *Session, ended int64) (safe int64) {
	if !s.Ended.Happened() {
		return 0
	}
	for _, conn := range s.Conns {
		if conn.Answered < ended && s.renewedOn(conn) && epochOf(conn.Replies[len(conn.Replies)-1].Zxid) >= epochOf(s.Ended.By) {
			safe = max(safe, conn.Handshake+s.Timeout)
		}
	}
	// A refusal may be a deposed leader's, so it proves nothing unless the tree bears it out.
	if s.Refusal != nil && ix.CommittedBy(s.Ended.By) >= safe {
		return min(safe, s.Refusal.Answered)
	}
	return safe
}
