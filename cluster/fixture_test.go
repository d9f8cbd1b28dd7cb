package cluster_test

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/zkchaos/zkchaos/cluster"
	"github.com/zkchaos/zkchaos/history"
	"github.com/zkchaos/zkchaos/internal/testenv"
)

// patience bounds every wait. No test depends on it for passing.
const patience = time.Minute

// fixture is a running cluster, and all that it has recorded.
type fixture struct {
	*cluster.Cluster
	t      *testing.T
	ctx    context.Context
	logDir string

	mu     sync.Mutex
	events []history.Event
	lines  []cluster.Line
	heard  map[string]int // how many of each client's lines the test has taken
}

func inBothRuntimes(t *testing.T, test func(t *testing.T, runtime string)) {
	t.Run(cluster.Local, func(t *testing.T) { test(t, cluster.Local) })
	t.Run(cluster.Docker, func(t *testing.T) {
		testenv.Need(t, testenv.Docker)
		test(t, cluster.Docker)
	})
}

// config is a cluster of bundled servers, with a puppet of each name.
func config(runtime string, servers int, puppets ...string) cluster.Config {
	c := cluster.Config{Runtime: runtime, Servers: servers, Server: bundled, Tick: 200 * time.Millisecond, ZooCfg: map[string]string{"maxSessionTimeout": "60000"}}
	for _, name := range puppets {
		c.Clients = append(c.Clients, cluster.Client{Name: name, Program: puppet})
	}
	return c
}

// start starts a cluster and its clients' programs.
func start(t *testing.T, config cluster.Config) *fixture {
	t.Helper()
	testenv.Slow(t)
	ctx, cancel := context.WithTimeout(t.Context(), 3*patience)
	t.Cleanup(cancel)
	f := &fixture{t: t, ctx: ctx, logDir: t.TempDir(), heard: map[string]int{}}
	config.LogDir = f.logDir
	config.Record = func(event history.Event) { f.locked(func() { f.events = append(f.events, event) }) }
	config.Line = func(line cluster.Line) { f.locked(func() { f.lines = append(f.lines, line) }) }
	var err error
	f.Cluster, err = cluster.Start(ctx, config)
	f.must(err)
	t.Cleanup(f.finish)
	for _, client := range config.Clients {
		f.must(f.Launch(ctx, client.Name))
	}
	return f
}

// finish closes the cluster, and checks what must hold of every one.
func (f *fixture) finish() {
	f.must(f.Close())
	select {
	case err := <-f.Failed():
		f.t.Errorf("the cluster failed: %v", err)
	default:
	}
	latest := map[string]int64{}
	for _, event := range f.events {
		if event.T < latest[event.Node] || event.T > f.Now() {
			f.t.Errorf("out of order: %+v", event)
		}
		latest[event.Node] = event.T
	}
	logs, _ := filepath.Glob(filepath.Join(f.logDir, "*.log"))
	for _, log := range logs {
		if text, _ := os.ReadFile(log); strings.Contains(string(text), "DATA RACE") {
			f.t.Errorf("%s:\n%s", log, text)
		}
	}
}

func (f *fixture) locked(do func()) {
	f.mu.Lock()
	defer f.mu.Unlock()
	do()
}

func (f *fixture) must(err error) {
	f.t.Helper()
	if err != nil {
		f.t.Fatal(err)
	}
}

func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(patience); !holds(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("waited in vain for %s", what)
		}
	}
}

func (f *fixture) recorded(node string, kind history.Kind) (events []history.Event) {
	f.locked(func() {
		events = slices.DeleteFunc(slices.Clone(f.events), func(e history.Event) bool { return e.Node != node || e.Kind != kind })
	})
	return events
}

// states lists the State of each of node's events of one kind.
func (f *fixture) states(node string, kind history.Kind) (states []string) {
	for _, event := range f.recorded(node, kind) {
		states = append(states, event.State)
	}
	return states
}

func (f *fixture) role(server string) string {
	roles := append([]string{history.Silent}, f.states(server, history.Role)...)
	return roles[len(roles)-1]
}

// leader waits until exactly one of servers leads.
func (f *fixture) leader(servers ...string) string {
	f.t.Helper()
	var leaders []string
	eventually(f.t, "a leader", func() bool {
		leaders = slices.DeleteFunc(slices.Clone(servers), func(s string) bool { return f.role(s) != history.Leader })
		return len(leaders) == 1
	})
	return leaders[0]
}

// unheard lists the lines that client has printed and the test has not yet taken.
func (f *fixture) unheard(client string) (texts []string) {
	f.locked(func() {
		for _, line := range f.lines {
			if line.Node == client && !line.Input {
				texts = append(texts, line.Text)
			}
		}
	})
	return texts[f.heard[client]:]
}

// hear takes the next line that client prints.
func (f *fixture) hear(client string) string {
	f.t.Helper()
	eventually(f.t, "a line from "+client, func() bool { return len(f.unheard(client)) > 0 })
	line := f.unheard(client)[0]
	f.heard[client]++
	return line
}

func (f *fixture) tell(client, line string) {
	f.t.Helper()
	f.must(f.Send(client, []byte(line)))
}

func (f *fixture) expect(client, want string) {
	f.t.Helper()
	if got := f.hear(client); got != want {
		f.t.Fatalf("%s printed %q, want %q; its log:\n%s", client, got, want, f.LogTail(client, 10))
	}
}

// ask gives client a line, and checks its answer.
func (f *fixture) ask(client, line, want string) {
	f.t.Helper()
	f.tell(client, line)
	f.expect(client, want)
}

func (f *fixture) rules(rules ...history.Rule) {
	f.t.Helper()
	f.must(f.SetRules(f.ctx, rules))
}

func (f *fixture) traffic(node string) cluster.Traffic {
	f.t.Helper()
	traffic, err := f.Traffic(f.ctx, node)
	f.must(err)
	return traffic
}

// has reports whether server's tree has path.
func (f *fixture) has(server, path string) bool {
	f.t.Helper()
	tree, _, err := f.ReadTree(f.ctx, server)
	f.must(err)
	return slices.ContainsFunc(tree, func(node history.Znode) bool { return node.Path == path })
}

func wantError(t *testing.T, err error, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if err == nil || !strings.Contains(err.Error(), part) {
			t.Errorf("got the error %v, want one with %q", err, part)
		}
	}
}
