package main

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/zkchaos/zkchaos/internal/testenv"
)

func TestSIGKILLLeavesNoProcessAndCleanTakesTheRest(t *testing.T) {
	testenv.Slow(t)
	endless := write(t, "endless.yaml", "clients: 1\nsteps: [pause: all, sleep: 1h]")
	out, scratch := t.TempDir(), t.TempDir()
	env := append(os.Environ(), "TMPDIR="+scratch, "DOCKER_HOST=unix://"+filepath.Join(scratch, "no-engine"))
	harness := exec.CommandContext(t.Context(), "zkchaos", "run", endless, "--servers", "1", "--out", out)
	harness.Env = env
	if err := harness.Start(); err != nil {
		t.Fatal(err)
	}
	await(t, "a frozen node", func() bool { return slices.Contains(statesOfProcessesWith("TMPDIR="+scratch), "T") })
	if err := harness.Process.Kill(); err != nil {
		t.Fatal(err)
	}
	_ = harness.Wait() // it reports the kill
	await(t, "the end of every node", func() bool { return len(statesOfProcessesWith("TMPDIR="+scratch)) == 0 })

	clean := exec.Command("zkchaos", "clean")
	clean.Env = env
	if output, err := clean.CombinedOutput(); err != nil || !strings.HasPrefix(string(output), "Removed") {
		t.Errorf("clean: %v\n%s", err, output)
	}
	if left, _ := filepath.Glob(filepath.Join(scratch, "zkchaos*")); len(left) > 0 {
		t.Errorf("left behind: %v", left)
	}
	if status, output := zkchaos("report", out); status != 3 {
		t.Errorf("the report of a killed run has exit status %d:\n%s", status, output)
	}
}

// statesOfProcessesWith returns the kernel's letter for each live process that has this setting in its environment.
func statesOfProcessesWith(setting string) (states []string) {
	folders, _ := filepath.Glob("/proc/[0-9]*")
	for _, folder := range folders {
		environment, _ := os.ReadFile(filepath.Join(folder, "environ"))
		if !bytes.Contains(environment, []byte(setting+"\x00")) {
			continue
		}
		status, _ := os.ReadFile(filepath.Join(folder, "status"))
		if _, state, ok := strings.Cut(string(status), "\nState:\t"); ok {
			states = append(states, state[:1])
		}
	}
	return states
}

func await(t *testing.T, what string, met func() bool) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); !met(); time.Sleep(50 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting for %s", what)
		}
	}
}
