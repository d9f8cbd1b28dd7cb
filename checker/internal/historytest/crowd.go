package historytest

import (
	"fmt"
	"math/rand/v2"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/zkchaos/zkchaos/history"
)

// Crowd is many clients at work on a correct server, with their requests in flight
// at the same time. Half contend for locks, and half write and watch keys.
type Crowd struct {
	*Builder
	// Requests counts those sent so far.
	Requests int

	random   *rand.Rand
	unknown  float64
	members  []*member
	watchers map[string][]*member // of a znode's data or existence
}

// member is one client: a script that yields each request and is resumed with its reply.
type member struct {
	*Client
	next    func(reply *history.Call) (request history.Call, waits bool)
	request *history.Event  // sent, and not yet carried out
	outbox  []history.Event // what the server has yet to send it
	waiting bool            // for a notification
	last    *history.Call   // the last reply, or nil if it was lost or is outdated
}

const (
	crowdLocks = 5
	crowdKeys  = 8
)

// NewCrowd starts a history in which that share of the requests lose their connection,
// before or after they are carried out.
func NewCrowd(seed uint64, clients int, unknown float64) *Crowd {
	names := make([]string, clients)
	for i := range names {
		names[i] = "c" + strconv.Itoa(i+1)
	}
	c := &Crowd{Builder: New("lock", names...), random: rand.New(rand.NewPCG(seed, 0)), unknown: unknown, watchers: map[string][]*member{}}
	for i := range crowdLocks {
		c.Client(history.Probe).Create(fmt.Sprintf("%s/lock%d", Root, i), "", Persistent)
	}
	for i := range crowdKeys {
		c.Client(history.Probe).Create(fmt.Sprintf("%s/key%d", Root, i), "", Persistent)
	}
	for i, name := range names {
		m := &member{Client: c.Client(name)}
		if m.next = c.writer(m); i%2 == 0 {
			m.next = c.contender(m, fmt.Sprintf("%s/lock%d", Root, i/2%crowdLocks))
		}
		c.members = append(c.members, m)
	}
	return c
}

// Work goes on until so many requests have been sent in all.
func (c *Crowd) Work(requests int) {
	for c.Requests < requests {
		m := c.members[c.random.IntN(len(c.members))]
		switch {
		case len(m.outbox) > 0:
			m.receive()
		case m.request != nil:
			c.serve(m)
		case !m.waiting:
			call, waits := m.next(m.last)
			if m.waiting = waits; !waits {
				m.request, m.last = m.Request(call), nil
				c.Requests++
			}
		}
	}
}

// Disperse ends the history with every client killed, whatever it was doing.
func (c *Crowd) Disperse() {
	for _, m := range c.members {
		c.Process(m.Name, history.Killed)
		m.Close(history.ByClient)
	}
	c.Sleep(Timeout + Tick)
	for _, m := range c.members {
		m.Expire()
	}
	c.Finish()
}

func (m *member) receive() {
	frame := m.Frame(m.outbox[0])
	if m.outbox = m.outbox[1:]; frame.Kind == history.Reply {
		m.last, m.lastZxid = &frame.Call, frame.Zxid
	} else {
		m.waiting, m.last = false, nil
	}
}

func (c *Crowd) serve(m *member) {
	request, lost := m.request, c.random.Float64() < c.unknown
	m.request = nil
	if !lost || c.random.IntN(2) == 0 {
		reply := c.Tree.Apply(m.Session, request.Call)
		switch {
		case reply.Err != 0:
		case request.Op == "setData":
			c.notify(request.Path, history.DataChanged)
		case request.Op == "delete":
			c.notify(request.Path, history.Deleted)
		case request.Watch && !slices.Contains(c.watchers[request.Path], m):
			c.watchers[request.Path] = append(c.watchers[request.Path], m)
		}
		m.outbox = append(m.outbox, history.Event{Kind: history.Reply, Xid: request.Xid, Zxid: c.Tree.Zxid, Call: reply})
	}
	if lost {
		for watched, watchers := range c.watchers {
			c.watchers[watched] = slices.DeleteFunc(watchers, func(other *member) bool { return other == m })
		}
		m.outbox = nil
		m.Close(history.ByFault).Reconnect(c.Header.Servers[c.random.IntN(len(c.Header.Servers))])
	}
}

func (c *Crowd) notify(watched, change string) {
	for _, m := range c.watchers[watched] {
		m.outbox = append(m.outbox, history.Event{Kind: history.Notification, Zxid: -1, Call: history.Call{Op: change, Path: watched}})
	}
	delete(c.watchers, watched)
}

// writer reads a key, and then writes it, half of the time on the version that it read.
func (c *Crowd) writer(m *member) func(*history.Call) (history.Call, bool) {
	return func(reply *history.Call) (history.Call, bool) {
		if reply == nil || reply.Op != "getData" {
			return history.Call{Op: "getData", Path: fmt.Sprintf("%s/key%d", Root, c.random.IntN(crowdKeys)), Watch: c.random.IntN(4) == 0}, false
		}
		write := history.Call{Op: "setData", Path: reply.Path, Data: m.Name + "-" + strconv.Itoa(c.Requests)}
		if c.random.IntN(2) == 0 {
			write.Version = &reply.Stat.Version
		}
		return write, false
	}
}

// contender follows the lock recipe. After a lost reply it looks for its own node.
func (c *Crowd) contender(m *member, lock string) func(*history.Call) (history.Call, bool) {
	var task *history.Event
	var mark string
	list := history.Call{Op: "getChildren2", Path: lock}
	return func(reply *history.Call) (history.Call, bool) {
		if task != nil && task.Op == history.Release && reply != nil && reply.Op == "delete" {
			m.Return(task, history.OK)
			task = nil
		}
		if task == nil {
			task = m.Invoke(history.Acquire, lock)
			mark = "_c_" + strconv.FormatInt(task.ID, 16) + "-lock-"
			return history.Call{Op: "create", Path: lock + "/" + mark, Data: m.Name, Flags: EphemeralSequential}, false
		}
		if reply != nil && reply.Op == "getData" && reply.Err == 0 {
			m.last = nil
			return history.Call{}, true
		}
		if reply == nil || reply.Op != list.Op {
			return list, false
		}
		queue := slices.SortedFunc(slices.Values(reply.Children), func(a, b string) int { return strings.Compare(a[len(a)-10:], b[len(b)-10:]) })
		at := slices.IndexFunc(queue, func(name string) bool { return strings.HasPrefix(name, mark) })
		switch {
		case at < 0 && task.Op == history.Release:
			return history.Call{Op: "delete", Path: lock + "/" + mark}, false
		case at < 0:
			return history.Call{Op: "create", Path: lock + "/" + mark, Data: m.Name, Flags: EphemeralSequential}, false
		case at > 0:
			return history.Call{Op: "getData", Path: path.Join(lock, queue[at-1]), Watch: true}, false
		case task.Op == history.Acquire:
			m.Return(task, history.OK)
			task = m.Invoke(history.Release, lock)
		}
		return history.Call{Op: "delete", Path: path.Join(lock, queue[0])}, false
	}
}
