package timerslack

import (
	"os/exec"
	"runtime"
	"strings"
	"testing"
)

func TestOnlyOurOwnProgramsGetRelaxedTimers(t *testing.T) {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	defer set(set(relaxed)) // as in an agent
	for own, want := range map[bool]string{true: "1000000\n", false: "50000\n"} {
		var got strings.Builder
		cmd := exec.Command("/bin/cat", "/proc/self/timerslack_ns")
		cmd.Stdout = &got
		if err := Start(cmd, own); err != nil {
			t.Fatal(err)
		}
		if err := cmd.Wait(); err != nil || got.String() != want {
			t.Errorf("own %v: got %q, %v; want %q", own, got.String(), err, want)
		}
	}
}
