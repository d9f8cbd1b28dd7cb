package quorum

import (
	"bytes"
	"io"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/iotest"
	"testing/synctest"

	"github.com/zkchaos/zkchaos/cluster/internal/link"
	"github.com/zkchaos/zkchaos/history"
	"github.com/zkchaos/zkchaos/internal/wire"
)

func apachePacket(kind int32, zxid int64, data string) string {
	return string(wire.AppendInt32(wire.AppendString(wire.AppendInt64(wire.AppendInt32(nil, kind), zxid), data), -1))
}

var (
	followerInfo = apachePacket(11, 1<<32, "id")
	ackEpoch     = apachePacket(18, 1<<32|5, "\x00\x00\x00\x01")
	newLeader    = apachePacket(10, 3<<32, "config")
	ack          = apachePacket(3, 3<<32, "")
	upToDate     = apachePacket(12, -1, "")
	ping         = apachePacket(5, 3<<32, "")
)

// wires is s1's tap on one connection to s2. It is used in a synctest bubble.
type wires struct {
	*Tap
	up, down *direction
	recorded []string
	hungUp   bool
}

type direction struct {
	in      chan string
	pending string
	mu      sync.Mutex
	out     bytes.Buffer
}

func (d *direction) Read(p []byte) (int, error) {
	if d.pending == "" {
		if d.pending = <-d.in; d.pending == "" {
			return 0, io.EOF
		}
	}
	size := copy(p, d.pending)
	d.pending = d.pending[size:]
	return size, nil
}

func (d *direction) Write(p []byte) (int, error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.out.Write(p)
}

func (d *direction) send(packets ...string) {
	d.in <- strings.Join(packets, "")
	synctest.Wait()
}

func (d *direction) want(t *testing.T, packets ...string) {
	t.Helper()
	synctest.Wait()
	if want := strings.Join(packets, ""); d.out.String() != want {
		t.Errorf("%q arrived, want %q", d.out.String(), want)
	}
}

func connect(t *testing.T, port func(*Tap, string, func()) link.Copier, reader func(io.Reader) io.Reader) *wires {
	w := &wires{up: &direction{in: make(chan string, 9)}, down: &direction{in: make(chan string, 9)}}
	w.Tap = New("s1", func(e history.Event) { w.recorded = append(w.recorded, e.Packet.From+" "+e.Packet.String()) }, func() int64 { return 1 })
	copier := port(w.Tap, "s2", func() { w.change(func() { w.hungUp = true }) })
	for _, d := range []*direction{w.up, w.down} {
		go func() { _ = copier(d, reader(d), d == w.up) }()
	}
	t.Cleanup(func() { w.Close(); close(w.up.in); close(w.down.in) })
	return w
}

func whole(r io.Reader) io.Reader { return r }

func TestApachesSynchronisationIsRecordedAndPassesUnchangedHoweverItIsSplit(t *testing.T) {
	for _, reader := range []func(io.Reader) io.Reader{whole, iotest.OneByteReader} {
		synctest.Test(t, func(t *testing.T) {
			w := connect(t, (*Tap).Quorum, reader)
			withIdentity := strings.TrimSuffix(apachePacket(1, -1, "write"), "\xff\xff\xff\xff") + "\x00\x00\x00\x01\x00\x00\x00\x02ip\x00\x00\x00\x03::1"
			catchUp := []string{
				apachePacket(15, 2<<32|7, ""), strings.Repeat("a tree", packetBuffer/2), snapshotEnd,
				apachePacket(2, 2<<32|8, "a"), apachePacket(2, 2<<32|9, strings.Repeat("b", 2*packetBuffer)), newLeader,
			}
			w.up.send(followerInfo, ackEpoch)
			w.down.send(catchUp...)
			w.up.send(withIdentity, ack)
			w.down.send(ping, upToDate)
			w.up.want(t, followerInfo, ackEpoch, withIdentity, ack)
			w.down.want(t, append(catchUp, ping, upToDate)...)
			if want := []string{
				"s1 FOLLOWERINFO (epoch 1)", "s1 ACKEPOCH (epoch 1, zxid 0x100000005)", "s2 SNAP (zxid 0x200000007)",
				"s2 PROPOSAL ×2 (zxid 0x200000009)", "s2 NEWLEADER (epoch 3)", "s1 ACKNEWLEADER (zxid 0x300000000)", "s2 UPTODATE",
			}; !slices.Equal(w.recorded, want) {
				t.Errorf("recorded %q", w.recorded)
			}
		})
	}
}

