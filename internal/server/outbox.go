package server

import (
	"net"
	"runtime"
	"sync"
	"sync/atomic"
	"syscall"
	"time"
)

const (
	// lingerFor is how long a closed connection's last frames get to leave.
	lingerFor = 2 * time.Second
	// reuseBelow keeps one large burst from holding its memory for good.
	reuseBelow = 128 << 10
)

// outbox is the sending half of a connection, and never blocks its caller. Write,
// Close and append are called by whoever has entered the process, and flush after leaving.
type outbox struct {
	p       *process
	shared  bool // it goes to another server, on behalf of many clients
	backlog atomic.Int64
	// progress is signalled when bytes have left, or the connection has ended.
	progress chan struct{}

	mu      sync.Mutex
	conn    net.Conn        // nil while it is being dialled
	raw     syscall.RawConn // nil for a connection in memory, whose writes never wait
	queued  []byte
	spare   []byte
	listed  bool // in p.unsent
	writing bool
	closing bool
}

func (p *process) newOutbox() *outbox { return &outbox{p: p, progress: make(chan struct{}, 1)} }

// attach gives the outbox its connection.
func (o *outbox) attach(conn net.Conn) {
	o.mu.Lock()
	o.conn = conn
	if socket, ok := conn.(syscall.Conn); ok {
		o.raw, _ = socket.SyscallConn()
	}
	o.mu.Unlock()
	o.flush()
}

// append queues what add appends.
func (o *outbox) append(add func([]byte) []byte) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.closing {
		return
	}
	before := len(o.queued)
	o.queued = add(o.queued)
	o.backlog.Add(int64(len(o.queued) - before))
	o.list()
}

func (o *outbox) list() {
	if !o.listed {
		o.listed = true
		o.p.unsent = append(o.p.unsent, o)
	}
}

// Write implements replica.Socket.
func (o *outbox) Write(frames []byte) {
	o.append(func(queued []byte) []byte { return append(queued, frames...) })
}

// Backlog implements replica.Socket.
func (o *outbox) Backlog() int { return int(o.backlog.Load()) }

// Close implements replica.Socket and zab.Link.
func (o *outbox) Close() {
	o.mu.Lock()
	defer o.mu.Unlock()
	if !o.closing && o.conn != nil {
		_ = o.conn.SetWriteDeadline(time.Now().Add(lingerFor))
	}
	o.closing = true
	o.list()
}

// flush writes what the socket takes at once, and leaves the rest to a goroutine.
func (o *outbox) flush() {
	o.mu.Lock()
	o.listed = false
	busy := o.writing || o.conn == nil
	o.writing = o.conn != nil
	gathers := o.shared && o.raw != nil
	o.mu.Unlock()
	if busy {
		return
	}
	if gathers {
		runtime.Gosched() // Other connections' requests that are ready then join this write.
	}
	o.drain(nil)
}

// drain sends until nothing is queued. Only one goroutine is in it at a time.
func (o *outbox) drain(sent []byte) {
	for chunk := o.next(sent); chunk != nil; chunk = o.next(chunk) {
		if n := o.writeWithoutWaiting(chunk); n < len(chunk) {
			o.p.tasks.Go(func() {
				if _, err := o.conn.Write(chunk[n:]); err != nil {
					o.conn.Close() // Its reader then tells the replica.
				}
				o.drain(chunk)
			})
			return
		}
	}
}

// next takes back the chunk that was sent and returns another, or nil to end the drain.
func (o *outbox) next(sent []byte) []byte {
	o.backlog.Add(-int64(len(sent)))
	o.mu.Lock()
	defer o.mu.Unlock()
	if sent != nil && cap(sent) < reuseBelow {
		o.spare = sent[:0]
	}
	signal(o.progress)
	if chunk := o.queued; len(chunk) > 0 {
		o.queued, o.spare = o.spare, nil
		return chunk
	}
	o.writing = false
	if o.closing {
		o.conn.Close()
	}
	return nil
}

func (o *outbox) writeWithoutWaiting(chunk []byte) int {
	if o.raw == nil {
		n, _ := o.conn.Write(chunk)
		return n
	}
	var n int
	_ = o.raw.Write(func(fd uintptr) bool {
		n, _ = syscall.Write(int(fd), chunk)
		return true
	})
	return max(n, 0)
}
