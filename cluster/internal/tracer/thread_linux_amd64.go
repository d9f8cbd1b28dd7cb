package tracer

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"
	"time"

	"golang.org/x/sys/unix"
)

// These belong to the tracing thread.
var (
	threads = map[int]*thread{}
	// unclaimed has the stops of new threads whose parents have yet to report them.
	unclaimed = map[int]stop{}
)

// task is one traced process.
type task struct {
	program  *Program
	pid      int
	memory   int           // its /proc/PID/mem
	stub     uint64        // the address of our part of its vDSO
	used     time.Duration // of CPU time, when last asked
	isPython bool
}

// thread is one traced thread.
type thread struct {
	*task
	tid                int
	statFile, callFile int

	// parked is set while it is left in a stop: a short sleep, a connect that awaits its answer, or SIGSTOP.
	parked bool
	// awaitsSibling is set if it was last seen in a wait that only its own process or a signal can end.
	awaitsSibling bool
	// afterCall, if set, is called when its present system call ends.
	afterCall func(*registers)
	// wait is the timed wait that it is in, and interrupted the last that a signal cut short.
	wait, interrupted *wait
	// repeats is set while it goes back to a call before which it was made to do another.
	repeats bool
	// preamble is set while that is being followed.
	preamble *preamble
}

func (p *Program) addTask(pid int) *thread {
	k := &task{program: p, pid: pid, memory: -1}
	p.tasks = append(p.tasks, k)
	p.group.pids[pid] = true
	p.checkAccess(k.openMemory())
	return k.addThread(pid)
}

func (k *task) addThread(tid int) *thread {
	t := &thread{task: k, tid: tid}
	var statErr, callErr error
	t.statFile, statErr = unix.Open(t.procFile("stat"), unix.O_RDONLY|unix.O_CLOEXEC, 0)
	t.callFile, callErr = unix.Open(t.procFile("syscall"), unix.O_RDONLY|unix.O_CLOEXEC, 0)
	k.program.checkAccess(errors.Join(statErr, callErr))
	threads[tid] = t
	k.program.threads = append(k.program.threads, t)
	return t
}

// checkAccess takes the error of opening a file in /proc. A process that is gone is no obstacle.
func (p *Program) checkAccess(err error) {
	if err != nil && !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, unix.ESRCH) {
		p.obstruct("has a process that cannot be inspected (%v)", err)
	}
}

// openMemory is called again after an exec, which replaces the address space.
func (k *task) openMemory() (err error) {
	closeFile(k.memory)
	k.memory, err = unix.Open(fmt.Sprintf("/proc/%d/mem", k.pid), unix.O_RDWR|unix.O_CLOEXEC, 0)
	return err
}

func (t *thread) procFile(name string) string {
	return fmt.Sprintf("/proc/%d/task/%d/%s", t.pid, t.tid, name)
}

// String names the thread for a user.
func (t *thread) String() string {
	name, _ := os.ReadFile(t.procFile("comm"))
	return fmt.Sprintf("%q", strings.TrimSpace(string(name)))
}

func (k *task) read(address uint64, into []byte) (ok bool) {
	return readAt(k.memory, into, address) == len(into)
}

func (k *task) write(address uint64, data []byte) (ok bool) {
	return writeAt(k.memory, data, address) == len(data)
}

// writeWords does nothing at the address 0, which is how a caller declines a result.
func (k *task) writeWords(address uint64, words ...int64) (ok bool) {
	data := make([]byte, 0, 64)
	for _, word := range words {
		data = binary.LittleEndian.AppendUint64(data, uint64(word))
	}
	return address == 0 || k.write(address, data)
}

func (k *task) readPath(address uint64) string {
	var text [unix.PathMax]byte
	return unix.ByteSliceToString(text[:readAt(k.memory, text[:], address)])
}

// readDuration reads a timespec or a timeval, whose second word counts in unit.
func (k *task) readDuration(address uint64, unit time.Duration) (nanos int64, valid bool) {
	const mostSeconds = 1 << 32 // so that a sum of two cannot overflow
	var data [16]byte
	if !k.read(address, data[:]) {
		return 0, false
	}
	seconds, part := int64(binary.LittleEndian.Uint64(data[:])), int64(binary.LittleEndian.Uint64(data[8:]))
	return min(seconds, mostSeconds)*1e9 + part*int64(unit), seconds >= 0 && part >= 0 && part < 1e9
}

// resume lets a stopped thread go on, with a signal or 0. If it has been killed, its end is reported next.
func (t *thread) resume(signal unix.Signal) {
	request := unix.PTRACE_CONT
	if t.afterCall != nil || t.preamble != nil {
		request = unix.PTRACE_SYSCALL
	}
	t.parked = false
	_ = ptrace(request, t.tid, uintptr(signal))
}

// answer gives the call that the thread is entering a result, and keeps the kernel from running it.
func (t *thread) answer(r *registers, result int64) {
	r.Orig_rax, r.Rax = noCall, uint64(result)
	r.store(t.tid)
}

