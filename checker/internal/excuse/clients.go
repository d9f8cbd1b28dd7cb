package excuse

import (
	"fmt"
	"time"

	"github.com/zkchaos/zkchaos/history/steady"
)

// Excuses for a claim on a lock or on leadership.
var (
	NodeLossUnknown = define(Excuse{
		Name:   "had no time to know that its node was gone",
		Bound:  "{} after the first warning. Until then it is an exposure.",
		Length: Length{Graces: 1},
		Reason: "A client learns that its znode has gone only afterwards.",
	})
	SessionLossUnknown = define(Excuse{
		Name:   "had no time to know that its session was gone",
		Bound:  "{} after the first warning. Until then it is an exposure.",
		Length: Length{Graces: 1},
		Reason: "The same, for a lock that is not stored as a queue or as one ephemeral znode.",
	})
	NoWarning = define(Excuse{
		Name:   "had no warning of its loss",
		Bound:  "{} on a server that knows of the loss.",
		Length: Length{Timeouts: 1, Graces: 1},
		Reason: "ZooKeeper does not tell a holder that someone has deleted its znode. The holder has to look.",
		Margin: true,
	})
	FrozenResource = define(Excuse{
		Name:   "resource of a frozen program",
		Bound:  "{} after another resource is active too.",
		Length: Length{Graces: 1},
		Reason: "A watchdog needs a moment to stop a resource whose program cannot.",
		Margin: true,
	})
	LineReadLate = define(Excuse{
		Name:   "line was read late",
		Bound:  "{} for a line that ends a claim and has no time stamp of its own.",
		Length: Length{Plus: 50 * time.Millisecond},
		Reason: "Output passes through a pipe before zkchaos stamps it.",
		Margin: true,
	})
	ReleaseSaidLate = define(Excuse{
		Name:   "said a moment late that it had released",
		Bound:  "{} after a write of its own, in a lock that is not a queue or one ephemeral znode.",
		Length: Length{Graces: 1},
		Reason: "A program may release first and print that afterwards.",
	})
	OwnDeleteSaidLate = define(Excuse{
		Name:   "deleted its own znode, and said so a moment later",
		Bound:  "{} after it sent the delete. A driver gets that only if its library may have given the lock up by itself.",
		Length: Length{Graces: 1},
		Reason: "A program may release first and print that afterwards. If another claims meanwhile, it is an exposure.",
	})
	ClaimSaidLate = define(Excuse{
		Name:   "said a moment late that it had acquired",
		Bound:  "{} after the application's znode went.",
		Length: Length{Graces: 1},
		Reason: "An application may print its claim when the znode on which it rests has just gone.",
		Margin: true,
	})
	NoticeLag = define(Excuse{
		Name:   "had no time to heed a silence or an expiry",
		Bound:  "{} after T of silence, or after being told that the session expired.",
		Length: Length{Graces: 1},
		Reason: "A client needs a moment to pass the news on.",
		Margin: true,
	})
	ShortTurn = define(Excuse{
		Name:   "never claimed in a short turn",
		Bound:  "Its znode was first for less than {}. Past that, the trial is inconclusive.",
		Length: Length{Graces: 2},
		Reason: "An application whose turn ended at once had nothing to print.",
		Margin: true,
	})
	QueuedAgain = define(Excuse{
		Name:   "queued again just after a reconnect",
		Bound:  "Its first znode was made within {} of the reconnect.",
		Length: Length{Graces: 1},
		Reason: "Libraries start their wait again when they get a connection back.",
	})
)

// LateWatch is the excuse for a watch that would make a herd.
var LateWatch = define(Excuse{
	Name:   "may have repeated a lost watch late",
	Bound:  "The waiter has reconnected since the znode was made, and while that stands it also watches one that is nearer to its own.",
	Reason: "A library repeats a lost request after a sleep, by when the waiter that wanted it may have been replaced.",
})

// Excuses at a barrier.
var (
	PartyLost = define(Excuse{
		Name:   "left without a party that had lost its session",
		Bound:  "From the first moment at which that party's session can have ended.",
		Reason: "The party's znode goes with its session, so nobody can wait for it.",
	})
	BarrierLag = define(Excuse{
		Name:   "had no time to pass a barrier",
		Bound:  "{} of healthy time after all parties made the call.",
		Length: Length{Timeouts: 2},
		Reason: "A party may have to reconnect and look again.",
		Margin: true,
	})
)

