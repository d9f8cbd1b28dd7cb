package trace

import (
	"cmp"
	"slices"
	"time"

	"github.com/zkchaos/zkchaos/history"
)

// Event is an event of the history, with what earlier ones say about it.
type Event struct {
	history.Event
	Time time.Duration
	// Via is the server at the other end of a frame's connection.
	Via string
	// Asked is the request that a reply answers, and Took how long it waited.
	Asked history.Call
	Took  time.Duration
}

func (e *Event) isPing() bool { return e.Op == "ping" }

// isAnswer reports whether the event completes an operation on the wire.
func (e *Event) isAnswer() bool {
	return e.Kind == history.Reply && !e.isPing() && e.Node != history.Probe
}

// isWrite reports whether the event acknowledges a change, which takes a quorum.
func (e *Event) isWrite() bool {
	return e.Kind == history.Reply && e.Err == 0 && Writes(e.Op)
}

// Writes reports whether a ZooKeeper operation changes the tree.
func Writes(op string) bool {
	switch op {
	case "create", "create2", "createContainer", "createTTL", "delete", "setData", "setACL", "multi":
		return true
	}
	return false
}

func (e *Event) changesState() bool {
	switch e.Kind {
	case history.Role, history.Process, history.Session, history.Lost:
		return e.Node != history.Probe
	}
	return false
}

// worthShowing leaves out what the lanes and charts already draw, or nobody needs.
func (e *Event) worthShowing() bool {
	switch e.Kind {
	case history.Metrics, history.Role, history.Process, history.Phase, history.Fault, history.Links, history.Replica, history.End:
		return false
	}
	return e.Node != history.Probe && (!e.isPing() || e.Kind == history.Reply)
}

func inOrder(events []Event) []Event {
	slices.SortFunc(events, func(a, b Event) int { return cmp.Or(cmp.Compare(a.T, b.T), cmp.Compare(a.N, b.N)) })
	return events
}

// connections follows the open connections, to pair each reply with its request.
type connections map[connectionID]*connection

type connectionID struct {
	node string
	conn int
}

type connection struct {
	server string
	open   map[int32]request
}

type request struct {
	call history.Call
	t    int64
}

func (c connections) complete(e *Event) {
	e.Via, e.Asked, e.Took = "", history.Call{}, 0
	id := connectionID{e.Node, e.Conn}
	if e.Kind == history.Connect {
		c[id] = &connection{e.Server, map[int32]request{}}
	}
	conn := c[id]
	if conn == nil {
		return
	}
	e.Via = conn.server
	switch e.Kind {
	case history.Request:
		conn.open[e.Xid] = request{e.Call, e.T}
	case history.Reply:
		if asked, ok := conn.open[e.Xid]; ok {
			e.Asked, e.Took = asked.call, time.Duration(e.T-asked.t)
			delete(conn.open, e.Xid)
		}
	case history.Close:
		delete(c, id)
	}
}
