// Package index holds a history in the compact, cross-referenced form that every
// check reads: what crossed the wire, what each client believed, what the harness
// did, and the ledger, which is what the tree must have gone through.
//
// Times are on the history's clock. A field named N, or ending in N, is the number
// of an event. Lists are in order of time unless they say otherwise. Once built,
// an index is only read, so checks may share it.
package index

import (
	"cmp"
	"math"
	"time"

	"github.com/zkchaos/zkchaos/history"
)

// Never is the time, or the zxid, of something that was not seen to happen.
const Never = math.MaxInt64

// Index is one history.
type Index struct {
	Header history.Header
	// Start is when the steps began, and End when judging stops: at teardown, or else
	// at the last event. Nothing later than End is in the index.
	Start, End int64
	// Torn says where an incomplete history stops. Events before Horizon are all
	// there even so; in a complete history it is End.
	Torn    *history.DamageError
	Horizon int64

	Nodes    []*Node // the header's servers and clients in order, then any others
	Conns    []*Conn
	Sessions []*Session
	Paths    []*Path // parents before their children
	// Writes are the answered writes that took effect or were refused for the state
	// of the tree, in order of zxid.
	Writes []*Op
	// Queues are the paths that have contenders or claims.
	Queues []*Queue

	Faults   []*Fault
	Rules    []Rule
	Stalls   []Stall
	Counters []Access
	Replicas []history.Event
	Doubts   []history.Event
	Failures []history.Event

	phases   map[string]int64
	nodes    map[string]*Node
	sessions map[int64]*Session
	paths    map[string]*Path
	queues   map[string]*Queue
	clock    clock
	turmoil  []Interval // see Calm
}

// Phase returns when the trial entered a phase, or Never.
func (ix *Index) Phase(name string) int64 {
	if t, ok := ix.phases[name]; ok {
		return t
	}
	return Never
}

// Node returns the node of that name, or nil.
func (ix *Index) Node(name string) *Node { return ix.nodes[name] }

// Path returns the path of that name, or nil if the history never mentions it.
func (ix *Index) Path(name string) *Path { return ix.paths[name] }

// Clients returns the client nodes, which do not include the probe.
func (ix *Index) Clients() []*Node {
	return ix.nodesWhere(func(n *Node) bool { return n.Client != nil })
}

// Servers returns the server nodes.
func (ix *Index) Servers() []*Node { return ix.nodesWhere(func(n *Node) bool { return n.Server }) }

func (ix *Index) nodesWhere(keep func(*Node) bool) []*Node {
	var nodes []*Node
	for _, node := range ix.Nodes {
		if keep(node) {
			nodes = append(nodes, node)
		}
	}
	return nodes
}

// Tick is the servers' tick, in nanoseconds.
func (ix *Index) Tick() int64 { return ix.Header.TickMS * int64(time.Millisecond) }

// Timeout is the session timeout that was asked for, in nanoseconds.
func (ix *Index) Timeout() int64 { return ix.Header.TimeoutMS * int64(time.Millisecond) }

// Interval is a stretch of time. To is Never if it had not ended by the index's End.
type Interval struct{ From, To int64 }

// Overlaps reports whether the interval shares a moment with [from, to].
func (i Interval) Overlaps(from, to int64) bool { return i.From <= to && from <= i.To }

// Node is a server, a client, the probe or the harness.
type Node struct {
	Name   string
	Client *history.Client // nil unless it is a client
	Server bool

	// Pauses enclose each freeze of the node's program, and Downs run from each time
	// it was killed or exited to its next start.
	Pauses, Downs []Interval
	Process       []State // every Process event
	Roles         []State // of a server

	Conns    []*Conn
	Sessions []*Session // those that it opened

	Tasks  []*Task
	Claims []*Claim
	Losses []Loss
	Views  []View

	last  int64      // the time of its latest event
	stops []Interval // see RunFor
}

// State is a Process or Role event.
type State struct {
	N, T  int64
	State string
}

// Task is a driver's operation: an Invoke with its Return.
type Task struct {
	Node       *Node
	Op, Path   string
	N, ReturnN int64
	Invoked    int64
	// Returned is the agent's stamp, or Never. At is the driver's own, or 0.
	Returned, At int64
	// Abandoned is when the driver died with the task still open, or Never.
	Abandoned int64
	Outcome   history.Outcome // "" while open
	// Value and Version are the Invoke's, Got and GotVersion the Return's.
	Value, Got          string
	Version, GotVersion *int32
	Token, Barrier      string
	Text                string
	WaitMS              *int64
}

// Claim is a stretch in which a client believed that it held or led a path. A
// reentrant acquire extends the claim that it is made in.
type Claim struct {
	Node    *Node
	Path    string
	Acquire *Task // nil for an application
	Token   string
	N, EndN int64
	// From and To are the agent's stamps; To is Never if the claim did not end.
	// FromAt and ToAt are the driver's own, or 0.
	From, To, FromAt, ToAt int64
	// EndedBy is Invoke (of the last release, or of a stop), Lost or Process.
	EndedBy history.Kind
}

// Began is when the claim was made, by the driver's own stamp if it gave one.
func (c *Claim) Began() int64 { return cmp.Or(c.FromAt, c.From) }

// Ended is when the claim was given up, in the same way.
func (c *Claim) Ended() int64 { return cmp.Or(c.ToAt, c.To) }

// Loss is a Lost event. An empty Path stands for every path.
type Loss struct {
	N, T, At    int64
	Path, Cause string
}

// View is a View event.
type View struct {
	N, T, At                  int64
	Path, Cause, Value, Token string
	Members                   []string
}

// Access is a read or a write of the harness's counter.
type Access struct {
	N, T, Count         int64
	Write, OK           bool
	Client, Path, Token string
}

// Fault gathers the events of one fault. Times that did not come are Never.
type Fault struct {
	N                     int64
	Kind, Verb            string
	Targets               []string
	Random                bool
	Begun, Landed, Healed int64
	Text                  string // what was done
	Effect                string // what was seen, whether it landed or missed
}

// Rule is a link's rule and the time for which it was in force.
type Rule struct {
	history.Rule
	During Interval
}

// Stall is a time in which an agent or the harness was not run.
type Stall struct {
	Interval
	N    int64
	Node *Node
}

// Stalled returns how much of [from, to] some agent or the harness spent stalled.
func (ix *Index) Stalled(from, to int64) int64 {
	var total int64
	for _, stall := range ix.Stalls {
		if stall.From >= to {
			break
		}
		if end := min(stall.To, to); end > max(stall.From, from) {
			total += end - max(stall.From, from)
			from = end
		}
	}
	return total
}
