package process

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"github.com/zkchaos/zkchaos/cluster/internal/timerslack"
)

// startTethered starts cmd so that the kernel kills its whole group when this
// process ends, however it ends.
//
// Pdeathsig reaches only the direct child. For the rest we hold both ends of a pipe,
// each set to send SIGKILL to the group when the other closes.
func startTethered(cmd *exec.Cmd, own bool) (untether func(), err error) {
	if err := unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0); err != nil {
		return nil, fmt.Errorf("adopting orphans: %w", err)
	}
	var tether [2]int
	if err := unix.Pipe2(tether[:], unix.O_CLOEXEC); err != nil {
		return nil, err
	}
	untether = func() { _, _ = unix.Close(tether[0]), unix.Close(tether[1]) }
	cmd.SysProcAttr.Pdeathsig = syscall.SIGKILL
	if err := timerslack.Start(cmd, own); err != nil {
		untether()
		return nil, err
	}
	for _, end := range tether {
		// This fails if the program has already ended, and then nothing is lost.
		_, _ = unix.FcntlInt(uintptr(end), unix.F_SETOWN, -cmd.Process.Pid)
		_, _ = unix.FcntlInt(uintptr(end), unix.F_SETSIG, int(unix.SIGKILL))
		_, _ = unix.FcntlInt(uintptr(end), unix.F_SETFL, unix.O_ASYNC)
	}
	return untether, nil
}

// statFields returns what follows the name in a stat file of /proc, which is nothing for what has ended.
func statFields(folder string) []string {
	stat, _ := os.ReadFile(folder + "/stat")
	return strings.Fields(string(stat[bytes.LastIndexByte(stat, ')')+1:]))
}

func processTable() (table []entry) {
	processes, _ := os.ReadDir("/proc")
	for _, process := range processes {
		pid, err := strconv.Atoi(process.Name())
		if err != nil {
			continue
		}
		if fields := statFields("/proc/" + process.Name()); len(fields) > 3 {
			parent, _ := strconv.Atoi(fields[1])
			session, _ := strconv.Atoi(fields[3])
			table = append(table, entry{pid, parent, session})
		}
	}
	return table
}

// isRunning reports whether a thread of the process has yet to stop. One that waits for
// the disk counts as stopped: it meets the signal before it runs any more of the program.
func isRunning(pid int) bool {
	tasks := "/proc/" + strconv.Itoa(pid) + "/task/"
	threads, _ := os.ReadDir(tasks)
	return slices.ContainsFunc(threads, func(thread os.DirEntry) bool {
		fields := statFields(tasks + thread.Name())
		return len(fields) > 0 && (fields[0] == "R" || fields[0] == "S")
	})
}

// RunQueueWaits returns how long each thread of a process has waited for a processor in all.
func RunQueueWaits(pid int) map[string]time.Duration {
	tasks, waits := "/proc/"+strconv.Itoa(pid)+"/task/", map[string]time.Duration{}
	threads, _ := os.ReadDir(tasks)
	for _, thread := range threads {
		var ran, waited time.Duration
		stat, _ := os.ReadFile(tasks + thread.Name() + "/schedstat")
		if _, err := fmt.Sscan(string(stat), &ran, &waited); err == nil {
			waits[thread.Name()] = waited
		}
	}
	return waits
}
