package index

import (
	"cmp"
	"context"
	"errors"
	"hash/maphash"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/zkchaos/zkchaos/history"
)

// writeLag is the longest that an event is taken to wait before the harness writes
// it. It bounds what the missing end of a torn history can hold.
const writeLag = int64(2 * time.Second)

// Read builds the index of a history in one pass. A history that only stops early
// gives an index with Torn set; any other damage is an error.
func Read(ctx context.Context, from io.Reader) (*Index, error) {
	reader, err := history.NewReader(from)
	if err != nil {
		return nil, err
	}
	b := newBuilder(reader.Header)
	for l := range decoded(reader) {
		if damage, ok := errors.AsType[*history.DamageError](l.err); ok && damage.Torn {
			b.Torn = damage
			break
		}
		if errors.Is(l.err, io.EOF) {
			break
		}
		if l.err != nil {
			return nil, l.err
		}
		if reason := b.add(&l.Event); reason != "" {
			return nil, &history.DamageError{Line: l.number, Reason: reason}
		}
		if l.N%4096 == 0 && ctx.Err() != nil {
			return nil, ctx.Err()
		}
	}
	b.finish()
	return b.Index, ctx.Err()
}

// builder is an index with what is needed only while reading.
type builder struct {
	*Index
	taps    map[tapKey]*tap
	drivers map[*Node]*driver
	faults  map[int64]*Fault
	inForce map[history.Rule]int // the place in Rules of each rule now in force
	strings map[string]string
	ops     []Op // allocated in bulk
	first   int64
	recent  [1024]string // see data
	scratch []byte
}

func newBuilder(header history.Header) *builder {
	b := &builder{
		Index: &Index{
			Header: header, End: Never,
			phases: map[string]int64{}, nodes: map[string]*Node{},
			sessions: map[int64]*Session{}, paths: map[string]*Path{},
		},
		taps: map[tapKey]*tap{}, drivers: map[*Node]*driver{}, faults: map[int64]*Fault{},
		inForce: map[history.Rule]int{}, strings: map[string]string{}, first: Never,
	}
	for _, name := range header.Servers {
		b.node(name).Server = true
	}
	for i, client := range header.Clients {
		b.node(client.Name).Client = &header.Clients[i]
	}
	b.path("/")
	return b
}

// add takes in one event, and says what is wrong with it if no recorder could have
// written it.
func (b *builder) add(e *history.Event) (damage string) {
	if e.T < 0 || e.T > Never/2 {
		return "the event's time is out of range"
	}
	if e.T > b.End {
		return ""
	}
	node := b.node(e.Node)
	if e.T < node.last {
		return "the event's time is before that of its node's last event"
	}
	node.last = e.T
	b.first = min(b.first, e.T)
	switch e.Kind {
	case history.Connect, history.Handshake, history.Session, history.Request, history.Reply,
		history.Notification, history.Settle, history.Close:
		return b.addWire(node, e)
	case history.Invoke, history.Return, history.Claim, history.Lost, history.View:
		b.addBelief(node, e)
	case history.Process:
		b.addProcess(node, e)
	case history.Role:
		node.Roles = append(node.Roles, State{e.N, e.T, b.intern(e.State)})
	case history.Stall:
		b.Stalls = append(b.Stalls, Stall{Interval{e.T - min(max(e.Nanos, 0), e.T), e.T}, e.N, node})
	case history.Phase:
		b.phases[e.State] = e.T
		if e.State == history.PhaseTeardown {
			b.End = e.T
		}
	case history.Fault:
		b.addFault(e)
	case history.Links:
		b.addLinks(e)
	case history.CounterRead, history.CounterWrite:
		b.Counters = append(b.Counters, Access{
			N: e.N, T: e.T, Count: e.Count, Write: e.Kind == history.CounterWrite, OK: e.Outcome == history.OK,
			Client: b.intern(e.Client), Path: b.intern(e.Path), Token: strings.Clone(e.Token),
		})
	case history.Replica:
		b.Replicas = append(b.Replicas, *e)
	case history.Doubt:
		b.Doubts = append(b.Doubts, *e)
	case history.Failure:
		b.Failures = append(b.Failures, *e)
	}
	return ""
}

func (b *builder) addProcess(node *Node, e *history.Event) {
	node.Process = append(node.Process, State{e.N, e.T, b.intern(e.State)})
	switch e.State {
	case history.Paused:
		node.Pauses = begin(node.Pauses, e.T)
	case history.Resumed:
		end(node.Pauses, e.T)
	case history.Killed, history.Exited:
		end(node.Pauses, e.T)
		node.Downs = begin(node.Downs, e.T)
		b.driver(node).die(e)
	case history.Started:
		end(node.Downs, e.T)
	}
}

func begin(intervals []Interval, t int64) []Interval {
	if n := len(intervals); n > 0 && intervals[n-1].To == Never {
		return intervals
	}
	return append(intervals, Interval{t, Never})
}

