package server

import (
	"bufio"
	"context"
	"io"
	"math"
	"net"
	"time"

	"github.com/zkchaos/zkchaos/internal/server/zab"
	"github.com/zkchaos/zkchaos/internal/wire"
)

const (
	// voteWithin bounds a vote's connection. A vote that is lost is sent again.
	voteWithin     = 2 * time.Second
	maxVoteSize    = 256
	peerBufferSize = 64 << 10
)

// network is the face that a process shows to its zab.Node.
type network process

// SendVote uses a connection of its own for each vote. One that outlived a
// partition would sit in TCP's backoff long after the partition healed.
func (n *network) SendVote(to zab.ID, v zab.Vote) {
	p := (*process)(n)
	member, listed := p.cfg.Member(int64(to))
	if !listed {
		return
	}
	p.tasks.Go(func() {
		ctx, cancel := context.WithTimeout(p.ctx, voteWithin)
		conn, err := p.machine.Dial(ctx, member.ElectionAddress())
		cancel()
		if err != nil {
			return
		}
		p.use(conn, func(conn net.Conn) {
			_ = conn.SetDeadline(time.Now().Add(voteWithin))
			if _, err := conn.Write(wire.AppendFrame([]byte(zab.Magic), v.Append(nil))); err == nil {
				_, _ = conn.Read(make([]byte, 1)) // The receiver closes first, so that no relay drops the vote.
			}
		})
	})
}

func (p *process) serveVote(conn net.Conn) {
	if !p.readMagic(conn) {
		return
	}
	_ = conn.SetReadDeadline(time.Now().Add(helloWithin))
	payload, err := wire.ReadFrame(conn, nil, maxVoteSize)
	if err != nil {
		return
	}
	if v, err := zab.DecodeVote(payload); err == nil && p.isPeer(v.From) {
		p.with(func() { p.replica.Node.Vote(v) })
	}
}

func (p *process) isPeer(id zab.ID) bool {
	_, listed := p.cfg.Member(int64(id))
	return listed && int64(id) != p.cfg.ID
}

func (p *process) readMagic(conn net.Conn) bool {
	_ = conn.SetReadDeadline(time.Now().Add(helloWithin))
	magic := make([]byte, len(zab.Magic))
	if _, err := io.ReadFull(conn, magic); err != nil {
		return false
	}
	if string(magic) != zab.Magic {
		p.log.Warn("a peer is not a bundled server of this release; Apache ZooKeeper cannot join this ensemble", "peer", conn.RemoteAddr())
		return false
	}
	return conn.SetReadDeadline(time.Time{}) == nil
}

// link implements zab.Link.
type link struct {
	*outbox
	stopDialling context.CancelFunc
}

func (p *process) newLink(stopDialling context.CancelFunc) *link {
	l := &link{p.newOutbox(), stopDialling}
	l.shared = true
	return l
}

func (l *link) Send(m *zab.Message) {
	l.append(func(queued []byte) []byte {
		queued, start := wire.BeginFrame(queued)
		return wire.EndFrame(m.Append(queued), start)
	})
}

func (l *link) Close() {
	l.stopDialling()
	l.outbox.Close()
}

func (n *network) Dial(to zab.ID) zab.Link {
	p := (*process)(n)
	ctx, cancel := context.WithCancel(p.ctx)
	l := p.newLink(cancel)
	l.Write([]byte(zab.Magic))
	member, _ := p.cfg.Member(int64(to))
	p.tasks.Go(func() {
		defer cancel()
		conn, err := p.machine.Dial(ctx, member.QuorumAddress())
		if err != nil {
			p.with(func() { p.replica.Node.Closed(l) })
			return
		}
		p.use(conn, func(conn net.Conn) { p.readMessages(conn, l) })
	})
	return l
}

func (p *process) serveLearner(conn net.Conn) {
	if p.readMagic(conn) {
		p.readMessages(conn, p.newLink(func() {}))
	}
}

func (p *process) readMessages(conn net.Conn, l *link) {
	l.attach(conn)
	defer p.with(func() { p.replica.Node.Closed(l) })
	in := bufio.NewReaderSize(conn, peerBufferSize)
	var m zab.Message
	read := func() bool {
		payload, err := wire.ReadFrame(in, nil, math.MaxInt32)
		return err == nil && m.Decode(payload) == nil && (m.Kind != zab.Join || p.isPeer(m.From))
	}
	for intact := read(); intact && p.enter(); intact = intact && read() {
		p.replica.Node.Receive(l, &m)
		for intact && hasFrame(in) {
			if intact = read(); intact {
				p.replica.Node.Receive(l, &m)
			}
		}
		p.leave()
	}
}
