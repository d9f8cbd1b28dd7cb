package index

import (
	"slices"
	"strings"
)

// MayStand reports whether the znode may have been there at a zxid.
func (z *Znode) MayStand(zxid int64) bool { return z.Created.After < zxid && zxid < z.Deleted.By }

// Stood reports whether the znode was surely in the state from which a read was answered.
func (z *Znode) Stood(read *Op) bool {
	unseen := Zxids{After: z.Deleted.After, By: read.Zxid}
	switch {
	case z.Created.By > read.Zxid || z.Deleted.By <= read.Zxid:
		return false
	case unseen.By <= unseen.After:
		return true
	case z.Ephemeral && (z.Owner == nil || read.Zxid > z.Owner.Ended.After && read.Answered >= min(z.Owner.Ended.Earliest, z.Owner.Ended.Latest)):
		return false
	}
	return !z.mayBeDeleted(unseen) && !z.openToUntapped(unseen.After)
}

// MayOwn reports whether a path may have been an ephemeral of the session at a zxid.
func (s *Session) MayOwn(path *Path, zxid int64) bool {
	return slices.ContainsFunc(path.Znodes, func(z *Znode) bool {
		return z.MayStand(zxid) && (z.Owner == s || z.Ephemeral && z.Owner == nil && !z.Foreign())
	}) || slices.ContainsFunc(s.unknown, func(w *UnknownWrite) bool {
		return w.mayHaveMadeUnseen(zxid) && w.Call.Ephemeral() && w.MayMake(path)
	})
}

func (w *UnknownWrite) mayHaveMadeUnseen(by int64) bool {
	return w.Call.Verb == Create && !w.certain && w.Landing.After < by
}

// Descendants bounds how many znodes lay beneath the path of a read. open is set where there may
// have been more, of which the history knows nothing.
func (ix *Index) Descendants(read *Op) (least, most int, open bool) {
	top := strings.TrimSuffix(read.Path.Name, "/") + "/"
	for _, path := range ix.Paths {
		if path != read.Path && !strings.HasPrefix(path.Name, top) {
			continue
		}
		open = open || path.SharedWithUntapped(true) || slices.ContainsFunc(path.Znodes, (*Znode).Foreign)
		for _, z := range path.Children {
			if z.Stood(read) {
				least++
			}
			if z.MayStand(read.Zxid) {
				most++
			}
		}
		for _, w := range path.UnknownBelow {
			if w.mayHaveMadeUnseen(read.Zxid) {
				most++
			}
		}
	}
	return least, most, open
}
