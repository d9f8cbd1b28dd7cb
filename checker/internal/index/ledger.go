package index

import (
	"cmp"
	"slices"

	"github.com/zkchaos/zkchaos/history"
)

// ledger works out what the tree went through. Every reply says what the tree held
// at its zxid, so one sweep in order of zxid meets each path's states in turn. Where
// a reply shows a change that nobody acknowledged, the sweep writes the change down,
// and settling then looks for its cause. The ledger only proposes: what contradicts
// it stays among the facts, for a model to refuse.
type ledger struct {
	*Index
	states []state // by Path.ID
	op     *Op     // whose reply is being read
}

// state is what the sweep knows of one path.
type state struct {
	live *Znode
	last *Change
	// sighted is the last zxid at which the path's existence was told, and stated
	// the last at which its version was.
	sighted, stated int64
	children        []*Path // those that are live
	listing         *Op     // the last that named them all
	listedIn        *Call   // the last listing that named this path
}

func (b *builder) buildLedger() {
	l := &ledger{Index: b.Index, states: make([]state, len(b.Paths))}
	root := b.paths["/"]
	l.create(root, Moment{After: -1}).Cause = Inherited
	for _, op := range l.gather() {
		l.op = op
		l.read(op)
	}
	for _, path := range l.Paths {
		if znode := l.states[path.ID].live; znode != nil {
			znode.LastSeen = l.lastSeen(path)
			znode.Deleted = &Change{Moment: Moment{After: l.sighted(path), By: Never}, Verb: Delete, Znode: znode}
		}
	}
	b.settle(l)
}

// gather files the writes of unknown outcome under their paths, and returns the
// answered reads and writes in order of zxid.
func (l *ledger) gather() (answered []*Op) {
	for _, conn := range l.Conns {
		for _, op := range conn.Ops {
			switch {
			case op.Ordered() || op.Verb.IsRead() && op.Answered != Never && op.Zxid > 0:
				answered = append(answered, op)
			case op.Verb.IsWrite() && op.Outcome() != history.Fail:
				for call := range op.Calls {
					if call.Path != nil && call.Verb <= SetData {
						call.Path.Doubtful = append(call.Path.Doubtful, &Doubtful{Op: op, Call: call, floor: l.ZxidAt(op.Passed)})
					}
				}
			}
		}
	}
	for _, path := range l.Paths {
		slices.SortFunc(path.Doubtful, func(a, b *Doubtful) int { return cmp.Compare(a.Op.Passed, b.Op.Passed) })
	}
	sortByZxid(answered)
	return answered
}

func (l *ledger) read(op *Op) {
	refusal := op.Refusal()
	for call := range op.Calls {
		switch {
		case call.Path == nil || call.Path.Private:
		case op.Verb == Multi && refusal.Err != 0 && call != refusal:
			// Later parts were tried on a state that never came to be.
			if call.Verb != Check {
				return
			}
		case call.Err != 0:
			if l.refused(call); op.Verb == Multi {
				return
			}
		case call.Verb == Create || call.Verb == SetData || call.Verb == Delete:
			l.wrote(call)
		default:
			l.showed(call)
		}
	}
}

func (l *ledger) note(path *Path, kind FactKind, call *Call) {
	path.Facts = append(path.Facts, Fact{Kind: kind, Op: l.op, Call: call})
}

func (l *ledger) refused(call *Call) {
	path, zxid := call.Path, l.op.Zxid
	switch call.Err {
	case NoNode:
		if call.Verb == Create {
			path = cmp.Or(path.Parent, path)
		}
		l.absent(path, zxid)
		l.note(path, Absent, call)
	case NodeExists, NotEmpty:
		if !call.Sequential() {
			l.present(path, zxid)
			l.note(path, Present, call)
		}
	case BadVersion:
		if call.Verb == SetACL {
			return
		}
		l.present(path, zxid)
		if s := &l.states[path.ID]; s.last.Version == call.Version && l.advance(path, call.Version+1, zxid) {
			s.last.guessed = true
		}
		l.note(path, VersionIsNot, call)
	}
}

