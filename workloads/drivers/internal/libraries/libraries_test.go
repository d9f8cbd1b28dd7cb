package libraries_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/zkchaos/zkchaos/harness/batch/batchtest"
	"github.com/zkchaos/zkchaos/harness/node"
	"github.com/zkchaos/zkchaos/harness/runner"
	"github.com/zkchaos/zkchaos/history"
	"github.com/zkchaos/zkchaos/internal/testenv"
	"github.com/zkchaos/zkchaos/scenarios"
	"github.com/zkchaos/zkchaos/workloads"
	"github.com/zkchaos/zkchaos/workloads/drivers/internal/libraries"
)

var needs = map[string][]testenv.Tool{"go-zk": nil, "kazoo": {testenv.Kazoo}, "curator": {testenv.Curator}}

func TestMain(m *testing.M) {
	node.Main()
	m.Run()
}

func forEachLibrary(t *testing.T, test func(t *testing.T, library string)) {
	for library, tools := range needs {
		t.Run(library, func(t *testing.T) {
			testenv.Need(t, tools...)
			test(t, library)
		})
	}
}

func run(t *testing.T, format string, args ...any) history.Trial {
	t.Helper()
	s, err := scenarios.Parse("test.yaml", fmt.Appendf(nil, format, args...))
	if err == nil {
		s, err = runner.Prepare(t.Context(), s)
	}
	if err != nil {
		t.Fatal(err)
	}
	trial, _ := runner.Run(t.Context(), s, filepath.Join(t.TempDir(), "trial"), nil)
	return trial
}

// wantNoAlarm accepts a trial that a busy machine made inconclusive, if it still judged the property.
func wantNoAlarm(t *testing.T, trial history.Trial, property string) {
	t.Helper()
	judged := slices.ContainsFunc(trial.Checks, func(c history.Check) bool { return c.Property == property && c.Evidence > 0 })
	if trial.Verdict == history.Violation || !judged {
		t.Errorf("got %s %q with the checks %+v", trial.Verdict, trial.Reasons, trial.Checks)
	}
}

func TestEachLibraryPassesEachWorkloadWithoutFaults(t *testing.T) {
	forEachLibrary(t, func(t *testing.T, library string) {
		for _, w := range workloads.All() {
			t.Run(w.Name, func(t *testing.T) {
				clients := "2"
				switch library + " " + w.Name {
				case "go-zk rwlock", "go-zk semaphore", "go-zk barrier":
					t.Skip("the library has no such recipe")
				case "kazoo barrier", "curator barrier": // Under load a slow party may hang: see docs/findings.md.
					const steps = "[enter: clients, until: {idle: clients}, leave: clients, until: {idle: clients}]"
					wantNoAlarm(t, run(t, "{runtime: %s, servers: 1, clients: 2, client: %s, workload: barrier, steps: %s}", batchtest.Fastest(), library, steps), w.Evidence[0])
					return
				case "kazoo rwlock": // Its own readers may deadlock: see the scenario reader-deadlock.
					clients = "{a: {options: {readers: ahead}}, b: {options: {readers: ahead}}}"
				}
				const text = "{runtime: %s, servers: 1, clients: %s, seed: 1, duration: 4s, nemesis: none, client: %s, workload: %s}"
				wantNoAlarm(t, run(t, text, batchtest.Fastest(), clients, library, w.Name), w.Evidence[0])
			})
		}
	})
}

// How long the old handle sleeps is random, and about half of the trials would wait for it too long.
func TestCuratorsSubscriberDoesNotWaitOnTheHandleOfALostSession(t *testing.T) {
	testenv.Need(t, testenv.Curator)
	for range 4 {
		wantNoAlarm(t, run(t, `
runtime: %s
workload: election
clients: {subscriber: curator, a: reference, b: reference}
steps:
  - acquire: a
  - until: {holds: a}
  - acquire: b
  - watch: subscriber
  - until: {idle: subscriber}
  - trap: {client: subscriber, request: getChildren, then: [drop, disconnect, refuse], for: 1T}
  - release: a
  - sleep: 3T`, batchtest.Fastest()), "view-convergence")
	}
}

