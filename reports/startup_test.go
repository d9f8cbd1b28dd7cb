package reports_test

import (
	"os"
	"os/exec"
	"regexp"
	"strconv"
	"testing"
)

// Every agent pays for what these packages do at init. Allocations show that, whatever the machine's load.
func TestNoTemplateIsParsedAtStartup(t *testing.T) {
	self, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	cmd := exec.CommandContext(t.Context(), self, "-test.list=^$")
	cmd.Env = append(os.Environ(), "GODEBUG=inittrace=1")
	out, err := cmd.CombinedOutput()
	inits := regexp.MustCompile(`(?m)^init \S+/reports/internal/(page|ci) .* (\d+) allocs$`).FindAllStringSubmatch(string(out), -1)
	if err != nil || len(inits) == 0 {
		t.Fatalf("got %v, and the trace:\n%s", err, out)
	}
	for _, found := range inits {
		if allocations, _ := strconv.Atoi(found[2]); allocations > 300 {
			t.Errorf("%s makes %d allocations at init", found[1], allocations)
		}
	}
}
