package index

import (
	"slices"
	"strings"

	"github.com/zkchaos/zkchaos/history"
)

// UnknownWrite is a write, or one part of a multi, whose outcome the wire did not show.
// It may land long after its connection is lost, but it explains one change at most, and
// none after its session's end or that session's next acknowledged write.
type UnknownWrite struct {
	Op   *Op
	Call *Call
	// Landing bounds the change that it may have made, and has no Znode. Removal is the
	// end, with its session, of an ephemeral that it may have made.
	Landing, Removal Change
	// spent is set once it accounts for a change, and certain if no other could have.
	spent, certain bool
}

// fileUnknown files a write under its paths, unless its outcome is known.
func (b *builder) fileUnknown(op *Op) {
	if op.filed || op.Answered != Never && (!op.Verb.IsWrite() || op.Ordered()) {
		return
	}
	if op.filed = true; !op.Verb.IsWrite() || op.Outcome() == history.Fail {
		return
	}
	for call := range op.Calls {
		path := call.Path
		if path == nil || call.Verb < Create || call.Verb > SetData && !call.Restricted {
			continue
		}
		open := Moment{Zxids: Zxids{By: Never}, Earliest: op.Passed, Latest: Never}
		w := &UnknownWrite{Op: op, Call: call, Landing: Change{Moment: open, Verb: call.Verb}, Removal: Change{Moment: open, Verb: Delete}}
		if b.undated = append(b.undated, w); call.Verb == SetACL {
			path.unknownRestrictions = append(path.unknownRestrictions, w)
		} else {
			path.Unknown = append(path.Unknown, w)
		}
		if call.Verb < SetData && path.Parent != nil {
			path.Parent.UnknownBelow = append(path.Parent.UnknownBelow, w)
		}
		if session := op.Conn.Session; session != nil {
			session.unknown = append(session.unknown, w)
		}
	}
}

// dateUnknown puts each write after all that anyone had seen when it was sent.
func (b *builder) dateUnknown() {
	for _, w := range b.undated {
		w.Landing.After = b.ZxidAt(w.Op.Passed)
	}
	b.undated = slices.DeleteFunc(b.undated, func(w *UnknownWrite) bool { return w.Op.Passed <= b.End })
}

// MayLand reports whether the write may have taken effect within some zxids.
func (w *UnknownWrite) MayLand(within Zxids) bool {
	return w.Landing.After < within.By && within.After < w.Landing.By && w.Landing.After < w.Landing.By
}

// MayMake reports whether the write is a create that asks for the path, or for a name like it.
func (w *UnknownWrite) MayMake(path *Path) bool {
	asked := w.Call
	return asked.Verb == Create && (asked.Path == path || asked.Sequential() && strings.HasPrefix(path.Name, asked.Path.Name))
}

// MayBeRemade reports whether a lost create, or a client with no tap, may have made the path again within some zxids.
func (p *Path) MayBeRemade(within Zxids) bool {
	return p.declared || p.untapped || slices.ContainsFunc(p.Unknown, func(w *UnknownWrite) bool { return w.Call.Verb == Create && !w.certain && w.MayLand(within) })
}

// mayBeDeleted reports whether the znode may have been removed unseen within some zxids, other than with its session.
func (z *Znode) mayBeDeleted(within Zxids) bool {
	return z.Reapable || slices.ContainsFunc(z.Path.Unknown, func(w *UnknownWrite) bool { return w.Call.Verb == Delete && w.MayLand(within) })
}

// fits reports whether the write may be what made a change.
func (w *UnknownWrite) fits(change *Change) bool {
	call := w.Call
	if w.certain || call.Verb != change.Verb || !w.MayLand(change.Zxids) || change.HasData && call.Data != change.Data ||
		w.Landing.Earliest > change.Latest || w.Landing.Latest < change.Earliest {
		return false
	}
	switch change.Verb {
	case Create:
		// Old servers give a container an owner too.
		return !change.Znode.Ephemeral || call.reapable() && change.Znode.Owner == nil || call.Ephemeral() && change.Znode.Owner == w.Op.Conn.Session
	case SetData:
		return call.Version == AnyVersion || call.Version == change.Version-1
	}
	return call.Version == AnyVersion || call.Version >= change.Version
}

// Unseen returns the changes of a path, or of its list of children, that may have come
// after a zxid though no reply has shown them. The same change is always the same pointer.
func (p *Path) Unseen(children bool, after int64) (changes []*Change) {
	since, writes, live := Zxids{After: after, By: Never}, p.Unknown, []*Path{p}
	if children {
		writes, live = p.UnknownBelow, p.children
	}
	for _, w := range writes {
		if w.certain || w.Call.Sequential() && !children {
			continue
		}
		if w.MayLand(since) && (w.Call.Verb != SetData || w.maySetUnseen(p, after)) {
			changes = append(changes, &w.Landing)
		}
		if w.Call.Verb == Create && w.Call.Ephemeral() && w.Removal.By > after {
			changes = append(changes, &w.Removal)
		}
	}
	for _, path := range live {
		if z := path.live; z != nil && !z.Deleted.Happened() && (z.Ephemeral || z.Reapable) {
			changes = append(changes, &z.Deleted)
		}
	}
	return changes
}

// maySetUnseen reports whether a setData may have landed after a zxid without a later
// version showing it.
func (w *UnknownWrite) maySetUnseen(path *Path, after int64) bool {
	return len(path.Znodes) == 0 || path.MayBeRemade(Zxids{After: after, By: Never}) || slices.ContainsFunc(path.Znodes, func(z *Znode) bool {
		return max(z.stated, after) < z.Deleted.By && w.MayLand(Zxids{After: max(z.stated, after), By: z.Deleted.By})
	})
}