func end(intervals []Interval, t int64) {
	if n := len(intervals); n > 0 && intervals[n-1].To == Never {
		intervals[n-1].To = t
	}
}

func (b *builder) addFault(e *history.Event) {
	fault := b.faults[e.ID]
	if fault == nil {
		fault = &Fault{N: e.N, Kind: e.Fault, Verb: e.Op, Random: e.Random, Begun: e.T, Landed: Never, Healed: Never}
		b.faults[e.ID] = fault
		b.Faults = append(b.Faults, fault)
	}
	if len(e.Targets) > 0 {
		fault.Targets = e.Targets
	}
	switch e.State {
	case history.Begun:
		fault.Text = e.Text
	case history.Landed:
		if fault.Landed == Never {
			fault.Landed, fault.Effect = e.T, e.Text
		}
	case history.Missed:
		if fault.Landed == Never {
			fault.Effect = e.Text
		}
	case history.Healed:
		fault.Healed = min(fault.Healed, e.T)
	}
}

func (b *builder) addLinks(e *history.Event) {
	for rule, i := range b.inForce {
		if !slices.Contains(e.Rules, rule) {
			b.Rules[i].During.To = e.T
			delete(b.inForce, rule)
		}
	}
	for _, rule := range e.Rules {
		if _, ok := b.inForce[rule]; !ok {
			b.inForce[rule] = len(b.Rules)
			b.Rules = append(b.Rules, Rule{rule, Interval{e.T, Never}})
		}
	}
}

func (b *builder) finish() {
	complete := b.Torn == nil || b.End != Never
	var last int64
	quietest := int64(Never)
	for _, node := range b.Nodes {
		last, quietest = max(last, node.last), min(quietest, node.last)
	}
	b.End = min(b.End, last)
	b.Horizon = b.End
	if !complete {
		b.Horizon = max(quietest, last-writeLag)
	}
	if b.Start = b.Phase(history.PhaseSteps); b.Start == Never {
		b.Start = min(b.first, b.End)
	}
	slices.SortStableFunc(b.Stalls, func(a, b Stall) int { return cmp.Compare(a.From, b.From) })
	b.finishWire()
	b.buildClock()
	b.findTurmoil()
	b.findStops()
	b.buildLedger()
	b.buildQueues()
}

func (b *builder) node(name string) *Node {
	node := b.nodes[name]
	if node == nil {
		node = &Node{Name: strings.Clone(name)}
		b.nodes[node.Name] = node
		b.Nodes = append(b.Nodes, node)
	}
	return node
}

func (b *builder) session(id int64) *Session {
	session := b.sessions[id]
	if session == nil {
		session = &Session{ID: id, Timeout: b.Timeout(), Ended: Moment{By: Never, Latest: Never}}
		b.sessions[id] = session
		b.Sessions = append(b.Sessions, session)
	}
	return session
}

// path returns the one Path of that name, or nil for what is not an absolute path.
func (b *builder) path(name string) *Path {
	if path := b.paths[name]; path != nil || !strings.HasPrefix(name, "/") {
		return path
	}
	name = strings.Clone(name)
	// Ancestors share the name's bytes, and are made from the top down.
	missing := []string{name}
	var parent *Path
	for above := name; above != "/" && parent == nil; {
		above = above[:max(strings.LastIndexByte(above, '/'), 1)]
		if parent = b.paths[above]; parent == nil {
			missing = append(missing, above)
		}
	}
	for _, name := range slices.Backward(missing) {
		private := name == "/zookeeper" || parent != nil && parent.Private
		parent = &Path{ID: len(b.Paths), Name: name, Parent: parent, Private: private, Unseen: Never, UnseenChild: Never}
		b.paths[name] = parent
		b.Paths = append(b.Paths, parent)
	}
	return parent
}

func (b *builder) child(parent *Path, name string) *Path {
	b.scratch = append(append(append(b.scratch[:0], strings.TrimSuffix(parent.Name, "/")...), '/'), name...)
	if path := b.paths[string(b.scratch)]; path != nil {
		return path
	}
	return b.path(string(b.scratch))
}

// data is intern for a znode's data. Most of that is read soon after it is written and
// never again, so a small cache shares it as well as a map of it all would.
func (b *builder) data(text string) string {
	slot := &b.recent[maphash.String(dataSeed, text)%uint64(len(b.recent))]
	if *slot != text {
		*slot = strings.Clone(text)
	}
	return *slot
}

var dataSeed = maphash.MakeSeed()

// intern returns a shared copy of text, which lets go of the line that it was read from.
func (b *builder) intern(text string) string {
	if text == "" {
		return ""
	}
	shared, ok := b.strings[text]
	if !ok {
		shared = strings.Clone(text)
		b.strings[shared] = shared
	}
	return shared
}