func (l *ledger) showed(call *Call) {
	path, zxid := call.Path, l.op.Zxid
	l.present(path, zxid)
	switch {
	case call.Verb == Check && call.Version != AnyVersion:
		l.advance(path, call.Version, zxid)
		l.note(path, VersionIs, call)
		return
	case call.Stat != nil:
		l.stated(path, call, zxid)
	}
	l.note(path, Present, call)
	if call.Verb == GetChildren {
		l.listed(path, call)
	}
}

func (l *ledger) wrote(call *Call) {
	path, zxid := call.Path, l.op.Zxid
	exactly := Moment{After: zxid - 1, By: zxid}
	var change *Change
	switch call.Verb {
	case Create:
		if path = call.Made; path == nil || path.Parent == nil {
			return
		}
		l.absent(path, zxid-1)
		l.present(path.Parent, zxid-1)
		change = l.create(path, exactly)
		change.Znode.madeBy(l.op, call)
	case SetData:
		l.present(path, zxid-1)
		version := l.states[path.ID].last.Version + 1
		if call.Stat != nil {
			l.identified(path, call.Stat, zxid-1)
			version = call.Stat.Version
			l.advance(path, version-1, zxid-1)
		}
		change = l.update(path, version, exactly)
	default:
		if path.Parent == nil {
			return
		}
		l.present(path, zxid-1)
		l.advance(path, call.Version, zxid-1)
		change = l.remove(path, exactly)
	}
	change.Cause, change.Op = Acknowledged, l.op
	change.Data, change.HasData = call.Data, true
	path.Facts[len(path.Facts)-1].Call = call
	s := &l.states[path.ID]
	s.sighted, s.stated = zxid, zxid
}

// sighted returns the last zxid at which the path was known to be as it now is.
func (l *ledger) sighted(path *Path) int64 {
	zxid := l.states[path.ID].sighted
	if path.Parent != nil {
		if listing := l.states[path.Parent.ID].listing; listing != nil {
			zxid = max(zxid, listing.Zxid)
		}
	}
	return zxid
}

func (l *ledger) lastSeen(path *Path) *Op {
	seen := l.states[path.ID].live.LastSeen
	if path.Parent != nil {
		if listing := l.states[path.Parent.ID].listing; listing != nil && (seen == nil || listing.Zxid > seen.Zxid) {
			return listing
		}
	}
	return seen
}

func (l *ledger) present(path *Path, zxid int64) {
	s := &l.states[path.ID]
	if s.live == nil {
		// Its ancestors exist too. They are made from the top down.
		missing := []*Path{path}
		for above := path.Parent; l.states[above.ID].live == nil; above = above.Parent {
			missing = append(missing, above)
		}
		for _, path := range slices.Backward(missing) {
			l.create(path, Moment{After: l.sighted(path), By: zxid})
			l.states[path.ID].sighted = zxid
		}
	}
	s.sighted, s.live.LastSeen = max(s.sighted, zxid), l.op
}

func (l *ledger) absent(path *Path, zxid int64) {
	s := &l.states[path.ID]
	if s.live != nil && path.Parent != nil {
		l.remove(path, Moment{After: l.sighted(path), By: zxid})
	}
	s.sighted = max(s.sighted, zxid)
}

func (l *ledger) listed(parent *Path, call *Call) {
	for _, child := range call.Children {
		if child == parent || child.Private {
			continue
		}
		if l.states[child.ID].listedIn = call; l.states[child.ID].live == nil {
			l.present(child, l.op.Zxid)
		}
	}
	s := &l.states[parent.ID]
	for i := len(s.children) - 1; i >= 0; i-- {
		if child := s.children[i]; l.states[child.ID].listedIn != call {
			l.absent(child, l.op.Zxid)
		}
	}
	s.listing = l.op
}
