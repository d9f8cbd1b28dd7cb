package agent

import (
	"github.com/zkchaos/zkchaos/cluster/internal/quorum"
	"github.com/zkchaos/zkchaos/history"
)

func (s *server) arm(id int64, trap quorum.Trap) {
	s.traps.Store(id, s.packets.Arm(trap, func(caught history.QuorumPacket) {
		s.harness.Send(Message{Sprung: &Sprung{TrapID: id, Packet: caught}})
	}))
}

// act does nothing to a trap that is finished.
func (s *server) act(request Request) {
	found, ok := s.traps.Load(request.TrapID)
	if !ok {
		return
	}
	switch armed := found.(*quorum.Armed); request.Verb {
	case Deliver:
		armed.Deliver()
	case Drop:
		armed.Drop()
	case Disconnect:
		armed.Disconnect()
	case KeepOnly:
		armed.KeepOnly(request.Text)
	default:
		armed.Finish()
		s.traps.Delete(request.TrapID)
	}
}
