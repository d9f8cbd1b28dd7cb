package index

import (
	"cmp"
	"slices"

	"github.com/zkchaos/zkchaos/checker/internal/model"
)

// sweep works out what the tree went through. Every reply says what the tree held at its
// zxid, so one pass in order of zxid meets each path's states in turn. Where a reply shows
// a change that nobody acknowledged, the sweep writes the change down, and explain then
// looks for its cause. What contradicts the sweep stays among the facts, for a model to refuse.
func (b *builder) sweep(replies []reply) {
	b.retractAssumed()
	b.dateUnknown()
	for _, path := range b.Paths {
		path.Facts, path.Before = slices.Delete(path.Facts, 0, len(path.Facts)), path.last
	}
	for _, r := range replies {
		noteRefusedCreates(r.op)
		if b.op = r.op; r.op.Ordered() {
			if session := r.op.Conn.Session; session != nil {
				b.sessionWrote(session, r.op)
			}
			b.read(r.op)
		} else if r.op.Verb.IsRead() {
			b.read(r.op)
		}
	}
}

func (b *builder) read(op *Op) {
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
			if b.refused(call); op.Verb == Multi {
				return
			}
		case call.Verb == Create || call.Verb == SetData || call.Verb == Delete:
			b.wrote(call)
		default:
			b.showed(call)
		}
	}
}

func (b *builder) note(path *Path, kind model.RegisterStep, call *Call) {
	path.Facts = append(path.Facts, Fact{Kind: kind, Op: b.op, Call: call})
}

func (b *builder) refused(call *Call) {
	path, zxid := call.Path, b.op.Zxid
	switch call.Err {
	case NoNode:
		if call.Verb == Create {
			path = cmp.Or(path.Parent, path)
		}
		b.absent(path, zxid)
		b.note(path, model.FoundAbsent, call)
	case NodeExists, NotEmpty:
		if !call.Sequential() {
			b.present(path, zxid)
			b.note(path, model.FoundPresent, call)
		}
	case BadVersion:
		if call.Verb == SetACL {
			return
		}
		b.present(path, zxid)
		if path.last.Version == call.Version && b.advance(path, call.Version+1, zxid) {
			path.last.guessed = true
		}
		b.note(path, model.ConditionFailed, call)
	}
}

func (b *builder) showed(call *Call) {
	path, zxid := call.Path, b.op.Zxid
	b.present(path, zxid)
	switch {
	case call.Verb == Check && call.Version != AnyVersion:
		b.meetCondition(path, call.Version, zxid)
		b.note(path, model.ConditionHeld, call)
	case call.Stat != nil:
		b.stated(path, call, zxid)
		b.note(path, model.Read, call)
	default:
		b.note(path, model.FoundPresent, call)
	}
	switch call.Verb {
	case GetChildren:
		b.listed(path, call)
	case SetACL:
		path.live.accessLists = append(path.live.accessLists, accessList{zxid, call.Restricted})
	}
}

func (b *builder) wrote(call *Call) {
	path, zxid := call.Path, b.op.Zxid
	var change *Change
	switch call.Verb {
	case Create:
		if path = call.Made; path == nil || path.Parent == nil {
			return
		}
		b.absent(path, zxid-1)
		b.present(path.Parent, zxid-1)
		change = b.create(path, model.Exactly(zxid))
		change.Znode.madeBy(b.op, call)
		path.firstMade, call.Path.firstMade = cmp.Or(path.firstMade, zxid), cmp.Or(call.Path.firstMade, zxid)
	case SetData:
		b.present(path, zxid-1)
		version := path.last.Version + 1
		if call.Stat != nil {
			b.identified(path, call.Stat, zxid-1)
			version = call.Stat.Version
			b.advance(path, version-1, zxid-1)
		}
		change = b.change(path, version, model.Exactly(zxid))
		change.Znode.firstSet = cmp.Or(change.Znode.firstSet, zxid)
	default:
		if path.Parent == nil {
			return
		}
		b.present(path, zxid-1)
		b.meetCondition(path, call.Version, zxid-1)
		change = b.remove(path, model.Exactly(zxid))
	}
	change.Cause, change.Op, change.Certain = Acknowledged, b.op, true
	change.Data, change.HasData = call.Data, true
	path.Facts[len(path.Facts)-1].Call = call
	// An unconditional delete does not tell which version it removed.
	if path.sighted = zxid; call.Verb != Delete || call.Version != AnyVersion {
		change.Znode.stated = zxid
	}
}

// lastSighted returns the last zxid at which the path was known to be as it now is.
func (p *Path) lastSighted() int64 {
	if p.Parent != nil && p.Parent.listing != nil {
		return max(p.sighted, p.Parent.listing.Zxid)
	}
	return p.sighted
}

func (p *Path) lastSeen() *Op {
	seen := p.live.LastSeen
	if p.Parent != nil {
		if listing := p.Parent.listing; listing != nil && (seen == nil || listing.Zxid > seen.Zxid) {
			return listing
		}
	}
	return seen
}

func (b *builder) present(path *Path, zxid int64) {
	if path.live == nil {
		// Its ancestors exist too. They are made from the top down.
		missing := []*Path{path}
		for above := path.Parent; above.live == nil; above = above.Parent {
			missing = append(missing, above)
		}
		for _, path := range slices.Backward(missing) {
			b.create(path, Zxids{After: path.lastSighted(), By: zxid})
			path.sighted = zxid
		}
	}
	path.sighted, path.live.LastSeen = max(path.sighted, zxid), b.op
}

func (b *builder) absent(path *Path, zxid int64) {
	if path.live != nil && path.Parent != nil {
		b.remove(path, Zxids{After: path.lastSighted(), By: zxid})
	}
	path.sighted = max(path.sighted, zxid)
}

func (b *builder) listed(parent *Path, call *Call) {
	for _, child := range call.Children {
		if child == parent || child.Private {
			continue
		}
		if child.listedIn = b.op.ReplyN; child.live == nil {
			b.present(child, b.op.Zxid)
		}
		if call.Stat != nil {
			child.live.pzxid = cmp.Or(child.live.pzxid, call.Stat.Pzxid)
		}
	}
	for i := len(parent.children) - 1; i >= 0; i-- {
		if child := parent.children[i]; child.listedIn != b.op.ReplyN {
			b.absent(child, b.op.Zxid)
		}
	}
	parent.listing = b.op
}