func TestLibrariesShareAKeyFromContainers(t *testing.T) {
	testenv.Need(t, testenv.Docker, testenv.Kazoo, testenv.Curator)
	trial := run(t, `
runtime: docker
servers: 1
workload: config
clients: {j: curator, p: kazoo}
steps:
  - watch: clients
  - set: {client: j, value: %[1]s}
  - until: {sees: clients, value: %[1]s}
  - set: {client: p, value: again}
  - until: {sees: clients, value: again}
`, `"{\"k\": [1]}\\ <é😀>\n"`)
	wantNoAlarm(t, trial, "view-convergence")
	if reasons := strings.Join(trial.Reasons, "\n"); strings.Contains(reasons, "was not met") {
		t.Error(reasons)
	}
}

func TestTheTemporaryFolderMayHaveAnyName(t *testing.T) {
	t.Setenv("LC_ALL", "C")
	forEachLibrary(t, func(t *testing.T, library string) {
		name, server := `zoë's 临时 #1 \u0041\t`, "bundled"
		if library != "curator" {
			name += ":😀" // no class path can hold these
		}
		if library == "kazoo" {
			testenv.Need(t, testenv.Apache)
			server = "apache"
		}
		temp := filepath.Join(t.TempDir(), name)
		if err := os.Mkdir(temp, 0o700); err != nil {
			t.Fatal(err)
		}
		t.Setenv("TMPDIR", temp)
		t.Setenv("XDG_CACHE_HOME", temp)
		// Only an ensemble must find its myid.
		const text = "{runtime: local, server: %s, servers: 3, client: %s, clients: 1, steps: [acquire: c1, until: {holds: c1}]}"
		wantNoAlarm(t, run(t, text, server, library), "mutual-exclusion")
	})
}

func TestAWrongOptionIsAnErrorThatNamesIt(t *testing.T) {
	forEachLibrary(t, func(t *testing.T, library string) {
		for option, want := range map[string]string{"fensing: x": `unknown option "fensing"`, "fencing: x": `option fencing is "x": use off or on`} {
			trial := run(t, "{runtime: local, servers: 1, nemesis: none, clients: {a: {use: %s, options: {%s}}}}", library, option)
			if trial.Verdict != history.Error || !strings.Contains(strings.Join(trial.Reasons, "\n"), want) {
				t.Errorf("%s: got %s %q", option, trial.Verdict, trial.Reasons)
			}
		}
	})
}

func TestAMissingLibrarySaysWhatToInstall(t *testing.T) {
	absent := filepath.Join(t.TempDir(), "absent")
	wantError := func(err error, want string) {
		t.Helper()
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q in it", err, want)
		}
	}
	_, err := libraries.Kazoo(t.Context(), absent, false)
	wantError(err, "install Debian's python3-kazoo")
	_, err = libraries.Curator(t.Context(), absent, "lib/*", false)
	wantError(err, "install default-jdk-headless")

	testenv.Need(t, testenv.Curator)
	_, err = libraries.Curator(t.Context(), "", absent, false)
	wantError(err, "Curator 5 with its dependencies on the class path "+absent)
}

func TestCuratorIsCompiledOnceForAUsersClassPath(t *testing.T) {
	testenv.Need(t, testenv.Curator)
	cache := t.TempDir()
	t.Setenv("XDG_CACHE_HOME", cache)
	classPath := usersClassPath(t)
	for range 2 {
		launch, err := libraries.Curator(t.Context(), "", classPath, false)
		if err != nil || launch.Files["driver/CuratorDriver.class"] == nil {
			t.Fatalf("got %d files and %v", len(launch.Files), err)
		}
	}
	if builds, err := filepath.Glob(filepath.Join(cache, "zkchaos", "*", "CuratorDriver.class")); err != nil || len(builds) != 1 {
		t.Errorf("the cache has %v (%v)", builds, err)
	}
}

// usersClassPath is a wildcard over a folder with Curator's jars.
func usersClassPath(t *testing.T) string {
	folder := t.TempDir()
	if err := os.Symlink("/usr/share/java/curator-recipes.jar", filepath.Join(folder, "curator.jar")); err != nil {
		t.Fatal(err)
	}
	return filepath.Join(folder, "*")
}
