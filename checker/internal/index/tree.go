package index

import (
	"slices"
	"sort"
	"strings"

	"github.com/zkchaos/zkchaos/checker/internal/model"
	"github.com/zkchaos/zkchaos/history"
)

// Path is a name in the tree, with what the wire shows to have happened there.
type Path struct {
	Name   string
	Parent *Path // nil for the root
	// Private is set under /zookeeper, where the servers write. Nothing is known there.
	Private bool

	Znodes       []*Znode  // its incarnations, in order
	Children     []*Znode  // every incarnation of every child, in the order found
	Changes      []*Change // of the path itself, in order
	ChildChanges []*Change // creations and deletions of children, in order of By
	// Facts are this round's, in order of zxid. They follow Before, which may be nil.
	Facts  []Fact
	Before *Change
	// Unknown are the writes of unknown outcome that name this path, and UnknownBelow the
	// creates and deletes among those of its children.
	Unknown, UnknownBelow []*UnknownWrite

	// unknownRestrictions are the setACLs of unknown outcome that would keep someone from reading it.
	unknownRestrictions []*UnknownWrite

	// declared is set where the header says that clients with no tap write. untapped and untappedBelow
	// are once one was seen to, here or among the children. firstMade is the zxid of the first
	// acknowledged create of this name or prefix, or 0.
	declared, untapped, untappedBelow bool
	firstMade                         int64
	// refusedAt has the zxids at which a create of this name or prefix failed, other than for being there.
	refusedAt []int64

	named int64 // when a frame last did
	// wanted is the first client that asked to make it as an ephemeral. It is contested
	// once another has asked to make or delete it, or a driver makes it to acquire.
	wanted    *Node
	contested bool

	// What the sweep knows. sighted is the last zxid at which the path's existence was told.
	live     *Znode
	last     *Change
	sighted  int64
	children []*Path // those that are live
	listing  *Op     // the last that named them all
	listedIn int64   // the reply of the last listing that named this path
}

// Parent returns the name of a path's parent.
func Parent(name string) string {
	return name[:max(strings.LastIndexByte(name, '/'), min(len(name), 1))]
}

// Base is the path's last element.
func (p *Path) Base() string { return p.Name[strings.LastIndexByte(p.Name, '/')+1:] }

// Child returns the path of that name below another, or nil.
func (ix *Index) Child(parent, name string) *Path {
	return ix.paths[strings.TrimSuffix(parent, "/")+"/"+name]
}

func (p *Path) wantedBy(node *Node, verb Verb) {
	if p.wanted == nil && verb == Create {
		p.wanted = node
	}
	for _, task := range node.State.Open {
		p.contested = p.contested || verb == Create && task.Op == history.Acquire && (task.Path == p.Name || task.Path == Parent(p.Name))
	}
	p.contested = p.contested || p.wanted != nil && p.wanted != node
}

// ZnodeAt returns the path's last incarnation that may have been made by time t, or nil.
func (p *Path) ZnodeAt(t int64) *Znode {
	if p == nil {
		return nil
	}
	if made := MadeBy(p.Znodes, t); len(made) > 0 {
		return made[len(made)-1]
	}
	return nil
}

// MadeBy returns those of some znodes, in order of creation, that may have been made by time t.
func MadeBy(znodes []*Znode, t int64) []*Znode {
	return znodes[:sort.Search(len(znodes), func(i int) bool { return znodes[i].Created.Earliest > t })]
}

// Since returns those of a list of changes that may have come after a zxid.
func Since(changes []*Change, zxid int64) []*Change {
	return changes[sort.Search(len(changes), func(i int) bool { return changes[i].By > zxid }):]
}

// Zxids bound a transaction's zxid.
type Zxids = model.Zxids

// Moment bounds a transaction, which was committed between the times Earliest and Latest.
// If it was not seen to happen, By and Latest are Never, and the lower bounds still hold.
type Moment struct {
	Zxids
	Earliest, Latest int64
	N                int64 // the event that shows that it happened
}

// Happened reports whether the transaction was seen to happen.
func (m Moment) Happened() bool { return m.By != Never }

// later bounds whichever of two transactions came last.
func (m Moment) later(other Moment) Moment {
	if other.By > m.By {
		m.By, m.N = other.By, other.N
	}
	m.After, m.Earliest, m.Latest = max(m.After, other.After), max(m.Earliest, other.Earliest), max(m.Latest, other.Latest)
	return m
}

