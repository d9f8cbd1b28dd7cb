package main

import (
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/spf13/pflag"

	"github.com/zkchaos/zkchaos/internal/harness/campaign/suite"
	"github.com/zkchaos/zkchaos/internal/testenv"
)

func TestEveryExampleOfTheScenarioReferencePasses(t *testing.T) {
	testenv.Slow(t)
	examples := regexp.MustCompile("(?s)```yaml\n(.*?)```").FindAllStringSubmatch(read(t, "../../docs/scenarios.md"), -1)
	if len(examples) == 0 {
		t.Fatal("the page has no examples")
	}
	for i, example := range examples {
		t.Run(strconv.Itoa(i+1), func(t *testing.T) {
			if status, output := zkchaos("run", write(t, "example.yaml", example[1]), "--runtime", "local", "--out", t.TempDir()); status != 0 {
				t.Errorf("exit status %d for\n%s\n%s", status, example[1], output)
			}
		})
	}
}

func TestEveryCommandHasExamplesAndIsDocumentedWithItsFlags(t *testing.T) {
	page := read(t, "../../docs/commands.md")
	for _, cmd := range rootCommand().Commands() {
		if !strings.Contains(cmd.Example, "zkchaos "+cmd.Name()) || !strings.Contains(page, "`"+cmd.Name()) {
			t.Errorf("%s lacks an example, or a place in the manual", cmd.Name())
		}
		cmd.Flags().VisitAll(func(flag *pflag.Flag) {
			if !strings.Contains(page, "`--"+flag.Name) {
				t.Errorf("the manual lacks %s --%s", cmd.Name(), flag.Name)
			}
		})
	}
}

func TestTheTutorialsScenariosEndAsItSays(t *testing.T) {
	testenv.Slow(t)
	page := read(t, "../../docs/reproducing.md")
	examples := regexp.MustCompile("(?s)```yaml\n# (\\S+)\n(.*?)```.*?zkchaos run \\S+ +# exits (\\d)").FindAllStringSubmatch(page, -1)
	if len(examples) == 0 || len(examples) != strings.Count(page, "```yaml") {
		t.Fatalf("only %d examples have a file name and an exit status", len(examples))
	}
	for _, example := range examples {
		name, text, want := example[1], example[2], example[3]
		t.Run(name, func(t *testing.T) {
			t.Parallel() // a trial that shows no progress spends its time waiting
			if status, output := zkchaos("run", write(t, name, text), "--runtime", "local", "--out", t.TempDir()); strconv.Itoa(status) != want || strings.Contains(output, "healed early") {
				t.Errorf("exit status %d, want %s:\n%s", status, want, output)
			}
		})
	}
}

func TestTheNightlyPagesSuiteIsValid(t *testing.T) {
	example := regexp.MustCompile("(?s)```yaml\n(.*?)```").FindStringSubmatch(read(t, "../../docs/nightly.md"))
	s, err := suite.Load([]string{write(t, "ours.yaml", example[1])})
	if err != nil {
		t.Fatal(err)
	}
	if s.Name != "ours" || s.Cells() != 6 {
		t.Errorf("the suite %q has %d cells", s.Name, s.Cells())
	}
}
