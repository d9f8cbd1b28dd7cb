package quorum

import (
	"io"
	"sync/atomic"

	"github.com/zkchaos/zkchaos/cluster/internal/link"
	"github.com/zkchaos/zkchaos/history"
	"github.com/zkchaos/zkchaos/internal/server/zab"
)

// voteBuffer is small, since the bundled server opens a connection for each vote.
const voteBuffer = 256

type voteDecoder func(frame []byte) (vote history.QuorumPacket, looking bool)

// Election returns the copier of one connection to peer's election port. It records each vote
// of a server that is looking for a leader, unless that only repeats its last.
func (t *Tap) Election(peer string, _ func()) link.Copier {
	var decoder atomic.Pointer[voteDecoder] // the opener's first bytes decide it
	return func(dst io.Writer, src io.Reader, outbound bool) error {
		s := &stream{dst: dst, src: src, buffer: make([]byte, 0, voteBuffer)}
		switch {
		case !outbound:
			s.peek(1)
		case s.startsWith(zab.Magic):
			decoder.Store(new(voteDecoder(decodeBundledVote)))
			s.pass(len(zab.Magic))
		case s.startsWith(apacheElection):
			decoder.Store(new(voteDecoder(decodeApacheVote)))
			passApacheHandshake(s)
		}
		for decode := decoder.Load(); decode != nil; s.pass(s.passLength()) {
			frame := s.peekFrame(maxApacheVote)
			if frame == nil {
				break
			}
			if vote, looking := (*decode)(frame); looking {
				vote.Kind = history.PacketVote
				vote.From, vote.To = t.ends(peer, outbound)
				t.noteVote(vote)
			}
		}
		return s.passRest()
	}
}

func (t *Tap) noteVote(vote history.QuorumPacket) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if ends := [2]string{vote.From, vote.To}; t.votes[ends] != vote {
		t.votes[ends] = vote
		t.record(vote, 0)
	}
}
