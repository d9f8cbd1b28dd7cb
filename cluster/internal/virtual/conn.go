package virtual

import (
	"bytes"
	"net"
	"time"
)

// conn is one end of a TCP connection or of a pipe.
type conn struct {
	owner         *Process
	in, out       *queue[byte]
	local, remote net.Addr
	closed        bool
}

// connect returns both ends of a new connection, which their owners must yet be told of.
func connect(w *World, k key, l lag) (one, other *conn) {
	there, back := newQueue[byte](w, k.with(0), l), newQueue[byte](w, k.with(1), l)
	return &conn{in: back, out: there}, &conn{in: there, out: back}
}

func (c *conn) ownedBy(p *Process) *conn {
	c.owner = p
	p.open[c] = true
	return c
}

func (c *conn) Read(data []byte) (int, error) {
	defer c.owner.lock().Unlock()
	return c.in.take(c.owner, data)
}

// Write never waits. A paused process cannot be stopped on its way here, perhaps with a
// lock held, so what it writes leaves when it runs again.
func (c *conn) Write(data []byte) (int, error) {
	defer c.owner.lock().Unlock()
	switch {
	case c.closed:
		return 0, net.ErrClosed
	case len(data) == 0:
	case c.owner.paused:
		held := bytes.Clone(data)
		c.owner.whenRunning(func() { c.out.put(0, held...) })
	default:
		c.out.put(0, data...)
	}
	return len(data), nil
}

func (c *conn) CloseWrite() error {
	defer c.owner.lock().Unlock()
	c.owner.whenRunning(c.out.end)
	return nil
}

func (c *conn) Close() error {
	defer c.owner.lock().Unlock()
	if !c.closed {
		c.closed = true
		c.owner.whenRunning(c.release)
	}
	return nil
}

func (c *conn) release() {
	c.closed = true
	c.out.end()
	c.in.close()
	delete(c.owner.open, c)
}

func (c *conn) SetReadDeadline(deadline time.Time) error {
	defer c.owner.lock().Unlock()
	c.in.setDeadline(deadline)
	return nil
}

func (c *conn) SetDeadline(deadline time.Time) error { return c.SetReadDeadline(deadline) }
func (c *conn) SetWriteDeadline(time.Time) error     { return nil }
func (c *conn) LocalAddr() net.Addr                  { return c.local }
func (c *conn) RemoteAddr() net.Addr                 { return c.remote }
