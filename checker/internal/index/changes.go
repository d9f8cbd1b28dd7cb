package index

import (
	"slices"

	"github.com/zkchaos/zkchaos/history"
)

// stated takes in a read's stat and data, as far as they fit what went before.
func (l *ledger) stated(path *Path, call *Call, zxid int64) {
	s, stat := &l.states[path.ID], call.Stat
	if !l.identified(path, stat, zxid) {
		return
	}
	if stat.Mzxid <= zxid {
		l.advance(path, stat.Version, stat.Mzxid)
	}
	if s.last.Version != stat.Version || !s.last.Admits(stat.Mzxid) {
		return
	}
	s.last.After, s.last.By, s.last.guessed = stat.Mzxid-1, stat.Mzxid, false
	if call.Verb == GetData && !s.last.HasData {
		s.last.Data, s.last.HasData = call.Data, true
	}
	s.stated = zxid
}

// identified takes in a stat's czxid, and reports whether it is the live znode's.
// A newer one shows that the path was deleted and made again unseen.
func (l *ledger) identified(path *Path, stat *history.Stat, zxid int64) bool {
	s := &l.states[path.ID]
	if path.Parent != nil && stat.Czxid > max(s.live.Created.By, s.stated) && stat.Czxid <= zxid {
		// What was seen since the last stat may have been the new znode.
		old := l.retire(path, Moment{After: s.stated, By: stat.Czxid})
		old.Znode.LastSeen = old.Znode.Created.Witness
		l.create(path, Moment{After: stat.Czxid - 1, By: stat.Czxid})
	}
	created := s.live.Created
	if !created.Admits(stat.Czxid) {
		return false
	}
	created.After, created.By = stat.Czxid-1, stat.Czxid
	if created.Cause != Acknowledged && stat.Owner != 0 {
		s.live.Ephemeral, s.live.Owner = true, l.sessions[stat.Owner]
	}
	return true
}

// advance writes down the updates that bring the path to a version by a zxid, and
// reports whether it did. It writes none that no request could be behind.
func (l *ledger) advance(path *Path, version int32, by int64) bool {
	s := &l.states[path.ID]
	gap := int64(version) - int64(s.last.Version)
	if gap <= 0 || gap > int64(len(path.Doubtful)) || by <= s.stated {
		return false
	}
	earlier := path.Facts
	for s.last.Version < version {
		l.update(path, s.last.Version+1, Moment{After: s.stated, By: by})
	}
	// Conditions that were refused since then met this version, and not the one before.
	for _, fact := range slices.Backward(earlier) {
		if fact.Op == nil || fact.Op.Zxid < by {
			break
		}
		if fact.Kind == VersionIsNot && fact.Call.Version == version {
			path.Facts = append(path.Facts, fact)
		}
	}
	return true
}

func (l *ledger) record(path *Path, verb Verb, when Moment) *Change {
	s := &l.states[path.ID]
	s.last = &Change{Moment: when, Verb: verb, Znode: s.live, Witness: l.op}
	path.Changes = append(path.Changes, s.last)
	path.Facts = append(path.Facts, Fact{Kind: Changed, Change: s.last, Op: l.op})
	return s.last
}

func (l *ledger) create(path *Path, when Moment) *Change {
	s := &l.states[path.ID]
	s.live, s.stated = &Znode{Path: path, LastSeen: l.op}, when.After
	s.live.Created = l.record(path, Create, when)
	path.Znodes = append(path.Znodes, s.live)
	if parent := path.Parent; parent != nil {
		parent.Children, parent.ChildChanges = append(parent.Children, s.live), append(parent.ChildChanges, s.last)
		l.states[parent.ID].children = append(l.states[parent.ID].children, path)
	}
	return s.last
}

func (l *ledger) update(path *Path, version int32, when Moment) *Change {
	change := l.record(path, SetData, when)
	change.Version = version
	return change
}

// remove deletes a path, and first whatever was below it.
func (l *ledger) remove(path *Path, when Moment) *Change {
	for s := &l.states[path.ID]; len(s.children) > 0; {
		l.absent(s.children[len(s.children)-1], when.By)
	}
	return l.retire(path, when)
}

func (l *ledger) retire(path *Path, when Moment) *Change {
	s, parent := &l.states[path.ID], &l.states[path.Parent.ID]
	version := s.last.Version
	s.live.LastSeen = l.lastSeen(path)
	s.live.Deleted = l.record(path, Delete, when)
	s.live, s.last.Version = nil, version
	path.Parent.ChildChanges = append(path.Parent.ChildChanges, s.last)
	at := slices.Index(parent.children, path)
	parent.children = slices.Delete(parent.children, at, at+1)
	return s.last
}

func (z *Znode) madeBy(op *Op, call *Call) {
	z.Maker, z.Sequential, z.Reapable = op.Conn.Node, call.Sequential(), call.reapable()
	if call.Ephemeral() {
		z.Ephemeral, z.Owner = true, op.Conn.Session
	}
}
