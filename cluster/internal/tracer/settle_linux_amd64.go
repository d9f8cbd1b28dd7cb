package tracer

import (
	"maps"
	"slices"
	"sync"
	"time"

	"golang.org/x/sys/unix"
)

const (
	shortestNap, longestNap = 20 * time.Microsecond, 2 * time.Millisecond

	// mostDelay is the real time for which a program that hardly works may keep the clock from moving.
	mostDelay = 2 * time.Minute

	// After each samplePeriod of CPU time in which a program has not slept, its next clock reads are counted.
	samplePeriod = 50 * time.Millisecond
	sampleSize   = 500
	// denseSample is the CPU time within which a program that only waits for the clock fills a sample.
	denseSample = 20 * time.Millisecond
	// spinStep is how far the clock moves for a program that spins on it. Some libraries spin
	// through the last microsecond before a deadline, which is no reason to give up.
	spinStep = time.Millisecond
	// mostSpins is how often in a row a program may need that, each within spinMemory of the last.
	mostSpins, spinMemory = 5, time.Second
)

// activity is what is known of a program's work since it last slept.
type activity struct {
	// awake is set from when it is given something, until all its threads are seen to sleep.
	awake bool
	// onlooker is set while nothing was given to it, but another program may have woken it.
	onlooker bool
	worked   time.Duration // CPU time
	sampleAt time.Duration // of that
	// clockReads counts by where they come from. It is nil unless a sample is being taken.
	clockReads map[callSite]int
	sampled    int
	written    int // bytes
	// spinning says what it does that only the passing of time can end.
	spinning string
}

type callSite struct {
	tid          int
	stackPointer uint64
}

// wake is called before anything that may let the program run.
func (p *Program) wake() {
	p.onlooker = false
	if p.awake {
		return
	}
	p.beginActivity(false)
	if p.spec.Apart && !p.group.linked {
		return
	}
	// Through sockets and files it may wake any other.
	for _, other := range p.group.programs {
		if !other.awake {
			other.beginActivity(true)
		}
	}
}

func (p *Program) beginActivity(onlooker bool) {
	p.activity = activity{awake: true, onlooker: onlooker, sampleAt: samplePeriod}
	p.setClocks()
}

func (g *Group) wakeAll() {
	for _, p := range g.programs {
		p.wake()
	}
}

// settle serves the programs until all their threads sleep, or until only the clock can help.
func (g *Group) settle() {
	if !g.anyAwake() {
		return
	}
	began := time.Now()
	var pause time.Duration
	for round := 1; g.obstacle == nil; round++ {
		const roundsPerLook = 8
		takesStock := round%roundsPerLook == 0
		serveStops := serveStop // Each search for a stop takes longer with each thread that is traced.
		if takesStock {
			serveStops = serveAllStops
		}
		g.hurryPreambles()
		giveWay(pause)
		switch {
		case serveStops():
			pause = 0
		case g.isQuiet():
			g.fallAsleep()
			return
		default:
			pause = min(max(pause*3/2, shortestNap), longestNap)
		}
		if takesStock && g.needsTime(time.Since(began)) {
			return
		}
	}
}

// napsOwed belongs to the tracing thread.
var napsOwed int

// giveWay lets the programs have the processor. To yield it costs a third less than a nap, but
// beside other busy processes each yield gives those a whole time slice. So after a slow one it naps for a while.
func giveWay(pause time.Duration) {
	const slowYield, napsAfterIt = time.Millisecond, 2000
	if pause > 0 || napsOwed > 0 {
		napsOwed = max(napsOwed-1, 0)
		nap(max(pause, shortestNap))
		return
	}
	began := time.Now()
	_, _, _ = unix.RawSyscall(unix.SYS_SCHED_YIELD, 0, 0, 0)
	if time.Since(began) > slowYield {
		napsOwed = napsAfterIt
	}
}

