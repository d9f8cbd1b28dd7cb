package process

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strconv"
	"syscall"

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

// anyRunning reports whether a thread of the group has yet to stop. One that
// waits for the disk counts as stopped: it meets the signal before it runs any
// more of the program.
func anyRunning(group int) (bool, error) {
	processes, err := os.ReadDir("/proc")
	if err != nil {
		return false, errors.Join(errors.New("cannot see whether the program stopped"), err)
	}
	for _, process := range processes {
		pid, err := strconv.Atoi(process.Name())
		if err != nil {
			continue
		}
		if id, err := syscall.Getpgid(pid); err != nil || id != group {
			continue
		}
		tasks := "/proc/" + process.Name() + "/task/"
		threads, _ := os.ReadDir(tasks) // what has ended does not run
		for _, thread := range threads {
			stat, _ := os.ReadFile(tasks + thread.Name() + "/stat")
			state := stat[bytes.LastIndexByte(stat, ')')+1:]
			if bytes.HasPrefix(state, []byte(" R")) || bytes.HasPrefix(state, []byte(" S")) {
				return true, nil
			}
		}
	}
	return false, nil
}
