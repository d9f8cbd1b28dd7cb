package chaostest_test

import (
	"strings"
	"testing"
	"time"

	"github.com/zkchaos/zkchaos/chaostest"
	"github.com/zkchaos/zkchaos/history"
	"github.com/zkchaos/zkchaos/internal/testenv"
)

func TestExploreFindsABugAndGivesAScenarioThatRunTakes(t *testing.T) {
	testenv.Slow(t)
	found, err := chaostest.Explore(t.Context(), careless, chaostest.Options{Scenario: "{runtime: virtual, seed: 1}", Out: t.TempDir()}, 5*time.Minute)
	if found.Verdict != history.Violation || err == nil {
		t.Fatalf("%s: %v", found.Verdict, err)
	}
	_, text, _ := strings.Cut(err.Error(), " trials:\n")
	if again, err := chaostest.Run(t.Context(), careless, chaostest.Options{Scenario: text, Out: t.TempDir()}); text == "" || again.Verdict != history.Violation {
		t.Errorf("%s (%v) for\n%s", again.Verdict, err, text)
	}
}
