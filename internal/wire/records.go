package wire

import "strconv"

// Xids that mark a frame as other than an ordinary request or its reply.
const (
	XidNotification int32 = -1
	XidPing         int32 = -2
	XidAuth         int32 = -4
	XidSetWatches   int32 = -8
)

// AnyVersion makes a write unconditional.
const AnyVersion int32 = -1

// Stat is a node's metadata. Times are milliseconds since 1970.
type Stat struct {
	Czxid, Mzxid                int64
	Ctime, Mtime                int64
	Version, Cversion, Aversion int32
	EphemeralOwner              int64
	DataLength, NumChildren     int32
	Pzxid                       int64
}

// AppendStat appends s.
func AppendStat(dst []byte, s *Stat) []byte {
	dst = AppendInt64(AppendInt64(dst, s.Czxid), s.Mzxid)
	dst = AppendInt64(AppendInt64(dst, s.Ctime), s.Mtime)
	dst = AppendInt32(AppendInt32(AppendInt32(dst, s.Version), s.Cversion), s.Aversion)
	dst = AppendInt64(dst, s.EphemeralOwner)
	dst = AppendInt32(AppendInt32(dst, s.DataLength), s.NumChildren)
	return AppendInt64(dst, s.Pzxid)
}

// Stat reads what AppendStat wrote.
func (d *Decoder) Stat() Stat {
	return Stat{
		Czxid: d.Int64(), Mzxid: d.Int64(), Ctime: d.Int64(), Mtime: d.Int64(),
		Version: d.Int32(), Cversion: d.Int32(), Aversion: d.Int32(),
		EphemeralOwner: d.Int64(), DataLength: d.Int32(), NumChildren: d.Int32(), Pzxid: d.Int64(),
	}
}

// Permissions, which an ACL combines.
const (
	PermRead int32 = 1 << iota
	PermWrite
	PermCreate
	PermDelete
	PermAdmin
	PermAll = PermRead | PermWrite | PermCreate | PermDelete | PermAdmin
)

// Identity is a name under an authentication scheme.
type Identity struct{ Scheme, ID string }

// AppendIdentity appends id.
func AppendIdentity(dst []byte, id Identity) []byte {
	return AppendString(AppendString(dst, id.Scheme), id.ID)
}

// Identity reads what AppendIdentity wrote.
func (d *Decoder) Identity() Identity { return Identity{Scheme: d.Text(), ID: d.Text()} }

// ACL is one entry of a node's access list.
type ACL struct {
	Perms int32
	Identity
}

// OpenACL returns the access list that lets anyone do anything.
func OpenACL() []ACL { return []ACL{{PermAll, Identity{"world", "anyone"}}} }

// AppendACL appends entry.
func AppendACL(dst []byte, entry ACL) []byte {
	return AppendIdentity(AppendInt32(dst, entry.Perms), entry.Identity)
}

// ACL reads what AppendACL wrote.
func (d *Decoder) ACL() ACL { return ACL{Perms: d.Int32(), Identity: d.Identity()} }

// Mode is the kind of node that a create asks for.
type Mode int32

// The kinds of node.
const (
	Persistent Mode = iota
	Ephemeral
	PersistentSequential
	EphemeralSequential
	Container
	PersistentWithTTL
	PersistentSequentialWithTTL
)

// IsEphemeral reports whether the node ends with its session.
func (m Mode) IsEphemeral() bool { return m == Ephemeral || m == EphemeralSequential }

// IsSequential reports whether the server adds a number to the node's name.
func (m Mode) IsSequential() bool {
	return m == PersistentSequential || m == EphemeralSequential || m == PersistentSequentialWithTTL
}

// HasTTL reports whether the node has a time to live.
func (m Mode) HasTTL() bool { return m == PersistentWithTTL || m == PersistentSequentialWithTTL }

// Values of Request.WatchKind for checkWatches and removeWatches.
const (
	WatchChildren int32 = 1
	WatchData     int32 = 2
	WatchAny      int32 = 3
)

// Values of Request.WatchKind for addWatch.
const (
	AddPersistent int32 = 0
	AddRecursive  int32 = 1
)

// EventType says what a notification announces.
type EventType int32

// The types of notification.
const (
	NodeCreated EventType = iota + 1
	NodeDeleted
	NodeDataChanged
	NodeChildrenChanged
)

// String returns the name as Apache spells it, such as "NodeDeleted".
func (t EventType) String() string {
	if t < NodeCreated || t > NodeChildrenChanged {
		return "event" + strconv.Itoa(int(t))
	}
	return [...]string{"NodeCreated", "NodeDeleted", "NodeDataChanged", "NodeChildrenChanged"}[t-NodeCreated]
}

// StateConnected is the state in every notification that a server sends.
const StateConnected int32 = 3

// Event is a notification's body.
type Event struct {
	Type  EventType
	State int32
	Path  string
}
