package trace

import (
	"time"

	"github.com/zkchaos/zkchaos/history"
)

// mostQuorumEvents bounds a trace's memory. Those after a first violation give way, and then the oldest.
const mostQuorumEvents = 10_000

// Quorum is what passed between the servers, and what was done to them meanwhile.
type Quorum struct {
	// Events are packets, the servers' processes and the starts of faults.
	Events []Event
	// Writes has, for each epoch, the acknowledgement of its last write.
	Writes map[int64]Event
}

func (tr *Trace) noteQuorum(e *Event) {
	q := &tr.Quorum
	switch {
	case e.isWrite() && e.Zxid > q.Writes[e.Zxid>>32].Zxid:
		if q.Writes == nil {
			q.Writes = map[int64]Event{}
		}
		q.Writes[e.Zxid>>32] = *e
	case e.Kind == history.Packet && e.Packet != nil, e.Kind == history.Process, e.Kind == history.Fault && e.State == history.Begun:
		if len(q.Events) == mostQuorumEvents {
			if len(tr.Cases) > 0 && e.Time > tr.Cases[0].Time+time.Second {
				return
			}
			q.Events = q.Events[1:]
		}
		kept := *e
		if e.Kind == history.Packet && e.At != 0 {
			kept.Time = tr.Since(e.At)
		}
		q.Events = append(q.Events, kept)
	}
}
