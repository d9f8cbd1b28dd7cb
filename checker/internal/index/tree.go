package index

import (
	"slices"
	"strconv"
	"strings"

	"github.com/zkchaos/zkchaos/history"
)

// Path is a name in the tree, with all that the ledger knows to have happened there.
type Path struct {
	ID     int // its place in Index.Paths
	Name   string
	Parent *Path // nil for the root
	// Private is set under /zookeeper, where the servers write. The ledger holds nothing there.
	Private bool

	Znodes       []*Znode  // its incarnations, in order
	Children     []*Znode  // every incarnation of every child, in the order found
	Changes      []*Change // of the path itself, in order
	ChildChanges []*Change // creations and deletions of children, in order of By
	Facts        []Fact    // in order of zxid

	// Doubtful are the writes of unknown outcome that name this path, in the order sent.
	Doubtful []*Doubtful
	// Unseen and UnseenChild are the first times from which the path, or its list of
	// children, may have changed without the ledger showing it, or Never.
	Unseen, UnseenChild int64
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

// Admits reports whether the transaction may have had that zxid.
func (m Moment) Admits(zxid int64) bool { return m.After < zxid && zxid <= m.By }

// Happened reports whether the transaction was seen to happen.
func (m Moment) Happened() bool { return m.By != Never }

// Znode is one incarnation of a path.
type Znode struct {
	Path *Path
	// Created and Deleted are never nil, though Deleted may not have Happened.
	Created, Deleted *Change
	// Owner is nil for a znode that is not ephemeral, and for one that writes of
	// unknown outcome from several sessions may have made.
	Owner *Session
	// Maker is the node whose request made it, or one whose request may have.
	Maker                           *Node
	Ephemeral, Sequential, Reapable bool
	// LastSeen is the reply with the highest zxid that showed it.
	LastSeen *Op
	// Outlived is set if that was after its session had ended.
	Outlived bool
}

// Contested reports whether what was seen of it may have been another session's znode
// of the same name, made by a write of unknown outcome.
func (z *Znode) Contested() bool {
	return slices.ContainsFunc(z.Path.Doubtful, func(d *Doubtful) bool { return d.Call.Verb == Create && d.Op.Conn.Session != z.Owner })
}

// Change is the creation, update or deletion of a znode.
type Change struct {
	Moment
	Verb  Verb // Create, SetData or Delete
	Cause Cause
	// HasData is set where Data is known.
	HasData bool
	// guessed is set where the only sign of the change is a refused condition.
	guessed bool
	Version int32 // of the znode afterwards
	Data    string
	Znode   *Znode
	// Op is the request behind it, if any. Where several fit, it is one of those.
	Op *Op
	// Witness is the reply that first showed it.
	Witness *Op
}

// Cause says why a change is in the ledger.
type Cause uint8

// The causes of a change.
const (
	Unexplained  Cause = iota // its effect was seen, but no request is left to account for it
	Acknowledged              // a reply said so
	Settled                   // a write of unknown outcome, whose effect was seen
	SessionEnd                // an ephemeral went, and only the end of its session explains that
	Reaped                    // a container, or a znode with a time to live, went
	Inherited                 // it was there before the history began
)

// Doubtful is a write, or one part of a multi, whose outcome the wire did not show.
type Doubtful struct {
	Op   *Op
	Call *Call
	// floor is the highest zxid that anyone had seen when it was sent.
	floor int64
	// spent is set once it accounts for a change, and certain if no other could have.
	spent, certain bool
}

// Fact is one step in the story of a path: a change, or what a reply showed.
type Fact struct {
	Kind   FactKind
	Change *Change // for Changed
	Op     *Op     // whose reply showed it
	Call   *Call   // nil for a change that no reply acknowledged
}

// FactKind says what a fact states.
type FactKind uint8

// The kinds of fact.
const (
	Changed FactKind = iota
	Present          // with the Call's Stat and Data, as far as its verb gives them
	Absent
	VersionIs    // the Call's condition held
	VersionIsNot // it did not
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
