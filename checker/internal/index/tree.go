package index

import (
	"strconv"
	"strings"

	"github.com/zkchaos/zkchaos/history"
)

// Path is a name in the tree, with all that the ledger knows to have happened there.
type Path struct {
	ID     int // its place in Index.Paths
	Name   string
	Parent *Path // nil for the root
	// Judged is false where others than the tapped clients may write, as under
	// /zookeeper. The ledger holds nothing for such a path.
	Judged bool

	// These are in order of zxid.
	Znodes       []*Znode  // its incarnations
	Children     []*Znode  // every incarnation of every child
	Changes      []*Change // of the path itself
	ChildChanges []*Change // creations and deletions of children
	Facts        []Fact

	// Doubtful are the writes of unknown outcome that name this path, and
	// DoubtfulChildren those that would create or delete a child, in the order sent.
	Doubtful, DoubtfulChildren []*Doubtful
}

// Base is the path's last element.
func (p *Path) Base() string { return p.Name[strings.LastIndexByte(p.Name, '/')+1:] }

// Within reports whether p is root or lies below it.
func (p *Path) Within(root *Path) bool {
	for p != nil && p != root {
		p = p.Parent
	}
	return p != nil
}

// sequenceDigits is the width of the number that ends a sequential znode's name.
const sequenceDigits = 10

// Sequence returns the number that ends the name, or -1 if there is none.
func (p *Path) Sequence() int64 {
	if len(p.Name) <= sequenceDigits {
		return -1
	}
	number, err := strconv.ParseUint(p.Name[len(p.Name)-sequenceDigits:], 10, 63)
	if err != nil {
		return -1
	}
	return int64(number)
}

// Moment bounds a transaction. Its zxid is above After and at most By, and it was
// committed between the times Earliest and Latest. If it was not seen to happen, By
// and Latest are Never, and the lower bounds still hold.
type Moment struct {
	After, By        int64
	Earliest, Latest int64
	N                int64 // the event that shows that it happened
}

// Znode is one incarnation of a path.
type Znode struct {
	Path  *Path
	Czxid int64 // 0 if no reply gave it away
	// Owner is nil for a znode that is not ephemeral, and for one that any of several
	// writes of unknown outcome may have made; MaybeOwners has their sessions then.
	Owner       *Session
	MaybeOwners []*Session
	// Reapable marks what may be a container or have a time to live.
	Reapable bool
	// Create and Delete are the requests that made and removed it, where known.
	Create, Delete   *Op
	Created, Deleted Moment
	// Outlived is a reply that showed the znode after its session had ended, or nil.
	Outlived *Op
}

// Ephemeral reports whether the znode is, or may be, tied to a session.
func (z *Znode) Ephemeral() bool { return z.Owner != nil || len(z.MaybeOwners) > 0 }

// Change is the creation, update or deletion of a znode.
type Change struct {
	Moment
	Verb  Verb // Create, SetData or Delete
	Cause Cause
	// Exact is set where By is known to be the very zxid.
	Exact bool
	// HasData is set where Data is known.
	HasData bool
	Version int32 // of the znode afterwards, or AnyVersion if unknown
	Data    string
	Znode   *Znode
	// Op and Call are the request behind it. If the Cause is Settled and several
	// requests fit, they are one of those.
	Op   *Op
	Call *Call
}

// Cause says why a change is in the ledger.
type Cause uint8

// The causes of a change.
const (
	Acknowledged Cause = iota // a reply said so
	Settled                   // a write of unknown outcome, whose effect was seen
	SessionEnd                // an ephemeral went, as it may when its session ends
	Reaped                    // a container, or a znode with a time to live, went
	Inherited                 // it was there before the history began
	Unexplained               // its effect was seen, but no request is left to account for it
)

// Doubtful is a write, or one part of a multi, whose outcome the wire did not show.
type Doubtful struct {
	Op   *Op
	Call *Call
	// Floor is the highest zxid that anyone had seen when it was sent.
	Floor int64
	// Change is what the write is taken to have done, or nil. Certain is set if
	// nothing else could have done that.
	Change  *Change
	Certain bool
}

// Fact is one step in the story of a path: a change, or what a reply showed.
type Fact struct {
	Kind   FactKind
	Change *Change // for Changed and ChildChanged
	Op     *Op     // for the others
	Call   *Call
}

// FactKind says what a fact states.
type FactKind uint8

// The kinds of fact.
const (
	Changed      FactKind = iota
	ChildChanged          // a child was created or deleted
	Present               // with the Call's Stat, Data and Children, as far as its verb gives them
	Absent
	VersionIs    // the Call's condition held
	VersionIsNot // it did not
	HasChildren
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
