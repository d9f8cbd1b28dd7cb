package index

import (
	"slices"

	"github.com/zkchaos/zkchaos/checker/internal/model"
	"github.com/zkchaos/zkchaos/history"
	"github.com/zkchaos/zkchaos/internal/sequence"
)

// stated takes in a read's stat and data, as far as they fit what went before.
func (b *builder) stated(path *Path, call *Call, zxid int64) {
	stat := call.Stat
	if !b.identified(path, stat, zxid) {
		return
	}
	if stat.Mzxid <= zxid {
		b.advance(path, stat.Version, stat.Mzxid)
	}
	last := path.last
	if last.Version != stat.Version || !last.Admits(stat.Mzxid) {
		return
	}
	last.Zxids, last.guessed = model.Exactly(stat.Mzxid), false
	if call.Verb == GetData && !last.HasData {
		last.Data, last.HasData = call.Data, true
	}
	path.live.stated = zxid
}

// identified takes in a stat's czxid, and reports whether it is the live znode's.
// A newer one shows that the path was deleted and made again unseen.
func (b *builder) identified(path *Path, stat *history.Stat, zxid int64) bool {
	if path.Parent != nil && stat.Czxid > max(path.live.Created.By, path.live.stated) && stat.Czxid <= zxid {
		b.remake(path, model.Exactly(stat.Czxid))
	}
	created := &path.live.Created
	if !created.Admits(stat.Czxid) {
		return false
	}
	created.Zxids, path.live.identified, path.live.hadChildren = model.Exactly(stat.Czxid), true, stat.Cversion != 0
	if created.Cause != Acknowledged && stat.Owner != 0 {
		path.live.Ephemeral, path.live.Owner = true, b.sessions[stat.Owner]
	}
	return true
}

// remake writes down that the path was deleted and made again since its last stat.
// What was seen of it since then may have been the new znode.
func (b *builder) remake(path *Path, made Zxids) {
	old := path.live
	b.retire(path, Zxids{After: old.stated, By: made.By})
	old.LastSeen, old.sighted = old.Created.Op, 0
	b.create(path, made)
}

// meetCondition writes down what brings the path to a version that a server accepted.
// The reply has no stat, so a lower one may be that of a znode that a lost create made.
func (b *builder) meetCondition(path *Path, version int32, by int64) {
	since := Zxids{After: path.live.stated, By: by}
	if version != AnyVersion && version < path.last.Version && path.Parent != nil && path.MayBeRemade(since) {
		b.remake(path, since)
	}
	b.advance(path, version, by)
}

// advance writes down the updates that bring the path to a version by a zxid, and
// reports whether it did. It writes none that no request could be behind.
func (b *builder) advance(path *Path, version int32, by int64) bool {
	gap := int64(version) - int64(path.last.Version)
	many := gap > int64(len(path.Unknown))
	if gap <= 0 || many && path.live.Created.Cause == Acknowledged && !path.declared || by <= path.live.stated {
		return false
	}
	for next := path.last.Version + 1; path.last.Version < version; next++ {
		b.change(path, next, Zxids{After: path.live.stated, By: by})
		// Clients with no tap may have made any number, for which the first and the last stand.
		if many {
			next = version - 1
		}
	}
	return true
}

func (b *builder) record(change *Change, kind model.RegisterStep, when Zxids) *Change {
	path := change.Znode.Path
	if change.Zxids = when; b.op != nil {
		change.N = b.op.ReplyN
	}
	path.last, path.Changes, b.changes = change, append(path.Changes, change), append(b.changes, change)
	path.Facts = append(path.Facts, Fact{Kind: kind, Change: change, Op: b.op})
	if parent := path.Parent; parent != nil && kind != model.Set {
		parent.ChildChanges = append(parent.ChildChanges, change)
	}
	return change
}

func (b *builder) create(path *Path, when Zxids) *Change {
	z := &Znode{Path: path, LastSeen: b.op, stated: when.After}
	z.Created, z.Deleted = Change{Verb: Create, Znode: z}, Change{Verb: Delete, Znode: z}
	path.live, path.Znodes = z, append(path.Znodes, z)
	if parent := path.Parent; parent != nil {
		z.parent = parent.live
		parent.Children, parent.children = append(parent.Children, z), append(parent.children, path)
	}
	return b.record(&z.Created, model.Create, when)
}

func (b *builder) change(path *Path, version int32, when Zxids) *Change {
	return b.record(&Change{Verb: SetData, Znode: path.live, Version: version}, model.Set, when)
}

// remove deletes a path, and first whatever was below it.
func (b *builder) remove(path *Path, when Zxids) *Change {
	for len(path.children) > 0 {
		b.absent(path.children[len(path.children)-1], when.By)
	}
	return b.retire(path, when)
}

func (b *builder) retire(path *Path, when Zxids) *Change {
	z, parent := path.live, path.Parent
	z.LastSeen, z.Deleted = path.lastSeen(), Change{Verb: Delete, Znode: z, Version: path.last.Version}
	at := slices.Index(parent.children, path)
	path.live, parent.children = nil, slices.Delete(parent.children, at, at+1)
	return b.record(&z.Deleted, model.Delete, when)
}

func (z *Znode) madeBy(op *Op, call *Call) {
	z.Maker, z.Sequential, z.Reapable = op.Conn.Node, call.Sequential(), call.reapable()
	if z.restricted = call.Restricted; z.Sequential {
		z.Number = -1 // for a name that ends in none
		for _, reading := range sequence.Readings(z.Path.Name) {
			if reading.Prefix == call.Path.Name {
				z.Number = reading.Number
			}
		}
	}
	if call.Ephemeral() {
		z.Ephemeral, z.Owner = true, op.Conn.Session
	}
}
