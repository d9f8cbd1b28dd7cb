// Package quorum reads ZAB's packets as they pass one server's relays, records those around
// elections, and springs traps at them. A learner opens the connection to its leader, so both
// directions pass the learner's node. What is in no protocol that it knows, such as TLS, passes unread.
package quorum

import (
	"strconv"
	"sync"
	"time"

	"github.com/zkchaos/zkchaos/history"
)

// A node records a burst of so many packets, and then one in each interval, however fast its server elects.
const (
	recordBurst    = 500
	recordInterval = 100 * time.Millisecond
)

// Tap is one server's. It is safe for concurrent use.
type Tap struct {
	self string
	emit func(history.Event)
	now  func() int64

	mu       sync.Mutex
	moved    sync.Cond // a trap, a rule or closed has changed
	traps    []*Armed
	rules    []history.Rule
	votes    map[[2]string]history.QuorumPacket // the last from one server to another
	restored int64                              // when the whole burst may be recorded again
	closed   bool
}

// New returns the tap of the server named self. now is the clock by which emit stamps events.
func New(self string, emit func(history.Event), now func() int64) *Tap {
	t := &Tap{self: self, emit: emit, now: now, votes: map[[2]string]history.QuorumPacket{}}
	t.moved.L = &t.mu
	return t
}

// SetRules tells the tap of partitions, which a packet that it has held must not cross.
func (t *Tap) SetRules(rules []history.Rule) { t.change(func() { t.rules = rules }) }

// Close ends all that is held. Nothing is recorded after it.
func (t *Tap) Close() { t.change(func() { t.closed = true }) }

func (t *Tap) change(do func()) {
	t.mu.Lock()
	defer t.mu.Unlock()
	do()
	t.moved.Broadcast()
}

// record is called under the lock. at is when the packet passed, if that was earlier.
func (t *Tap) record(p history.QuorumPacket, at int64) {
	now := t.now()
	if t.closed || !p.Held && t.restored-now >= int64(recordBurst*recordInterval) {
		return
	}
	t.restored = max(t.restored, now) + int64(recordInterval)
	t.emit(history.Event{Kind: history.Packet, At: at, Packet: &p})
}

func (t *Tap) ends(peer string, outbound bool) (from, to string) {
	if outbound {
		return t.self, peer
	}
	return peer, t.self
}

func serverName(id int64) string { return "s" + strconv.FormatInt(id, 10) }
