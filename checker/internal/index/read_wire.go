package index

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/zkchaos/zkchaos/history"
)

type tapKey struct {
	node *Node
	conn int
}

// tap is a connection that is being read.
type tap struct {
	*Conn
	waiting []waiting
	// held has, for each direction, what to do when each held frame is passed on.
	heldOut, heldIn []func(t int64)
	previous        *Op // the last request that was not a ping
}

type waiting struct {
	xid int32
	op  *Op
}

func (b *builder) addWire(node *Node, e *history.Event) (damage string) {
	key := tapKey{node, e.Conn}
	if e.Kind == history.Connect {
		conn := &Conn{
			Node: node, Server: b.intern(e.Server), N: e.N, Opened: e.T,
			Handshake: Never, Answered: Never, AnswerSeen: Never, Closed: Never,
		}
		b.taps[key] = &tap{Conn: conn}
		b.Conns, node.Conns = append(b.Conns, conn), append(node.Conns, conn)
		return ""
	}
	c := b.taps[key]
	if c == nil {
		return fmt.Sprintf("%s has no connection %d", node.Name, e.Conn)
	}
	switch e.Kind {
	case history.Handshake:
		c.HandshakeN, c.Handshake, c.Asked, c.LastZxid = e.N, e.T, e.Session, e.Zxid
		if e.Fate == history.Held {
			c.heldOut = append(c.heldOut, func(int64) {})
		}
	case history.Session:
		b.addAnswer(c, e)
	case history.Request:
		b.addRequest(c, e)
	case history.Reply:
		b.addReply(c, e)
	case history.Notification:
		b.addNotification(c, e)
	case history.Settle:
		c.settle(e)
	case history.Close:
		c.CloseN, c.Closed, c.ClosedBy = e.N, e.T, b.intern(e.Cause)
	}
	return ""
}

// pass notes in when the time at which a frame left the tap, now or once it is settled.
func pass(e *history.Event, held *[]func(int64), when *int64) {
	switch e.Fate {
	case history.Held:
		*held = append(*held, func(t int64) { *when = t })
	case history.Dropped:
	default:
		*when = e.T
	}
}

func (c *tap) settle(e *history.Event) {
	held := &c.heldIn
	if kind := history.Kind(e.Cause); kind == history.Request || kind == history.Handshake {
		held = &c.heldOut
	}
	if len(*held) == 0 {
		return
	}
	if e.Fate == history.Delivered {
		(*held)[0](e.T)
	}
	*held = (*held)[1:]
}

func (b *builder) addAnswer(c *tap, e *history.Event) {
	c.AnswerN, c.Answered = e.N, e.T
	pass(e, &c.heldIn, &c.AnswerSeen)
	if c.Expired = e.Session == 0 || e.TimeoutMS <= 0; c.Expired {
		if c.Asked != 0 {
			session := b.session(c.Asked)
			session.Conns = append(session.Conns, c.Conn)
		}
		return
	}
	c.Session = b.session(e.Session)
	c.Session.Conns = append(c.Session.Conns, c.Conn)
	if c.Session.Node == nil && c.Asked != e.Session {
		c.Session.Node, c.Session.Timeout = c.Node, e.TimeoutMS*int64(time.Millisecond)
		c.Node.Sessions = append(c.Node.Sessions, c.Session)
	}
}

func (b *builder) addRequest(c *tap, e *history.Event) {
	if len(b.ops) == 0 {
		b.ops = make([]Op, 512)
	}
	op := &b.ops[0]
	b.ops = b.ops[1:]
	*op = Op{Call: b.asked(&e.Call), Conn: c.Conn, N: e.N, Sent: e.T, Passed: Never, Answered: Never, Seen: Never}
	for i := range e.Parts {
		op.Parts = append(op.Parts, b.asked(&e.Parts[i]))
	}
	if w := e.Watches; w != nil {
		op.Rewatch = &Rewatch{e.Zxid, b.pathList(w.Data), b.pathList(w.Exist), b.pathList(w.Child), b.pathList(w.Persistent), b.pathList(w.Recursive)}
	}
	if before := c.previous; op.Verb.IsRead() && before != nil && (before.Verb.IsWrite() || before.Verb == Sync) {
		op.Barrier = before
	}
	if op.Verb != Ping {
		c.previous = op
	}
	pass(e, &c.heldOut, &op.Passed)
	c.Ops = append(c.Ops, op)
	if e.Fate != history.Dropped {
		c.waiting = append(c.waiting, waiting{e.Xid, op})
	}
}