// Excuses for a view, and for a provider in a registry.
var (
	ViewLag = define(Excuse{
		Name:   "had no time to update its view",
		Bound:  "{} after a reply from a server that had the change.",
		Length: Length{Graces: 1},
		Reason: "A client needs a moment to read again and report.",
		Margin: true,
	})
	BriefReturn = define(Excuse{
		Name:   "went back to an older view for a moment",
		Bound:  "{}.",
		Length: Length{Graces: 1},
		Reason: "A cache may be rebuilt in steps.",
		Margin: true,
	})
	ServerBehind = define(Excuse{
		Name:   "view from a server that was behind",
		Bound:  "A server gave the client an answer from before the change, on a connection that closed at most {} earlier.",
		Length: Length{Graces: 1},
		Reason: "Order holds only within one session.",
	})
	EarlierSessionsNode = define(Excuse{
		Name:   "node of an earlier session, which goes with that",
		Bound:  "The provider had opened a new session before it stopped.",
		Reason: "The old session's znodes are for the servers to remove.",
	})
	UnlistedSaidEarly = define(Excuse{
		Name:   "said a moment early that it was unlisted",
		Bound:  "{}.",
		Length: Length{Graces: 1},
		Reason: "An application may print the line first and delete its znode afterwards.",
		Margin: true,
	})
)

// Excuses for an application that is not in its steady state.
var (
	Recovery = define(Excuse{
		Name:   "had no time to recover",
		Bound:  "The scenario's `recovery`, for each difference from when it first shows.",
		Reason: "A program may wait long between its tries, and one that is never at rest differs now and then.",
	})
	ShortBaseline = define(Excuse{
		Name:   "had not shown what it keeps",
		Bound:  fmt.Sprintf("The first fault came less than %dT after the last application's first session.", steady.LeastBaseline),
		Reason: "What a program has while it starts says little. Sessions, a registry's listings and an election's claim are expected even so.",
	})
	GivenUp = define(Excuse{
		Name: "gave it up on purpose",
		Bound: fmt.Sprintf("The program ended it %dT or more after the last fault and reconnect, or a step deleted it. "+
			"Or it ended while the program waits for a copy that is gone for good, or while another copy has all its shards.", steady.Undisturbed),
		Reason: "Work can run out or need a partner, and a provider can leave.",
	})
	TooFewMembers = define(Excuse{
		Name: "too few members",
		Bound: fmt.Sprintf("A copy is gone for good, and the others look out for it. At the start, as many copies as are left let the role stand vacant "+
			"for T/%d or more, and it was taken within %v of another's joining.", steady.LeastVacancy, steady.TakenWithin),
		Reason: "A service may elect no leader below a number of members.",
	})
)