// Znode is one incarnation of a path.
type Znode struct {
	Path *Path
	// Deleted may not have Happened.
	Created, Deleted Change
	// Owner is nil for a znode that is not ephemeral, and for one that writes of
	// unknown outcome from several sessions may have made.
	Owner *Session
	// Maker is the node whose request made it, or one whose request may have.
	Maker                           *Node
	Ephemeral, Sequential, Reapable bool
	Number                          int32 // of one that is Sequential
	// LastSeen is the reply with the highest zxid that showed it. Outlived is set if
	// that was after its session had ended.
	LastSeen *Op
	Outlived bool

	// First bounds when a contender was made and all ahead of it had gone, and Claimed is
	// the last claim that rests on it, or nil.
	First   Moment
	Claimed *Grant
	// Mode is that of the claim for which a contender was made.
	Mode string

	stated  int64  // the last zxid at which its version was told
	sighted int64  // a time before which it cannot have gone, by what replies showed
	ahead   Moment // when the forgotten contenders ahead of it had gone
	moded   bool   // Mode is certain
	listed  bool   // among its owner's ephemerals

	parent      *Znode
	identified  bool  // a stat has told its czxid
	hadChildren bool  // by its last stat
	pzxid       int64 // its parent's, in the first listing with a stat that showed it
	firstSet    int64 // the zxid of its first acknowledged update, or 0
	restricted  bool  // it may have been made so that not everyone can read it
	accessLists []accessList
}

// MakerName names the node that made the znode.
func (z *Znode) MakerName() string {
	if z.Maker == nil {
		return "nobody"
	}
	return z.Maker.Name
}

// MayBeAnothers reports whether what was last seen of it may have been another session's
// znode of the same name, made by a write of unknown outcome or a client with no tap.
func (z *Znode) MayBeAnothers() bool {
	return !z.Sequential && z.Path.SharedWithUntapped(false) || slices.ContainsFunc(z.Path.Unknown, func(w *UnknownWrite) bool {
		return w.Call.Verb == Create && w.Op.Conn.Session != z.Owner && w.MayLand(Zxids{After: z.stated, By: z.Deleted.By})
	})
}

// Change is the creation, update or deletion of a znode.
type Change struct {
	Moment
	Verb  Verb // Create, SetData or Delete
	Cause Cause
	// HasData is set where Data is known, and Certain where Op, or a retry of it, surely made the change.
	HasData, Certain bool
	// guessed is set where the only sign of the change is a refused condition.
	guessed bool
	Version int32 // of the znode afterwards
	Data    string
	// Choices are, without HasData, the data of the writes that may have made it.
	Choices []string
	Znode   *Znode
	// Op is the request behind it, if any. Where several fit, it is one of those.
	Op *Op
}

// Cause says why a change is known.
type Cause uint8

// The causes of a change.
const (
	Unexplained  Cause = iota // its effect was seen, but no request is left to account for it
	Acknowledged              // a reply said so
	Inferred                  // a write of unknown outcome, whose effect was seen
	SessionEnd                // an ephemeral went, and only the end of its session explains that
	Reaped                    // a container, or a znode with a time to live, went
	Inherited                 // it was there before the history began
	Untapped                  // a client with no tap made it
)

// NotificationType is what a watch on the changed path is told of the change.
func (c *Change) NotificationType() string {
	switch c.Verb {
	case Create:
		return history.Created
	case Delete:
		return history.Deleted
	}
	return history.DataChanged
}

// Left returns the znode as the change left it, or nil if it is gone or there is no change.
func (c *Change) Left() *model.Znode {
	if c == nil || c.Verb == Delete {
		return nil
	}
	left := &model.Znode{Created: c.Znode.Created.Zxids, Modified: c.Zxids, Version: c.Version, Data: c.Data, HasData: c.HasData}
	if c.Znode.Created.Cause == Acknowledged && c.Znode.Owner != nil {
		left.Owner = c.Znode.Owner.ID
	}
	return left
}

// Fact is one step in the story of a path: a change, or what a reply showed.
type Fact struct {
	Kind   model.RegisterStep
	Change *Change // of a Create, Set or Delete
	Op     *Op     // whose reply showed it
	Call   *Call   // nil for a change that no reply acknowledged
}

// Step returns the fact as an operation on a register.
func (f *Fact) Step() model.RegisterOp {
	op := model.RegisterOp{Kind: f.Kind, Condition: AnyVersion}
	if f.Call != nil {
		op.Condition, op.Zxids, op.Wrote = f.Call.Version, model.Exactly(f.Op.Zxid), f.Op.TookEffect()
	}
	if f.Kind == model.Read {
		stat := f.Call.Stat
		op.Znode = model.Znode{
			Created: model.Exactly(stat.Czxid), Modified: model.Exactly(stat.Mzxid), Version: stat.Version, Owner: stat.Owner,
			Data: f.Call.Data, HasData: f.Call.Verb == GetData,
		}
	} else if f.Change != nil {
		if left := f.Change.Left(); left != nil {
			op.Znode = *left
		}
		op.Unrequested, op.Zxids, op.Wrote = f.Change.Cause == Unexplained, f.Change.Zxids, true
		op.Skips = f.Change.Cause == Inherited || f.Change.Cause == Untapped
	}
	return op
}
