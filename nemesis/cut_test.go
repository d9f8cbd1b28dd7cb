package nemesis

import (
	"testing"

	"github.com/zkchaos/zkchaos/history"
)

func TestAServerIsNotSaidToBeCutFromItself(t *testing.T) {
	for step, want := range map[string]string{
		"cut: {from: s3, for: 1T}":              "s3 cannot send to s1, s2",
		"cut: {from: servers, to: s1, for: 1T}": "s2, s3 cannot send to s1",
	} {
		onVirtualCluster(t, func(f *fixture) {
			f.steps(step)
			f.wait(timeout)
			f.must(f.faults.HealAll(f.ctx))
			if got := f.recorded(history.Fault)[0].Text; got != want {
				f.Errorf("the fault is worded %q, not %q", got, want)
			}
		})
	}
}
