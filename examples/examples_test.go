package examples

import (
	"log"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/zkchaos/zkchaos/cluster"
	"github.com/zkchaos/zkchaos/history"
	"github.com/zkchaos/zkchaos/internal/harness/campaign/batch"
	"github.com/zkchaos/zkchaos/internal/harness/node"
	"github.com/zkchaos/zkchaos/internal/testenv"
)

func TestMain(m *testing.M) {
	node.Main()
	release := cluster.KeepImage()
	m.Run()
	if err := release(); err != nil {
		log.Fatal(err)
	}
}

func violated(trial history.Trial) (properties []string) {
	for _, check := range batch.Violations(trial) {
		properties = append(properties, check.Property)
	}
	return properties
}

func TestEachScenarioShowsWhatItExpects(t *testing.T) {
	testenv.Need(t, testenv.Kazoo)
	t.Chdir("..")
	files, _ := filepath.Glob("examples/*.yaml")
	if len(files) == 0 {
		t.Fatal("found no scenarios")
	}
	for _, file := range files {
		s, err := batch.Load(file)
		if err != nil {
			t.Fatal(err)
		}
		runtimes := []string{cluster.Local}
		if len(s.Expect) > 0 { // A remedy is started as its careless twin is, so Docker would add only time.
			runtimes = append(runtimes, cluster.Docker)
		}
		for _, runtime := range runtimes {
			t.Run(filepath.Base(file)+"/"+runtime, func(t *testing.T) {
				if runtime == cluster.Docker {
					testenv.Need(t, testenv.Docker)
				} else {
					t.Parallel() // These mostly wait, while starting containers takes the whole machine.
				}
				s := s
				s.Runtime = runtime
				trial, _ := batch.RunTrial(t.Context(), s, t.TempDir(), nil)
				if !slices.Equal(violated(trial), s.Expect) || len(s.Expect) == 0 && trial.Verdict != history.Pass {
					t.Errorf("got %s %q with the checks %+v", trial.Verdict, trial.Reasons, trial.Checks)
				}
			})
		}
	}
}

func TestAWriteIsLostOnApacheAndKeptOnTheBundledServer(t *testing.T) {
	s, err := batch.Load("servers/lost-writes.yaml")
	if err != nil {
		t.Fatal(err)
	}
	t.Run("bundled", func(t *testing.T) {
		t.Parallel()
		s := s
		s.Server = "bundled"
		trial, _ := batch.RunTrial(t.Context(), s, t.TempDir(), nil)
		judged := slices.ContainsFunc(trial.Checks, func(c history.Check) bool { return c.Property == "linearizability" && c.Evidence > 0 })
		if len(violated(trial)) > 0 || !judged {
			t.Errorf("got %s %q with the checks %+v", trial.Verdict, trial.Reasons, trial.Checks)
		}
	})
	t.Run("apache", func(t *testing.T) {
		t.Parallel()
		testenv.Need(t, testenv.Apache)
		if _, err := os.Stat("/usr/share/java/zookeeper-3.8.0.jar"); err != nil {
			t.Skipf("only 3.8.0 is known to lose the write: %v", err)
		}
		for range 5 { // On a busy machine the cut can come too late.
			trial, _ := batch.RunTrial(t.Context(), s, t.TempDir(), nil)
			if _, lost := batch.Violation(trial, "linearizability"); lost {
				return
			}
			t.Logf("got %s %q", trial.Verdict, trial.Reasons)
		}
		t.Error("the lost write was never reported")
	})
}

func TestTheDocsShowTheFilesAsTheyAre(t *testing.T) {
	read := func(name string) string {
		text, err := os.ReadFile(name)
		if err != nil {
			t.Fatal(err)
		}
		return string(text)
	}
	for file, page := range map[string]string{"driver.py": "drivers.md", "leader.py": "own-client.md", "two-leaders-app.yaml": "own-client.md"} {
		if !strings.Contains(read("../docs/"+page), "\n"+read(file)+"```\n") {
			t.Errorf("%s does not show %s", page, file)
		}
	}
}
