package runner

import (
	"bufio"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/zkchaos/zkchaos/cluster"
	"github.com/zkchaos/zkchaos/history"
	"github.com/zkchaos/zkchaos/internal/testenv"
	"github.com/zkchaos/zkchaos/internal/wire"
	"github.com/zkchaos/zkchaos/scenarios"
	"github.com/zkchaos/zkchaos/workloads"
	"github.com/zkchaos/zkchaos/workloads/protocol"
)

// wantNoAlarm accepts a trial that a busy machine made inconclusive, if it still judged the property.
func wantNoAlarm(t *testing.T, trial history.Trial, property string) {
	t.Helper()
	if trial.Verdict == history.Violation || trial.Verdict == history.Error || checkOf(trial, property).Evidence == 0 {
		t.Fatalf("got %s %q with the checks %+v", trial.Verdict, trial.Reasons, trial.Checks)
	}
}

func TestEachWorkloadSurvivesRandomFaults(t *testing.T) {
	for _, w := range workloads.All() {
		t.Run(w.Name, func(t *testing.T) {
			wantNoAlarm(t, run(t, cluster.Virtual, "{seed: 1, duration: 5s, nemesis: all, workload: "+w.Name+"}"), w.Evidence[0])
		})
	}
}

// The other trials on Apache run locally.
func TestApacheRunsInDocker(t *testing.T) {
	testenv.Need(t, testenv.Apache, testenv.Docker)
	wantNoAlarm(t, run(t, cluster.Docker, "{seed: 1, duration: 5s, server: apache}"), "mutual-exclusion")
}

func TestAFrozenHolderIsExposedAndFencedOff(t *testing.T) {
	trial := run(t, cluster.Virtual, `
clients: {a: {}, b: {}}
steps:
  - acquire: {client: a, work: 0.5T}
  - until: {holds: a}
  - acquire: {client: b, work: 0s}
  - until: {waits: b}
  - pause: holder
  - until: {expired: a}
  - until: {holds: b}
  - resume: a
  - until: {lost: a}
`)
	wantNoAlarm(t, trial, "fencing")
	if len(trial.Exposures) == 0 || trial.Exposures[0].Client != "a" || trial.Faults[0].Target != "a" || !trial.Faults[0].Landed {
		t.Errorf("got the exposures %+v and the faults %+v", trial.Exposures, trial.Faults)
	}
}

func TestANamedNemesisLandsThoughTheStepsEndAtOnce(t *testing.T) {
	trial := run(t, cluster.Virtual, "{servers: 1, clients: 1, nemesis: expire, steps: [load, expire: {client: c1, by: silence, nemesis: expire}]}")
	if len(trial.Faults) != 1 || !trial.Faults[0].Landed {
		t.Errorf("got the faults %+v", trial.Faults)
	}
}

func TestStepsMeanWhatTheySay(t *testing.T) {
	trial := run(t, cluster.Virtual, `
workload: config
servers: 1
clients: [a, b]
steps:
  - watch: b
  - pause: leader
  - resume: leader # which, being frozen, does not lead
  - set: a
  - until: {idle: a}
  - until: {sees: b}
`)
	wantNoAlarm(t, trial, "watch-delivery")
	if reasons := strings.Join(trial.Reasons, "\n"); strings.Contains(reasons, "could not run") || strings.Contains(reasons, "was not met") {
		t.Error(reasons)
	}
}

func TestOrderByPathLetsAnOperationPassOneThatWaitsOnAnotherPath(t *testing.T) {
	const steps = "[acquire: b, until: {holds: b}, acquire: a, release: a, acquire: {client: a, path: /locks/z}, until: {holds: a, path: /locks/z}]"
	for order, want := range map[string]history.Verdict{"path": history.Pass, "client": history.Inconclusive} {
		if trial := run(t, cluster.Virtual, "{servers: 1, clients: [a, b], order: "+order+", steps: "+steps+"}"); trial.Verdict != want {
			t.Errorf("by %s: %s %v", order, trial.Verdict, trial.Reasons)
		}
	}
}

