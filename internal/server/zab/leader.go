package zab

import (
	"slices"
	"time"
)

// lastSafeCounter leaves room for a beat's proposals before the counter would
// run into the epoch.
const lastSafeCounter = 0xf0000000

// peer is a leader's record of one learner.
type peer struct {
	id       ID
	link     Link
	accepted int64    // its epoch when it joined
	report   *Message // its AckEpoch
	heard    time.Duration

	hasHistory             bool
	sent, committed, acked Zxid
	// owed has been waiting for its acknowledgement since owedSince.
	owed      Zxid
	owedSince time.Duration
}

// admit adds the sender of a Join to peers, in place of any earlier link of its.
func (n *Node) admit(peers []*peer, link Link, join *Message) []*peer {
	if i := slices.IndexFunc(peers, func(p *peer) bool { return p.id == join.From }); i >= 0 {
		peers[i].link.Close()
		peers = slices.Delete(peers, i, i+1)
	}
	return append(peers, &peer{id: join.From, link: link, accepted: join.Epoch, heard: n.cfg.Now()})
}

// leader establishes an epoch and then broadcasts in it.
type leader struct {
	*Node
	peers         []*peer
	started, beat time.Duration
	lenient       bool // the last beat came late, and dropped nobody

	epoch    int64       // zero until a quorum has joined
	promised map[ID]bool // the voters that accepted epoch from this leader
	opened   bool        // discovery is over, and the epoch's first entry is proposed

	syncedTo, durable Zxid
	acks              []Zxid // scratch space
}

func (n *Node) lead(joined []*peer) {
	l := &leader{Node: n, peers: joined, started: n.cfg.Now(), beat: n.nextBeat(), promised: map[ID]bool{}}
	n.become(l)
	l.broadcast(l.announcement())
	l.chooseEpoch()
}

func (l *leader) announcement() Vote { return Vote{From: l.cfg.ID, Leading: true} }

func (l *leader) stepDown(why string) {
	l.cfg.Log.Info("stepping down", "epoch", l.epoch, "why", why)
	l.elect(0)
}

func (l *leader) vote(v Vote) {
	if !v.Leading {
		l.net.SendVote(v.From, l.announcement())
	} else if l.epoch == 0 && v.From > l.cfg.ID && l.isVoter(v.From) {
		l.learn(v.From)
	}
}

func (l *leader) peerWithID(id ID) *peer { return l.find(func(p *peer) bool { return p.id == id }) }

func (l *leader) find(match func(*peer) bool) *peer {
	if i := slices.IndexFunc(l.peers, match); i >= 0 {
		return l.peers[i]
	}
	return nil
}

func (l *leader) countVoters(match func(*peer) bool) int {
	count := 0
	for _, p := range l.peers {
		if l.isVoter(p.id) && match(p) {
			count++
		}
	}
	return count
}

func anyPeer(*peer) bool { return true }

func (l *leader) caughtUp(p *peer) bool { return l.opened && p.acked >= opening(l.epoch) }

func (l *leader) receive(link Link, m *Message) {
	if m.Kind == Join {
		l.join(link, m)
		return
	}
	p := l.find(func(p *peer) bool { return p.link == link })
	if p == nil {
		link.Close()
		return
	}
	p.heard = l.cfg.Now()
	switch {
	case m.Kind == AckEpoch && len(m.Ends) > 0:
		l.takeReport(p, *m)
	case m.Kind == Ack && p.hasHistory:
		p.acked = m.Zxid
		l.advance()
	case m.Kind == Forward && l.serving:
		l.app.Forwarded(p.id, m.Data)
	}
}

// advance commits what a quorum has on disk. An entry of an earlier epoch is safe
// only once the opening entry of this one is.
func (l *leader) advance() {
	l.acks = append(l.acks[:0], l.durable)
	for _, p := range l.peers {
		if l.isVoter(p.id) {
			l.acks = append(l.acks, p.acked)
		}
	}
	needed := l.acksNeeded()
	if len(l.acks) < needed {
		return
	}
	slices.Sort(l.acks)
	if safe := l.acks[len(l.acks)-needed]; safe >= opening(l.epoch) {
		l.commit(safe)
		l.setServing(true)
	}
}

func (l *leader) flush() {
	if !l.opened {
		return
	}
	last, committed := l.log.last(), l.log.lastApplied()
	for _, p := range l.peers {
		if p.hasHistory && (p.sent != last || p.committed != committed) {
			p.link.Send(&Message{Kind: Propose, Zxid: committed, Entries: l.log.after(p.sent)})
			p.sent, p.committed = last, committed
		}
	}
	if l.syncedTo != last {
		l.syncedTo = last
		l.whenDurable(func() {
			l.durable = last
			l.advance()
		})
	}
}

func (l *leader) deadline() time.Duration { return l.beat }

func (l *leader) tick() {
	// A leader that was itself stalled has not yet read what its learners sent meanwhile.
	// It gives them one more beat and, like Apache's, serves clients until then.
	l.lenient = !l.lenient && l.cfg.Now()-l.beat > l.cfg.Tick
	l.beat = l.nextBeat()
	l.peers = slices.DeleteFunc(l.peers, func(p *peer) bool {
		if !l.lenient && l.isOverdue(p) {
			l.cfg.Log.Info("dropping a learner that is silent or behind", "server", p.id)
			p.link.Close()
			return true
		}
		p.link.Send(&Message{Kind: Ping})
		return false
	})
	age := l.cfg.Now() - l.started
	switch {
	case l.epoch == 0 && age > l.cfg.SyncLimit:
		l.stepDown("no quorum joined")
	case l.epoch == 0:
		l.broadcast(l.announcement())
	case !l.serving && age > l.cfg.InitLimit && l.quorum() > 1:
		l.stepDown("no quorum caught up within initLimit")
	case l.log.last().Counter() > lastSafeCounter && l.serving:
		l.stepDown("the epoch has run out of zxids")
	default:
		l.checkQuorum()
	}
}

func (l *leader) isOverdue(p *peer) bool {
	now, limit := l.cfg.Now(), l.cfg.SyncLimit
	if p.hasHistory && !l.caughtUp(p) {
		limit = l.cfg.InitLimit
	}
	if p.acked >= p.owed {
		p.owed, p.owedSince = p.sent, now
	}
	return now-p.heard > limit || now-p.owedSince > limit
}

func (l *leader) checkQuorum() {
	counts := anyPeer
	if l.serving {
		counts = l.caughtUp
	}
	if l.epoch != 0 && 1+l.countVoters(counts) < l.votersNeeded() {
		l.stepDown("lost its quorum")
	}
}

func (l *leader) closed(link Link) {
	l.peers = slices.DeleteFunc(l.peers, func(p *peer) bool { return p.link == link })
	l.checkQuorum()
}

func (l *leader) leave() {
	for _, p := range l.peers {
		p.link.Close()
	}
}