// isQuiet reports whether nothing will happen until the programs are given something.
func (g *Group) isQuiet() bool {
	if !g.allSleep() || serveStop() {
		return false
	}
	mayHaveWoken := g.exchange()
	return !mayHaveWoken && !g.awaitsNameService()
}

// allSleep looks at one thread after another. One that was seen asleep may be woken by one
// that falls asleep before its own turn, so no thread may have run in between.
func (g *Group) allSleep() bool {
	// Most looks come too early, and the thread that was running at the last one shows that at once.
	if t := g.lastRunning; t != nil && !t.isGone() && !t.sleeps() {
		return false
	}
	g.lastRunning = nil
	for _, p := range g.programs {
		if hasRun := p.countWork(); hasRun && !p.awake {
			g.linked = true
			p.wake()
		}
	}
	for _, p := range g.programs {
		if !p.awake {
			continue
		}
		if g.lastRunning = p.runningThread(); g.lastRunning != nil {
			return false
		}
	}
	return !slices.ContainsFunc(g.programs, func(p *Program) bool { return p.awake && p.countWork() })
}

// runningThread returns nil if all sleep.
func (p *Program) runningThread() *thread {
	isUntouched := p.onlooker && p.worked == 0
	for i, t := range p.threads {
		if isUntouched && t.awaitsSibling {
			continue
		}
		if !t.sleeps() {
			// It is the likeliest to be running after the program's next stimulus too.
			p.threads[0], p.threads[i] = t, p.threads[0]
			return t
		}
	}
	return nil
}

// countWork reports whether the program has had a processor since the last call.
func (p *Program) countWork() (hasRun bool) {
	for _, k := range p.tasks {
		if used := cpuTime(k.pid); used > k.used {
			p.worked += used - k.used
			k.used, hasRun = used, true
		}
	}
	return hasRun
}

func (g *Group) fallAsleep() {
	table := sync.OnceValue(tcpSockets)
	for _, p := range g.programs {
		if p.awake {
			p.awake, p.startRandom = false, nil
			p.checkSockets(table)
		}
	}
}

// needsTime reports whether a program spins, and stops the group if one keeps the clock for too long.
func (g *Group) needsTime(delay time.Duration) bool {
	for _, p := range g.programs {
		if !p.awake {
			continue
		}
		p.countWork()
		if p.spinning != "" {
			p.countSpin()
			return true
		}
		if p.worked >= p.sampleAt && p.clockReads == nil {
			p.clockReads, p.sampled, p.sampleAt = map[callSite]int{}, 0, p.worked
			p.setClocks()
		}
		if p.worked > g.mostWork || delay > mostDelay {
			p.reportHang()
		}
	}
	return false
}

func (p *Program) reportHang() {
	switch t := p.runningThread(); {
	case t == nil:
	case p.worked > p.group.mostWork:
		p.obstruct("keeps the clock from moving: the thread %v has worked for %v without waiting", t, p.group.mostWork)
	default:
		p.obstruct("keeps the clock from moving: the thread %v has not waited for %v", t, mostDelay)
	}
}

// countClockRead tells spinning from work: a loop that waits for the clock reads it from one or two places.
func (t *thread) countClockRead(r *registers) {
	p := t.program
	if p.clockReads == nil {
		return
	}
	p.clockReads[callSite{t.tid, r.Rsp}]++
	if p.sampled++; p.sampled < sampleSize {
		return
	}
	p.countWork()
	isDense := p.worked-p.sampleAt < denseSample
	if isDense && slices.Max(slices.Collect(maps.Values(p.clockReads))) > sampleSize/5 {
		p.spinning = "spins on the clock, in the thread " + t.String()
	}
	p.clockReads, p.sampleAt = nil, p.worked+samplePeriod
	p.setClocks()
}

func (p *Program) countSpin() {
	now := p.group.now
	if time.Duration(now-p.lastSpin) > spinMemory {
		p.spins = 0
	}
	p.spins++
	p.lastSpin = now
	if p.spins > mostSpins {
		p.obstruct("%s", p.spinning)
	}
	p.spinning = ""
}
