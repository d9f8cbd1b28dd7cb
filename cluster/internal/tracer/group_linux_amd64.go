package tracer

import (
	"cmp"
	"fmt"
	"math"
	"net/netip"
	"slices"
	"time"

	"golang.org/x/sys/unix"
)

// Never is the deadline of what has none.
const Never = math.MaxInt64

// Group is the programs that share one clock. Times are nanoseconds of their CLOCK_MONOTONIC.
//
// The methods of a group, and of its programs, streams and dials, are for one goroutine at a
// time. They only give orders, which [Group.Run] carries out. Callbacks are called by Run, on
// its caller's goroutine, and may give more orders.
type Group struct {
	// boot is the time of day at which CLOCK_MONOTONIC read 0.
	boot   int64
	serves func(netip.AddrPort) bool
	orders []func()
	// mostWork is the CPU time for which a program may keep the clock from moving.
	mostWork time.Duration

	// The rest belongs to the tracing thread.
	now      int64
	programs []*Program
	news     []func() // callbacks that are due
	obstacle error
	poller   int // an epoll instance with all streams
	streams  map[int32]*Stream
	waits    int64 // how many have begun, which orders those with one deadline
	seed     uint64
	starts   map[string]uint64 // how many there have been of each application, and of drivers
	// lastRunning is the thread that was running at the last look, or nil if all slept.
	lastRunning *thread
	// onOneCore is set while the tracer and all programs are pinned to the same core.
	onOneCore bool
	// linked is set once programs that were expected to keep apart are seen to wake each other.
	linked bool
	// pids has every process that has been in the group, and callers the inode of every socket that one has connected.
	// They are kept, since a caller may have ended or passed its socket on by the time that it is accepted.
	pids    map[int]bool
	callers map[uint64]bool
}

// NewGroup returns a group with no programs. A connect to an address for which serves
// reports true goes to [Spec.Dialed], and not to the kernel's network. [Probe] must have succeeded.
func NewGroup(boot time.Time, seed uint64, serves func(netip.AddrPort) bool) (*Group, error) {
	poller, err := unix.EpollCreate1(unix.EPOLL_CLOEXEC)
	return &Group{
		boot: boot.UnixNano(), serves: serves, seed: seed, mostWork: 15 * time.Second, poller: poller,
		starts: map[string]uint64{}, streams: map[int32]*Stream{}, pids: map[int]bool{}, callers: map[uint64]bool{},
	}, err
}

// Run sets the clock, carries out the orders, and ends the waits whose deadlines have come.
// It returns when the programs have nothing left to do before next. An error is an
// *[Obstacle]; all programs have then been killed.
func (g *Group) Run(now int64) (next int64, err error) {
	for {
		var news []func()
		orders := g.orders
		g.orders = nil
		onTracingThread(func() {
			g.now = now
			g.advance(orders)
			next, err = g.nextDeadline(), g.obstacle
			news, g.news = g.news, nil
		})
		for _, callback := range news {
			callback()
		}
		if len(g.orders) == 0 {
			return next, err
		}
	}
}

// Close kills all programs, and calls no more callbacks.
func (g *Group) Close() { onTracingThread(g.close) }

func (g *Group) close() {
	g.killAll()
	closeFile(g.poller)
}

func (g *Group) order(act func()) { g.orders = append(g.orders, act) }

func (g *Group) tell(callback func()) { g.news = append(g.news, callback) }

func (g *Group) advance(orders []func()) {
	for _, p := range g.programs {
		if p.awake { // It was spinning when the last Run ended.
			p.setClocks()
		}
	}
	g.settle()
	for _, act := range orders {
		act()
		g.settle()
	}
	for g.obstacle == nil && g.expireOne() {
		g.settle()
	}
	if g.obstacle != nil {
		g.killAll()
	}
}

func (g *Group) killAll() {
	for _, p := range slices.Clone(g.programs) {
		p.killAll()
	}
}

// deadline is a time at which the tracer must act for a program.
type deadline struct {
	due    int64
	serial int64
}

func (d deadline) before(other deadline) bool {
	return cmp.Or(cmp.Compare(d.due, other.due), cmp.Compare(d.serial, other.serial)) < 0
}

func (g *Group) deadlineAt(due int64) deadline {
	g.waits++
	return deadline{due, g.waits}
}

// expiring is a thread's wait or a timer.
type expiring interface{ expire() }

func (g *Group) earliest() (first deadline, program *Program, what expiring) {
	first.due = Never
	for _, p := range g.programs {
		for _, t := range p.threads {
			if t.wait != nil && t.wait.before(first) {
				first, program, what = t.wait.deadline, p, t
			}
		}
		for _, timer := range p.timers {
			if timer.before(first) {
				first, program, what = timer.deadline, p, timer
			}
		}
	}
	return first, program, what
}

func (g *Group) expireOne() (found bool) {
	first, program, what := g.earliest()
	if first.due > g.now {
		return false
	}
	program.wake()
	what.expire()
	return true
}

func (g *Group) nextDeadline() int64 {
	first, _, _ := g.earliest()
	if g.anyAwake() {
		return min(first.due, g.now+int64(spinStep))
	}
	return first.due
}

func (g *Group) anyAwake() bool {
	return slices.ContainsFunc(g.programs, func(p *Program) bool { return p.awake })
}

// obstruct ends the group's run. The first reason is the one that is reported.
func (p *Program) obstruct(format string, args ...any) {
	if p.group.obstacle == nil {
		p.group.obstacle = &Obstacle{p.spec.Name + " " + fmt.Sprintf(format, args...)}
	}
}