func (b *builder) asked(call *history.Call) Call {
	asked := Call{
		Verb: verbsByName[call.Op], Watch: call.Watch, Version: AnyVersion, Flags: call.Flags,
		Path: b.path(call.Path), Data: b.data(call.Data),
	}
	if call.Version != nil {
		asked.Version = *call.Version
	}
	if call.Op == "createContainer" {
		asked.Flags = modeContainer
	}
	return asked
}

func (b *builder) pathList(names []string) []*Path {
	var paths []*Path
	for _, name := range names {
		if path := b.path(name); path != nil {
			paths = append(paths, path)
		}
	}
	return paths
}

func (b *builder) addReply(c *tap, e *history.Event) {
	i := slices.IndexFunc(c.waiting, func(w waiting) bool { return w.xid == e.Xid && w.op.Passed != Never })
	if i < 0 {
		pass(e, &c.heldIn, new(int64))
		return
	}
	op := c.waiting[i].op
	c.waiting = slices.Delete(c.waiting, i, i+1)
	op.ReplyN, op.Answered, op.Zxid = e.N, e.T, e.Zxid
	pass(e, &c.heldIn, &op.Seen)
	b.told(&op.Call, &e.Call)
	for i := range op.Parts {
		if i < len(e.Parts) {
			b.told(&op.Parts[i], &e.Parts[i])
		} else if op.Err == 0 {
			op.Err = -1 // a reply that lacks parts does not say what happened
		}
	}
}

func (b *builder) told(call *Call, reply *history.Call) {
	if call.Err = reply.Err; call.Err != 0 || call.Path == nil {
		return
	}
	call.Stat = reply.Stat
	switch call.Verb {
	case Create:
		call.Made = cmp.Or(b.path(reply.Path), call.Path)
	case GetData:
		call.Data = b.data(reply.Data)
	case GetChildren:
		call.Children = make([]*Path, len(reply.Children))
		for i, name := range reply.Children {
			call.Children[i] = b.child(call.Path, name)
		}
	}
}

func (b *builder) addNotification(c *tap, e *history.Event) {
	path := b.path(e.Path)
	if path == nil { // of the session's state, not of a watch
		pass(e, &c.heldIn, new(int64))
		return
	}
	i := len(c.Notifications)
	c.Notifications = append(c.Notifications, Notification{N: e.N, T: e.T, Seen: Never, Type: b.intern(e.Op), Path: path})
	if e.Fate == history.Held {
		c.heldIn = append(c.heldIn, func(t int64) { c.Notifications[i].Seen = t })
	} else if e.Fate != history.Dropped {
		c.Notifications[i].Seen = e.T
	}
}

// finishWire orders what different nodes reported, and forgets frames that were
// written before the teardown's line but came after its time.
func (b *builder) finishWire() {
	byOpening := func(a, b *Conn) int { return cmp.Compare(a.Opened, b.Opened) }
	slices.SortStableFunc(b.Conns, byOpening)
	for _, conn := range b.Conns {
		conn.Ops = slices.DeleteFunc(conn.Ops, func(op *Op) bool { return op.Sent > b.End })
		conn.Notifications = slices.DeleteFunc(conn.Notifications, func(n Notification) bool { return n.T > b.End })
		conn.firstLoss = Never
		if i := slices.IndexFunc(conn.Notifications, func(n Notification) bool { return n.Seen == Never }); i >= 0 {
			conn.firstLoss = conn.Notifications[i].T
		}
		for _, op := range conn.Ops {
			if op.Answered != Never && op.Answered > b.End {
				op.ReplyN, op.Answered, op.Seen, op.Zxid = 0, Never, Never, 0
			}
			if s := conn.Session; s != nil && op.Verb == CloseSession && op.Passed != Never && (s.Close == nil || op.Sent < s.Close.Sent) {
				s.Close = op
			}
		}
	}
	for _, session := range b.Sessions {
		slices.SortStableFunc(session.Conns, byOpening)
		for _, conn := range session.Conns {
			if conn.Expired && conn.Node == session.Node && session.Refused == nil {
				session.Refused = conn
			}
		}
	}
}
