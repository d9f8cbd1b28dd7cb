package historytest

import (
	"strconv"

	"github.com/zkchaos/zkchaos/history"
)

const pingXid = -2

// Client records what one client's tap and driver see.
type Client struct {
	Name    string
	Session int64
	Conn    int
	// Silenced keeps [Builder.Idle] from pinging for this client.
	Silenced bool

	b            *Builder
	xid          int32
	lastZxid     int64
	open, paused bool
}

// Frame records a delivered frame on the current connection.
func (c *Client) Frame(e history.Event) *history.Event {
	e.Conn, e.Fate = c.Conn, history.Delivered
	return c.b.Add(c.Name, e)
}

// Dial opens a connection and sends the handshake for the client's Session.
func (c *Client) Dial(server string) *Client {
	c.Conn++
	c.b.Add(c.Name, history.Event{Kind: history.Connect, Conn: c.Conn, Server: server})
	c.Frame(history.Event{Kind: history.Handshake, Session: c.Session, TimeoutMS: Timeout.Milliseconds(), Zxid: c.lastZxid})
	return c
}

// Connect opens a connection with a new session.
func (c *Client) Connect(server string) *Client {
	c.Session, c.lastZxid = 0, 0
	c.Dial(server)
	c.b.serial++
	c.b.Tree.Zxid++
	c.Session = 0x100<<48 + c.b.serial
	return c.accept()
}

// Reconnect resumes the session on a new connection.
func (c *Client) Reconnect(server string) *Client { return c.Dial(server).accept() }

func (c *Client) accept() *Client {
	c.Frame(history.Event{Kind: history.Session, Session: c.Session, TimeoutMS: Timeout.Milliseconds()})
	c.open = true
	return c
}

// Expire ends the session in the Tree. Nothing shows on the wire.
func (c *Client) Expire() *Client {
	c.b.Tree.EndSession(c.Session)
	return c
}

// LearnExpiry tries to resume the session, is told that it has expired, and is disconnected.
func (c *Client) LearnExpiry(server string) *Client {
	c.Dial(server).Frame(history.Event{Kind: history.Session})
	return c.Close(history.ByServer)
}

// Close ends the current connection; by is history.ByClient, ByServer or ByFault.
func (c *Client) Close(by string) *Client {
	c.b.Add(c.Name, history.Event{Kind: history.Close, Conn: c.Conn, Cause: by})
	c.open = false
	return c
}

// Request records a request that has no reply yet.
func (c *Client) Request(call history.Call) *history.Event {
	xid := int32(pingXid)
	if call.Op != "ping" {
		c.xid++
		xid = c.xid
	}
	return c.Frame(history.Event{Kind: history.Request, Xid: xid, Call: call})
}

// Apply applies a request to the Tree, and returns the reply without recording it.
func (c *Client) Apply(request *history.Event) history.Event {
	reply := c.b.Tree.Apply(c.Session, request.Call)
	return history.Event{Kind: history.Reply, Xid: request.Xid, Zxid: c.b.Tree.Zxid, Call: reply}
}

// Answer applies a request to the Tree and records the reply.
func (c *Client) Answer(request *history.Event) *history.Event {
	reply := c.Frame(c.Apply(request))
	c.lastZxid = reply.Zxid
	return reply
}

// Do records a request and its correct reply, and returns the reply.
func (c *Client) Do(call history.Call) *history.Event { return c.Answer(c.Request(call)) }

// Unanswered records a request that takes effect and gets no reply. It returns
// what the reply would have been.
func (c *Client) Unanswered(call history.Call) history.Call {
	c.Request(call)
	return c.b.Tree.Apply(c.Session, call)
}

// Ping is an answered ping.
func (c *Client) Ping() *history.Event { return c.Do(history.Call{Op: "ping"}) }

// Create is an answered create; the reply's Path is the node that was made.
func (c *Client) Create(path, data string, mode int32) *history.Event {
	return c.Do(history.Call{Op: "create", Path: path, Data: data, Flags: mode})
}

// Delete is an answered delete of any version.
func (c *Client) Delete(path string) *history.Event {
	return c.Do(history.Call{Op: "delete", Path: path})
}

// Set is an answered setData of any version.
func (c *Client) Set(path, data string) *history.Event {
	return c.Do(history.Call{Op: "setData", Path: path, Data: data})
}

// Get is an answered getData.
func (c *Client) Get(path string, watch bool) *history.Event {
	return c.Do(history.Call{Op: "getData", Path: path, Watch: watch})
}

// Exists is an answered exists.
func (c *Client) Exists(path string, watch bool) *history.Event {
	return c.Do(history.Call{Op: "exists", Path: path, Watch: watch})
}

// Children is an answered getChildren2.
func (c *Client) Children(path string, watch bool) *history.Event {
	return c.Do(history.Call{Op: "getChildren2", Path: path, Watch: watch})
}

// Notify delivers a notification of a type such as history.Deleted.
func (c *Client) Notify(change, path string) *history.Event {
	return c.Frame(history.Event{Kind: history.Notification, Zxid: -1, Call: history.Call{Op: change, Path: path}})
}

// Invoke hands the driver an operation.
func (c *Client) Invoke(op, path string) *history.Event {
	c.b.serial++
	return c.b.Add(c.Name, history.Event{Kind: history.Invoke, ID: c.b.serial, Call: history.Call{Op: op, Path: path}})
}

// Say records something that the driver said, with its own stamp.
func (c *Client) Say(e history.Event) *history.Event {
	said := c.b.Add(c.Name, e)
	said.At = said.T - 1
	return said
}

// Return ends the operation that invoke began.
func (c *Client) Return(invoke *history.Event, outcome history.Outcome) *history.Event {
	return c.Say(history.Event{Kind: history.Return, ID: invoke.ID, Outcome: outcome, Call: history.Call{Op: invoke.Op, Path: invoke.Path}})
}

// Lost ends all the client's claims.
func (c *Client) Lost() *history.Event {
	return c.Say(history.Event{Kind: history.Lost, Cause: "suspended"})
}

// View reports a value, or members, of Path.
func (c *Client) View(cause, value string, members ...string) *history.Event {
	return c.Say(history.Event{Kind: history.View, Cause: cause, Value: value, Members: members, Call: history.Call{Path: Path}})
}

// Bid is an acquire of Path by the usual recipe.
type Bid struct {
	Invoke *history.Event
	Node   string // its ephemeral sequential node
	Token  string // that node's czxid
	By     *Client
}

// Enqueue invokes an acquire of Path and makes its node.
func (c *Client) Enqueue() *Bid {
	invoke := c.Invoke(history.Acquire, Path)
	made := c.Create(Path+"/_c_"+c.Name+strconv.FormatInt(invoke.ID, 10)+"-lock-", c.Name, EphemeralSequential)
	return &Bid{Invoke: invoke, Node: made.Path, Token: strconv.FormatInt(made.Zxid, 10), By: c}
}

// WaitFor lists the queue and watches another bid's node.
func (bid *Bid) WaitFor(ahead *Bid) *Bid {
	bid.By.Children(Path, false)
	bid.By.Get(ahead.Node, true)
	return bid
}

// Grant lists the queue and, whatever that shows, returns the acquire with its token.
func (bid *Bid) Grant() *Bid {
	bid.By.Children(Path, false)
	bid.By.Return(bid.Invoke, history.OK).Token = bid.Token
	return bid
}

// Release deletes the node in a release.
func (bid *Bid) Release() {
	release := bid.By.Invoke(history.Release, Path)
	bid.By.Delete(bid.Node)
	bid.By.Return(release, history.OK)
}
