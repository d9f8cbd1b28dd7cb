package advice

const apacheLostWrites = "Apache 3.8.0 is known to do this when a follower loses its leader while it catches up (lost-writes in docs/findings.md, ZOOKEEPER-4643). " +
	`Its mark is "Truncating log" in a server's log. That code changed in 3.8.4 and 3.9.2.`

// lossesOfData are the causes under which a write that was undone can show.
var lossesOfData = []string{"acknowledged write lost", "node vanished", "replicas differ"}

func ofServer(headline, why, remedy string) explanation {
	return explanation{headline: headline, why: why, remedy: remedy}
}

func ofLostData(headline string) explanation {
	return ofServer(headline,
		"A write may be acknowledged only once a majority has it on disk, and each later leader must have it. It is lost if a server that lacks it wins an election.",
		"Check that a proposal is synced before it is acknowledged, that a commit waits for a majority, and that a follower stores what it is sent before it takes the new epoch.")
}

func ofDivergence(headline string) explanation {
	return ofServer(headline,
		"All servers must apply the same committed writes in the same order. One that catches up or restarts can skip a write, or keep a proposal that was never committed.",
		"Check how a follower catches up by DIFF, TRUNC or SNAP, and that the result is on disk before it serves.")
}

func ofOrder(headline string) explanation {
	return ofServer(headline,
		"One leader at a time must give each write a higher zxid than the last. A replaced leader that goes on, or an epoch that is used twice, breaks that order.",
		"Check that a leader stops when it loses its majority, that each new epoch is stored, and that each reply has its write's zxid.")
}

func ofCondition(headline string) explanation {
	return ofServer(headline,
		"A version or a znode's existence must be checked against all earlier writes, including those that are not yet committed.",
		"Check conditions on the leader, in the order in which it proposes the writes.")
}

func ofWatch(headline string) explanation {
	return ofServer(headline,
		"A watch must fire once, for a real change, before any reply that shows the change. After a reconnect, setWatches must fire for what was missed.",
		"Queue notifications and replies in one order for each connection, remove a watch as it fires, and compare the zxid of setWatches with mzxid and pzxid.")
}

func ofRequests(headline string) explanation {
	return ofServer(headline,
		"A server must answer a session's requests in order, or else close the connection. Clients match replies by that order, and wait for ever for a missing one.",
		"Check what becomes of queued requests when a session ends or the leader changes.")
}

func ofRecovery(headline string) explanation {
	return ofServer(headline,
		"Once the network and the processes are sound, the servers must elect a leader and serve. One can be stuck in an election, or on data that a crash left behind.",
		"Read the end of that server's log, and check that each wait for another server has a time limit.")
}

// serverCauses explain each cause for which only a server can be to blame. The remedies are for its author.
var serverCauses = map[string]explanation{
	"acknowledged write lost": ofLostData("ZooKeeper lost a write that it had acknowledged"),
	"node vanished":           ofLostData("A znode vanished that nobody had deleted"),

	"change that nobody asked for": ofServer("A znode changed with no request to explain it",
		"Either a client went round the taps, or a server applied a write twice or kept a proposal that was never committed.",
		"If a client with no tap writes there, list the path under untapped in the scenario. Otherwise check how a follower catches up by DIFF, TRUNC or SNAP."),
	"state that the node never had": ofDivergence("A server showed a state that the znode never had"),
	"wrong count of descendants":    ofDivergence("A server miscounted the znodes under a path"),
	"wrong list of ephemerals":      ofDivergence("A server listed a session's ephemerals wrongly"),
	"replicas differ":               ofDivergence("The servers ended up with different data"),

	"order against real time": ofOrder("A request was ordered before a write that had already finished"),
	"zxid used twice":         ofOrder("Two writes got the same zxid"),
	"write without a zxid":    ofOrder("A write was acknowledged without a zxid"),

	"condition ignored":         ofCondition("A server accepted a write that it had to refuse"),
	"condition wrongly refused": ofCondition("A server refused a write that it had to accept"),
	"sequence number reused": ofServer("A sequential znode got a number that was not higher than the last",
		"Locks and elections rely on these numbers to rise. They do not if they come from the count of present children.",
		"Number a sequential znode by a counter in its parent that never falls, and keep that in snapshots."),

	"lost notification":     ofWatch("A watch never fired"),
	"late notification":     ofWatch("A watch fired after the client had seen the change"),
	"doubled notification":  ofWatch("A watch fired twice"),
	"invented notification": ofWatch("A server sent a notification for no reason"),

	"server behind its client": ofServer("A client's reads went back in time after it reconnected",
		"A client names the last zxid that it has seen when it connects. A server that is behind that must turn it away.",
		"Compare lastZxidSeen in the handshake with the last zxid that the server has applied."),
	"read went back": ofServer("A client's reads went back in time",
		"On one connection each reply must come from a state at least as new as the last. A server that rolls back has to drop its clients first.",
		"Close all connections on losing the leader, and hold a read back until the session's earlier writes are applied."),
	"replies out of order":   ofRequests("A server answered requests out of order"),
	"request passed over":    ofRequests("A server skipped a request and answered the next"),
	"request never answered": ofRequests("A server left a request unanswered after every fault had ended"),

	"early expiry": ofServer("A session expired before its timeout",
		"Only the leader expires sessions, so it must hear of every request and ping that a follower gets. A new leader must give each session a whole timeout.",
		"Check that followers report their live sessions to the leader, and how the deadline is computed."),
	"late expiry": ofServer("A silent session did not expire",
		"The leader must end a session after a timeout of silence. Until it does, a dead client keeps its locks.",
		"Check the unit of the timeout, and that a new leader tracks the sessions that it inherits."),
	"ephemeral outlived its session": ofServer("An ephemeral znode outlived its session",
		"The end of a session must delete its ephemerals on every server. A server misses those whose owner it did not restore from a snapshot, or that were still being created.",
		"Delete a session's ephemerals in the write that closes it. Rebuild its list of them when loading a snapshot, and refuse a create from a session that is closing."),
	"ended session lives": ofServer("A server accepted a write from a session that had ended",
		"A follower may not yet know that a session has ended, so only the leader can tell.",
		"Check the session on the leader, before it proposes the write."),
	"another session": ofServer("A client got a new session instead of being told that its own had expired",
		"The answer of expired is how a client learns that its ephemerals and watches are gone.",
		"Answer the handshake of an unknown session with a timeout of 0, and close the connection."),

	"server never served again": ofRecovery("A server did not serve again after every fault had ended"),
	"client turned away":        ofRecovery("A server turned a client away after every fault had ended"),
	"error after healing":       ofRecovery("A server still answered with errors after every fault had ended"),
}
