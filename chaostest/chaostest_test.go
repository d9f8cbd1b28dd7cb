package chaostest_test

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/go-zookeeper/zk"

	"github.com/zkchaos/zkchaos/chaostest"
	"github.com/zkchaos/zkchaos/history"
	"github.com/zkchaos/zkchaos/internal/testenv"
)

func TestMain(m *testing.M) {
	chaostest.Main(careless, careful, unreachable, selfDialing)
	m.Run()
}

// careful tells its holders when their connection ends, and starts each acquire afresh.
var careful = chaostest.Recipe{
	Name: "careful",
	Connect: func(c chaostest.Client) (func(string) chaostest.Lock, error) {
		fmt.Println("what a recipe prints is not the protocol")
		s := &session{name: c.Name, down: make(chan struct{})}
		var err error
		s.conn, _, err = zk.Connect(c.Servers, c.SessionTimeout, zk.WithDialer(c.Dial), zk.WithEventCallback(s.observe))
		return func(path string) chaostest.Lock { return &carefulLock{session: s, path: path} }, err
	},
}

type session struct {
	conn *zk.Conn
	name string

	mu   sync.Mutex
	down chan struct{}
	up   bool
}

func (s *session) observe(e zk.Event) {
	s.mu.Lock()
	defer s.mu.Unlock()
	switch {
	case e.Type != zk.EventSession:
	case e.State == zk.StateHasSession && !s.up:
		s.down, s.up = make(chan struct{}), true
	case e.State == zk.StateDisconnected && s.up:
		close(s.down)
		s.up = false
	}
}

type carefulLock struct {
	*session
	path  string
	inner *zk.Lock
}

func (l *carefulLock) Acquire(context.Context) (chaostest.Grant, error) {
	l.inner = zk.NewLock(l.conn, l.path, zk.WorldACL(zk.PermAll))
	err := l.inner.LockWithData([]byte(l.name))
	l.mu.Lock()
	defer l.mu.Unlock()
	return chaostest.Grant{Lost: l.down}, err
}

func (l *carefulLock) Release(context.Context) error { return l.inner.Unlock() }

var unreachable = chaostest.Recipe{
	Name:    "unreachable",
	Connect: func(chaostest.Client) (func(string) chaostest.Lock, error) { return nil, errors.New("no licence key") },
}

func wantError(t *testing.T, err error, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if err == nil || !strings.Contains(err.Error(), part) {
			t.Errorf("got the error %v, want one with %q", err, part)
		}
	}
}

func TestACorrectLockPassesAndLeavesNoFiles(t *testing.T) {
	testenv.Slow(t)
	temp := t.TempDir()
	t.Setenv("TMPDIR", temp)
	result, err := chaostest.Run(t.Context(), careful, chaostest.Options{Scenario: cutOffHolder})
	if err != nil || result.Verdict != history.Pass || result.Report != "" {
		t.Errorf("got %s with the report %q: %v", result.Verdict, result.Report, err)
	}
	if left, _ := os.ReadDir(temp); len(left) > 0 {
		t.Errorf("left %v", left)
	}
}

func TestACorrectElectionPassesRandomLoadInDocker(t *testing.T) {
	testenv.Need(t, testenv.Docker)
	options := chaostest.Options{Scenario: "{workload: election, runtime: docker, clients: 3, nemesis: none, duration: 2s, seed: 1}", Out: t.TempDir()}
	result, err := chaostest.Run(t.Context(), careful, options)
	if err != nil || result.Runtime != "docker" || result.Workload != "election" {
		t.Errorf("got the workload %s in %s: %v", result.Workload, result.Runtime, err)
	}
}

func TestABrokenElectionIsCaughtAndItsReportKept(t *testing.T) {
	testenv.Slow(t)
	t.Setenv("TMPDIR", t.TempDir())
	result, err := chaostest.Run(t.Context(), careless, chaostest.Options{Scenario: "workload: election\nseed: 7" + cutOffHolder})
	wantError(t, err, "seed 7: violation", "single-leader: ", result.Report)
	saved, err := os.ReadFile(filepath.Join(filepath.Dir(result.Report), "scenario.yaml"))
	if _, lacks := os.Stat(result.Report); err != nil || lacks != nil || !strings.Contains(string(saved), "test:careless") {
		t.Errorf("got the scenario %q, %v, and the report: %v", saved, err, lacks)
	}
}

func TestARecipeThatCannotConnectIsAnErrorAndNoVerdict(t *testing.T) {
	result, err := chaostest.Run(t.Context(), unreachable, chaostest.Options{Scenario: "{runtime: local, servers: 1}", Out: t.TempDir()})
	wantError(t, err, "no licence key")
	if result.Verdict != history.Error {
		t.Errorf("got %s", result.Verdict)
	}
}

func TestRunRefusesWhatWouldNotTestTheRecipe(t *testing.T) {
	for text, want := range map[string]string{
		"workload: config":        "not config",
		"clients: {a: reference}": "no client runs the recipe",
		"nemesis: partiton":       `did you mean "partition"?`,
		"bug: herd":               "which no client uses",
	} {
		_, err := chaostest.Run(t.Context(), careful, chaostest.Options{Scenario: "runtime: local\n" + text})
		wantError(t, err, want)
	}
	_, err := chaostest.Run(t.Context(), chaostest.Recipe{Name: "stranger"}, chaostest.Options{})
	wantError(t, err, "TestMain")
}

func TestAnEndedContextIsNoPass(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	result, err := chaostest.Run(ctx, careful, chaostest.Options{Scenario: "runtime: local"})
	if !errors.Is(err, context.Canceled) || result.Verdict != "" {
		t.Errorf("got %q, %v", result.Verdict, err)
	}
}

func TestInVirtualTimeARecipeMustUseItsDialer(t *testing.T) {
	virtual := strings.Replace(cutOffHolder, "runtime: local", "runtime: virtual", 1)
	if result, err := chaostest.Run(t.Context(), careful, chaostest.Options{Scenario: virtual}); err != nil || result.Runtime != "virtual" {
		t.Errorf("got the runtime %s: %v", result.Runtime, err)
	}
	_, err := chaostest.Run(t.Context(), careless, chaostest.Options{Scenario: virtual, Out: t.TempDir()})
	wantError(t, err, "violation", "mutual-exclusion")
	_, err = chaostest.Run(t.Context(), selfDialing, chaostest.Options{Scenario: virtual, Out: t.TempDir()})
	wantError(t, err, "error", "Client.Dial")
}

var selfDialing = chaostest.Recipe{
	Name: "self-dialing",
	Connect: func(c chaostest.Client) (func(string) chaostest.Lock, error) {
		c.Dial = func(string, string, time.Duration) (net.Conn, error) { return nil, errors.New("no route") }
		return careless.Connect(c)
	},
}
