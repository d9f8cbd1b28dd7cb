package quorum

import (
	"cmp"
	"io"
	"slices"

	"github.com/zkchaos/zkchaos/cluster/internal/link"
	"github.com/zkchaos/zkchaos/history"
	"github.com/zkchaos/zkchaos/internal/server/zab"
)

const packetBuffer = 16 << 10

// packet has no Kind if it is of none that a history names.
type packet struct {
	history.QuorumPacket
	// also is another kind whose traps it springs.
	also string
}

// dialect is one kind of server's protocol, on one connection.
type dialect interface {
	// peek reads the next packet and passes none of it. It fails at the stream's end, and on nonsense.
	peek(*stream) (packet, bool)
	pass(*stream, packet)
}

// conn is one connection from this node's server to its leader. The tap's lock guards it.
type conn struct {
	*Tap
	leader  string
	hangUp  func()
	dialect dialect
	runs    []run
	holder  *Armed
	cut     bool
}

// run stands for the packets of one kind of broadcast since the last that was recorded.
type run struct {
	last history.QuorumPacket
	at   int64
}

// Quorum returns the copier of one connection to leader's quorum port.
func (t *Tap) Quorum(leader string, hangUp func()) link.Copier {
	return (&conn{Tap: t, leader: leader, hangUp: hangUp}).copy
}

func (c *conn) copy(dst io.Writer, src io.Reader, outbound bool) error {
	s := &stream{dst: dst, src: src, buffer: make([]byte, 0, packetBuffer)}
	defer c.change(c.endRuns)
	for d := c.recognise(s, outbound); d != nil; {
		p, ok := d.peek(s)
		if !ok {
			break
		}
		p.From, p.To = c.ends(c.leader, outbound)
		if !c.carry(s, p, func() { d.pass(s, p) }) {
			s.flush()
			c.hangUp()
			_, err := io.Copy(io.Discard, src)
			return err
		}
	}
	return s.passRest()
}

// recognise goes by the learner's first bytes, since the learner speaks first.
func (c *conn) recognise(s *stream, outbound bool) (d dialect) {
	switch {
	case !outbound:
		s.peek(1)
		c.change(func() { d = c.dialect })
		return d
	case s.startsWith(zab.Magic):
		d = &bundled{}
		s.pass(len(zab.Magic))
	case s.startsWith(apacheFollower), s.startsWith(apacheObserver):
		d = &apache{}
	}
	c.change(func() { c.dialect = d })
	return d
}

// carry passes a packet when the traps let it. It reports whether the connection goes on.
func (c *conn) carry(s *stream, p packet, pass func()) bool {
	c.mu.Lock()

	if c.holder != nil {
		c.await(s, func() bool { return c.holder == nil && c.canCross(p) })
	}
	if c.cut || c.closed {
		c.mu.Unlock()
		return false
	}
	trap := c.spring(p)
	p.Held = trap != nil
	c.note(p.QuorumPacket)
	c.mu.Unlock()
	if trap != nil {
		return c.hold(s, trap, p, pass)
	}
	pass()
	return true
}

// await is called under the lock. What came before the packet goes on meanwhile.
func (c *conn) await(s *stream, met func() bool) {
	c.mu.Unlock()
	s.flush()
	c.mu.Lock()
	for !met() && !c.cut && !c.closed {
		c.moved.Wait()
	}
}

func (c *conn) canCross(p packet) bool {
	return !slices.ContainsFunc(c.rules, func(r history.Rule) bool { return r.Drop && r.From == p.From && r.To == p.To })
}

// note records a packet of discovery or synchronisation at once. Those of broadcast are too many, so they are counted.
func (c *conn) note(p history.QuorumPacket) {
	switch counted := p.IsBroadcast(); {
	case p.Held, !counted && p.Kind != "":
		c.endRuns()
		c.record(p, 0)
	case counted && p.Zxid > 0 && p.Kind != history.PacketPing:
		i := slices.IndexFunc(c.runs, func(r run) bool { return r.last.Kind == p.Kind })
		if i < 0 {
			i, c.runs = len(c.runs), append(c.runs, run{})
		}
		p.Count = c.runs[i].last.Count + 1
		c.runs[i] = run{p, c.now()}
	}
}

func (c *conn) endRuns() {
	slices.SortStableFunc(c.runs, func(a, b run) int { return cmp.Compare(a.at, b.at) })
	for _, r := range c.runs {
		c.record(r.last, r.at)
	}
	c.runs = nil
}
