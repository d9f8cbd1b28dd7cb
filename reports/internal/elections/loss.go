package elections

import (
	"fmt"
	"maps"
	"slices"

	"github.com/zkchaos/zkchaos/history"
	"github.com/zkchaos/zkchaos/reports/internal/format"
	"github.com/zkchaos/zkchaos/reports/internal/trace"
)

// loss is an acknowledged write, and the packet by which a later leader that lacked it gave a learner its own history.
type loss struct {
	write, sync trace.Event
	// won is the vote that elected that leader, and beaten is the last by which the learner stood itself.
	won, beaten *trace.Event
}

// findLoss returns the first loss among events that are in order of time, or nil.
func findLoss(events []trace.Event, writes map[int64]trace.Event) *loss {
	epochs := slices.Sorted(maps.Keys(writes))
	offered, reported := map[string]int64{}, map[string]int64{} // each learner's new epoch, and its last zxid
	votes := map[string]*trace.Event{}                          // each server's last for itself
	for _, e := range events {
		if e.Kind != history.Packet {
			continue
		}
		switch p := e.Packet; p.Kind {
		case history.PacketVote:
			if p.Candidate == p.From {
				votes[p.From] = &e
			}
		case history.PacketLeaderInfo:
			offered[p.To] = p.Epoch
		case history.PacketAckEpoch:
			reported[p.From] = p.Zxid
		case history.PacketDiff, history.PacketSnap, history.PacketTrunc:
			for _, epoch := range epochs {
				write, won := writes[epoch], votes[p.From]
				// A truncation says nothing of the epochs that the learner never had.
				undoes := write.Zxid > p.Zxid && (p.Kind != history.PacketTrunc || epoch == reported[p.To]>>32)
				stoodWithout := won != nil && write.Time < won.Time && write.Zxid > won.Packet.Zxid
				if (undoes || stoodWithout) && epoch < offered[p.To] && write.Time < e.Time {
					return &loss{write: write, sync: e, won: won, beaten: votes[p.To]}
				}
			}
		}
	}
	return nil
}

func (l *loss) proves(e trace.Event) bool {
	return l != nil && slices.ContainsFunc([]*trace.Event{&l.write, &l.sync, l.won, l.beaten}, func(proof *trace.Event) bool { return proof != nil && proof.N == e.N })
}

func (l *loss) String() string {
	p := l.sync.Packet
	text := fmt.Sprintf("%s led without a write that had been acknowledged to %s at %s, with zxid %#x. At %s it sent %s %s.",
		p.From, l.write.Node, format.Moment(l.write.Time), l.write.Zxid, format.Moment(l.sync.Time), p.To, p)
	if l.won == nil || l.beaten == nil {
		return text
	}
	won, beaten := l.won.Packet, l.beaten.Packet
	text += fmt.Sprintf(" It had stood for election with epoch %d and zxid %#x, and %s with epoch %d and zxid %#x.", won.Epoch, won.Zxid, p.To, beaten.Epoch, beaten.Zxid)
	if won.Epoch > beaten.Epoch && won.Zxid < beaten.Zxid {
		text += " The later epoch won over the longer log."
	}
	return text
}
