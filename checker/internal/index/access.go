package index

import "slices"

// accessList is an acknowledged setACL.
type accessList struct {
	zxid       int64
	restricted bool
}

// MayHide reports whether the path's access list may have kept a change within some zxids from a
// watch. Since ZOOKEEPER-4799 a server tells only those who may read the node, and drops the others' watches.
func (p *Path) MayHide(armed *Op, within Zxids) bool {
	// A read that set the watch shows that its connection may read, until the list changes.
	var readable int64
	if armed.Verb == GetData || armed.Verb == GetChildren {
		readable = armed.Zxid
	}
	return slices.ContainsFunc(p.Znodes, func(z *Znode) bool {
		if z.Created.After >= within.By || z.Deleted.By <= within.After {
			return false
		}
		last := accessList{z.Created.By, z.restricted || z.Foreign()}
		hides := func() bool { return last.restricted && last.zxid > readable }
		for _, next := range z.accessLists {
			if next.zxid >= within.By {
				break
			}
			if next.zxid > within.After+1 && hides() {
				return true
			}
			last = next
		}
		return hides() || slices.ContainsFunc(p.unknownRestrictions, func(w *UnknownWrite) bool {
			return w.MayLand(Zxids{After: max(z.Created.After, readable), By: within.By})
		})
	})
}
