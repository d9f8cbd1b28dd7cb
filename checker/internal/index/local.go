package index

import "sort"

// EphemeralOnLocalSession is the error of servers that have local sessions, and do not upgrade them.
const EphemeralOnLocalSession = -120

// followLocal takes in a reply on a session that may be local. It becomes global
// to make an ephemeral, and until then its close is no transaction.
func (s *Session) followLocal(op *Op) {
	if op.Verb == CloseLocalSession && op.Err == 0 && op.Answered < s.Ended.Latest {
		s.Ended.Latest, s.Ended.N = op.Answered, op.ReplyN
	}
	for call := range op.Calls {
		if call.Verb == Create && call.Ephemeral() && op.Ordered() {
			s.Local = false
		}
	}
}

// outlivesSession reports whether a write may land after its session's end. With local sessions the leader
// takes one that it does not know for another server's, and refuses it nothing but ephemerals.
func (ix *Index) outlivesSession(call *Call) bool {
	return ix.Header.LocalSessions && (call.Verb != Create || !call.Ephemeral())
}

// boundOutliving gives such writes a healthy grace from their session's end. A local
// session that another server has refused lives on at its own until it expires there.
func (ix *Index) boundOutliving(s *Session) {
	end, length := s.Ended.Latest, Grace
	if s.Refusal != nil {
		end = min(end, s.Refusal.Answered)
	}
	if s.Local {
		length += s.Timeout + ix.Tick()
	}
	if end == Never {
		return
	}
	part, over := ix.HealthyPart(end, ix.End, length)
	sent := ix.clock.sent
	next := sort.Search(len(sent), func(i int) bool { return sent[i].t > part.To })
	for _, w := range s.unknown {
		if over && next < len(sent) && ix.outlivesSession(w.Call) {
			w.Landing.byThen(sent[next].zxid, ix.CommittedBy(sent[next].zxid), w.Op.N)
		}
	}
}
