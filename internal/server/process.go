package server

import (
	"context"
	"fmt"
	"io"
	"log/slog"
	"net"
	"runtime"
	"sync"
	"time"

	"github.com/zkchaos/zkchaos/internal/machine"
	"github.com/zkchaos/zkchaos/internal/server/config"
	"github.com/zkchaos/zkchaos/internal/server/replica"
	"github.com/zkchaos/zkchaos/internal/server/store"
)

// acceptRetry is the pause after a failure to accept, such as running out of files.
const acceptRetry = 50 * time.Millisecond

// process is a running server. It has no event loop: whichever goroutine has
// input enters, hands it to the replica and, on leaving, writes the output itself.
// That saves two goroutine switches a request.
type process struct {
	machine machine.Machine
	cfg     *config.Config
	log     *slog.Logger
	clock   *clock
	fs      *faultyFS

	ctx   context.Context
	stop  context.CancelCauseFunc
	tasks sync.WaitGroup
	held  []io.Closer // closed once the tasks have ended

	diskWork chan struct{}
	timer    *time.Timer
	due      chan struct{} // signalled by timer

	mu       sync.Mutex
	replica  *replica.Replica
	queue    store.Queue
	unsent   []*outbox
	timerFor time.Duration // the deadline that timer is set for
	clients  map[string]int
}

func newProcess(ctx context.Context, m machine.Machine, cfg *config.Config, log *slog.Logger) *process {
	p := &process{machine: m, cfg: cfg, log: log, clock: newClock(), diskWork: make(chan struct{}, 1), due: make(chan struct{}, 1), clients: map[string]int{}}
	p.ctx, p.stop = context.WithCancelCause(ctx)
	p.fs = newFaultyFS(p.ctx, m)
	p.timer = m.AfterFunc(0, func() { signal(p.due) })
	return p
}

// wait returns why the process stopped, once nothing of it is left.
func (p *process) wait() error {
	<-p.ctx.Done()
	p.mu.Lock() // Whoever is inside may still start a task.
	p.timer.Stop()
	p.mu.Unlock()
	p.tasks.Wait()
	for _, held := range p.held {
		held.Close()
	}
	return context.Cause(p.ctx)
}

func (p *process) closeAtEnd(c io.Closer) {
	p.tasks.Go(func() {
		<-p.ctx.Done()
		c.Close()
	})
}

// enter takes the replica, unless the process has stopped. Call leave after it.
func (p *process) enter() bool {
	p.mu.Lock()
	if p.ctx.Err() != nil {
		p.mu.Unlock()
		return false
	}
	return true
}

// leave lets go of the replica, and carries out what it has asked for.
func (p *process) leave() {
	p.replica.Flush()
	if deadline := p.replica.Node.Deadline(); deadline != p.timerFor {
		p.timerFor = deadline
		p.timer.Reset(p.clock.until(deadline))
	}
	hasDiskWork := p.queue.Pending()
	var few [8]*outbox
	unsent := append(few[:0], p.unsent...)
	clear(p.unsent)
	p.unsent = p.unsent[:0]
	p.mu.Unlock()

	for _, o := range unsent {
		o.flush()
	}
	if hasDiskWork {
		signal(p.diskWork)
	}
}

// with runs use between enter and leave, and reports whether the process was running.
func (p *process) with(use func()) bool {
	if !p.enter() {
		return false
	}
	use()
	p.leave()
	return true
}

func signal(c chan<- struct{}) {
	select {
	case c <- struct{}{}:
	default:
	}
}

// await waits for c, and reports false if ctx ends first.
func await[T any](ctx context.Context, c <-chan T) bool {
	select {
	case <-c:
		return true
	case <-ctx.Done():
		return false
	}
}

func (p *process) runTimers() {
	for await(p.ctx, p.due) {
		p.with(func() {
			p.timerFor = -1
			if p.clock.Now() >= p.replica.Node.Deadline() {
				p.replica.Tick()
			}
		})
	}
}

// commitBatches writes to disk outside the lock, so that reads go on meanwhile
// and the next batch builds up.
func (p *process) commitBatches(disk *store.Store) {
	for await(p.ctx, p.diskWork) {
		runtime.Gosched() // Writes that are ready then join this batch.
		if !p.enter() {
			return
		}
		if !p.queue.Pending() {
			p.mu.Unlock()
			continue
		}
		batch := p.queue.Take()
		p.mu.Unlock()
		if err := disk.Commit(batch); err != nil {
			p.stop(fmt.Errorf("stopping, since a write to disk failed: %w", err))
			return
		}
		p.with(func() { p.replica.Node.Synced(batch.Ticket) })
	}
}

func (p *process) accept(listener net.Listener, handle func(net.Conn)) {
	for p.ctx.Err() == nil {
		conn, err := listener.Accept()
		if err == nil {
			p.tasks.Go(func() { p.use(conn, handle) })
		} else if await(p.ctx, time.After(acceptRetry)) {
			p.log.Warn("cannot accept a connection", "error", err)
		}
	}
}

// use runs handle, and closes conn after it or when the process stops.
func (p *process) use(conn net.Conn, handle func(net.Conn)) {
	defer conn.Close()
	defer context.AfterFunc(p.ctx, func() { conn.Close() })()
	handle(conn)
}
