package scenarios_test

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/zkchaos/zkchaos/cluster"
	"github.com/zkchaos/zkchaos/history"
	"github.com/zkchaos/zkchaos/internal/harness/campaign/batch"
	"github.com/zkchaos/zkchaos/internal/harness/node"
	"github.com/zkchaos/zkchaos/internal/harness/runner"
	"github.com/zkchaos/zkchaos/internal/scenario"
	"github.com/zkchaos/zkchaos/internal/testenv"
	"github.com/zkchaos/zkchaos/scenarios"
)

func TestMain(m *testing.M) {
	node.Main()
	m.Run()
}

func parse(t *testing.T, name string) scenario.Scenario {
	t.Helper()
	text, found := scenarios.Text(name)
	if !found {
		t.Fatalf("no scenario is named %s", name)
	}
	s, err := scenario.Parse(name+".yaml", text)
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func run(t *testing.T, name string) (trial history.Trial, violated []string) {
	t.Helper()
	s := parse(t, name)
	s.Runtime = cluster.Local
	s, err := runner.Prepare(t.Context(), s)
	if err != nil {
		t.Fatal(err)
	}
	trial, _ = runner.Run(t.Context(), s, filepath.Join(t.TempDir(), name), nil)
	for _, check := range batch.Violations(trial) {
		violated = append(violated, check.Property)
	}
	return trial, violated
}

// wantRemedy accepts a trial that a busy machine made inconclusive, if it still judged the property.
func wantRemedy(t *testing.T, name, property string) history.Trial {
	t.Helper()
	trial, violated := run(t, name+"-fixed")
	judged := slices.ContainsFunc(trial.Checks, func(c history.Check) bool { return c.Property == property && c.Evidence > 0 })
	if len(violated) > 0 || !judged {
		t.Errorf("the remedy is %s %q with the checks %+v", trial.Verdict, trial.Reasons, trial.Checks)
	}
	return trial
}

func TestEachScenarioParsesAndSaysWhatItShows(t *testing.T) {
	for _, name := range scenarios.Names() {
		s := parse(t, name)
		if s.Name != name || s.About == "" || len(s.Expect) > 0 && s.Link == "" {
			t.Errorf("%s has the name %q, the description %q and the link %q", name, s.Name, s.About, s.Link)
		}
		if bug, isRemedy := strings.CutSuffix(name, "-fixed"); isRemedy && (len(s.Expect) > 0 || parse(t, bug).Workload != s.Workload) {
			t.Errorf("%s must expect nothing, on the workload of %s", name, bug)
		}
	}
}

func TestABugShowsAndItsRemedyPasses(t *testing.T) {
	for name, needs := range map[string][]testenv.Tool{"stuck-unlock": nil, "paused-holder": nil, "dead-watch": {testenv.Kazoo}} {
		t.Run(name, func(t *testing.T) {
			testenv.Need(t, needs...)
			expect := parse(t, name).Expect
			if trial, violated := run(t, name); !slices.Equal(violated, expect) {
				t.Errorf("want %v violated, got %s %q with the checks %+v", expect, trial.Verdict, trial.Reasons, trial.Checks)
			}
			wantRemedy(t, name, expect[0])
		})
	}
}

// The race inside the library is lost in under four trials of ten, so this fails by chance less than once in a thousand.
func TestThePhantomLockShowsWithinAFewTrials(t *testing.T) {
	for range 8 {
		if _, violated := run(t, "phantom-lock"); slices.Contains(violated, "mutual-exclusion") {
			return
		}
	}
	t.Error("it never showed: a trap's deliver and disconnect must reach the client as one event")
}
