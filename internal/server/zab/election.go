package zab

import (
	"slices"
	"time"
)

const (
	// resendEvery makes up for lost votes.
	resendEvery = 100 * time.Millisecond
	// settleFor lets a better candidate be heard once a quorum agrees.
	settleFor = 20 * time.Millisecond
)

// election looks for a leader: the server with the latest log among a quorum, or
// whoever leads already. It need not be right, since discovery checks its choice.
type election struct {
	*Node
	choice   Vote
	votes    map[ID]Vote // this round's
	joined   []*peer     // servers that chose this one before it knew that it had won
	resendAt time.Duration
	decideAt time.Duration // zero until a quorum agrees
}

// elect starts an election, and keeps quiet for pause.
func (n *Node) elect(pause time.Duration) {
	e := &election{Node: n, resendAt: n.cfg.Now() + pause}
	n.become(e)
	e.startRound(n.round + 1)
	e.tick()
}

func (e *election) startRound(round int64) {
	e.round, e.votes = round, map[ID]Vote{}
	e.choose(Vote{Candidate: e.cfg.ID, Zxid: e.log.last()})
}

func (e *election) choose(v Vote) {
	e.choice = Vote{From: e.cfg.ID, Round: e.round, Candidate: v.Candidate, Zxid: v.Zxid}
	e.votes[e.cfg.ID] = e.choice
	e.decideAt = 0
	if v.Candidate != e.cfg.ID {
		e.leave()
	}
}

func (e *election) deadline() time.Duration {
	if e.decideAt != 0 {
		return min(e.resendAt, e.decideAt)
	}
	return e.resendAt
}

func (e *election) tick() {
	if now := e.cfg.Now(); now >= e.resendAt {
		e.resendAt = now + resendEvery
		e.broadcast(e.choice)
	}
	e.tally()
}

func (e *election) vote(v Vote) {
	switch {
	case !e.isVoter(v.From):
	case v.Leading:
		e.learn(v.From)
	case e.Observer():
	case v.Round < e.round:
		e.net.SendVote(v.From, e.choice)
	default:
		e.consider(v)
	}
}

func (e *election) consider(v Vote) {
	before := e.choice
	if v.Round > e.round {
		e.startRound(v.Round)
	}
	if v.beats(e.choice) {
		e.choose(v)
	}
	_, heardBefore := e.votes[v.From]
	e.votes[v.From] = v
	if e.choice != before {
		e.broadcast(e.choice)
	} else if !heardBefore || e.choice.beats(v) {
		e.net.SendVote(v.From, e.choice)
	}
	e.tally()
}

func (e *election) tally() {
	support := 0
	for _, id := range e.cfg.Voters {
		v, voted := e.votes[id]
		if voted && v.Candidate == e.choice.Candidate || slices.ContainsFunc(e.joined, func(p *peer) bool { return p.id == id }) {
			support++
		}
	}
	now := e.cfg.Now()
	switch {
	case support < e.quorum():
		e.decideAt = 0
	case support == len(e.cfg.Voters) || e.decideAt != 0 && now >= e.decideAt:
		e.decide()
	case e.decideAt == 0:
		e.decideAt = now + settleFor
	}
}

func (e *election) decide() {
	if e.choice.Candidate != e.cfg.ID {
		e.learn(e.choice.Candidate)
		return
	}
	joined := e.joined
	e.joined = nil
	e.lead(joined)
}

func (e *election) receive(link Link, m *Message) {
	if m.Kind != Join || e.choice.Candidate != e.cfg.ID || e.Observer() {
		link.Close()
		return
	}
	e.joined = e.admit(e.joined, link, m)
	e.tally()
}

func (e *election) closed(link Link) {
	e.joined = slices.DeleteFunc(e.joined, func(p *peer) bool { return p.link == link })
}

func (e *election) flush() {}

func (e *election) leave() {
	for _, p := range e.joined {
		p.link.Close()
	}
	e.joined = nil
}
