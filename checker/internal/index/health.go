package index

import (
	"cmp"
	"slices"
	"sort"
	"time"
)

// Grace is how long a running client may take to act on what the wire has shown it.
// On waking from a freeze, go-zookeeper and kazoo take under 10 ms and Curator under 200.
const Grace = int64(500 * time.Millisecond)

// Interval is a stretch of time. To is Never if it has not ended.
type Interval struct{ From, To int64 }

// Overlaps reports whether the interval shares a moment with [from, to].
func (i Interval) Overlaps(from, to int64) bool { return i.From <= to && from <= i.To }

// mark opens an interval at t or closes the last one, unless that is so already.
func mark(intervals []Interval, t int64, open bool) []Interval {
	n := len(intervals)
	if isOpen := n > 0 && intervals[n-1].To == Never; open && !isOpen {
		return append(intervals, Interval{t, Never})
	} else if isOpen && !open {
		intervals[n-1].To = t
	}
	return intervals
}

// merged sorts intervals and joins those that overlap.
func merged(intervals []Interval) (joined []Interval) {
	slices.SortFunc(intervals, func(a, b Interval) int { return cmp.Compare(a.From, b.From) })
	for _, next := range intervals {
		if n := len(joined); n > 0 && next.From <= joined[n-1].To {
			joined[n-1].To = max(joined[n-1].To, next.To)
		} else {
			joined = append(joined, next)
		}
	}
	return joined
}

// endingAfter returns those of some merged intervals that last until t or later.
func endingAfter(intervals []Interval, t int64) []Interval {
	return intervals[sort.Search(len(intervals), func(i int) bool { return intervals[i].To >= t }):]
}

// SyncTime is how long a server may take to notice what has happened to it.
func (ix *Index) SyncTime() int64 { return int64(ix.Header.SyncLimit+1) * ix.Tick() }

// updateHealth gathers the times at which the servers were not whole, and at which each node did not run.
func (ix *Index) updateHealth() {
	var all, stalls []Interval
	isServer := func(name string) bool { return slices.Contains(ix.Header.Servers, name) }
	for _, server := range ix.Servers {
		all = append(all, server.whileMember(slices.Concat(server.Pauses, server.Downs, server.Idle))...)
	}
	for _, rule := range ix.Rules {
		if isServer(rule.From) && isServer(rule.To) {
			all = append(all, rule.During)
		}
	}
	for _, fault := range ix.Faults {
		if slices.ContainsFunc(fault.Targets, isServer) {
			all = append(all, Interval{fault.Begun, fault.Healed})
		}
	}
	for i := range all {
		if all[i].To > ix.Start {
			all[i].To += min(ix.SyncTime(), Never-all[i].To)
		}
	}
	for _, stall := range ix.Stalls {
		stalls = append(stalls, stall.Interval)
	}
	ix.unhealthy = merged(append(all, stalls...))
	for _, node := range ix.Nodes {
		node.stops = merged(slices.Concat(node.Pauses, node.starved, stalls))
	}
}

// Healthy reports whether, all through [from, to], every member was serving and in
// touch with the others, and the machine kept up.
func (ix *Index) Healthy(from, to int64) bool {
	later := endingAfter(ix.unhealthy, from)
	return len(later) == 0 || later[0].From > to
}

// HealthyPart returns the first stretch of that length within [from, to] that is Healthy.
func (ix *Index) HealthyPart(from, to, length int64) (Interval, bool) {
	for _, trouble := range endingAfter(ix.unhealthy, from) {
		if trouble.From-from > length {
			break
		}
		if trouble.To >= to {
			return Interval{}, false
		}
		from = trouble.To + 1
	}
	return Interval{from, from + length}, length <= to-from
}

// RunFor returns when the node's program, from a time on, had run for so long: time
// in which it was frozen or the machine stalled does not count. It may be Never.
func (n *Node) RunFor(from, length int64) int64 { return runFor(n.stops, from, length) }

func runFor(stops []Interval, from, length int64) int64 {
	for _, stop := range endingAfter(stops, from) {
		if stop.From-from >= length {
			break
		}
		length -= max(stop.From-from, 0)
		from = stop.To
	}
	return from + min(length, Never-from)
}

// Stopped returns how much of [from, to] the node spent frozen, or the machine stalled.
func (n *Node) Stopped(from, to int64) int64 { return covered(n.stops, from, to) }

// HealthyTime returns how much of [from, to] was Healthy, in however many stretches.
func (ix *Index) HealthyTime(from, to int64) int64 {
	return to - from - covered(ix.unhealthy, from, to)
}

func covered(intervals []Interval, from, to int64) (total int64) {
	for _, stop := range endingAfter(intervals, from) {
		if stop.From >= to {
			break
		}
		total += min(stop.To, to) - max(stop.From, from)
	}
	return total
}

// Paused reports whether the node's program was frozen at any time in [from, to].
func (n *Node) Paused(from, to int64) bool {
	return slices.ContainsFunc(n.Pauses, func(pause Interval) bool { return pause.Overlaps(from, to) })
}

// Impaired reports whether any rule lay on the link between two nodes in [from, to].
func (ix *Index) Impaired(a, b string, from, to int64) bool {
	return slices.ContainsFunc(ix.Rules, func(rule Rule) bool {
		return (rule.From == a && rule.To == b || rule.From == b && rule.To == a) && rule.During.Overlaps(from, to)
	})
}

// Targeted reports whether any fault was aimed at the node in [from, to].
func (ix *Index) Targeted(node *Node, from, to int64) bool {
	return slices.ContainsFunc(ix.Faults, func(f *Fault) bool {
		return slices.Contains(f.Targets, node.Name) && Interval{f.Begun, f.Healed}.Overlaps(from, to)
	})
}
