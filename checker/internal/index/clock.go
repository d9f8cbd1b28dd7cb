package index

import (
	"cmp"
	"slices"
	"sort"
)

// clock converts between zxids and real time.
type clock struct {
	// news are the replies that carried a higher zxid than any before them.
	news []*Op
	// lastSent[i] is the latest time at which any of Writes[:i+1] was sent.
	lastSent []int64
}

func (ix *Index) buildClock() {
	type stamp struct {
		answered int64
		op       *Op
	}
	var stamps []stamp
	for _, conn := range ix.Conns {
		var highest int64
		for _, op := range conn.Ops {
			if op.Answered != Never && op.Zxid > highest {
				highest = op.Zxid
				stamps = append(stamps, stamp{op.Answered, op})
			}
			if op.Ordered() {
				ix.Writes = append(ix.Writes, op)
			}
		}
	}
	slices.SortFunc(stamps, func(a, b stamp) int { return cmp.Compare(a.answered, b.answered) })
	var highest int64
	for _, s := range stamps {
		if s.op.Zxid > highest {
			highest = s.op.Zxid
			ix.clock.news = append(ix.clock.news, s.op)
		}
	}

	sortByZxid(ix.Writes)
	ix.clock.lastSent = make([]int64, len(ix.Writes))
	var latest int64
	for i, op := range ix.Writes {
		// A refused write need not have a zxid of its own, so it dates nothing.
		if op.Refusal().Err == 0 {
			latest = max(latest, op.Sent)
		}
		ix.clock.lastSent[i] = latest
		if session := op.Conn.Session; session != nil && op.Verb != CloseSession {
			session.LastWrite = op
		}
	}
}

// sortByZxid orders answered operations by the state that they made or saw: a write
// that took effect comes before all else at its zxid.
func sortByZxid(ops []*Op) {
	type key struct {
		zxid, rank int64
		op         *Op
	}
	keys := make([]key, len(ops))
	for i, op := range ops {
		keys[i] = key{op.Zxid, op.ReplyN, op}
		if op.Verb.IsWrite() && op.Refusal().Err == 0 {
			keys[i].rank -= Never
		}
	}
	slices.SortFunc(keys, func(a, b key) int {
		if a.zxid != b.zxid {
			return cmp.Compare(a.zxid, b.zxid)
		}
		return cmp.Compare(a.rank, b.rank)
	})
	for i := range keys {
		ops[i] = keys[i].op
	}
}

// Newest returns the reply with the highest zxid of all that came before t, or nil.
func (ix *Index) Newest(t int64) *Op {
	news := ix.clock.news
	if i := sort.Search(len(news), func(i int) bool { return news[i].Answered >= t }); i > 0 {
		return news[i-1]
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
	if i := sort.Search(len(news), func(i int) bool { return news[i].Zxid >= zxid }); i < len(news) {
		return news[i].Answered
	}
	return Never
}

// NotBefore returns a time before which nothing above zxid had been committed.
func (ix *Index) NotBefore(zxid int64) int64 {
	if i := sort.Search(len(ix.Writes), func(i int) bool { return ix.Writes[i].Zxid > zxid }); i > 0 {
		return ix.clock.lastSent[i-1]
	}
	return 0
}
