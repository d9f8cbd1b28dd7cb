package process

import (
	"os/exec"

	"golang.org/x/sys/unix"

	"github.com/zkchaos/zkchaos/cluster/internal/timerslack"
)

// startTethered only starts cmd: macOS cannot tie a group to its parent's life,
// so the harness kills the group of an agent that dies.
func startTethered(cmd *exec.Cmd, own bool) (untether func(), err error) {
	return func() {}, timerslack.Start(cmd, own)
}

// anyRunning reports whether a process of the group has yet to stop.
func anyRunning(group int) (bool, error) {
	const stopped, zombie = 4, 5 // SSTOP and SZOMB in sys/proc.h
	members, err := unix.SysctlKinfoProcSlice("kern.proc.pgrp", group)
	for _, member := range members {
		if state := member.Proc.P_stat; state != stopped && state != zombie {
			return true, nil
		}
	}
	return false, err
}
