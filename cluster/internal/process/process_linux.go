package process

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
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

// readProc returns the start of a file of /proc, which is empty for what has ended.
// os.ReadFile would make three times the system calls.
func readProc(file string) string {
	fd, err := unix.Open(file, unix.O_RDONLY|unix.O_CLOEXEC, 0)
	if err != nil {
		return ""
	}
	defer unix.Close(fd)
	var start [128]byte
	n, _ := unix.Read(fd, start[:])
	return string(start[:max(n, 0)])
}

// statFields returns the first fields that follow the name in a stat file.
func statFields(folder string) []string {
	stat := readProc(folder + "/stat")
	return strings.Fields(stat[strings.LastIndexByte(stat, ')')+1:])
}

// processTable is empty for a process with no child, since that has no descendant: it adopts
// their orphans. To read all of /proc each time would be a tenth of a short trial's cost.
func processTable() (table []entry) {
	if err := unix.Waitid(unix.P_ALL, 0, &unix.Siginfo{}, unix.WEXITED|unix.WNOHANG|unix.WNOWAIT|unix.WALL, nil); errors.Is(err, unix.ECHILD) {
		return nil
	}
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

// threads returns the folder in /proc of each thread of a process.
func threads(pid int) []string {
	folders, _ := filepath.Glob("/proc/" + strconv.Itoa(pid) + "/task/*") // The pattern is well formed.
	return folders
}

// isRunning reports whether a thread of the process has yet to stop. One that waits for
// the disk counts as stopped: it meets the signal before it runs any more of the program.
func isRunning(pid int) bool {
	return slices.ContainsFunc(threads(pid), func(thread string) bool {
		fields := statFields(thread)
		return len(fields) > 0 && (fields[0] == "R" || fields[0] == "S")
	})
}

// RunQueueWaits returns how long each thread of a process has waited for a processor in all.
func RunQueueWaits(pid int) map[string]time.Duration {
	waits := map[string]time.Duration{}
	for _, thread := range threads(pid) {
		var ran, waited time.Duration
		if _, err := fmt.Sscan(readProc(thread+"/schedstat"), &ran, &waited); err == nil {
			waits[thread] = waited
		}
	}
	return waits
}
