package index

import (
	"cmp"
	"slices"
	"sort"
)

// clock converts between zxids and real time.
type clock struct {
	// news are the replies that carried a higher zxid than any before them.
	news []reply
	// sent has, for each write in order of zxid, the latest time at which it or one before it was sent.
	sent []stamp
}

// reply keeps beside an operation the two numbers by which replies are sorted.
type reply struct {
	zxid, answered int64
	op             *Op
}

type stamp struct{ zxid, t int64 }

// advanceClock takes in the replies up to End, and returns all that come from a state which
// those have shown, in order of zxid. It ends the window before any write that is left.
func (b *builder) advanceClock() (due []reply) {
	swept := b.ZxidAt(Never)
	for _, r := range b.unswept {
		if r.answered <= b.End && r.zxid > swept && !r.op.Unconfirmed {
			due = append(due, r)
		}
	}
	slices.SortFunc(due, func(a, b reply) int { return cmp.Compare(a.answered, b.answered) })
	highest := swept
	for _, r := range due {
		if r.zxid > highest {
			highest, b.clock.news = r.zxid, append(b.clock.news, r)
		}
	}

	due = due[:0]
	b.unswept = slices.DeleteFunc(b.unswept, func(r reply) bool {
		switch r.op.Unconfirmed = r.op.Unconfirmed && (r.zxid > b.committed[epochOf(r.zxid)] || r.zxid > highest); {
		case r.op.Unconfirmed:
		case r.zxid < swept:
			r.op.Late = true
		case r.zxid <= highest && r.op.TookEffect():
			// It comes before all else at its zxid.
			due = append(due, reply{r.zxid, r.answered - Never, r.op})
		case r.zxid <= highest:
			due = append(due, r)
		case r.op.Sent <= b.Window.To && r.op.Verb.IsWrite():
			b.Window.To = max(r.op.Sent-1, b.Window.From)
		}
		return r.zxid <= highest
	})
	slices.SortFunc(due, func(a, b reply) int {
		if a.zxid != b.zxid {
			return cmp.Compare(a.zxid, b.zxid)
		}
		return cmp.Or(cmp.Compare(a.answered, b.answered), cmp.Compare(a.op.ReplyN, b.op.ReplyN))
	})

	// A refused write need not have a zxid of its own, so it dates nothing.
	b.Writes = slices.Delete(b.Writes, 0, max(len(b.Writes)-1, 0))
	latest := b.NotBefore(Never)
	for _, r := range due {
		if r.answered < 0 {
			latest = max(latest, r.op.Sent)
			b.Writes, b.clock.sent = append(b.Writes, r.op), append(b.clock.sent, stamp{r.zxid, latest})
		}
	}
	return due
}

func epochOf(zxid int64) int64 { return zxid >> 32 }

// Newest returns the reply with the highest zxid of all that came before t, or nil.
func (ix *Index) Newest(t int64) *Op {
	news := ix.clock.news
	if i := sort.Search(len(news), func(i int) bool { return news[i].answered >= t }); i > 0 {
		return news[i-1].op
	}
	return nil
}

// ZxidAt returns the highest zxid that any reply had carried before t.
func (ix *Index) ZxidAt(t int64) int64 {
	if op := ix.Newest(t); op != nil {
		return op.Zxid
	}
	return 0
}

// CommittedBy returns a time by which all up to zxid had been committed, or Never.
func (ix *Index) CommittedBy(zxid int64) int64 {
	news := ix.clock.news
	if i := sort.Search(len(news), func(i int) bool { return news[i].zxid >= zxid }); i < len(news) {
		return news[i].answered
	}
	return Never
}

// NotBefore returns a time before which nothing above zxid had been committed.
func (ix *Index) NotBefore(zxid int64) int64 {
	sent := ix.clock.sent
	if i := sort.Search(len(sent), func(i int) bool { return sent[i].zxid > zxid }); i > 0 {
		return sent[i-1].t
	}
	return 0
}

// date gives a change the times that its zxids imply.
func (ix *Index) date(change *Change) {
	change.Latest = ix.CommittedBy(change.By)
	change.Earliest = max(change.Earliest, ix.NotBefore(change.After))
	if change.Cause == Acknowledged {
		change.Earliest = max(change.Earliest, change.Op.Passed)
	}
	// Only a server that breaks real-time order makes the two cross.
	change.Earliest = min(change.Earliest, change.Latest)
}
