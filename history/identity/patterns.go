package identity

// The patterns: what the blamed node's frames show of how a violation came about. They name what a
// fault did to the client, such as that a reply was lost, since many faults can do the same.

// Of a claim that was false.
const (
	EarlierSession   = "its node was of an earlier session"
	EarlierLease     = "its lease was of an earlier session"
	FrozenProgram    = "its program was frozen, and its resource stayed active"
	NothingSent      = "it sent no request for it"
	OnNotification   = "it claimed on a notification, without listing the queue again"
	AfterListing     = "it had listed the queue"
	WriterPastReader = "it was a writer, and a reader was ahead"
	AllLeasesTaken   = "all leases were taken"
	QueuedAgain      = "the waiter had given up its place and queued again"
	NoQueue          = "the lock keeps no queue"
	WithoutToken     = "it showed no fencing token"
	WithUselessToken = "its token did not fence it off"
)

// Of a node that was left in a queue.
const (
	CreateUnanswered = "its create was not answered"
	RepeatUnanswered = "it looked for its node after a reconnect, and its next create was not answered"
	DeleteUnanswered = "its delete was not answered"
	DeleteLate       = "its delete was not answered, and its call repeated that only later"
	ReleasedNotGone  = "it had released or given up its claim"
	GaveUp           = "its acquire had given up"
	GaveUpOnBreak    = "its acquire had given up, and its connection had broken"
	StillWaiting     = "its acquire went on waiting"
)

// Of a stale view.
const (
	NeverWatched        = "it had set no watch"
	WatchedTooLate      = "it set its watch only after the change"
	WatchedAfterBreak   = "it set its watch after a reconnect, and kept what it had"
	ReadRefused         = "its read got NoAuth"
	NotifiedInVain      = "it was notified, and did not watch again"
	NotifiedThenBreak   = "it was notified, lost its connection, and did not watch again"
	ReadRepeatedLate    = "its read failed with its connection, and it watched again only later"
	NotifiedBehindRead  = "it was notified while a lost read awaited its repeat, and watched again only later"
	NoWatchInNewSession = "it did not watch again in its new session"
	NoSetWatches        = "it did not set its watch again after a reconnect"
	NoChildWatchAgain   = "it did not set its watch on the children again after a reconnect"
	SetWatchesTooLate   = "its setWatches named a zxid past the change"
	PersistentWatchGap  = "its persistent watch missed a change while it was disconnected"
	ChildrenNotListed   = "it read again after a reconnect, but did not list the children"
)

// Of a provider, and of a call.
const (
	MetNodeExists     = "its create met NodeExists"
	MetNoNode         = "its create found no parent"
	NoCreateInSession = "it sent no create in its new session"
	LoginNotSent      = "it did not log in on a new connection"
	ConnectionBroke   = "its connection broke during the call"
	CreatedInCall     = "it created the node during the call"
	NeverSuchValue    = "the node never held that value"
	OutdatedValue     = "the node did not hold that value during the call"
	FailedButApplied  = "it reported a write as not done"
	ConditionIgnored  = "the write did not have its condition"
)

// Of a server.
const (
	AfterSetWatches = "the watch had been set again after a reconnect"
	OwnersDiffer    = "they differ in a node's owner"
	// MisledClient marks a client's violation for which the server is to blame.
	MisledClient = "it gave a client a wrong answer first"
)

// InCall is the pattern of a call that went wrong, by its operation.
func InCall(op string) string { return "the call was " + op }

// EndedWith is the pattern of a check or a program that failed, by its message or else its exit status.
func EndedWith(message string) string { return "it ended with " + message }
