package timerslack

import (
	"time"

	"golang.org/x/sys/unix"
)

// set changes this thread's timer slack, and returns what it was. A failure costs only CPU time.
func set(slack time.Duration) time.Duration {
	was, _ := unix.PrctlRetInt(unix.PR_GET_TIMERSLACK, 0, 0, 0, 0)
	_ = unix.Prctl(unix.PR_SET_TIMERSLACK, uintptr(slack), 0, 0, 0)
	return time.Duration(was)
}