// Excuses for a client that made no progress.
var (
	TurnLag = define(Excuse{
		Name:   "had no time to take its turn",
		Bound:  "{} of healthy time on one connection.",
		Length: Length{Timeouts: 2},
		Reason: "A waiter that missed a notification may still find out by a time limit of its own.",
		Margin: true,
	})
	StandsAgain = define(Excuse{
		Name:   "had queued again after a loss, and was not yet asked to release",
		Bound:  "Until the driver's next acquire or release. The time to take its turn counts from then.",
		Reason: "A recipe such as LeaderLatch stays in the election until it is closed, and a driver can report a turn only as the answer to an acquire.",
	})
	AtBarrier = define(Excuse{
		Name:   "waited at a barrier, where the barrier check knows for whom",
		Bound:  "Any enter or leave but the last call.",
		Reason: "A barrier rightly waits for parties that never come.",
	})
	BehindApplication = define(Excuse{
		Name:   "waited behind an application, which nobody can tell to release",
		Bound:  "An application held or queued within the last {} of the wait.",
		Length: Length{Timeouts: 1},
		Reason: "zkchaos can tell only drivers to release.",
	})
	CallMetReconnect = define(Excuse{
		Name:   "last call met the end or the start of a connection",
		Bound:  "The connection began within {} of the call, or ended during it. The client has one at the end.",
		Length: Length{Graces: 1},
		Reason: "A call may fail when its connection does.",
	})
	ReconnectLag = define(Excuse{
		Name:   "had no time to get a session before its last call",
		Bound:  "{} of healthy time after healing. The trial is inconclusive.",
		Length: Length{Timeouts: 2},
		Reason: "A client may wait out a dead connection, and pause before it tries again.",
		Margin: true,
	})
	ShortWait = define(Excuse{
		Name:   "was given too little time after healing",
		Bound:  "zkchaos waited less than {} for the call or the login. The trial is inconclusive.",
		Length: Length{Timeouts: 1},
		Reason: "A call may have to wait until another client's session has expired.",
		Margin: true,
	})
	SpoiltWait = define(Excuse{
		Name:   "machine was overloaded during a wait after healing",
		Bound:  "The program did not run for over 1 part in {} of the wait. The trial is inconclusive.",
		Number: 4,
		Reason: "A program that got so little of its time may only be slow.",
		Margin: true,
	})
	FewAttempts = define(Excuse{
		Name:   "needed a few tries to connect",
		Bound:  "Fewer than {} failed connections after healing.",
		Number: 8,
		Reason: "A client has to find a serving server, learn that its session has expired, and open another.",
		Margin: true,
	})
	ConnectedInTheEnd = define(Excuse{
		Name:   "kept a connection in the end",
		Bound:  "It had one connection for the last {} of the trial.",
		Length: Length{Graces: 2},
		Reason: "A client that has settled is in no loop.",
		Margin: true,
	})
	StoppedTrying = define(Excuse{
		Name:   "stopped trying to connect",
		Bound:  "No try failed in the last {} of the trial.",
		Length: Length{Timeouts: 1, Graces: 2},
		Reason: "That is no loop. A driver that has given up fails its last call instead.",
		Margin: true,
	})
)

// Excuses for a client that lost its session.
var (
	ShortQuiet = define(Excuse{
		Name:   "sent nothing for less than a timeout",
		Bound:  "{}.",
		Length: Length{Timeouts: 0.9},
		Reason: "A client may ping as seldom as it likes, as long as the ping has time to arrive.",
		Margin: true,
	})
	QuietUnderFault = define(Excuse{
		Name:   "sent nothing while a fault was aimed at it",
		Bound:  "The fault was in force, or the program paused, before its ping was due.",
		Reason: "The fault may be what kept its pings back.",
	})
	HalfSpent = define(Excuse{
		Name:   "session was half spent when the connection closed",
		Bound:  "Its last answered request was over {} old.",
		Length: Length{Timeouts: 0.5},
		Reason: "A client notices a dead connection only after a long silence, which leaves it little time.",
	})
	EndedTooSoon = define(Excuse{
		Name:   "session ended just after the connection closed",
		Bound:  "Within {}.",
		Length: Length{Timeouts: 0.25},
		Reason: "The client had no time to try another server.",
	})
	StarvedToo = define(Excuse{
		Name:   "waited for a processor while it had to reconnect",
		Bound:  "It waited for over {}.",
		Length: Length{Timeouts: 0.1},
		Reason: "A shorter wait leaves time enough to try another server.",
	})
	NewSession = define(Excuse{
		Name:   "opened a new session instead",
		Bound:  "Within {} of losing its connection.",
		Length: Length{Timeouts: 1},
		Reason: "A client may give a session up.",
	})
	TriedInVain = define(Excuse{
		Name:   "tried a server and got no answer",
		Bound:  "The client waited for over {}, or for 0.5 s if that is less.",
		Length: Length{Timeouts: 0.1},
		Reason: "To hang up sooner is no try, since no server could have answered.",
		Margin: true,
	})
	TriesHeld = define(Excuse{
		Name:   "a trap held its tries to reconnect",
		Bound:  "{} or more handshakes were held.",
		Number: 2,
		Reason: "A hung server holds one try. When the next is held too, no server is in reach.",
	})
	BriefInsisting = define(Excuse{
		Name:   "kept to one server for a while",
		Bound:  "{} without a connection.",
		Length: Length{Timeouts: 1},
		Reason: "The session can still be saved until then.",
		Margin: true,
	})
	ByChance = define(Excuse{
		Name:   "passed a server over by chance",
		Bound:  "The chance of that is over 1 in {}. With three servers, 13 tries at one are too many.",
		Number: 1_000_000,
		Reason: "Some libraries pick each server at random.",
		Margin: true,
	})
)
