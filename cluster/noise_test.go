package cluster

import (
	"strings"
	"testing"
)

func TestAnErrorQuotesTheCauseAndNotApachesRoutine(t *testing.T) {
	const quiet = "[main] INFO org.apache.zookeeper.audit.ZKAuditProvider - ZooKeeper audit is disabled.\n"
	for name, test := range map[string]struct{ log, want string }{
		"slf4j-simple": {
			`[main] WARN org.apache.zookeeper.server.ServerCnxnFactory - maxCnxns is not configured, using default value 0.
[main] ERROR org.apache.zookeeper.server.quorum.QuorumPeerMain - Invalid config, exiting abnormally
Caused by: java.lang.NumberFormatException: For input string: "many"
	at java.base/java.lang.Integer.parseInt(Integer.java:668)
	at org.apache.zookeeper.server.quorum.QuorumPeerConfig.parse(QuorumPeerConfig.java:194)
	... 2 more
` + strings.Repeat(quiet, 50) + "[main] ERROR org.apache.zookeeper.util.ServiceUtils - Exiting JVM with code 2",
			"ERROR Invalid config, exiting abnormally\n" + `Caused by: java.lang.NumberFormatException: For input string: "many"`,
		},
		"logback": {
			`2026-01-01 02:00:00,100 [myid:1] - ERROR [main:o.a.z.s.q.QuorumPeer@1200] - Unable to load database on disk
2026-01-01 02:00:00,200 [myid:1] - INFO  [QuorumPeer[myid=1](plain=0.0.0.0:2181):o.a.z.s.q.QuorumPeer@900] - LOOKING`,
			"ERROR Unable to load database on disk",
		},
		"the user's own lines": {"INFO starting\n\tat com.example.Main.run(Main.java:7)", "INFO starting\n\tat com.example.Main.run(Main.java:7)"},
		"nothing but routine":  {quiet + quiet, strings.TrimSpace(quiet)},
	} {
		log := &nodeLog{now: func() int64 { return 0 }}
		if _, err := log.Write([]byte(test.log)); err != nil || log.last(10) != test.want {
			t.Errorf("%s: %v, and the quote is:\n%s", name, err, log.last(10))
		}
	}
}
