package checker

import (
	"slices"
	"strings"

	"github.com/zkchaos/zkchaos/checker/internal/index"
	"github.com/zkchaos/zkchaos/history"
	"github.com/zkchaos/zkchaos/history/identity"
	"github.com/zkchaos/zkchaos/history/replay"
	"github.com/zkchaos/zkchaos/internal/wire"
)

// This file gives violations their patterns. A pattern decides no verdict and no blame: it only
// tells two bugs with the same cause apart, and so must not depend on what else a seed drew.

func patternIf(holds bool, pattern string) string {
	if holds {
		return pattern
	}
	return ""
}

// requestsIn returns what a client sent in a stretch, pings aside, but for what was answered only later.
func requestsIn(node *index.Node, during index.Interval) (ops []*index.Op) {
	for _, conn := range node.ConnsIn(during.From, during.To) {
		for _, op := range slices.Concat(conn.RepliesBetween(during.From-1, during.To), conn.Unanswered) {
			if during.Has(op.Sent) && op.Verb != index.Ping {
				ops = append(ops, op)
			}
		}
	}
	return ops
}

// lastRequest returns the client's last answered request by a time that suits, or nil.
func lastRequest(node *index.Node, by int64, suits func(*index.Op) bool) *index.Op {
	for _, conn := range slices.Backward(node.ConnsIn(0, by)) {
		for _, op := range slices.Backward(conn.RepliesBy(by)) {
			if op.Seen != index.Never && suits(op) {
				return op
			}
		}
	}
	return nil
}

// disconnectedIn reports whether a client was without a connection at some time in [from, to]. A client that
// hangs up can say so before its tap sees the close, so a request that is never answered counts too.
func disconnectedIn(node *index.Node, from, to int64) bool {
	conn := node.ConnAt(from, to)
	return conn == nil || slices.ContainsFunc(conn.Unanswered, func(op *index.Op) bool { return op.Sent <= to })
}

// basisPattern says what was wrong with a claim from the start, if its own frames show that.
func basisPattern(ix *index.Index, g *index.Grant) string {
	// Such a lease has no contender, and rests on the session in which its client last wrote.
	isLeaseStoredOtherwise := ix.Holders() > 1 && g.Queue.StoredOtherwise()
	switch {
	case g.Contender == nil && g.Acquire != nil && len(requestsIn(g.Node, between(g.Since, g.Began))) == 0:
		return identity.NothingSent
	case g.Contender == nil && !isLeaseStoredOtherwise:
		return ""
	case g.Session == nil, g.Session.Replaced() > g.Began:
		return ""
	case ix.Holders() > 1:
		return identity.EarlierLease
	}
	return identity.EarlierSession
}

// turnPattern is for a claim that was made while another's znode was ahead.
func turnPattern(ix *index.Index, g *index.Grant, blocker *index.Znode) string {
	switch basis := basisPattern(ix, g); {
	case basis != "":
		return basis
	case g.Mode == history.Write && blocker.Mode == history.Read:
		return identity.WriterPastReader
	case ix.Holders() > 1:
		return identity.AllLeasesTaken
	}
	last := lastRequest(g.Node, g.Began, func(op *index.Op) bool { return op.Verb.IsRead() && related(op.PathName(), g.Queue.Name) })
	if last == nil || last.Verb == index.GetChildren || !last.Watch {
		return identity.AfterListing
	}
	return identity.OnNotification
}

// orphanPattern says why a znode was still in its queue at a time.
func orphanPattern(z *index.Znode, at int64) string {
	create := z.Created.Op
	if repeatsDeleteLater(z, at) {
		return identity.DeleteLate
	}
	if z.Claimed != nil && z.Claimed.Began < at {
		return identity.ReleasedNotGone
	}
	if create == nil {
		return identity.CreateUnanswered
	}
	acquire := acquireThatMade(z)
	unanswered := create.Seen == index.Never
	switch {
	case unanswered && acquire != nil && followsSearch(create, acquire):
		return identity.RepeatUnanswered
	case unanswered:
		return identity.CreateUnanswered
	case acquire == nil:
		return ""
	case acquire.Returned > at:
		return identity.StillWaiting
	case disconnectedIn(z.Maker, create.Seen, acquire.Returned):
		return identity.GaveUpOnBreak
	}
	return identity.GaveUp
}

