package server

import (
	"fmt"
	"strings"

	"github.com/zkchaos/zkchaos/internal/bugs"
	"github.com/zkchaos/zkchaos/internal/server/planted"
)

// Bugs lists the defects that can be planted.
func Bugs() []bugs.Bug {
	bug := func(name planted.Bug, workload, nemesis, property, about string) bugs.Bug {
		return bugs.Bug{Name: string(name), About: about, Workload: workload, Nemesis: nemesis, Property: property, Side: bugs.Server}
	}
	return []bugs.Bug{
		bug(planted.AckBeforeQuorum, "config", "partition", "linearizability",
			"The leader acknowledges a write that only it has stored."),
		bug(planted.AckBeforeSync, "config", "power-loss", "linearizability",
			"Servers acknowledge writes that they have not synced to disk."),
		bug(planted.DeposedLeader, "config", "partition", "linearizability",
			"A leader that has lost its quorum goes on committing with whoever is left."),
		bug(planted.NoTruncation, "config", "partition", "replica-agreement",
			"A server that rejoins keeps proposals that the new leader never had."),
		bug(planted.EarlyExpiry, "lock", "pause", "session-expiry",
			"A silent session expires after a fifth of its timeout."),
		bug(planted.NeverExpires, "lock", "expire", "session-expiry",
			"The timeout's milliseconds are taken for seconds, so a silent session lives on."),
		bug(planted.ImmortalEphemerals, "registry", "expire", "session-expiry",
			"Ephemeral nodes outlive their session."),
		bug(planted.ReusedSequence, "lock", "none", "fairness",
			"A sequential node is numbered by its parent's present children, so numbers come round again."),
		bug(planted.IgnoredVersion, "config", "none", "linearizability",
			"A conditional write succeeds whatever the node's version."),
		bug(planted.DroppedNotification, "config", "none", "watch-delivery",
			"Every fifth notification is never sent."),
		bug(planted.DoubledNotification, "config", "none", "watch-delivery",
			"Every fifth notification is sent twice."),
		bug(planted.LateNotification, "config", "none", "watch-delivery",
			"A notification is sent after the next reply, which already shows the change."),
		bug(planted.IgnoredSetWatches, "config", "reset", "watch-delivery",
			"After a reconnect, setWatches is acknowledged and sets nothing."),
		bug(planted.AcceptsClientAhead, "config", "partition,reset", "session-order",
			"A server that is behind or cut off takes back a client that has seen more than it has."),
		bug(planted.DivergingReplica, "config", "none", "replica-agreement",
			"A follower skips one committed write in forty."),
		bug(planted.StalePzxid, "registry", "expire,reset", "watch-delivery",
			"The end of a session does not advance its nodes' parents' pzxid, so setWatches misses the change."),
		bug(planted.ReadsDoNotTouch, "registry", "none", "session-expiry",
			"A follower does not tell the leader of a session that only reads and pings."),
		bug(planted.SilentNewSession, "lock", "expire", "session-expiry",
			"A client that returns to an expired session is given a new one, and is not told."),
		bug(planted.CloseDropsReads, "config", "expire,slow-disk", "progress",
			"The end of one session drops the reads that wait behind other sessions' writes."),
		bug(planted.SnapshotLosesOwners, "registry", "kill,expire", "replica-agreement",
			"Ephemerals that come from a snapshot do not go with their session."),
		bug(planted.UnsavedSnapshot, "config", "kill", "replica-agreement",
			"A follower that catches up by a snapshot keeps it in memory only."),
		bug(planted.UnsavedDiff, "config", "kill", "replica-agreement",
			"A follower that catches up does not log the entries that it had missed."),
		bug(planted.UnsavedTruncation, "config", "partition,kill", "replica-agreement",
			"A follower truncates its log in memory only, so a restart brings the entries back."),
		bug(planted.SkippedProposal, "config", "reset", "replica-agreement",
			"A follower that loses its leader counts the proposals still open as applied."),
		bug(planted.UntimedSessions, "election", "kill", "session-expiry",
			"A leader starts no timers for the sessions that it read from its disk, so their ephemerals stay."),
		bug(planted.HoledHistory, "config", "partition,kill", "replica-agreement",
			"A leader leaves out of a diff the entries that it got in a diff itself."),
		bug(planted.PosthumousWrite, "lock", "delay,expire", "session-expiry",
			"A write that is ordered after the end of its session is carried out, and its ephemeral stays."),
		bug(planted.ChoosyReplay, "config", "expire,kill", "replica-agreement",
			"A server that replays its log skips the writes of sessions that have since ended."),
		bug(planted.StrayWrite, "config", "delay,reset", "session-order",
			"The leader takes a write from a server that its session has left, so it can undo a later one."),
		bug(planted.NarrowRewatch, "lock", "reset", "watch-delivery",
			"For a data watch, setWatches looks for a change and misses a deletion."),
	}
}

func findBug(name string) (planted.Bug, error) {
	var names []string
	for _, bug := range Bugs() {
		if bug.Name == name || name == "" {
			return planted.Bug(name), nil
		}
		names = append(names, bug.Name)
	}
	return "", fmt.Errorf("the server has no bug named %q; it has %s", name, strings.Join(names, ", "))
}