func TestEventsAsDriversWriteThem(t *testing.T) {
	for text, want := range map[string]protocol.Message{
		`{"event":"ready","protocol":1,"version":"2.8.0"}`:  {Event: "ready", Protocol: 1},
		`{"event":"counter-write","value":42,"token":7}`:    {Event: "counter-write", Value: "42", Token: "7"},
		`{"event":"view","value":null,"token":"lock-0001"}`: {Event: "view", Token: "lock-0001"},
	} {
		got, err := parseMessage(text)
		if got.Version = nil; err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%s: got %+v, %v", text, got, err)
		}
	}
	if m, err := parseMessage(`{"event":"view","value":{}}`); err == nil {
		t.Errorf("got %+v", m)
	}
}

func TestAScenarioThatDidNotHappenIsInconclusive(t *testing.T) {
	for reason, step := range map[string]string{
		"was not met": "until: {holds: b, within: 0.1T}",
		"trap":        "trap: {client: b, reply: setACL, then: [drop]}",
	} {
		trial := run(t, cluster.Virtual, "{servers: 1, clients: {a: {}, b: {}}, steps: [acquire: a, until: {holds: a}, "+step+"]}")
		if trial.Verdict != history.Inconclusive || !strings.Contains(strings.Join(trial.Reasons, "\n"), reason) {
			t.Errorf("%s: got %s %q", step, trial.Verdict, trial.Reasons)
		}
	}
}

func TestAnInterruptedTrialNeverPasses(t *testing.T) {
	ctx, interrupt := context.WithCancel(t.Context())
	trial, _ := Run(ctx, prepared(t, cluster.Local, "{duration: 1h, nemesis: none}"), t.TempDir(), func(p Progress) {
		if p.Operations > 100 {
			interrupt()
		}
	})
	if trial.Verdict != history.Inconclusive || !strings.Contains(strings.Join(trial.Reasons, "\n"), "interrupted") {
		t.Errorf("got %s %q", trial.Verdict, trial.Reasons)
	}
}

func TestABrokenDriverIsAnErrorWithItsLog(t *testing.T) {
	self, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	for flaw, want := range map[string]string{
		"crashes":   "ended by itself",
		"babbles":   `printed "hello"`,
		"closes":    "closed its standard output",
		"hangs":     "hangs",
		"wallclock": "CLOCK_MONOTONIC",
	} {
		t.Run(flaw, func(t *testing.T) {
			t.Parallel()
			trial := run(t, cluster.Local, fmt.Sprintf("{servers: 1, session-timeout: 1s, clients: {a: {use: 'exec:%s fake-driver %s'}}, steps: [acquire: a]}", self, flaw))
			reasons := strings.Join(trial.Reasons, "\n")
			if trial.Verdict != history.Error || !strings.Contains(reasons, want) || !strings.Contains(reasons, "last words") {
				t.Errorf("got %s: %s", trial.Verdict, reasons)
			}
		})
	}
}

// playFakeDriver is a driver that holds a session, and shows its flaw at the first operation.
func playFakeDriver() {
	if len(os.Args) != 3 || os.Args[1] != "fake-driver" {
		return
	}
	for commands := bufio.NewScanner(os.Stdin); commands.Scan(); {
		var command protocol.Command
		if err := json.Unmarshal(commands.Bytes(), &command); err != nil {
			panic(err)
		}
		switch {
		case command.Op == "init":
			fmt.Fprintln(os.Stderr, "last words")
			if _, err := wire.Dial(context.Background(), command.Servers, wire.ConnectRequest{TimeoutMs: 1000, Password: make([]byte, 16)}); err != nil {
				panic(err)
			}
			fmt.Println(`{"event":"ready","protocol":1}`)
		case os.Args[2] == "crashes":
			os.Exit(3)
		case os.Args[2] == "closes":
			os.Stdout.Close()
		case os.Args[2] == "babbles":
			fmt.Println("hello")
		case os.Args[2] == "wallclock":
			fmt.Println(`{"event":"lost","t":1700000000000000000}`)
		}
	}
	os.Exit(0)
}

