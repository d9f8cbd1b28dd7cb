// Package timerslack starts zkchaos's own processes with timers that may be a
// millisecond late. Go's timers are no finer than that anyway, but its monitor thread
// polls every 20 µs while a process is awake, which was a third of a trial's CPU time.
package timerslack

import (
	"os/exec"
	"runtime"
	"time"
)

const (
	relaxed = time.Millisecond
	usual   = 50 * time.Microsecond // Linux's default
)

// Start starts cmd. A program that is not our own gets the usual timers, whatever ours are.
func Start(cmd *exec.Cmd, own bool) error {
	// A child inherits the slack of the thread that starts it.
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	slack := usual
	if own {
		slack = relaxed
	}
	defer set(set(slack))
	return cmd.Start()
}
