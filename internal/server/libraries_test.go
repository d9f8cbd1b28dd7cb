package server_test

import (
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/go-zookeeper/zk"

	"github.com/zkchaos/zkchaos/internal/testenv"
)

func output(t *testing.T, name string, args ...string) string {
	t.Helper()
	cmd := exec.CommandContext(bounded(t), name, args...)
	var log strings.Builder
	cmd.Stderr = &log
	out, err := cmd.Output()
	if err != nil {
		t.Fatalf("%s: %v\n%s\n%s", name, err, out, &log)
	}
	return string(out)
}

func TestKazooRecipes(t *testing.T) {
	testenv.Need(t, testenv.Kazoo)
	t.Parallel()
	got := output(t, "/usr/bin/python3", "testdata/kazoo_recipes.py", launch(t, setup{voters: 3}).addresses())
	if want := "lock\nelection\ncache\n(3, 8)\n"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestCuratorRecipes(t *testing.T) {
	testenv.Need(t, testenv.Curator)
	t.Parallel()
	e := launch(t, setup{voters: 3, config: "znode.container.checkIntervalMs=100"})
	got := output(t, "java", "-cp", "/usr/share/java/curator-recipes.jar:"+apacheClassPath, "testdata/CuratorRecipes.java", e.addresses())
	if want := "lock\nelection\ncache\n"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestZkCli(t *testing.T) {
	testenv.Need(t, testenv.Apache)
	t.Parallel()
	script := []struct{ command, shows string }{
		{"create /app v1", "Created /app\n"},
		{"create -e /app/e", "Created /app/e\n"},
		{"create -s /app/s", "Created /app/s0000000001\n"},
		{"create -c /app/c", "Created /app/c\n"},
		{"ls -w /app", "[c, e, s0000000001]\n"},
		{"get -w /app", "v1\n"},
		{"set /app v2", "type:NodeDataChanged path:/app\n"},
		{"stat /app", "cversion = 3\ndataVersion = 1\naclVersion = 0\nephemeralOwner = 0x0\ndataLength = 2\nnumChildren = 3\n"},
		{"delete /app", "Node not empty: /app\n"},
		{"delete /app/e", "type:NodeChildrenChanged path:/app\n"},
		{"deleteall /app", ""},
		{"ls /", "[zookeeper]\n"},
	}
	cmd := exec.CommandContext(bounded(t), "java", "-Dorg.slf4j.simpleLogger.defaultLogLevel=off", "-cp", apacheClassPath+":/usr/share/java/commons-cli.jar",
		"org.apache.zookeeper.ZooKeeperMain", "-server", launch(t, setup{voters: 3}).addresses())
	var input strings.Builder
	for _, line := range script {
		input.WriteString(line.command + "\n")
	}
	cmd.Stdin = strings.NewReader(input.String() + "quit\n")
	out, err := cmd.CombinedOutput()
	for _, line := range script {
		if err != nil || !strings.Contains(string(out), line.shows) {
			t.Fatalf("%q did not show %q (%v):\n%s", line.command, line.shows, err, out)
		}
	}
}

type silentLogger struct{}

func (silentLogger) Printf(string, ...any) {}

func TestGoZookeeperKeepsItsLockAndWatchThroughAFailover(t *testing.T) {
	t.Parallel()
	e := launch(t, setup{voters: 3})
	addresses := strings.Split(e.addresses(), ",")
	if stats, ok := zk.FLWSrvr(addresses, patience); !ok {
		t.Errorf("FLWSrvr cannot parse srvr: %v", stats[0].Error)
	}
	conn, _, err := zk.Connect(addresses, 2*time.Minute, zk.WithLogger(silentLogger{}))
	check(t, err)
	defer conn.Close()
	lock := zk.NewLock(conn, "/lock", zk.WorldACL(zk.PermAll))
	check(t, lock.Lock())
	_, _, changed, err := conn.GetW("/lock")
	check(t, err)

	leader, follower := e.leader(), e.inMode("follower")[0]
	dropped := follower.connect()
	leader.kill()
	dropped.awaitHangUp()
	follower.connect().ok(set("/lock", nil))
	select {
	case event := <-changed:
		if event.Type != zk.EventNodeDataChanged {
			t.Errorf("the watch gave %+v", event)
		}
	case <-bounded(t).Done():
		t.Fatal("the watch never fired")
	}
	check(t, lock.Unlock())
}
