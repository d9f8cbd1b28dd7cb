package index

import (
	"cmp"
	"slices"
	"sort"
	"time"

	"github.com/zkchaos/zkchaos/history"
)

// Grace is how long a running client may take to act on what the wire has shown it.
// On waking from a freeze, go-zookeeper and kazoo take under 10 ms and Curator under 200.
const Grace = int64(500 * time.Millisecond)

// findTurmoil gathers the times at which the servers were not whole, or the machine stalled.
func (ix *Index) findTurmoil() {
	var all []Interval
	isServer := func(name string) bool { return ix.nodes[name] != nil && ix.nodes[name].Server }
	for _, server := range ix.Servers() {
		all = slices.Concat(all, server.Pauses, server.Downs)
		var idle []Interval
		for _, role := range server.Roles {
			if role.State == history.Looking || role.State == history.Silent {
				idle = begin(idle, role.T)
			} else {
				end(idle, role.T)
			}
		}
		all = append(all, idle...)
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
	// A server takes up to its sync limit to notice what has happened to it.
	aftermath := int64(ix.Header.SyncLimit+1) * ix.Tick()
	for i := range all {
		if all[i].To > ix.Start {
			all[i].To += min(aftermath, Never-all[i].To)
		}
	}
	for _, stall := range ix.Stalls {
		all = append(all, stall.Interval)
	}
	ix.turmoil = merged(all)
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

// Calm reports whether, all through [from, to], every server was serving and in
// touch with the others, and the machine kept up.
func (ix *Index) Calm(from, to int64) bool {
	i := sort.Search(len(ix.turmoil), func(i int) bool { return ix.turmoil[i].To >= from })
	return i == len(ix.turmoil) || ix.turmoil[i].From > to
}

// CalmPart returns the first stretch of that length within [from, to] that is Calm.
func (ix *Index) CalmPart(from, to, length int64) (Interval, bool) {
	for _, trouble := range ix.turmoil {
		if trouble.From > from+length {
			break
		}
		if trouble.To >= to {
			return Interval{}, false
		}
		from = max(from, trouble.To+1)
	}
	return Interval{from, from + length}, length <= to-from
}

// RunFor returns when the node's program, from a time on, had run for so long: time
// in which it was frozen or the machine stalled does not count. It may be Never.
func (ix *Index) RunFor(node *Node, from, length int64) int64 {
	for _, stop := range node.stops {
		if from == Never || stop.From >= from+length {
			break
		}
		if stop.To > from {
			length -= max(stop.From-from, 0)
			from = stop.To
		}
	}
	return from + min(length, Never-from)
}

func (ix *Index) findStops() {
	for _, node := range ix.Nodes {
		stops := slices.Clone(node.Pauses)
		for _, stall := range ix.Stalls {
			stops = append(stops, stall.Interval)
		}
		node.stops = merged(stops)
	}
}

// Died reports whether the node's program was down at any time in [from, to].
func (n *Node) Died(from, to int64) bool {
	return slices.ContainsFunc(n.Downs, func(down Interval) bool { return down.Overlaps(from, to) })
}

// Impaired reports whether any rule lay on the link between two nodes in [from, to].
func (ix *Index) Impaired(a, b string, from, to int64) bool {
	return slices.ContainsFunc(ix.Rules, func(rule Rule) bool {
		return (rule.From == a && rule.To == b || rule.From == b && rule.To == a) && rule.During.Overlaps(from, to)
	})
}

// ConnAt returns the connection on which the node had a session all through
// [from, to], or nil.
func (n *Node) ConnAt(from, to int64) *Conn {
	opened := sort.Search(len(n.Conns), func(i int) bool { return n.Conns[i].Opened > from })
	for _, conn := range slices.Backward(n.Conns[:opened]) {
		if conn.Session != nil && conn.AnswerSeen <= from && conn.Closed > to {
			return conn
		}
	}
	return nil
}

// Responsive reports whether the connection answered promptly all through [from, to],
// and had lost no frame before.
func (c *Conn) Responsive(from, to int64) bool {
	sent := sort.Search(len(c.Ops), func(i int) bool { return c.Ops[i].Sent > to })
	for _, op := range slices.Backward(c.Ops[:sent]) {
		if op.Seen < from {
			break
		}
		if min(op.Seen, to)-op.Sent > Grace/2 {
			return false
		}
	}
	return c.firstLoss > to
}

// Informed returns the first reply that showed the client a server at or past zxid, or nil.
func (c *Conn) Informed(zxid, notBefore int64) *Op {
	// Requests that were sent a whole timeout earlier have been given up.
	first := sort.Search(len(c.Ops), func(i int) bool { return c.Ops[i].Sent >= notBefore-c.Session.Timeout })
	for _, op := range c.Ops[first:] {
		if op.Seen != Never && op.Seen >= notBefore && op.Zxid >= zxid {
			return op
		}
	}
	return nil
}

// Heard yields, roughly in order, the times at which the client was handed a frame.
func (c *Conn) Heard(yield func(t int64) bool) {
	if c.AnswerSeen == Never || !yield(c.AnswerSeen) {
		return
	}
	notifications := c.Notifications
	flush := func(until int64) bool {
		for ; len(notifications) > 0 && notifications[0].T <= until; notifications = notifications[1:] {
			if seen := notifications[0].Seen; seen != Never && !yield(seen) {
				return false
			}
		}
		return true
	}
	for _, op := range c.Ops {
		if op.Seen != Never && (!flush(op.Answered) || !yield(op.Seen)) {
			return
		}
	}
	flush(Never)
}
