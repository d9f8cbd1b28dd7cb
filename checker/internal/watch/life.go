package watch

import (
	"slices"

	"github.com/zkchaos/zkchaos/checker/internal/index"
	"github.com/zkchaos/zkchaos/checker/internal/model"
	"github.com/zkchaos/zkchaos/checker/internal/search"
	"github.com/zkchaos/zkchaos/history"
)

// Life is one watch on one connection, or a notification that had none.
type Life struct {
	Path string
	// Armed is the request that set it, and Owed the first change that surely fired it. Either may be nil.
	Armed *index.Op
	Owed  *index.Change
	// It ended with a Notification, or else when a frame showed that the server had Passed that change.
	Notification *index.Notification
	Passed       Frame

	children bool
	zxid     int64 // changes above this fire it
	// next is the first change that may have, and cause the one that suits the notification best.
	next, cause *index.Change
	// optional is set where the server may or may not still have the watch.
	optional bool
}

// Frame is one that shows how far its server was.
type Frame struct{ Zxid, N, T int64 }

var events = map[string]model.Event{
	history.Created: model.Created, history.Deleted: model.Deleted,
	history.DataChanged: model.DataChanged, history.ChildrenChanged: model.ChildrenChanged,
}

// owedEvent is the kind of notification that the watch is owed, or 0.
func (l *Life) owedEvent() model.Event {
	switch {
	case l.Owed == nil:
		return 0
	case l.Owed.Znode.Path.Name != l.Path:
		return model.ChildrenChanged
	}
	return events[l.Owed.NotificationType()]
}

// Calls returns the life as calls of the model. A change reaches the connection's server at
// any time after it was committed, so only zxids say how late that can be.
func (l *Life) Calls(client, server string) []search.Call[model.WatchOp] {
	calls := make([]search.Call[model.WatchOp], 0, 4)
	add := func(node string, from, to int64, op model.WatchOp) {
		calls = append(calls, search.Call[model.WatchOp]{Op: op, Client: node, From: from, To: to})
	}
	if l.Armed != nil {
		add(client, l.Armed.Sent, l.Armed.Answered, model.WatchOp{Kind: model.Arm, Zxids: model.Exactly(l.zxid)})
	}
	if l.Owed != nil {
		add(server, l.Owed.Earliest, index.Never, model.WatchOp{Kind: model.Change, Event: l.owedEvent(), Zxids: l.Owed.Zxids})
	}
	if l.Passed.N != 0 {
		add(client, l.Passed.T, l.Passed.T, model.WatchOp{Kind: model.Answer, Zxids: model.Exactly(l.Passed.Zxid)})
		return calls
	}
	event := events[l.Notification.Type]
	if l.cause != nil && l.cause != l.Owed {
		add(server, l.cause.Earliest, index.Never, model.WatchOp{Kind: model.MaybeChange, Event: event, Zxids: l.cause.Zxids})
	}
	add(client, l.Notification.T, l.Notification.T, model.WatchOp{Kind: model.Notify, Event: event})
	return calls
}

// firstChange returns the first change that may have fired a watch set at zxid, or that surely did.
func firstChange(path *index.Path, children bool, zxid int64, surely bool) *index.Change {
	if path == nil {
		return nil
	}
	first := func(changes []*index.Change, deletion bool) *index.Change {
		for _, change := range index.Since(changes, zxid) {
			if (!surely || change.After >= zxid && change.Cause != index.Unexplained) && (!deletion || change.Verb == index.Delete) {
				return change
			}
		}
		return nil
	}
	if !children {
		return first(path.Changes, false)
	}
	// Only a path that was deleted has anything else to find, and it may have many updates.
	if change := first(path.ChildChanges, false); change != nil || len(path.Znodes) == 0 || !path.Znodes[0].Deleted.Happened() {
		return change
	}
	return first(path.Changes, true)
}

// explanation is a change that nobody saw, as the cause of a notification of one path.
type explanation struct {
	change *index.Change
	path   string
}

// causeOf returns the change that best explains a notification, or nil. One that no reply
// showed explains one notification, and none once the server has answered from beyond it.
func (f *Follower) causeOf(n *index.Notification, life *Life) *index.Change {
	children, known := n.Type == history.ChildrenChanged, n.Path.Changes
	if children {
		known = n.Path.ChildChanges
	}
	suits := func(c *index.Change) bool { return c != nil && (children || c.NotificationType() == n.Type) }
	var later *index.Change
	for _, changes := range [][]*index.Change{{life.Owed, life.next}, index.Since(known, life.zxid)} {
		for _, change := range changes {
			if !suits(change) || children == (change.Znode.Path.Name == life.Path) {
				continue
			}
			if change.Earliest <= n.T {
				return change
			}
			later = change
		}
	}
	reached := max(life.zxid, f.reached)
	unseen := n.Path.Unseen(children, reached)
	at := slices.IndexFunc(unseen, func(c *index.Change) bool {
		return suits(c) && c.Earliest <= n.T && c.Latest >= f.ix.NotBefore(reached) && !f.spent[explanation{c, life.Path}]
	})
	if at < 0 && n.Path.SharedWithUntapped(children) {
		f.excuse("change by a client with no tap")
		return &index.Change{Moment: index.Moment{Zxids: index.Zxids{After: reached, By: index.Never}}}
	}
	if at < 0 {
		return later
	}
	f.spent[explanation{unseen[at], life.Path}] = true
	f.excuse("change that no reply showed")
	return unseen[at]
}
