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
	"github.com/zkchaos/zkchaos/internal/node"
	"github.com/zkchaos/zkchaos/internal/runner/batch"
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
				var violated []string
				for _, check := range trial.Checks {
					if check.Verdict == history.Violation {
						violated = append(violated, check.Property)
					}
				}
				if !slices.Equal(violated, s.Expect) || len(s.Expect) == 0 && trial.Verdict != history.Pass {
					t.Errorf("got %s %q with the checks %+v", trial.Verdict, trial.Reasons, trial.Checks)
				}
			})
		}
	}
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