// repeatsDeleteLater reports whether a time falls between a znode's lost delete and its repeat by the same call.
func repeatsDeleteLater(z *index.Znode, at int64) bool {
	deletes := slices.DeleteFunc(requestsIn(z.Maker, between(z.Created.Earliest, index.Never)), func(op *index.Op) bool {
		return op.Verb != index.Delete || op.Path != z.Path
	})
	next := slices.IndexFunc(deletes, func(op *index.Op) bool { return op.Sent > at })
	if next < 1 {
		return false
	}
	lost, repeat := deletes[next-1], deletes[next]
	inOneCall := slices.ContainsFunc(z.Maker.Tasks, func(task *replay.Task) bool {
		isLockCall := task.Op == history.Acquire || task.Op == history.Release
		concernsLock := isLockCall && wire.IsAtOrUnder(z.Path.Name, task.Path)
		return concernsLock && task.Invoked <= lost.Sent && repeat.Sent <= endOf(task)
	})
	return lost.Seen == index.Never && inOneCall
}

// followsSearch reports whether an acquire went on over a new connection, and listed its queue there before it sent a create.
func followsSearch(create *index.Op, acquire *replay.Task) bool {
	node := create.Conn.Node
	search := lastRequest(node, create.Sent, func(op *index.Op) bool {
		return op.Verb == index.GetChildren && isOrChildOf(create.PathName(), op.PathName())
	})
	beganBeforeConnecting := acquire.Invoked < create.Conn.AnswerSeen
	return search != nil && search.Conn == create.Conn && beganBeforeConnecting
}

// stuckPattern tells a call at a barrier that waits on a watch which ended with its connection from one that waits for another reason.
func stuckPattern(node *index.Node, call *replay.Task, at int64) string {
	switch lost := lostWatchOf(node, call, at); {
	case lost == nil:
		return identity.InCall(call.Op)
	case node.ConnAt(at, at).Session != lost.Conn.Session:
		return identity.NoWatchInNewSession
	}
	return identity.NoSetWatches
}

// concerns reports whether a path is that of the wrong view, or a child of it.
func (w wrongView) concerns(path string) bool { return isOrChildOf(path, w.view.Path) }

// stalePattern follows the last watch that a client had set on a path by a time, to where it failed to tell of a change.
func stalePattern(w wrongView, at int64) string {
	armed := lastRequest(w.node, at, w.isWatchedBy)
	switch {
	case armed == nil:
		return identity.NeverWatched
	case armed.Err == index.NoAuth:
		return identity.ReadRefused
	case armed.Verb == index.AddWatch:
		return persistentWatchPattern(w, at)
	}
	conns := w.node.ConnsIn(armed.Answered, at)
	armedInTime := armed.Zxid < w.By
	// This comes first, since the notification that it skips may be on the wire and never delivered.
	if armedInTime && slices.ContainsFunc(conns, w.skippedOn) {
		return identity.SetWatchesTooLate
	}
	isLostRead := func(op *index.Op) bool { return op.Seen == index.Never && w.isWatchedBy(op) }
	if slices.ContainsFunc(requestsIn(w.node, between(armed.Answered, at)), isLostRead) && w.isWatchedLater(at) {
		return identity.ReadRepeatedLate
	}
	for _, conn := range conns {
		if conn.Session != armed.Conn.Session {
			return identity.NoWatchInNewSession
		}
		if pattern := notifiedPattern(w, conn, armed, at); pattern != "" {
			return pattern
		}
	}
	switch {
	case !armedInTime && armed.Conn.AnswerSeen > w.view.T:
		return identity.WatchedAfterBreak
	case !armedInTime:
		return identity.WatchedTooLate
	case len(conns) < 2, len(conns[len(conns)-1].Rewatches) > 0:
		return ""
	case armed.Verb == index.GetChildren:
		return identity.NoChildWatchAgain
	}
	return identity.NoSetWatches
}

// persistentWatchPattern tells a client that reads nothing after a reconnect from a cache that reads, but overlooks a new child.
func persistentWatchPattern(w wrongView, at int64) string {
	read := lastRequest(w.node, at, func(op *index.Op) bool { return op.Verb.IsRead() && w.concerns(op.PathName()) })
	if read == nil || !disconnectedIn(w.node, w.view.T, at) {
		return ""
	}
	if read.Conn.Closed < at {
		return identity.PersistentWatchGap
	}
	listing := lastRequest(w.node, at, func(op *index.Op) bool { return op.Verb == index.GetChildren && op.PathName() == w.view.Path })
	madeWhileAway := !w.listed && w.Earliest < read.Conn.AnswerSeen
	return patternIf(madeWhileAway && listing != nil && listing.Zxid < w.By, identity.ChildrenNotListed)
}

