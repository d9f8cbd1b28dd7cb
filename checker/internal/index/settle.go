package index

import (
	"cmp"
	"slices"
	"sort"
)

// settle finds a cause for each change that no reply acknowledged, and gives every
// change its times. A write of unknown outcome may land at any time after it was
// sent, so it is bounded by evidence alone.
func (b *builder) settle(l *ledger) {
	var creates, updates []*Change
	for _, path := range b.Paths {
		for _, change := range path.Changes {
			b.date(change)
			if change.Cause == Unexplained && change.After < change.By {
				switch change.Verb {
				case Create:
					creates = append(creates, change)
				case SetData:
					updates = append(updates, change)
				}
			}
		}
	}
	b.match(creates)
	b.match(updates)
	for _, path := range b.Paths {
		for _, znode := range path.Znodes {
			b.date(znode.Deleted)
			b.explainDeletion(znode)
		}
	}
	b.endSessions()
	for _, path := range b.Paths {
		for i := 1; i < len(path.Changes); i++ {
			path.Changes[i].Earliest = min(max(path.Changes[i].Earliest, path.Changes[i-1].Earliest), path.Changes[i].Latest)
		}
		slices.SortStableFunc(path.ChildChanges, func(a, b *Change) int { return cmp.Compare(a.By, b.By) })
		l.noteUnseen(path)
	}
}

// date gives a change the times that its zxids imply.
func (ix *Index) date(change *Change) {
	change.Latest = ix.CommittedBy(change.By)
	change.Earliest = max(change.Earliest, ix.NotBefore(change.After))
	if change.Op != nil && change.Cause == Acknowledged {
		change.Earliest = max(change.Earliest, change.Op.Passed)
	}
	if change.Witness != nil {
		change.N = change.Witness.ReplyN
	}
	// Only a server that breaks real-time order makes the two cross.
	change.Earliest = min(change.Earliest, change.Latest)
}

// match gives each change a write of its own. The choosiest go first: changes of
// which more is known, and writes with a condition, which fit one version only.
// Any other write that fits a change fits all later ones, so no choice can hurt.
func (ix *Index) match(changes []*Change) {
	slices.SortStableFunc(changes, func(a, b *Change) int { return cmp.Compare(a.By, b.By) })
	for _, particular := range []bool{true, false} {
		for _, change := range changes {
			if (change.HasData || change.Verb == Create && change.Znode.Owner != nil) == particular {
				ix.matchOne(change)
			}
		}
	}
}

func (ix *Index) matchOne(change *Change) {
	path := change.Znode.Path
	var chosen *Doubtful
	var fitting []*Doubtful
	consider := func(writes []*Doubtful, sequential bool) {
		sent := sort.Search(len(writes), func(i int) bool { return writes[i].Op.Passed > change.Latest })
		for _, d := range slices.Backward(writes[:sent]) {
			if d.certain || !d.fits(change) || d.Call.Verb == Create && d.Call.Sequential() != sequential {
				continue
			}
			fitting = append(fitting, d)
			if !d.spent && (chosen == nil || chosen.Call.Version == AnyVersion && d.Call.Version != AnyVersion) {
				chosen = d
			}
		}
	}
	consider(path.Doubtful, false)
	if change.Verb == Create && path.Sequence() >= 0 {
		if prefix := ix.paths[path.Name[:len(path.Name)-sequenceDigits]]; prefix != nil {
			consider(prefix.Doubtful, true)
		}
	}
	if chosen == nil {
		// The condition may as well have been refused because the znode was made again.
		if change.guessed && slices.ContainsFunc(path.Doubtful, func(d *Doubtful) bool { return d.Call.Verb == Create }) {
			change.Cause = Settled
		}
		return
	}
	chosen.spent, chosen.certain = true, len(fitting) == 1
	change.Cause, change.Op = Settled, chosen.Op
	change.Earliest = min(max(change.Earliest, fitting[len(fitting)-1].Op.Passed), change.Latest)
	if chosen.certain && change.Verb != Delete {
		change.Data, change.HasData = chosen.Call.Data, true
	}
	if znode := change.Znode; change.Verb == Create {
		stated := znode.Owner != nil
		znode.madeBy(chosen.Op, chosen.Call)
		for _, d := range fitting {
			znode.Ephemeral, znode.Reapable = znode.Ephemeral || d.Call.Ephemeral(), znode.Reapable || d.Call.reapable()
			if !stated && (d.Op.Conn.Session != znode.Owner || !d.Call.Ephemeral()) {
				znode.Owner = nil
			}
		}
	}
}

func (d *Doubtful) fits(change *Change) bool {
	call := d.Call
	if call.Verb != change.Verb || d.floor >= change.By || change.HasData && call.Data != change.Data {
		return false
	}
	switch change.Verb {
	case Create:
		return change.Znode.Owner == nil || call.Ephemeral() && change.Znode.Owner == d.Op.Conn.Session
	case SetData:
		return call.Version == AnyVersion || call.Version == change.Version-1
	}
	return call.Version == AnyVersion || call.Version >= change.Version
}

// explainDeletion blames a session's end only where nothing else will do, since
// that would be taken as proof that the session ended.
func (ix *Index) explainDeletion(znode *Znode) {
	gone := znode.Deleted
	if znode.Owner != nil {
		znode.Owner.Ephemerals = append(znode.Owner.Ephemerals, znode)
	}
	if gone.Cause != Unexplained || !gone.Happened() || gone.After >= gone.By {
		return
	}
	mayHaveEnded := znode.Ephemeral && (znode.Owner == nil || znode.Owner.LastWrite == nil || znode.Owner.LastWrite.Zxid < gone.By)
	requested := slices.ContainsFunc(znode.Path.Doubtful, func(d *Doubtful) bool {
		return d.fits(gone) && d.Op.Passed <= gone.Latest
	})
	switch {
	case znode.Reapable:
		gone.Cause = Reaped
	case mayHaveEnded && requested:
		gone.Cause = Settled
	case mayHaveEnded:
		gone.Cause = SessionEnd
	default:
		ix.matchOne(gone)
	}
}

// noteUnseen finds from when on a path may have changed without any reply showing it.
func (l *ledger) noteUnseen(path *Path) {
	note := func(t int64, existence bool) {
		path.Unseen = min(path.Unseen, t)
		if existence && path.Parent != nil {
			path.Parent.UnseenChild = min(path.Parent.UnseenChild, t)
		}
	}
	s := l.states[path.ID]
	if znode := s.live; znode != nil && !znode.Deleted.Happened() && (znode.Ephemeral || znode.Reapable) {
		note(znode.Deleted.Earliest, true)
	}
	for _, d := range path.Doubtful {
		switch {
		case d.certain:
		case d.Call.Verb == SetData && len(path.Znodes) == 1 && s.live != nil:
			// Had it landed before the last stat, the version would have shown it.
			note(max(d.Op.Passed, l.NotBefore(s.stated)), false)
		default:
			note(d.Op.Passed, d.Call.Verb != SetData)
		}
	}
}
