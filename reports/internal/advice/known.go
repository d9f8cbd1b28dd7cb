package advice

// Known is an entry of docs/findings.md.
type Known struct {
	Name string
	// Twin is the built-in scenario that has the remedy and passes, and Link the upstream report. Either may be "".
	Twin, Link string
}

// String says what the finding matches.
func (k Known) String() string {
	sentence := "This matches " + k.Name + ", a known finding in docs/findings.md."
	if k.Twin != "" {
		sentence += " Its twin, " + k.Twin + ", applies the remedy and passes."
	}
	return sentence
}

// recognise replaces general advice with that on an entry, if one is named.
func (a *Advice) recognise(name string) {
	e, ok := entries[name]
	if !ok {
		return
	}
	a.Known = &Known{Name: name}
	if e.why != "" {
		a.Why, a.Remedy, a.Libraries = e.why, e.remedy, nil
	}
	if link, ok := builtIn[name]; ok {
		a.Known.Twin, a.Known.Link = name+"-fixed", link
		a.Next = append(a.Next, Command{"See it pass with the remedy", "zkchaos run " + a.Known.Twin})
	}
}

// builtIn has the link of each finding that is a built-in scenario, and so has a twin.
var builtIn = map[string]string{
	"busy-blackhole":       "https://github.com/python-zk/kazoo/blob/2.8.0/kazoo/protocol/connection.py",
	"dead-watch":           "https://github.com/python-zk/kazoo/issues/151",
	"handshake-hang":       "https://github.com/go-zookeeper/zk/issues/47",
	"latch-two-leaders":    "https://issues.apache.org/jira/browse/CURATOR-696",
	"mutex-two-holders":    "https://github.com/apache/curator/blob/apache-curator-5.4.0/curator-recipes/src/main/java/org/apache/curator/framework/recipes/locks/LockInternals.java",
	"orphan-lock":          "https://github.com/samuel/go-zookeeper/issues/229",
	"paused-holder":        "https://cwiki.apache.org/confluence/display/CURATOR/TN10",
	"persistent-watch-gap": "https://zookeeper.apache.org/doc/r3.8.0/zookeeperProgrammers.html#sc_WatchPersistentRecursive",
	"phantom-lock":         "https://github.com/go-zookeeper/zk/blob/v1.0.4/lock.go",
	"reader-deadlock":      "https://github.com/python-zk/kazoo/issues/649",
	"silent-holder":        "https://github.com/go-zookeeper/zk/issues/83",
	"skipped-change":       "https://github.com/go-zookeeper/zk/blob/v1.0.4/conn.go",
	"stale-registration":   "https://github.com/apache/dubbo/issues/5125",
	"stale-sync":           "https://issues.apache.org/jira/browse/ZOOKEEPER-1675",
	"stuck-unlock":         "https://github.com/go-zookeeper/zk/blob/v1.0.4/lock.go",
}

