package zab

import "sort"

// retainBytes bounds the committed entries kept in memory, whatever their number.
const retainBytes = 2 << 20

// history is the part of the log that is in memory: some applied entries, and
// all that are not applied yet.
type history struct {
	base         Zxid // of the entry before the first
	entries      []Entry
	applied      int // how many of entries are applied
	appliedBytes int
}

// zxidBefore returns the zxid of the entry before the one at index i.
func (h *history) zxidBefore(i int) Zxid {
	if i == 0 {
		return h.base
	}
	return h.entries[i-1].Zxid
}

func (h *history) last() Zxid         { return h.zxidBefore(len(h.entries)) }
func (h *history) lastApplied() Zxid  { return h.zxidBefore(h.applied) }
func (h *history) unapplied() []Entry { return h.entries[h.applied:] }

func (h *history) indexAfter(z Zxid) int {
	return sort.Search(len(h.entries), func(i int) bool { return h.entries[i].Zxid > z })
}

func (h *history) after(z Zxid) []Entry { return h.entries[h.indexAfter(z):] }

// next returns the first unapplied entry if it is no later than limit, and marks it applied.
func (h *history) next(limit Zxid) (Entry, bool) {
	if h.applied == len(h.entries) || h.entries[h.applied].Zxid > limit {
		return Entry{}, false
	}
	e := h.entries[h.applied]
	h.applied++
	h.appliedBytes += len(e.Data)
	return e, true
}

// truncate drops the entries after z, which must not be applied.
func (h *history) truncate(z Zxid) { h.entries = h.entries[:h.indexAfter(z)] }

// trim forgets all but the latest applied entries.
func (h *history) trim(retain int) {
	for h.applied > retain || h.appliedBytes > retainBytes {
		h.base = h.entries[0].Zxid
		h.appliedBytes -= len(h.entries[0].Data)
		h.entries[0] = Entry{}
		h.entries = h.entries[1:]
		h.applied--
	}
}

// ends returns the last zxid of each epoch, from the last applied entry on.
func (h *history) ends() []Zxid {
	ends := []Zxid{h.lastApplied()}
	for _, e := range h.unapplied() {
		if e.Zxid.Epoch() != ends[len(ends)-1].Epoch() {
			ends = append(ends, 0)
		}
		ends[len(ends)-1] = e.Zxid
	}
	return ends
}

// shared returns the latest zxid that is both here and in a log with these ends.
// One leader writes all of an epoch, so two logs that both reach into an epoch
// agree up to where the shorter leaves it.
func (h *history) shared(ends []Zxid) (Zxid, bool) {
	for i := len(ends) - 1; i >= 0 && ends[i] >= h.base; i-- {
		if z := h.zxidBefore(h.indexAfter(ends[i])); z.Epoch() == ends[i].Epoch() {
			return z, true
		}
	}
	return 0, false
}
