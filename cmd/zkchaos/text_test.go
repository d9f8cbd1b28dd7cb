package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/zkchaos/zkchaos/internal/testenv"
)

func TestADyingDriversLogStaysText(t *testing.T) {
	testenv.Need(t, testenv.Shell)
	driver := write(t, "driver.sh", `printf '\033[31mlast words\033[2J\n::error::planted\n##[error]planted\n' >&2; exit 1`)
	out := t.TempDir()
	cmd := exec.CommandContext(t.Context(), "zkchaos", "run", "lock", "--client", "exec:sh "+driver,
		"--clients", "1", "--servers", "1", "--runtime", "local", "--out", out)
	var stdout, stderr strings.Builder
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	if status := exitStatus(cmd.Run()); status != 2 {
		t.Errorf("exit status %d", status)
	}
	shown := map[string]string{"stdout": stdout.String(), "stderr": stderr.String()}
	for _, name := range []string{"summary.md", "junit.xml"} {
		text, err := os.ReadFile(filepath.Join(out, name))
		if err != nil {
			t.Fatal(err)
		}
		shown[name] = string(text)
	}
	acts := regexp.MustCompile(`\x1b|::error|##\[`)
	for name, text := range shown {
		if acts.MatchString(text) || !strings.Contains(text, "last words") || !strings.Contains(text, "planted") {
			t.Errorf("%s has %q", name, text)
		}
	}
}
