package index

import (
	"cmp"
	"slices"

	"github.com/zkchaos/zkchaos/internal/sequence"
)

// explain finds a cause for each change of this round that no reply acknowledged, and
// gives every change its times.
func (b *builder) explain() {
	unexplained := map[Verb][]*Change{}
	for _, change := range b.changes {
		if change.Verb == Delete {
			change.Earliest = change.Znode.sighted
		}
		if b.date(change); change.Cause == Unexplained && change.After < change.By {
			unexplained[change.Verb] = append(unexplained[change.Verb], change)
		}
	}
	b.boundByRefusals()
	b.match(unexplained[Create])
	b.explainForeignCreates(unexplained[Create])
	b.explainForeignChanges(unexplained[SetData])
	b.explainForeignChanges(unexplained[Delete])
	for _, change := range b.changes {
		change.Znode.join()
	}
	for _, gone := range unexplained[Delete] {
		if gone.Cause == Unexplained {
			b.explainDeletion(gone)
		}
	}
	for _, path := range b.Paths {
		if z := path.live; z != nil {
			z.join()
			z.LastSeen, z.sighted = path.lastSeen(), max(z.sighted, b.NotBefore(path.lastSighted()))
			z.Deleted.Moment = Moment{Zxids: Zxids{After: path.lastSighted(), By: Never}, Earliest: z.sighted, Latest: Never}
		}
	}
	b.endSessions()
	// Only now is it known which sessions had ended before their lost writes could land.
	b.match(unexplained[SetData])
	for _, made := range unexplained[Create] {
		if made.Certain && made.Op.Conn.Session != nil && made.After >= made.Op.Conn.Session.Ended.By && (made.Znode.Ephemeral || !b.Header.LocalSessions) {
			made.Cause = Unexplained
		}
	}
	for _, path := range b.Paths {
		putInOrder(path)
	}
	b.changes = slices.Delete(b.changes, 0, len(b.changes))
}

// putInOrder lets each change of a path bound its neighbours, and moves one that no reply
// acknowledged ahead of the facts that turn out to have come after it.
func putInOrder(path *Path) {
	slices.SortStableFunc(path.ChildChanges, byZxid)
	if !slices.ContainsFunc(path.Facts, func(f Fact) bool { return f.Call == nil }) {
		return
	}
	changes := path.Changes[max(len(path.Changes)-len(path.Facts)-2, 0):]
	for i := len(changes) - 2; i >= 0; i-- {
		if change := changes[i]; change.By > changes[i+1].By && change.Cause != Acknowledged {
			change.By, change.Latest = changes[i+1].By, changes[i+1].Latest
		}
	}
	for i := 1; i < len(changes); i++ {
		changes[i].Earliest = min(max(changes[i].Earliest, changes[i-1].Earliest), changes[i].Latest)
	}
	slices.SortStableFunc(path.Facts, func(a, b Fact) int { return cmp.Compare(a.place(), b.place()) })
}

func (f *Fact) place() int64 {
	step := f.Step()
	_, last := step.Places()
	return last
}

func byZxid(a, b *Change) int { return cmp.Compare(a.By, b.By) }

// match gives each change a write of its own. The choosiest go first: changes of which more is known.
func (ix *Index) match(changes []*Change) {
	slices.SortStableFunc(changes, byZxid)
	for _, particular := range []bool{true, false} {
		for _, change := range changes {
			if change.Cause == Unexplained && (change.HasData || change.Verb == Create && change.Znode.Owner != nil) == particular {
				ix.matchOne(change)
			}
		}
	}
}

func (ix *Index) matchOne(change *Change) {
	path := change.Znode.Path
	candidates := slices.DeleteFunc(slices.Clone(path.Unknown), func(w *UnknownWrite) bool { return w.Call.Verb == Create && w.Call.Sequential() })
	for _, reading := range sequence.Readings(path.Name) {
		if prefix := ix.paths[reading.Prefix]; prefix != nil && change.Verb == Create {
			candidates = append(candidates, slices.DeleteFunc(slices.Clone(prefix.Unknown), func(w *UnknownWrite) bool { return !w.Call.Sequential() })...)
		}
	}
	fitting := slices.DeleteFunc(candidates, func(w *UnknownWrite) bool { return !w.fits(change) })
	var chosen *UnknownWrite
	earliest, by := int64(Never), int64(0)
	for _, w := range fitting {
		// A write with a condition fits one version only, and of the rest the one that must land first is of least use later.
		if earliest, by = min(earliest, w.Op.Passed), max(by, w.Landing.By); !w.spent && (chosen == nil ||
			cmp.Or(cmp.Compare(w.Call.Version, chosen.Call.Version), cmp.Compare(chosen.Landing.By, w.Landing.By)) >= 0) {
			chosen = w
		}
	}
	if chosen == nil {
		// The condition may as well have been refused because the znode was made again.
		if change.guessed && path.MayBeRemade(change.Zxids) && (change.Znode.Ephemeral || change.Znode.mayBeDeleted(change.Zxids)) {
			change.Cause = Inferred
		}
		return
	}
	chosen.spent, chosen.certain = true, len(fitting) == 1
	change.Cause, change.Op = Inferred, chosen.Op
	change.Certain = !slices.ContainsFunc(fitting, func(w *UnknownWrite) bool {
		return w != chosen && (w.Op.Task == nil || w.Op.Task != chosen.Op.Task)
	})
	if change.Verb == SetData {
		change.byThen(by, ix.CommittedBy(by), change.N)
	}
	change.Earliest = min(max(change.Earliest, earliest), change.Latest)
	if change.Certain && change.Verb != Delete {
		change.Data, change.HasData = chosen.Call.Data, true
	}
	for _, w := range fitting {
		change.Choices = append(change.Choices, w.Call.Data)
	}
	if znode := change.Znode; change.Verb == Create {
		stated := znode.Owner != nil
		znode.madeBy(chosen.Op, chosen.Call)
		for _, w := range fitting {
			znode.Ephemeral, znode.Reapable = znode.Ephemeral || w.Call.Ephemeral(), znode.Reapable || w.Call.reapable()
			if znode.restricted = znode.restricted || w.Call.Restricted; !stated && (w.Op.Conn.Session != znode.Owner || !w.Call.Ephemeral()) {
				znode.Owner = nil
			}
		}
	}
}

// explainDeletion blames a session's end only where nothing else will do, since
// that would be taken as proof that the session ended.
func (ix *Index) explainDeletion(gone *Change) {
	znode := gone.Znode
	mayHaveEnded := znode.Ephemeral && (znode.Owner == nil || znode.Owner.LastWrite == nil || znode.Owner.LastWrite.Zxid < gone.By)
	switch {
	case znode.Reapable:
		gone.Cause = Reaped
	case !mayHaveEnded:
		ix.matchOne(gone)
	case slices.ContainsFunc(znode.Path.Unknown, func(w *UnknownWrite) bool { return w.fits(gone) }):
		gone.Cause = Inferred
	default:
		gone.Cause = SessionEnd
	}
}
