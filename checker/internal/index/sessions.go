package index

// endSessions bounds the end of each session, and lets that bound its ephemerals.
func (ix *Index) endSessions() {
	for _, session := range ix.Sessions {
		ended := &session.Ended
		for _, conn := range session.Conns {
			if n := len(conn.Ops); n > 0 && conn.Ops[n-1].Verb == CloseSession && conn.Ops[n-1].Ordered() {
				ended.byThen(conn.Ops[n-1].Zxid, ix.CommittedBy(conn.Ops[n-1].Zxid), conn.Ops[n-1].ReplyN)
			}
		}
		for _, znode := range session.Ephemerals {
			if gone := znode.Deleted; gone.Cause == SessionEnd {
				ended.byThen(gone.By, gone.Latest, gone.N)
			}
		}
		if session.LastWrite != nil {
			ended.After = session.LastWrite.Zxid
		}
		ended.Earliest = ix.earliestEnd(session)
		for _, znode := range session.Ephemerals {
			ix.takeAlong(znode, *ended)
		}
		if refused := session.Refused; refused != nil && refused.Answered < ended.Latest {
			ended.Latest, ended.N = refused.Answered, refused.AnswerN
		}
	}
}

func (m *Moment) byThen(zxid, t, n int64) {
	if zxid < m.By {
		m.By, m.Latest, m.N = zxid, t, n
	}
}

// takeAlong narrows an ephemeral's deletion to the end of its session.
func (ix *Index) takeAlong(znode *Znode, ended Moment) {
	gone, path := znode.Deleted, znode.Path
	if gone.After >= ended.By {
		znode.Outlived = !znode.Contested()
		return
	}
	if !gone.Happened() && ended.Happened() {
		gone.Cause = SessionEnd
		path.Changes, path.Parent.ChildChanges = append(path.Changes, gone), append(path.Parent.ChildChanges, gone)
	}
	if gone.Cause != SessionEnd && gone.Cause != Settled {
		return
	}
	gone.byThen(ended.By, ended.Latest, ended.N)
	earliest := ended.Earliest
	for _, d := range path.Doubtful {
		if d.Call.Verb == Delete {
			earliest = min(earliest, d.Op.Passed)
		}
	}
	gone.Earliest = min(max(gone.Earliest, earliest), gone.Latest)
}

// earliestEnd is the first time at which a correct server could have ended the session.
//
// It lived when it last wrote. Beyond that it is safe for a timeout after each request
// that surely reached the leader in time, which an answer alone does not prove:
// followers pass activity on later, and only while the ensemble is whole.
func (ix *Index) earliestEnd(session *Session) int64 {
	if session.Node == nil || session.Node.Client == nil {
		return 0
	}
	opening := session.Conns[0]
	alive := opening.Handshake
	if session.LastWrite != nil {
		alive = max(alive, session.LastWrite.Sent)
	}
	safe := alive
	if ix.Calm(opening.Handshake, opening.Answered) {
		safe = max(safe, opening.Handshake+session.Timeout)
	}
	lag := ix.Tick() + Grace
	for _, conn := range session.Conns {
		for _, op := range conn.Ops {
			if op.Answered <= safe-lag && op.Sent+session.Timeout > safe && op.Err > SessionExpired && ix.Calm(op.Sent, op.Answered+lag) {
				safe = op.Sent + session.Timeout
			}
		}
	}
	if session.Close != nil {
		safe = min(safe, session.Close.Passed)
	}
	for _, fault := range ix.Faults {
		if fault.Verb == "clock" && fault.Healed > alive-session.Timeout {
			safe = min(safe, fault.Begun)
		}
	}
	return max(alive, safe)
}
