package agent

import (
	"testing"
	"time"
)

func TestStarvationIsOneThreadsWaitAndNeverAWholePeriod(t *testing.T) {
	const ms = time.Millisecond
	before := map[string]time.Duration{"1": 1000 * ms, "2": 0}
	for want, now := range map[time.Duration]map[string]time.Duration{
		0:        {"1": 1040 * ms, "2": 40 * ms, "3": 900 * ms},
		90 * ms:  {"1": 1060 * ms, "2": 90 * ms},
		150 * ms: {"1": 5000 * ms},
	} {
		if got := starvation(before, now); got != want {
			t.Errorf("%v gives %v, want %v", now, got, want)
		}
	}
}
