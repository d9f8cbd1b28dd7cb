package cluster_test

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"golang.org/x/sync/errgroup"

	"github.com/zkchaos/zkchaos/cluster"
	"github.com/zkchaos/zkchaos/history"
	"github.com/zkchaos/zkchaos/internal/testenv"
)

func TestClusterThatNeverForms(t *testing.T) {
	testenv.Slow(t)
	inBothRuntimes(t, func(t *testing.T, runtime string) {
		c := config(runtime, 1)
		c.Server = cluster.Program{Command: []string{"/bin/sh", "-c", `command -p grep tickTime "$0"; exit 7`}, Host: true}
		_, err := cluster.Start(t.Context(), c)
		wantError(t, err, "never formed", "s1 ended (exit status 7)", "tickTime=200", "check that the server")
	})
}

func TestZooCfg(t *testing.T) {
	c := config(cluster.Local, 3)
	c.ZooCfg = map[string]string{"syncLimit": "7", "snapCount": "100"}
	c.Server = cluster.Program{Command: []string{"/bin/sh", "-c", `/bin/cat "$1"; exec "$0" __node server "$1"`, os.Args[0]}, Host: true}
	f := start(t, c)
	eventually(t, "the log", func() bool { return strings.Contains(f.LogTail("s2", 100), "tickTime=200") })
	text := f.LogTail("s2", 100)
	for _, line := range []string{"syncLimit=7", "snapCount=100", "initLimit=10", "clientPort=", "clientPortAddress=127.0.0.1", "server.3=127.0.0.1:"} {
		if !strings.Contains(text, "\n"+line) {
			t.Errorf("zoo.cfg lacks %s:\n%s", line, text)
		}
	}
}

func TestClustersSideBySide(t *testing.T) {
	testenv.Slow(t)
	var clusters errgroup.Group
	for _, servers := range []int{1, 3, 5, 7} {
		clusters.Go(func() error {
			c, err := cluster.Start(t.Context(), config(cluster.Local, servers))
			if err != nil {
				return err
			}
			defer c.Close()
			if tree, _, err := c.ReadTree(t.Context(), "s1"); err != nil || slices.ContainsFunc(tree, func(n history.Znode) bool { return n.Path == "/mine" }) {
				return errors.Join(errors.New("a cluster is not on its own"), err)
			}
			return c.CreatePaths(t.Context(), []string{"/mine"})
		})
	}
	if err := clusters.Wait(); err != nil {
		t.Fatal(err)
	}
}

func TestCancelledCallSaysWhy(t *testing.T) {
	f := start(t, config(cluster.Local, 1))
	f.must(f.Kill(f.ctx, "s1"))
	ctx, cancel := context.WithTimeout(f.ctx, patience/200)
	defer cancel()
	if err := f.AwaitWrite(ctx, "s1"); !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("got %v", err)
	}
	f.must(f.Launch(f.ctx, "s1"))
	f.must(f.AwaitWrite(f.ctx, "s1"))
	f.must(f.Close())
	wantError(t, f.Launch(f.ctx, "s1"), "the cluster is closed")
}

func TestBadConfig(t *testing.T) {
	client := func(c cluster.Client) func(*cluster.Config) {
		return func(config *cluster.Config) { config.Clients = append(config.Clients, c) }
	}
	for want, spoil := range map[string]func(*cluster.Config){
		"at least one server":    func(c *cluster.Config) { c.Servers = 0 },
		"at least 1ms":           func(c *cluster.Config) { c.Tick = 0 },
		"needs Docker":           func(c *cluster.Config) { c.Server = cluster.ServerImage("zookeeper") },
		"dataDir cannot be set":  func(c *cluster.Config) { c.ZooCfg["dataDir"] = "data" },
		"a setting of one line":  func(c *cluster.Config) { c.ZooCfg["snapCount"] = "1\nclientPort=1" },
		"making a log":           func(c *cluster.Config) { c.LogDir = os.DevNull },
		"since another node is":  client(cluster.Client{Name: "s1"}),
		`cannot be named "a/b"`:  client(cluster.Client{Name: "a/b"}),
		`b reaches "s2"`:         client(cluster.Client{Name: "b", Reaches: []string{"s2"}}),
		"outside the node's":     client(cluster.Client{Name: "b", Program: cluster.Program{Files: map[string][]byte{"../x": nil}}}),
		`cannot run "not-there"`: client(cluster.Client{Name: "b", Program: cluster.Program{Command: []string{"not-there"}, Host: true}}),
	} {
		c := config(cluster.Local, 1)
		spoil(&c)
		_, err := cluster.Start(t.Context(), c)
		wantError(t, err, want)
	}
}

func TestParseCommand(t *testing.T) {
	program, err := cluster.ParseCommand(`A=1 /bin/sh -c 'echo "$A"' b\ c D=2`)
	if err != nil || !program.Host || !slices.Equal(program.Env, []string{"A=1"}) ||
		!slices.Equal(program.Command, []string{"/bin/sh", "-c", `echo "$A"`, "b c", "D=2"}) {
		t.Errorf("got %+v, %v", program, err)
	}
	for line, want := range map[string]string{
		" ": "names no program", "A=1": "names no program", "sh 'open": "unclosed quote",
		"not-there -v": `cannot run "not-there"`, "./start_test.go": "permission denied",
	} {
		_, err := cluster.ParseCommand(line)
		wantError(t, err, want)
	}
}

func TestApacheInZooKeeperHome(t *testing.T) {
	home := t.TempDir()
	t.Setenv("ZOOKEEPER_HOME", home)
	t.Setenv("JAVA_HOME", home)
	touch := func(name string) {
		path := filepath.Join(home, name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, nil, 0o700)); err != nil {
			t.Fatal(err)
		}
	}
	_, err := cluster.Apache()
	wantError(t, err, "has no lib/zookeeper*.jar")
	touch("lib/zookeeper-3.9.2.jar")
	_, err = cluster.Apache()
	wantError(t, err, "needs Java")
	touch("bin/java")
	program, err := cluster.Apache()
	if line := strings.Join(program.Command, " "); err != nil || !strings.HasPrefix(line, home+"/bin/java ") || !strings.Contains(line, home+"/lib/*") {
		t.Errorf("got %q, %v", line, err)
	}
}

func TestPickRuntimeWithoutAnEngine(t *testing.T) {
	t.Setenv("DOCKER_HOST", "unix://"+filepath.Join(t.TempDir(), "none.sock"))
	runtime, note, err := cluster.PickRuntime(t.Context(), cluster.Auto)
	if runtime != cluster.Local || !strings.Contains(note, "no Docker engine answers") || err != nil {
		t.Errorf("got %q, %q, %v", runtime, note, err)
	}
	_, _, err = cluster.PickRuntime(t.Context(), cluster.Docker)
	wantError(t, err, "none.sock", "--runtime local")
	_, _, err = cluster.PickRuntime(t.Context(), "podman")
	wantError(t, err, `"podman"`, "auto, docker, local or virtual")
}
