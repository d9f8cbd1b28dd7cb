package nemesis

import (
	"bytes"
	"strings"
	"testing"
	"time"

	"github.com/zkchaos/zkchaos/internal/scenario"
	"github.com/zkchaos/zkchaos/internal/scenario/document"
	"github.com/zkchaos/zkchaos/internal/testenv"
)

func TestTheLongestSchedulesCanBeReadBack(t *testing.T) {
	testenv.Slow(t)
	schedule := func(name string, share int) scenario.Scenario {
		s := scenario.Scenario{
			Runtime: "docker", Servers: scenario.MaxServers, Clients: []scenario.Client{{Name: strings.Repeat("c", 32)}},
			SessionTimeout: scenario.MinTimeout, Duration: scenario.MaxDuration / time.Duration(share), Nemesis: []string{name},
		}.WithDefaults()
		var err error
		if s.Steps, err = Schedule(s); err != nil {
			t.Fatal(err)
		}
		return s
	}
	// A schedule grows evenly, so a hundredth of the longest one measures it.
	for _, n := range All() {
		s := schedule(n.Name, 100)
		text := scenario.Marshal(s)
		if steps, size, commas := 100*len(s.Steps), 100*len(text), 100*bytes.Count(text, []byte(",")); steps > scenario.MaxSteps*3/4 ||
			size > document.MaxLongBytes*3/4 || commas > document.MaxLongCommas*3/4 {
			t.Errorf("%s comes near the limits, with %d steps, %d bytes and %d commas", n.Name, steps, size, commas)
		}
	}

	text := scenario.Marshal(schedule("trap", 5))
	s, err := scenario.Parse("scenario.yaml", text)
	if err == nil {
		err = s.Validate()
	}
	if err != nil || len(text) < document.MaxBytes || !bytes.Equal(scenario.Marshal(s), text) {
		t.Errorf("%d bytes were not read back: %v", len(text), err)
	}
}
