// Package zab is ZooKeeper's atomic broadcast: election, discovery,
// synchronisation and broadcast. It does no IO, starts no goroutine and reads no
// clock but the one that it is given, so a simulator can run it.
//
// The protocol's NEWLEADER proposal is an ordinary entry here: the one with
// counter zero, which opens each epoch. Committing it commits the history before
// it, and a log's last zxid tells its current epoch, so that the two can never
// disagree after a crash.
package zab

import (
	"fmt"
	"log/slog"
	"time"

	"github.com/zkchaos/zkchaos/internal/server/planted"
)

// ID is a server's number: its myid.
type ID int64

// Zxid orders entries: an epoch in the high half and a counter in the low.
type Zxid int64

// Epoch returns the number of the leadership that proposed z.
func (z Zxid) Epoch() int64 { return int64(z >> 32) }

// Counter returns z's position in its epoch.
func (z Zxid) Counter() uint32 { return uint32(z) }

func (z Zxid) String() string { return fmt.Sprintf("0x%x", int64(z)) }

func opening(epoch int64) Zxid { return Zxid(epoch << 32) }

// Entry is one proposal. The entry that opens an epoch has no data.
type Entry struct {
	Zxid Zxid
	Data []byte
}

// State is everything that a server keeps on disk.
type State struct {
	// Accepted is the highest epoch that the server has promised to follow.
	Accepted int64
	// Snapshot is the application as of Zxid, which is committed; nil at first.
	Snapshot []byte
	Zxid     Zxid
	// Tail is the log after Zxid, which may not be committed.
	Tail []Entry
}

// Link is a connection between a leader and a learner: in order and without loss,
// until it breaks. Send must be done with the message when it returns.
type Link interface {
	Send(*Message)
	Close()
}

// Network reaches the other servers. No method blocks or calls the Node back.
type Network interface {
	// SendVote may lose, delay or reorder votes.
	SendVote(to ID, v Vote)
	// Dial returns at once. A failure to connect comes later, as Node.Closed.
	Dial(to ID) Link
}

// Disk queues changes to the State, to be written in order.
type Disk interface {
	Append(Entry)
	// Truncate drops the entries after the given one.
	Truncate(Zxid)
	Accept(epoch int64)
	// Checkpoint replaces the whole state, atomically.
	Checkpoint(State)
	// Sync returns a rising ticket, which comes back as Node.Synced once
	// everything queued so far is durable.
	Sync() (ticket uint64)
}

// App is the replicated application.
type App interface {
	// Apply takes each committed entry, in order.
	Apply(Entry)
	Snapshot() []byte
	// Restore replaces the application's state, or fails and leaves it alone.
	Restore(Zxid, []byte) error
	// Serving tells when the server joins or leaves a working quorum.
	Serving(bool)
	// Forwarded gives the leader what a server, perhaps itself, passed to Forward.
	Forwarded(from ID, data []byte)
	// Answered gives a server what the leader passed to Answer.
	Answered(data []byte)
	// Pinged tells a serving learner of each of the leader's heartbeats.
	Pinged()
}

// Config is a server's view of the ensemble.
type Config struct {
	ID ID
	// Voters elect and acknowledge. A server that is not among them observes.
	Voters []ID
	Tick   time.Duration
	// InitLimit bounds joining a quorum, and SyncLimit silence within one.
	InitLimit, SyncLimit time.Duration
	// SnapCount is the number of entries between checkpoints.
	SnapCount int
	// Retain is the number of committed entries kept in memory, for learners to
	// catch up from without a snapshot.
	Retain int
	// Now reads a monotonic clock.
	Now func() time.Duration
	Log *slog.Logger
	Bug planted.Bug
}