// serveStop serves one thread that has stopped, if there is one.
func serveStop() (served bool) {
	s, found := pendingStop()
	if found {
		serve(s)
	}
	return found
}

// serveAllStops takes all stops before it serves any. wait4 reports threads in a fixed order, so with
// serveStop alone one that stops again at once would keep the others waiting for ever.
func serveAllStops() (served bool) {
	var stops []stop
	for s, found := pendingStop(); found; s, found = pendingStop() {
		stops = append(stops, s)
	}
	for _, s := range stops {
		serve(s)
	}
	return len(stops) > 0
}

func serve(s stop) {
	t := threads[s.tid]
	switch {
	case t == nil && s.status.Stopped():
		unclaimed[s.tid] = s
	case t == nil:
		delete(unclaimed, s.tid)
	case s.status.Stopped():
		t.program.wake()
		t.stopped(s)
	default:
		t.program.wake()
		t.ended(s.status)
	}
}

func (t *thread) stopped(s stop) {
	t.parked = false
	var deliver unix.Signal
	switch s.event() {
	case unix.PTRACE_EVENT_SECCOMP:
		t.enterCall()
	case unix.PTRACE_EVENT_CLONE, unix.PTRACE_EVENT_FORK, unix.PTRACE_EVENT_VFORK:
		t.claimChild()
	case unix.PTRACE_EVENT_EXEC:
		t.executed()
	case unix.PTRACE_EVENT_STOP:
		if isGroupStop := s.signal() != unix.SIGTRAP; isGroupStop {
			t.parked = true
			_ = ptrace(unix.PTRACE_LISTEN, t.tid, 0)
		}
	default:
		switch {
		case s.signal() != callStop:
			deliver = s.signal()
		case t.preamble != nil:
			t.followPreamble()
		default:
			t.leaveCall()
		}
	}
	if !t.parked {
		t.resume(deliver)
	}
}

func (t *thread) leaveCall() {
	finish := t.afterCall
	t.afterCall = nil
	var r registers
	if finish != nil && r.load(t.tid) {
		finish(&r)
	}
}

func (t *thread) claimChild() {
	message, err := unix.PtraceGetEventMsg(t.tid)
	if err != nil {
		return
	}
	tid := int(message)
	switch {
	case unix.Tgkill(t.pid, tid, 0) == nil:
		t.addThread(tid)
	case unix.Kill(tid, 0) != unix.ESRCH:
		child := t.program.addTask(tid)
		child.stub, child.isPython = t.stub, t.isPython
	}
	if s, found := unclaimed[tid]; found {
		delete(unclaimed, tid)
		serve(s)
	}
}

// executed is called on the process's first thread, whose place the caller of exec has taken.
func (t *thread) executed() {
	if former, err := unix.PtraceGetEventMsg(t.tid); err == nil && int(former) != t.tid && threads[int(former)] != nil {
		threads[int(former)].forget()
	}
	t.wait, t.interrupted, t.afterCall = nil, nil, nil
	t.program.checkAccess(t.openMemory())
	t.prepareImage()
}

func (t *thread) forget() {
	p := t.program
	delete(threads, t.tid)
	p.threads = slices.DeleteFunc(p.threads, func(other *thread) bool { return other == t })
	closeFile(t.statFile)
	closeFile(t.callFile)
}

func (t *thread) ended(status unix.WaitStatus) {
	t.forget()
	if t.tid != t.pid {
		return
	}
	// The end of a process's first thread is reported after all others.
	p := t.program
	closeFile(t.memory)
	t.memory = -1
	p.tasks = slices.DeleteFunc(p.tasks, func(other *task) bool { return other == t.task })
	p.dropTimers(func(timer *timer) bool { return timer.owner == t.task })
	p.taskEnded(t.pid, status)
}

func (t *thread) isGone() bool { return threads[t.tid] != t }

// inject has a thread that is stopped outside any system call make one. The caller puts its registers back.
func (t *thread) inject(call uint64, arguments ...uint64) (result int, err error) {
	var r registers
	if !r.load(t.tid) {
		return 0, unix.ESRCH
	}
	r.Rip, r.Rax, r.Orig_rax = t.stub+stubSyscall, call, noCall
	r.setArguments(arguments...)
	r.store(t.tid)
	const atStartAndEnd = 2
	for seen := 0; seen < atStartAndEnd; {
		_ = ptrace(unix.PTRACE_SYSCALL, t.tid, 0)
		s, err := awaitStop(t.tid, 0)
		if err != nil || !s.status.Stopped() {
			t.ended(s.status)
			return 0, unix.ESRCH
		}
		if s.signal() == callStop {
			seen++
		}
	}
	r.load(t.tid)
	if int64(r.Rax) < 0 {
		return 0, unix.Errno(-r.Rax)
	}
	return int(r.Rax), nil
}
