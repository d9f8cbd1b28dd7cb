// Package virtual is the virtual runtime's machines: a network, disks and processes in
// memory, for use inside a testing/synctest bubble.
//
// Go picks at random among timers that are due together, and among ready goroutines. So
// whatever passes from one process to another takes a short time, drawn from the seed,
// and arrives at an instant that nothing else has: one thing happens at a time.
package virtual

import (
	"hash/fnv"
	"sync"
	"time"
)

// uptime is what the monotonic clock reads at the start. A history takes 0 for no time at all.
const uptime = 100 * time.Second

// lag is the range of the time that something takes.
type lag struct{ least, most time.Duration }

// These are of the order of a loopback interface, a pipe, a scheduler and a solid-state disk.
var (
	packetLag = lag{20 * time.Microsecond, 150 * time.Microsecond}
	agentLag  = lag{10 * time.Microsecond, 60 * time.Microsecond}
	wakeLag   = lag{time.Microsecond, 200 * time.Microsecond}
	syncLag   = lag{200 * time.Microsecond, 1500 * time.Microsecond}
)

// noLag is for a step that only hands on what has just arrived. It costs no timer, and timers are a third of a trial's CPU time.
var noLag lag

// World is the machines of one cluster, and the network between them.
type World struct {
	seed key
	boot time.Time

	mu        sync.Mutex // guards all in the world, and is never held while waiting
	nodes     map[string]*Node
	listeners map[string]*listener
	// taken has the instants that were last given out, each in the place of its low bits.
	taken [1 << 12]int64
}

// NewWorld returns an empty world, whose every random choice follows from seed.
func NewWorld(seed int64) *World {
	return &World{seed: key(0).with(seed), boot: time.Now().Add(-uptime), nodes: map[string]*Node{}, listeners: map[string]*listener{}}
}

// Monotonic is the clock of all machines, in nanoseconds.
func (w *World) Monotonic() int64 { return int64(time.Since(w.boot)) }

// instant picks a time soon after from that no other event has. It is a hash, and not
// the next number of a generator, so that it does not matter who asks first.
func (w *World) instant(from int64, who key, l lag) int64 {
	at := from + int64(l.least) + int64(uint64(who.with(from))%uint64(l.most-l.least))
	for w.taken[at%int64(len(w.taken))] == at {
		at++
	}
	w.taken[at%int64(len(w.taken))] = at
	return at
}

// pass lets go of the lock for the time that something takes.
func (w *World) pass(who key, l lag) {
	now := w.Monotonic()
	at := w.instant(now, who, l)
	w.mu.Unlock()
	defer w.mu.Lock()
	time.Sleep(time.Duration(at - now))
}

// key is a hash of the seed and of what makes a thing in the world that very one.
type key uint64

// with is a round of SplitMix64.
func (k key) with(number int64) key {
	k += (key(number) + 1) * 0x9e3779b97f4a7c15
	k = (k ^ k>>30) * 0xbf58476d1ce4e5b9
	k = (k ^ k>>27) * 0x94d049bb133111eb
	return k ^ k>>31
}

func (k key) named(name string) key {
	hash := fnv.New64a()
	hash.Write([]byte(name))
	return k.with(int64(hash.Sum64()))
}
