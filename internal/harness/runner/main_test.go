package runner

import (
	"log"
	"path/filepath"
	"testing"

	"github.com/zkchaos/zkchaos/cluster"
	"github.com/zkchaos/zkchaos/history"
	"github.com/zkchaos/zkchaos/internal/harness/node"
	"github.com/zkchaos/zkchaos/internal/scenario"
	"github.com/zkchaos/zkchaos/internal/testenv"
)

func TestMain(m *testing.M) {
	node.Main()
	playFakeDriver()
	release := cluster.KeepImage()
	m.Run()
	if err := release(); err != nil {
		log.Print(err) // No failure: one test takes the engine away.
	}
}

func inEachRuntime(t *testing.T, test func(t *testing.T, runtime string)) {
	t.Run(cluster.Local, func(t *testing.T) { test(t, cluster.Local) })
	t.Run(cluster.Docker, func(t *testing.T) {
		testenv.Need(t, testenv.Docker)
		test(t, cluster.Docker)
	})
}

func prepared(t *testing.T, runtime, text string) scenario.Scenario {
	t.Helper()
	s, err := scenario.Parse("test.yaml", []byte(text))
	if err != nil {
		t.Fatal(err)
	}
	s.Runtime = runtime
	if s, err = Prepare(t.Context(), s); err != nil {
		t.Fatal(err)
	}
	return s
}

func run(t *testing.T, runtime, text string) history.Trial {
	t.Helper()
	trial, _ := Run(t.Context(), prepared(t, runtime, text), filepath.Join(t.TempDir(), "trial"), nil)
	return trial
}

func checkOf(trial history.Trial, property string) history.Check {
	for _, check := range trial.Checks {
		if check.Property == property {
			return check
		}
	}
	return history.Check{}
}