// entries has what is particular to each finding that package identity can name. An
// empty one is what the general advice on its cause describes.
var entries = map[string]struct{ why, remedy string }{
	"paused-holder": {},
	"stale-registration": {
		"The service's create met NodeExists, and it did not try again. That znode belonged to an earlier session, and went when that session expired.",
		"At NodeExists, compare the znode's ephemeralOwner with the current session's id. If they differ, watch the znode, wait for it to go, and create it then.",
	},
	"stale-sync": {
		"sync does not ask a majority. A leader that has been replaced, and does not know it yet, answers the sync and the read from its old state.",
		"Where a read must be current, put a write before it instead of a sync.",
	},

	"silent-holder": {
		keptClaim + " Nor does go-zookeeper's Lock signal a loss.",
		"Read the channel that Connect returns, and stop the guarded work at StateDisconnected. Take the lock again before going on.",
	},
	"phantom-lock": {
		"If the session expires during go-zookeeper's Lock, its znode goes. Lock then finds no lower number in the queue, and succeeds without one.",
		"After Lock, check that the first child's EphemeralOwner is conn.SessionID(). If it is not, take a new Lock.",
	},
	"orphan-lock": {
		"If the connection breaks during go-zookeeper's Lock or Unlock, the call fails and can leave its znode. The session lives on, so all others wait behind that znode.",
		"After such an error, delete this session's children of the lock, and repeat that until a server answers. Closing the connection also removes them.",
	},
	"stuck-unlock": {
		"If Unlock's reply is lost, or the session has expired, go-zookeeper's Lock still counts as held. It can be neither unlocked nor taken again.",
		"Call Unlock until a server answers, and take ErrNoNode for success. Then make a new Lock.",
	},
	"handshake-hang": {
		"go-zookeeper waits longer than the session timeout for a server that accepts the connection and never answers.",
		"Pass Connect a dialer that hangs up on a silent server in time to try the others.",
	},
	"skipped-change": {
		"After a reconnect go-zookeeper can send queued requests ahead of setWatches. If it is disconnected again just then, it sets its watches from a zxid past the change, and is never told of it.",
		"Read the watched znodes again after each reconnect.",
	},

	"busy-blackhole": {
		"Each request that kazoo sends restarts its read timer. A busy client that is cut off thus never reports SUSPENDED, while its session expires.",
		"Stop the guarded work when a request goes unanswered for half the session timeout.",
	},
	"reader-deadlock": {
		"In kazoo 2.8, ReadLock waits for the last writer in the queue, even one that is behind it and waits for it.",
		"Upgrade to kazoo 2.9 or later.",
	},
	"dead-watch": {
		"kazoo drops a plain watch when the connection breaks, and does not set it again.",
		"Use DataWatch or ChildrenWatch.",
	},
	"children-watch-race": {
		"If the connection breaks just behind the reply to its read, kazoo's ChildrenWatch still counts its watch as set, and does not set it again after the reconnect. A plain watch is dropped at any break.",
		"When a session listener hears CONNECTED, stop the ChildrenWatch and start a new one.",
	},
	"single-cleanup": {
		"When a kazoo acquire gives up, it tries once to delete its znode. If the connection breaks then, the znode stays and blocks the queue while the session lives.",
		"After a failed acquire, delete this session's children of the lock until a server answers, or restart the client.",
	},
	"leave-on-error": {
		"kazoo's DoubleBarrier.leave returns normally after any error, such as NoNode when it deletes its znode a second time.",
		"After leave, list the barrier's children and wait until no party's znode is left.",
	},
	"stale-lease": {
		"The library takes a lease and then releases an inner lock. If the session ends in between, it finishes in the next one, and the acquire succeeds on a lease that is gone.",
		"After an acquire, check that the lease's ephemeralOwner is the current session's id. If it is not, acquire again.",
	},

	"latch-two-leaders": {
		"After a long outage Curator opens a new session while the old one lives on. LeaderLatch leads on the old session's znode, and does not notice when that expires.",
		"Lead only if the ephemeralOwner of the latch's znode is the current session's id. If it is not, close the latch and start a new one.",
	},
	"mutex-two-holders": {
		"After a long outage Curator opens a new session while the old one lives on. InterProcessMutex is granted on the old session's znode, and does not notice when that expires.",
		"After acquire, check that the ephemeralOwner of the lock's znode is the current session's id. If it is not, release and acquire again.",
	},
	"persistent-watch-gap": {
		"A persistent watch is not told of changes that were made while its client was disconnected.",
		"Use NodeCache, or read again after each reconnect.",
	},
	"reconnect-delay": {
		"ZooKeeper's Java client sleeps for up to a second before each reconnect. With a short session timeout, two such sleeps and one server that hangs use it up.",
		"Ask for a session timeout of 4 s or more.",
	},
	"repeated-set": {
		"Curator's retry policy sends a setData again after its reply was lost, and so overwrites what was written in between.",
		"Give the write the version that it expects, with withVersion.",
	},
	"create-after-close": {
		"A create that Curator's PersistentNode had queued for a retry can run after close. The znode is then there for some milliseconds.",
		"Have consumers try another provider when a listed one does not answer.",
	},
	"early-leave": {
		"Curator's DistributedDoubleBarrier.leave returns if it wakes to find one znode left, though that party may still be working.",
		"After leave, list the barrier's children and wait until no party's znode is left.",
	},
	"late-enter": {
		"An enter that lists the parties only after another has left counts too few, and waits for a notification that has already come.",
		"Call enter with a time limit, and have the round tried again on a new path if it runs out.",
	},
}