func TestAClusterThatNeverFormsIsAnError(t *testing.T) {
	trial := run(t, cluster.Local, `{server: "exec:/bin/sh -c 'echo no luck >&2; exit 7'"}`)
	if trial.Verdict != history.Error || !strings.Contains(trial.Reasons[0], "no luck") {
		t.Errorf("got %s %q", trial.Verdict, trial.Reasons)
	}
}

func TestASavedScenarioPreparesToItself(t *testing.T) {
	dir := t.TempDir()
	Run(t.Context(), prepared(t, cluster.Virtual, "{seed: 9, servers: 1, duration: 1s, nemesis: trap}"), dir, nil)
	saved, err := os.ReadFile(filepath.Join(dir, ScenarioFile))
	if err != nil {
		t.Fatal(err)
	}
	if again := scenarios.Marshal(prepared(t, cluster.Virtual, string(saved))); string(again) != string(saved) {
		t.Errorf("saved:\n%s\nreplayed:\n%s", saved, again)
	}
}

func TestPrepareRefusesWhatCouldNotRun(t *testing.T) {
	for text, want := range map[string]string{
		"workload: lok":                               `test.yaml:1: unknown workload "lok": did you mean "lock"?`,
		"nemesis: [pause, partiton]":                  `did you mean "partition"?`,
		"expect: [mutual-exclsion]":                   `did you mean "mutual-exclusion"?`,
		"server: apach":                               `did you mean "apache"?`,
		"client: kazo":                                `did you mean "kazoo"?`,
		"nemesis: loss":                               "use --runtime docker",
		"server: image:zookeeper":                     "needs --runtime docker",
		"{bug: herd, client: go-zk}":                  "use --client reference",
		"{bug: early-expiry, server: 'exec:/bin/sh'}": "use --server bundled",
	} {
		s, err := scenarios.Parse("test.yaml", []byte(text))
		if err == nil {
			s.Runtime = cluster.Local
			_, err = Prepare(t.Context(), s)
		}
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %s", text, err, want)
		}
	}
}

func TestAClampedTimeoutIsReported(t *testing.T) {
	if note := Clamped(prepared(t, cluster.Local, "{session-timeout: 10s, tick: 100ms}")); !strings.HasSuffix(note, "becomes 2s") {
		t.Errorf("got %q", note)
	}
	if note := Clamped(prepared(t, cluster.Local, "{session-timeout: 10s, tick: 100ms, zoo.cfg: {maxSessionTimeout: 10000}}")); note != "" {
		t.Errorf("got %q", note)
	}
}

func TestTheCounterTurnsAwayAStaleToken(t *testing.T) {
	var cs counters
	for i, c := range []struct {
		kind        history.Kind
		token       string
		count, want int64
		outcome     history.Outcome
	}{
		{history.CounterRead, "5", 0, 0, history.OK},
		{history.CounterRead, "7", 0, 0, history.OK},
		{history.CounterWrite, "5", 1, 1, history.Fail}, // a read raised the fence
		{history.CounterRead, "7", 0, 0, history.OK},
		{history.CounterWrite, "", 4, 4, history.OK}, // no token, no fence
		{history.CounterRead, "8", 0, 4, history.OK},
	} {
		e := history.Event{Kind: c.kind, Token: c.token, Count: c.count}
		cs.access(&e, func(history.Event) {})
		if e.Outcome != c.outcome || e.Count != c.want {
			t.Errorf("access %d: got %s with %d, want %s with %d", i, e.Outcome, e.Count, c.outcome, c.want)
		}
	}
}
