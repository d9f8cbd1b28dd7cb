// Package planted names the defects that can be planted in the bundled server.
// Each package that takes one has a bugs.go with the seams through which it enters.
package planted

// Bug is a planted defect. The zero value is the correct server.
type Bug string

// The defects. server.Bugs describes each.
const (
	AckBeforeQuorum     Bug = "ack-before-quorum"
	AckBeforeSync       Bug = "ack-before-sync"
	DeposedLeader       Bug = "deposed-leader"
	NoTruncation        Bug = "no-truncation"
	EarlyExpiry         Bug = "early-expiry"
	NeverExpires        Bug = "never-expires"
	ImmortalEphemerals  Bug = "immortal-ephemerals"
	ReusedSequence      Bug = "reused-sequence"
	IgnoredVersion      Bug = "ignored-version"
	DroppedNotification Bug = "dropped-notification"
	DoubledNotification Bug = "doubled-notification"
	LateNotification    Bug = "late-notification"
	IgnoredSetWatches   Bug = "ignored-set-watches"
	AcceptsClientAhead  Bug = "accepts-client-ahead"
	DivergingReplica    Bug = "diverging-replica"
	StalePzxid          Bug = "stale-pzxid"
	ReadsDoNotTouch     Bug = "reads-do-not-touch"
	SilentNewSession    Bug = "silent-new-session"
	CloseDropsReads     Bug = "close-drops-reads"
	SnapshotLosesOwners Bug = "snapshot-loses-owners"
	UnsavedSnapshot     Bug = "unsaved-snapshot"
	UnsavedDiff         Bug = "unsaved-diff"
	UnsavedTruncation   Bug = "unsaved-truncation"
	SkippedProposal     Bug = "skipped-proposal"
	UntimedSessions     Bug = "untimed-sessions"
	HoledHistory        Bug = "holed-history"
	PosthumousWrite     Bug = "posthumous-write"
	ChoosyReplay        Bug = "choosy-replay"
	StrayWrite          Bug = "stray-write"
	NarrowRewatch       Bug = "narrow-rewatch"
)
