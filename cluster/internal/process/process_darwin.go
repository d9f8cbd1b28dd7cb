package process

import (
	"os/exec"
	"time"

	"golang.org/x/sys/unix"

	"github.com/zkchaos/zkchaos/cluster/internal/timerslack"
)

// startTethered only starts cmd: macOS cannot tie a group to its parent's life,
// so the harness kills the group of an agent that dies.
func startTethered(cmd *exec.Cmd, own bool) (untether func(), err error) {
	return func() {}, timerslack.Start(cmd, own)
}

func processTable() (table []entry) {
	processes, _ := unix.SysctlKinfoProcSlice("kern.proc.all")
	for _, process := range processes {
		pid := int(process.Proc.P_pid)
		if session, err := unix.Getsid(pid); err == nil {
			table = append(table, entry{pid, int(process.Eproc.Ppid), session})
		}
	}
	return table
}

// isRunning reports whether the process has yet to stop.
func isRunning(pid int) bool {
	const stopped, zombie = 4, 5 // SSTOP and SZOMB in sys/proc.h
	process, err := unix.SysctlKinfoProc("kern.proc.pid", pid)
	return err == nil && process.Proc.P_stat != stopped && process.Proc.P_stat != zombie
}

// RunQueueWaits returns nothing: macOS does not say how long a thread waited for a processor.
func RunQueueWaits(int) map[string]time.Duration { return nil }
