package advice

var libraries = []struct{ program, name string }{{"go-zk", "go-zookeeper"}, {"kazoo", "kazoo"}, {"curator", "Curator"}}

// idioms say how each library, by the name of its driver, does one thing right.
type idioms map[string]string

var (
	heedLoss = idioms{
		"go-zk":   "Lock never signals a loss. Read the channel that Connect returns, and stop at StateDisconnected.",
		"kazoo":   "pass add_listener a function that stops the work at SUSPENDED, not only at LOST.",
		"curator": "stop the work at SUSPENDED in a ConnectionStateListener, not only at LOST.",
	}
	checkOwner = idioms{
		"go-zk":   "after Lock, check that the first child's EphemeralOwner is conn.SessionID().",
		"kazoo":   "after acquire, check that the znode's ephemeralOwner is client_id[0].",
		"curator": "after the grant, check that the znode's ephemeralOwner is the current session's id.",
	}
	showToken = idioms{
		"go-zk":   "the token is Czxid in the Stat of the lock's first child, once you have checked that it is yours.",
		"kazoo":   `the token is client.exists(lock.path + "/" + lock.node).czxid.`,
		"curator": "the token is the czxid of the znode that getLockPath names, which takes a subclass of InterProcessMutex.",
	}
	cleanUp = idioms{
		"go-zk":   "after an error from Lock or Unlock, delete this session's children of the lock, or close the connection.",
		"kazoo":   "after a failed acquire, delete this session's children of the lock, or restart the client.",
		"curator": "create withProtection(), and delete guaranteed().",
	}
	registerAgain = idioms{
		"go-zk":   "create the znode again at each StateHasSession.",
		"kazoo":   "create the znode again at each CONNECTED that follows LOST, outside the listener's thread.",
		"curator": "use PersistentNode, which creates the znode again in each new session.",
	}
	keepWatching = idioms{
		"go-zk":   "call GetW or ChildrenW in a loop that outlives errors, and read again after each reconnect.",
		"kazoo":   "use DataWatch or ChildrenWatch. A plain watch is dropped at a disconnect.",
		"curator": "use CuratorCache, which reads again after a reconnect.",
	}
	retryWithCare = idioms{
		"go-zk":   "ErrConnectionClosed means that the outcome is unknown.",
		"kazoo":   "ConnectionLoss means that the outcome is unknown, and client.retry sends the write again.",
		"curator": "the retry policy sends a write again by itself, so use withVersion.",
	}
)
