package nemesis

import (
	"strings"
	"testing"

	"github.com/zkchaos/zkchaos/history"
)

func TestOnlyAScriptedFaultThatIsCutShortGetsANote(t *testing.T) {
	onVirtualCluster(t, func(f *fixture) {
		f.steps("pause: {target: a, for: 3T}", "isolate: {target: b, for: 1.05T}", "pause: {target: s1, for: 3T, nemesis: pause}", "refuse: b")
		f.wait(timeout)
		f.must(f.faults.HealAll(f.ctx))
		if notes := f.recorded(history.Note); len(notes) != 1 || !strings.Contains(notes[0].Text, `a, for: 3T}" was up, so it was healed early`) {
			f.Errorf("the notes are %+v", notes)
		}
	})
}