// isWatchedBy reports whether a request sets a watch that bears on the wrong view.
func (w wrongView) isWatchedBy(op *index.Op) bool {
	watches := op.Watch || op.Verb == index.AddWatch
	return watches && w.concerns(op.PathName())
}

// skippedOn reports whether a connection set the view's watch again from a zxid past the change.
func (w wrongView) skippedOn(conn *index.Conn) bool {
	return slices.ContainsFunc(conn.Rewatches, func(op *index.Op) bool {
		asked := op.Rewatch
		return asked.Since > w.After && slices.ContainsFunc(slices.Concat(asked.Data, asked.Exist, asked.Child), w.concerns)
	})
}

// notifiedPattern says what came of the watch's notification on a connection, or is "" if there was none by a time.
func notifiedPattern(w wrongView, conn *index.Conn, armed *index.Op, at int64) string {
	readAgain := func(op *index.Op) bool { return op.Conn == conn && op.Seen != index.Never && w.concerns(op.PathName()) }
	for _, n := range conn.Notifications {
		switch {
		case n.N < armed.ReplyN, n.T > at, !w.concerns(n.Path.Name):
		case conn.Closed > at && w.isWatchedLater(at) && awaitsRepeat(w.node, between(n.T, at)):
			return identity.NotifiedBehindRead
		case conn.Closed > at, slices.ContainsFunc(requestsIn(w.node, between(n.T, conn.Closed)), readAgain):
			return identity.NotifiedInVain
		case w.isWatchedLater(at):
			return identity.ReadRepeatedLate
		default:
			return identity.NotifiedThenBreak
		}
	}
	return ""
}

// isWatchedLater reports whether the client watched again after a time, in the session that it had then.
func (w wrongView) isWatchedLater(at int64) bool {
	now := w.node.ConnAt(at, at)
	watchesLater := func(op *index.Op) bool { return op.Sent > at && op.Conn.Session == now.Session && w.isWatchedBy(op) }
	return now != nil && lastRequest(w.node, index.Never, watchesLater) != nil
}

// awaitsRepeat reports whether a client had lost a watching read before a stretch, and repeated it only afterwards.
func awaitsRepeat(node *index.Node, during index.Interval) bool {
	last := map[*index.Path]*index.Op{}
	for _, op := range requestsIn(node, between(0, index.Never)) {
		switch earlier := last[op.Path]; {
		case !op.Watch:
		case op.Sent <= during.To:
			last[op.Path] = op
		case earlier != nil && endedInLostRead(earlier, during.From):
			return true
		}
	}
	return false
}

// endedInLostRead reports whether a client's last watching read of a path was lost before a time, or the next one was. That one
// never reaches the wire if the connection breaks just after the notification.
func endedInLostRead(read *index.Op, before int64) bool {
	if read.Seen == index.Never {
		return read.Sent < before
	}
	firesWatch := func(n *index.Notification) bool { return n.Path == read.Path && n.N > read.ReplyN }
	return read.Conn.Closed < before && slices.ContainsFunc(read.Conn.Notifications, firesWatch)
}

// unlistedPattern says what came of a provider's last create, given the connection that it has at the end.
// create and the last znode of that name may be nil.
func unlistedPattern(conn *index.Conn, create *index.Op, last *index.Znode) string {
	switch {
	case create == nil:
		return ""
	case create.Conn.Session != conn.Session:
		return identity.NoCreateInSession
	case create.Err != index.NodeExists, last == nil:
		return ""
	}
	wentWithSession := last.Ephemeral && last.Deleted.Op == nil
	return patternIf(wentWithSession, identity.MetNodeExists)
}

// lastCreate returns a provider's last request, by a time, for the znode that it registered, or nil.
func lastCreate(node *index.Node, register *replay.Task, at int64) *index.Op {
	name := strings.TrimSuffix(register.Path, "/") + "/" + register.Value
	return lastRequest(node, at, func(op *index.Op) bool { return op.Verb == index.Create && op.PathName() == name })
}
