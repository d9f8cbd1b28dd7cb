package index

import (
	"cmp"
	"slices"
	"strings"

	"github.com/zkchaos/zkchaos/history"
	"github.com/zkchaos/zkchaos/internal/sequence"
)

// Foreign reports whether the znode was there before the history, or a client with no tap made it.
func (z *Znode) Foreign() bool { return z.Created.Cause == Inherited || z.Created.Cause == Untapped }

// SharedWithUntapped reports whether a client with no tap may change the path, or its list of children, unseen.
func (p *Path) SharedWithUntapped(children bool) bool {
	if children {
		return p.declared || p.untappedBelow
	}
	return p.declared || p.untapped || p.firstMade == 0 && p.Parent != nil && p.Parent.untappedBelow
}

func (ix *Index) declaredUntapped(name string) bool {
	return slices.ContainsFunc(ix.Header.Untapped, func(top string) bool { return top == "/" || strings.HasPrefix(name+"/", top+"/") })
}

// explainForeignCreates accounts for the znodes that no tapped request may have made. One that
// no stat bears out may be a server's invention, and counts only once a client with no tap has been seen.
func (b *builder) explainForeignCreates(creates []*Change) {
	for _, stated := range []bool{true, false} {
		for _, made := range creates {
			if made.Cause == Unexplained {
				b.explainForeignCreate(made.Znode, stated)
			}
		}
	}
}

func (b *builder) explainForeignCreate(z *Znode, mustBeStated bool) {
	made, path, name := &z.Created, z.Path, z.Path
	readings := sequence.Readings(path.Name)
	for _, reading := range readings {
		if prefix := b.paths[reading.Prefix]; prefix != nil {
			name = prefix
		}
	}
	_, forgot := b.Forgot(path.Parent.Name, path.Base())
	unasked := (name.firstMade == 0 || made.By < name.firstMade) && len(name.Unknown) == 0 && (!forgot || path.Parent.untappedBelow)
	switch {
	case z.Owner != nil || z.identified && b.isTappedWrite(made.By):
		return
	// The servers made what they said that they had refused.
	case z.identified && slices.Contains(name.refusedAt, made.By), !z.identified && made.Admits(z.pzxid) && slices.Contains(name.refusedAt, z.pzxid):
		return
	case made.After < b.firstZxid && z.parent.Created.Cause == Inherited:
		made.Cause = Inherited
	// An ephemeral has no Owner here only if no tap has seen its session.
	case path.declared || z.Ephemeral || unasked && (z.identified || b.parentBearsOut(z)),
		!mustBeStated && (name.untapped || unasked && b.FirstUntapped != ""):
		b.blameUntapped(made)
		name.untapped, path.untappedBelow = true, true
	default:
		return
	}
	if len(readings) > 0 {
		z.Sequential, z.Number = true, readings[0].Number
	}
}

// noteRefusedCreates passes over a read-only server's refusal, which has the zxid of another's write.
func noteRefusedCreates(op *Op) {
	if !op.Verb.IsWrite() || op.Outcome() != history.Fail || op.Conn.ReadOnly {
		return
	}
	for call := range op.Calls {
		if call.Verb == Create && call.Path != nil && call.Err != NodeExists {
			call.Path.refusedAt = append(call.Path.refusedAt, op.Zxid)
		}
	}
}

// parentBearsOut reports whether the listing that showed a znode dated a change of children that
// no tapped client accounts for, by a write, a lost write or the end of its session.
func (b *builder) parentBearsOut(z *Znode) bool {
	return z.pzxid > z.Created.After && !b.isTappedWrite(z.pzxid) &&
		!slices.ContainsFunc(z.Path.Parent.ChildChanges, func(c *Change) bool { return c.Znode.Maker != nil && c.Admits(z.pzxid) })
}

func (b *builder) isTappedWrite(zxid int64) bool {
	_, found := slices.BinarySearchFunc(b.clock.sent, zxid, func(s stamp, zxid int64) int { return cmp.Compare(s.zxid, zxid) })
	return found
}

// explainForeignChanges accounts for updates and deletions where a client with no tap may be behind
// them. It goes before the lost writes, which would otherwise be spent on what they did not do.
func (b *builder) explainForeignChanges(changes []*Change) {
	for _, change := range changes {
		switch z := change.Znode; {
		case !z.openToUntapped(change.After):
		case z.Created.Cause != Inherited || z.Path.declared:
			b.blameUntapped(change)
		// A node from before may be an ephemeral or a container, unless a stat has said otherwise.
		case change.Verb == SetData && change.After < b.firstZxid, change.Verb == Delete && (!z.identified || z.Ephemeral || z.hadChildren):
			change.Cause = Inherited
		// A new version shows that someone wrote. A node that is gone may as well be lost.
		case change.Verb == SetData || b.FirstUntapped != "":
			b.blameUntapped(change)
		}
	}
}

// openToUntapped reports whether a client with no tap may have changed the znode after a zxid.
// An inherited one is the tapped clients' own from their first write to it.
func (z *Znode) openToUntapped(after int64) bool {
	return z.Path.declared || z.Created.Cause == Untapped || z.Created.Cause == Inherited && (z.Ephemeral || z.firstSet == 0 || after < z.firstSet)
}

func (b *builder) blameUntapped(change *Change) {
	path := change.Znode.Path
	if change.Cause, path.untapped = Untapped, true; change.Verb != SetData {
		path.Parent.untappedBelow = true
	}
	b.FirstUntapped = cmp.Or(b.FirstUntapped, path.Name)
}
