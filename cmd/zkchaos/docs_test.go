package main

import (
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/spf13/pflag"
)

func TestEveryExampleOfTheScenarioReferencePasses(t *testing.T) {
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
