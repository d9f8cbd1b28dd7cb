package link

import (
	"bytes"
	"context"
	"errors"
	"io"
	"net"
	"sync"
	"time"

	"github.com/zkchaos/zkchaos/internal/machine"
)

const (
	// A direction holds at most queueLength writes of chunkSize bytes, 16 MiB. Past
	// that the sender blocks, as it would on a full TCP window.
	chunkSize   = 16 << 10
	queueLength = 1024
	// linger is how long a closed connection waits for the peer to close too.
	// Closing the socket before that could reset it, and lose the last bytes sent.
	linger = 2 * time.Second
)

// Conn is a connection that obeys the rules. One goroutine may read while another
// writes. Close does not block, ends a Read, and still delivers what was written.
type Conn interface {
	io.ReadWriteCloser
	// CloseWrite ends this side's stream, and leaves the other open.
	CloseWrite() error
}

// chunk is one write, or with an error the end of the stream.
type chunk struct {
	data []byte
	err  error
	due  time.Time
}

// conn uses its socket directly, for speed. A direction moves to a queue with a
// goroutine of its own when it is first impaired, and stays there.
type conn struct {
	network *Network
	peer    string
	socket  machine.Conn
	in, out route

	ctx   context.Context // ends with the socket
	abort context.CancelCauseFunc
	open  context.Context // ends at Close too
	close context.CancelCauseFunc

	inbox   chan chunk
	arrived chunk // the part of a chunk that Read has not yet returned

	writing machine.Mutex
	outbox  chan chunk
	closing sync.Once
}

func newConn(n *Network, peer string, socket machine.Conn) *conn {
	c := &conn{network: n, peer: peer, socket: socket, in: route{peer, n.self}, out: route{n.self, peer}}
	c.ctx, c.abort = context.WithCancelCause(n.ctx)
	c.open, c.close = context.WithCancelCause(c.ctx)
	context.AfterFunc(c.ctx, func() {
		socket.Close()
		n.forget(c)
	})
	return c
}

func (c *conn) Read(p []byte) (int, error) {
	if c.inbox == nil {
		size, err := c.socket.Read(p)
		if c.open.Err() != nil {
			return 0, context.Cause(c.open)
		}
		if !c.network.impaired(c.in) {
			return size, err
		}
		c.inbox = make(chan chunk, queueLength)
		c.inbox <- chunk{bytes.Clone(p[:size]), err, c.network.send(c.in)}
		if err == nil {
			go c.receive()
		}
	}
	if len(c.arrived.data) == 0 && c.arrived.err == nil {
		select {
		case next := <-c.inbox:
			if err := c.network.carry(c.open, c.in, next.due); err != nil {
				return 0, err
			}
			c.arrived = next
		case <-c.open.Done():
			return 0, context.Cause(c.open)
		}
	}
	if size := copy(p, c.arrived.data); size > 0 {
		c.arrived.data = c.arrived.data[size:]
		return size, nil
	}
	return 0, c.arrived.err
}

func (c *conn) receive() {
	buffer := make([]byte, chunkSize)
	for {
		size, err := c.socket.Read(buffer)
		if c.open.Err() != nil {
			return
		}
		select {
		case c.inbox <- chunk{bytes.Clone(buffer[:size]), err, c.network.send(c.in)}:
		case <-c.open.Done():
			return
		}
		if err != nil {
			return
		}
	}
}

func (c *conn) Write(p []byte) (int, error) {
	c.writing.Lock()
	defer c.writing.Unlock()
	if c.open.Err() != nil {
		return 0, context.Cause(c.open)
	}
	if !c.queued() {
		return c.socket.Write(p)
	}
	for at := 0; at < len(p); at += chunkSize {
		if err := c.enqueue(bytes.Clone(p[at:min(at+chunkSize, len(p))]), nil); err != nil {
			return at, err
		}
	}
	return len(p), nil
}

// queued reports whether writes go through the outbox, and starts it when they first must.
func (c *conn) queued() bool {
	if c.outbox == nil && c.network.impaired(c.out) {
		c.outbox = make(chan chunk, queueLength)
		go c.transmit()
	}
	return c.outbox != nil
}

func (c *conn) enqueue(data []byte, end error) error {
	select {
	case c.outbox <- chunk{data, end, c.network.send(c.out)}:
		return nil
	case <-c.ctx.Done():
		return context.Cause(c.ctx)
	}
}

func (c *conn) transmit() {
	for {
		select {
		case next := <-c.outbox:
			if c.network.carry(c.ctx, c.out, next.due) != nil {
				return
			}
			// The reader learns of a broken socket, when the rules let it.
			switch {
			case next.err == nil:
				_, _ = c.socket.Write(next.data)
			case errors.Is(next.err, io.EOF):
				_ = c.socket.CloseWrite()
			default:
				c.hangUp()
				return
			}
		case <-c.ctx.Done():
			return
		}
	}
}

func (c *conn) CloseWrite() error {
	c.writing.Lock()
	defer c.writing.Unlock()
	if c.queued() {
		return c.enqueue(nil, io.EOF)
	}
	return c.socket.CloseWrite()
}

func (c *conn) Close() error {
	c.closing.Do(func() {
		c.close(net.ErrClosed)
		_ = c.socket.SetReadDeadline(time.Now())
		go func() {
			c.writing.Lock()
			defer c.writing.Unlock()
			if c.queued() {
				_ = c.enqueue(nil, net.ErrClosed)
			} else {
				c.hangUp()
			}
		}()
	})
	return nil
}

func (c *conn) hangUp() {
	HangUp(c.socket)
	c.abort(net.ErrClosed)
}

// HangUp closes socket so that the peer reads all that was written to it, and then
// its end. It discards what still comes in, and returns when the peer has closed too,
// or after a short while.
func HangUp(socket machine.Conn) {
	_ = socket.CloseWrite()
	_ = socket.SetReadDeadline(time.Now().Add(linger))
	_, _ = io.Copy(io.Discard, socket)
	socket.Close()
}
