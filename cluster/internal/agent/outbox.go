package agent

import (
	"bytes"
	"encoding/json"
	"io"
	"sync"
	"time"

	"golang.org/x/sys/unix"
)

const (
	// batchTime is how long a line that nobody waits for may wait for company.
	batchTime = 20 * time.Millisecond
	// outboxSize is how far the reader may fall behind before writers wait.
	outboxSize = 8 << 20
)

// Now is CLOCK_MONOTONIC in nanoseconds, which all processes and containers of a machine share.
func Now() int64 {
	var now unix.Timespec
	_ = unix.ClockGettime(unix.CLOCK_MONOTONIC, &now) // fails only for an unknown clock
	return now.Nano()
}

// Outbox writes JSON lines in batches, from a goroutine of its own.
type Outbox struct {
	mu      sync.Mutex
	room    sync.Cond
	pending bytes.Buffer
	encoder *json.Encoder
	flush   *time.Timer
	urgent  chan struct{} // wakes the writer more cheaply than the timer does
	done    chan struct{}
	closed  bool
}

// NewOutbox starts writing to w. Once that fails, lines are discarded: the end
// of the stream in the other direction tells of the failure.
func NewOutbox(w io.Writer) *Outbox {
	o := &Outbox{flush: time.NewTimer(0), urgent: make(chan struct{}, 1), done: make(chan struct{})}
	o.room.L = &o.mu
	o.encoder = json.NewEncoder(&o.pending)
	go o.write(w)
	return o
}

// Send writes value as soon as can be, behind all earlier lines.
func (o *Outbox) Send(value any) { o.put(value, nil, true) }

// put sets the stamp of value under the lock, so that lines leave in order of time.
func (o *Outbox) put(value any, stamp *int64, urgent bool) {
	o.mu.Lock()
	defer o.mu.Unlock()
	for o.pending.Len() > outboxSize && !o.closed {
		o.room.Wait()
	}
	if o.closed {
		return
	}
	if urgent {
		select {
		case o.urgent <- struct{}{}:
		default:
		}
	} else if o.pending.Len() == 0 {
		o.flush.Reset(batchTime)
	}
	if stamp != nil {
		*stamp = Now()
	}
	_ = o.encoder.Encode(value) // the protocol's types always encode
}

func (o *Outbox) write(w io.Writer) {
	var batch bytes.Buffer
	for {
		select {
		case <-o.flush.C:
		case <-o.urgent:
		case <-o.done:
			return
		}
		o.mu.Lock()
		o.flush.Stop()
		batch, o.pending = o.pending, batch
		o.room.Broadcast()
		o.mu.Unlock()
		if _, err := batch.WriteTo(w); err != nil {
			o.Close()
		}
	}
}

// Close discards what has not been written, and all that comes later.
func (o *Outbox) Close() {
	o.mu.Lock()
	defer o.mu.Unlock()
	if !o.closed {
		o.closed = true
		close(o.done)
		o.room.Broadcast()
	}
}
