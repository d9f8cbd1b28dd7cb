package zkchaos

import (
	"os/exec"
	"slices"
	"strings"
	"testing"
)

const module = "github.com/zkchaos/zkchaos/"

// mayImport says what each folder may import. A folder covers those beneath it,
// and all may import those in shared.
var mayImport = map[string][]string{
	"history":                   {},
	"scenarios":                 {},
	"internal/scenario":         {},
	"internal/machine":          {},
	"internal/serverkind":       {"cluster"},
	"internal/safetext":         {},
	"internal/wire":             {},
	"internal/protocol":         {"history"},
	"internal/contract":         {"history", "internal/protocol"},
	"internal/recipe":           {"history", "internal/protocol"},
	"internal/bugs":             {"history"},
	"internal/identity":         {"history"},
	"internal/replay":           {"history"},
	"internal/sequence":         {},
	"internal/scratch":          {},
	"internal/testenv":          {},
	"workloads":                 {"internal/machine", "internal/wire", "history", "internal/protocol"},
	"checker":                   {"history"},
	"cluster":                   {"internal/machine", "history", "internal/wire"},
	"nemesis":                   {"internal/machine", "internal/serverkind", "cluster", "history", "internal/wire"},
	"reports":                   {"checker", "history"},
	"internal/server":           {"internal/machine", "internal/wire"},
	"internal/harness/node":     {"internal/machine", "cluster", "workloads", "internal/server"},
	"internal/harness/console":  {"history", "nemesis", "internal/harness/runner"},
	"internal/harness/runner":   {"internal/serverkind", "history", "workloads", "checker", "cluster", "nemesis", "internal/harness/node", "internal/server"},
	"internal/harness/campaign": {"internal/serverkind", "internal/harness/node", "history", "scenarios", "workloads", "checker", "cluster", "nemesis", "reports", "internal/harness/runner"},
	"chaostest":                 {""},
	"cmd":                       {""},
	"examples":                  {},

	// It reads the bundled server's messages with that server's own decoder.
	"cluster/internal/quorum": {"internal/server/zab"},

	// Only tests import this, for real servers to stand behind a tap.
	"cluster/internal/ensembletest": {"internal/server", "internal/testenv"},
}

var shared = []string{"internal/safetext", "internal/scratch", "internal/sequence", "internal/scenario", "internal/contract", "internal/recipe", "internal/bugs", "internal/identity", "internal/replay"}

func within(pkg string) func(folder string) bool {
	return func(folder string) bool { return folder == "" || pkg == folder || strings.HasPrefix(pkg, folder+"/") }
}

func TestPackagesImportOnlyWhatTheArchitectureAllows(t *testing.T) {
	listing, err := exec.Command("go", "list", "-f", `{{.ImportPath}}/ {{join .Imports " "}}`, "./...").Output()
	if err != nil {
		t.Fatal(err)
	}
	for line := range strings.Lines(string(listing)) {
		words := strings.Fields(line)
		pkg := strings.TrimSuffix(strings.TrimPrefix(words[0], module), "/")
		var allowed []string
		for folder, others := range mayImport {
			if within(pkg)(folder) {
				allowed = slices.Concat(allowed, []string{folder}, shared, others)
			}
		}
		if allowed == nil && pkg != "" {
			t.Errorf("%s has no place in the table", pkg)
		}
		for _, imported := range words[1:] {
			ours, isOurs := strings.CutPrefix(imported, module)
			if isOurs && !slices.ContainsFunc(allowed, within(ours)) {
				t.Errorf("%s imports %s", pkg, ours)
			}
			if isOurs && strings.HasSuffix(ours, "/ensembletest") {
				t.Errorf("%s imports %s, which is for tests alone", pkg, ours)
			}
			judges := slices.ContainsFunc([]string{"checker", "reports", "history", "internal/contract", "internal/recipe"}, within(pkg))
			if judges && (imported == "net" || imported == "net/http" || strings.Contains(imported, "docker")) {
				t.Errorf("%s imports %s, but must work from the history alone", pkg, imported)
			}
		}
	}
}