func TestAnotherProtocolPassesAtOnce(t *testing.T) {
	for _, port := range []func(*Tap, string, func()) link.Copier{(*Tap).Quorum, (*Tap).Election} {
		synctest.Test(t, func(t *testing.T) {
			w := connect(t, port, whole)
			w.up.send("\x16")
			w.down.send("\x00")
			w.up.want(t, "\x16")
			w.down.want(t, "\x00")
		})
	}
}

func TestAVoteIsRecordedWhenItChangesAndOnlySoOften(t *testing.T) {
	vote := func(state int32, candidate, zxid int64) string {
		body := wire.AppendInt32(nil, state)
		for _, number := range []int64{candidate, zxid, 1, 3} {
			body = wire.AppendInt64(body, number)
		}
		return string(wire.AppendFrame(nil, body))
	}
	synctest.Test(t, func(t *testing.T) {
		w := connect(t, (*Tap).Election, whole)
		w.up.send(apacheElection+"\x00"+string(wire.AppendString(wire.AppendInt64(nil, 1), "host:3888")), vote(0, 1, 5), vote(0, 1, 5), vote(1, 3, 5))
		w.down.send(vote(0, 2, 6))
		if want := []string{"s1 VOTE for s1 (epoch 3, zxid 0x5)", "s2 VOTE for s2 (epoch 3, zxid 0x6)"}; !slices.Equal(w.recorded, want) {
			t.Errorf("recorded %q", w.recorded)
		}
		w.down.send(strings.Repeat(vote(0, 1, 5)+vote(0, 2, 6), recordBurst))
		if len(w.recorded) != recordBurst {
			t.Errorf("recorded %d votes in no time", len(w.recorded))
		}
	})
}

func TestATrapHoldsItsPacketAndBothDirections(t *testing.T) {
	cut := []history.Rule{{From: "s2", To: "s1", Drop: true}}
	for name, c := range map[string]struct {
		act      func(*wires, *Armed)
		down, up string
		hungUp   bool
	}{
		"held":                 {func(*wires, *Armed) {}, "", "", false},
		"delivered":            {func(_ *wires, a *Armed) { a.Deliver() }, newLeader, "", false},
		"finished":             {func(_ *wires, a *Armed) { a.Finish() }, newLeader + upToDate, ack, false},
		"dropped":              {func(_ *wires, a *Armed) { a.Drop(); a.Finish() }, "", "", true},
		"delivered, then cut":  {func(_ *wires, a *Armed) { a.Deliver(); a.Disconnect() }, newLeader, "", true},
		"reset":                {func(w *wires, a *Armed) { w.Reset("s2"); a.Finish() }, "", "", true},
		"behind a partition":   {func(w *wires, a *Armed) { w.SetRules(cut); a.Finish() }, "", "", false},
		"healed":               {func(w *wires, a *Armed) { w.SetRules(cut); a.Finish(); synctest.Wait(); w.SetRules(nil) }, newLeader + upToDate, ack, false},
		"kept for its leader":  {func(_ *wires, a *Armed) { a.KeepOnly("s2") }, "", "", false},
		"let go for a further": {func(_ *wires, a *Armed) { a.KeepOnly("s3") }, newLeader + upToDate, ack, false},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				w := connect(t, (*Tap).Quorum, whole)
				caught := make(chan history.QuorumPacket, 1)
				w.Arm(Trap{Kind: history.PacketPing, Leaders: []string{"s3"}}, nil)
				armed := w.Arm(Trap{Kind: history.PacketNewLeader, Leaders: []string{"s2"}, Skip: 1}, func(p history.QuorumPacket) { caught <- p })
				w.up.send(followerInfo)
				w.down.send(ping, newLeader, newLeader, upToDate)
				w.up.send(ack)
				if p := <-caught; p.From != "s2" || p.Epoch != 3 || !p.Held {
					t.Errorf("caught %+v", p)
				}
				c.act(w, armed)
				w.down.want(t, ping, newLeader, c.down)
				if w.up.want(t, followerInfo, c.up); w.hungUp != c.hungUp {
					t.Errorf("hung up: %v", w.hungUp)
				}
			})
		})
	}
}
