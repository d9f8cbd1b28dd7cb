package replica

import (
	"crypto/subtle"
	"time"

	"github.com/zkchaos/zkchaos/internal/server/session"
	"github.com/zkchaos/zkchaos/internal/server/zab"
	"github.com/zkchaos/zkchaos/internal/wire"
)

func millis(ms int32) time.Duration { return time.Duration(ms) * time.Millisecond }

func (r *Replica) startLeading() {
	now := r.env.Clock.Now()
	r.tracker, r.nextReap = session.NewTracker(r.cfg.Tick, r.env.Bug), now+r.cfg.ReapInterval
	for _, s := range r.tree.Sessions() {
		r.tracker.Add(s.ID, millis(s.TimeoutMs), now)
	}
	r.afterTimersStart()
}

// takeForwarded decides what only the leader knows: the time, and where each session is.
func (r *Replica) takeForwarded(from zab.ID, data []byte) {
	e := decodeEnvelope(data)
	e.timeMs = r.env.Clock.Wall().UnixMilli()
	switch e.kind {
	case kindWrite, kindSync:
		if r.isStray(e.session, from) {
			e.refusal = wire.SessionMoved
		}
	case kindOpen:
		r.tracker.Add(e.session, millis(e.timeoutMs), r.env.Clock.Now())
		r.tracker.Move(e.session, from)
	case kindClose:
		r.tracker.Remove(e.session)
	case kindAttach:
		if r.knowsPassword(e.session, e.body) && r.tracker.Touch(e.session, millis(e.timeoutMs), r.env.Clock.Now()) {
			r.tracker.Move(e.session, from)
		} else {
			e.refusal = wire.SessionExpired
		}
	case kindTouch:
		for d := wire.NewDecoder(e.body); d.Len() > 0; {
			r.tracker.Touch(d.Int64(), millis(d.Int32()), r.env.Clock.Now())
		}
		return
	case kindReap:
	default:
		return
	}
	if e.kind == kindSync || e.kind == kindAttach {
		r.Node.Answer(from, e.stamp(data))
		return
	}
	r.stats.proposalSize.add(len(data))
	r.Node.Propose(e.stamp(data))
}

func (r *Replica) knowsPassword(id int64, password []byte) bool {
	s := r.tree.Session(id)
	return s != nil && subtle.ConstantTimeCompare(s.Password, password) == 1
}

func (r *Replica) expireSessions() {
	for _, id := range r.tracker.Expire(r.env.Clock.Now()) {
		r.env.Log.Info("expiring", "session", hex(id))
		r.forward(envelope{kind: kindClose, session: id})
	}
}

func (r *Replica) reapNodes() {
	if now := r.env.Clock.Now(); now >= r.nextReap {
		r.nextReap = now + r.cfg.ReapInterval
		for _, path := range r.tree.Reapable(r.env.Clock.Wall().UnixMilli()) {
			r.forward(envelope{kind: kindReap, body: []byte(path)})
		}
	}
}

func (r *Replica) forward(e envelope) { r.Node.Forward(e.encode()) }

// touch keeps c's session alive: at once on the leader, and elsewhere at its next heartbeat.
func (r *Replica) touch(c *Conn, now time.Duration) {
	if r.tracker != nil {
		r.tracker.Touch(c.caller.Session, millis(c.timeoutMs), now)
	} else if !c.touched {
		c.touched = true
		r.touched = append(r.touched, c)
	}
}

func (r *Replica) reportTouches() {
	if len(r.touched) == 0 {
		return
	}
	var body []byte
	for _, c := range r.touched {
		c.touched = false
		body = wire.AppendInt32(wire.AppendInt64(body, c.caller.Session), c.timeoutMs)
	}
	r.touched = nil
	r.forward(envelope{kind: kindTouch, body: body})
}
