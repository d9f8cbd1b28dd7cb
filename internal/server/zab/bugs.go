package zab

import (
	"slices"

	"github.com/zkchaos/zkchaos/internal/server/planted"
)

// acksNeeded is how many voters must have an entry on disk before it commits.
func (l *leader) acksNeeded() int {
	switch {
	case l.serving && l.cfg.Bug == planted.AckBeforeQuorum:
		return 1
	case l.serving && l.cfg.Bug == planted.DeposedLeader:
		return min(l.quorum(), 1+l.countVoters(l.caughtUp))
	default:
		return l.quorum()
	}
}

// votersNeeded is how many voters a leader must keep, itself included.
func (l *leader) votersNeeded() int {
	if l.serving && l.cfg.Bug == planted.DeposedLeader {
		return 1
	}
	return l.quorum()
}

// truncationPoint is the last entry that a learner keeps when it takes diff.
func (l *learner) truncationPoint(diff *Message) Zxid {
	if l.cfg.Bug == planted.NoTruncation && len(diff.Entries) > 0 {
		return diff.Entries[0].Zxid - 1
	}
	return diff.Zxid
}

func (l *learner) saveTruncation(keep Zxid) {
	if l.cfg.Bug != planted.UnsavedTruncation {
		l.disk.Truncate(keep)
	}
}

func (l *learner) saveSnapshot(snapshot []byte) {
	if l.cfg.Bug != planted.UnsavedSnapshot {
		l.checkpoint(snapshot)
	}
}

// appendMissed takes the entries of a diff.
func (l *learner) appendMissed(entries []Entry) {
	if l.cfg.Bug == planted.UnsavedDiff {
		l.log.entries = append(l.log.entries, entries...)
		return
	}
	if l.cfg.Bug == planted.HoledHistory {
		if l.holes == nil {
			l.holes = map[Zxid]bool{}
		}
		for _, e := range entries {
			l.holes[e.Zxid] = e.Zxid.Counter() != 0
		}
	}
	l.append(entries...)
}

// diffAfter is what a learner is sent whose log is the same as this one up to shared.
func (l *leader) diffAfter(shared Zxid) []Entry {
	entries := l.log.after(shared)
	if l.cfg.Bug == planted.HoledHistory {
		return slices.DeleteFunc(slices.Clone(entries), func(e Entry) bool { return l.holes[e.Zxid] })
	}
	return entries
}

// afterLeaving follows the end of a learner's link.
func (l *learner) afterLeaving() {
	if l.cfg.Bug == planted.SkippedProposal && l.serving {
		open := l.log.unapplied()
		for i := range open {
			open[i].Data = nil
		}
	}
}
