package reports_test

import (
	"bytes"
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/zkchaos/zkchaos/checker"
	"github.com/zkchaos/zkchaos/history"
	"github.com/zkchaos/zkchaos/reports"
)

// These histories are from real trials of alice and bob. Each holds its scenario.
const (
	// alice, who ignores expiry, is cut off and goes on claiming the lock that bob gets.
	lockViolated = "lock-violated.jsonl"
	// alice writes "first", then "second" while bob is frozen. bob sees both.
	configPassed = "config-passed.jsonl"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// recorded gives a history with each old string, in all its JSON strings, replaced by a new one.
func recorded(name string, oldNew ...string) []byte {
	for i, text := range oldNew {
		quoted := must(json.Marshal(text))
		oldNew[i] = string(quoted[1 : len(quoted)-1])
	}
	return []byte(strings.NewReplacer(oldNew...).Replace(string(must(os.ReadFile(filepath.Join("testdata", name))))))
}

// withoutEnd drops a history's last line, which makes a pass inconclusive.
func withoutEnd(text []byte) []byte {
	return text[:bytes.LastIndexByte(bytes.TrimSpace(text), '\n')+1]
}

func put(t testing.TB, content []byte, path ...string) {
	t.Helper()
	file := filepath.Join(path...)
	if err := os.MkdirAll(filepath.Dir(file), 0o755); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(file, content, 0o644); err != nil {
		t.Fatal(err)
	}
}

func read(path ...string) string { return string(must(os.ReadFile(filepath.Join(path...)))) }

// saveTrial judges a history, which must get the verdict, and writes its page into dir.
func saveTrial(t testing.TB, dir string, text []byte, verdict history.Verdict) history.Trial {
	t.Helper()
	put(t, text, dir, "history.jsonl")
	judgement := must(checker.Judge(t.Context(), bytes.NewReader(text)))
	trial := judgement.Trial
	if trial.Dir = filepath.Base(dir); trial.Verdict != verdict {
		t.Fatalf("the history should be judged %s: %+v", verdict, trial)
	}
	if err := reports.WriteTrial(dir, judgement, trial); err != nil {
		t.Fatal(err)
	}
	return trial
}

func saveIndex(t testing.TB, r history.Result) (dir string) {
	t.Helper()
	dir = t.TempDir()
	if err := reports.WriteIndex(dir, r); err != nil {
		t.Fatal(err)
	}
	return dir
}

func resultOf(trials ...history.Trial) history.Result {
	r := history.Result{Format: history.Format, Verdict: history.Pass, Trials: trials}
	for _, trial := range trials {
		r.Verdict = r.Verdict.Worse(trial.Verdict)
	}
	return r
}

func passed(dir string) history.Trial {
	return history.Trial{
		Name: "lock", Dir: dir, Workload: "lock", Server: "apache", Client: "kazoo", Verdict: history.Pass, Operations: 5120,
		Faults: []history.FaultResult{{Kind: "pause", Target: "c2", Landed: true}, {Kind: "expire", Target: "c1"}},
		Checks: []history.Check{{Property: "mutual-exclusion", Verdict: history.Pass, Evidence: 412}},
	}
}

func violated(dir, cause, summary string) history.Trial {
	trial := passed(dir)
	trial.Verdict = history.Violation
	trial.Checks = []history.Check{{
		Property: "mutual-exclusion", Verdict: history.Violation, Evidence: 412, Blame: history.BlameClient, Summary: summary,
		Findings: []history.Finding{{Cause: cause, Blame: history.BlameClient, Summary: summary}}, Violations: 1,
	}}
	return trial
}

// undecided gives a trial whose every check passed, and so the easiest to mistake for a pass.
func undecided(dir string, verdict history.Verdict, reason string) history.Trial {
	trial := passed(dir)
	trial.Verdict, trial.Reasons = verdict, []string{reason}
	return trial
}

// inOrder fails unless text has each of parts, one after another.
func inOrder(t testing.TB, text string, parts ...string) {
	t.Helper()
	rest := text
	for _, part := range parts {
		var found bool
		if _, rest, found = strings.Cut(rest, part); !found {
			t.Fatalf("%q is missing or out of order in:\n%.6000s", part, text)
		}
	}
}

func lacks(t testing.TB, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if strings.Contains(text, part) {
			t.Errorf("%q should not be in:\n%.6000s", part, text)
		}
	}
}
