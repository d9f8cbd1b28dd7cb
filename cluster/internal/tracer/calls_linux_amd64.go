package tracer

import (
	"maps"
	"math"
	"slices"
	"time"

	"golang.org/x/net/bpf"
	"golang.org/x/sys/unix"
)

// trap is a system call at which a thread stops for the tracer.
type trap struct {
	// when has the conditions on its arguments, which must all hold. The kernel tests them.
	when  []condition
	serve func(*thread, *registers)
}

// The operations of futex that take a timeout, and the bits that are not part of an operation.
const (
	futexWait, futexWaitBitset                    = 0, 9
	futexLockPI, futexWaitRequeuePI, futexLockPI2 = 6, 11, 13
	futexPrivate, futexRealtime                   = 128, 256
)

func futexOperation(r *registers) uint32 { return uint32(r.Rsi) &^ (futexPrivate | futexRealtime) }

// traps is filled by Probe, since the functions in it lead back to it.
var traps map[uint64]trap

func allTraps() map[uint64]trap {
	const socketType = 0xf
	all := map[uint64]trap{
		unix.SYS_CLOCK_GETTIME:   {when(isOneOf(0, math.MaxUint32, members(movedClocks)...)), (*thread).readsClock},
		unix.SYS_GETTIMEOFDAY:    {nil, (*thread).readsClock},
		unix.SYS_TIME:            {nil, (*thread).readsClock},
		unix.SYS_GETRANDOM:       {nil, (*thread).drawsRandom},
		unix.SYS_RESTART_SYSCALL: {nil, (*thread).restartsWait},

		unix.SYS_ALARM:           {nil, (*thread).setsAlarm},
		unix.SYS_SETITIMER:       {when(is(0, unix.ITIMER_REAL)), (*thread).setsIntervalTimer},
		unix.SYS_GETITIMER:       {when(is(0, unix.ITIMER_REAL)), (*thread).getsIntervalTimer},
		unix.SYS_TIMERFD_SETTIME: {nil, (*thread).setsTimerFile},
		unix.SYS_TIMERFD_GETTIME: {nil, (*thread).getsTimerFile},

		unix.SYS_CONNECT: {nil, (*thread).connects},
		unix.SYS_LISTEN:  {nil, (*thread).listens},
		unix.SYS_ACCEPT:  {nil, (*thread).accepts},
		unix.SYS_ACCEPT4: {nil, (*thread).accepts},
		unix.SYS_SOCKET:  {when(isOneOf(0, math.MaxUint32, unix.AF_INET, unix.AF_INET6), isOneOf(1, socketType, unix.SOCK_DGRAM)), (*thread).opensDatagramSocket},
		unix.SYS_SETSOCKOPT: {
			when(is(1, unix.SOL_SOCKET), isOneOf(2, math.MaxUint32, unix.SO_RCVTIMEO, unix.SO_SNDTIMEO, unix.SO_RCVTIMEO_NEW, unix.SO_SNDTIMEO_NEW)),
			(*thread).setsSocketTimeout,
		},

		unix.SYS_TIMER_SETTIME:   {nil, staysReal("a POSIX timer")},
		unix.SYS_IO_URING_SETUP:  {nil, staysReal("io_uring")},
		unix.SYS_FUTEX_WAITV:     {when(isNotNull(3)), staysReal("futex_waitv")},
		unix.SYS_FUTEX_WAIT:      {when(isNotNull(4)), staysReal("futex_wait")},
		unix.SYS_MQ_TIMEDSEND:    {when(isNotNull(4)), staysReal("mq_timedsend")},
		unix.SYS_MQ_TIMEDRECEIVE: {when(isNotNull(4)), staysReal("mq_timedreceive")},
		unix.SYS_RECVMMSG:        {when(isNotNull(4)), staysReal("recvmmsg")},
		unix.SYS_IO_GETEVENTS:    {when(isNotNull(4)), staysReal("io_getevents")},
		unix.SYS_IO_PGETEVENTS:   {when(isNotNull(4)), staysReal("io_pgetevents")},

		unix.SYS_SCHED_SETAFFINITY: {nil, (*thread).choosesCores},
		unix.SYS_KILL:              {nil, (*thread).sendsSignal},
		unix.SYS_PIDFD_SEND_SIGNAL: {nil, (*thread).sendsSignal},
		unix.SYS_PTRACE:            {nil, (*thread).traces},
		unix.SYS_PRCTL:             {when(is(0, unix.PR_SET_DUMPABLE), is(1, 0)), (*thread).forbidsInspection},
	}
	for number, call := range timedCalls {
		hasTimeout := isNotNull(call.timeout)
		if call.unit == time.Millisecond {
			hasTimeout = isPositive(call.timeout)
		}
		all[number] = trap{when(hasTimeout), (*thread).waits}
	}
	// Its other operations have other things in the place of the timeout.
	takesTimeout := isOneOf(1, ^uint32(futexPrivate|futexRealtime), futexWait, futexWaitBitset, futexLockPI, futexWaitRequeuePI, futexLockPI2)
	all[unix.SYS_FUTEX] = trap{when(takesTimeout, isNotNull(3)), (*thread).waits}
	return all
}

func (t *thread) enterCall() {
	var r registers
	if !r.load(t.tid) {
		return
	}
	// A program's own filter may ask for a tracer too.
	if trap, found := traps[r.call()]; found {
		trap.serve(t, &r)
	}
}

func staysReal(what string) func(*thread, *registers) {
	return func(t *thread, _ *registers) { t.usesRealTimer(what) }
}

func (t *thread) usesRealTimer(what string) {
	t.program.obstruct("uses %s, which runs on the real clock, in the thread %v", what, t)
}

func (t *thread) choosesCores(*registers) { t.program.group.onOneCore = false }

// sendsSignal may end any wait in any program.
func (t *thread) sendsSignal(*registers) { t.program.group.wakeAll() }

func (t *thread) traces(*registers) {
	t.program.obstruct("traces a process itself, in the thread %v", t)
}

func (t *thread) forbidsInspection(*registers) {
	if unix.Geteuid() != 0 {
		t.program.obstruct("runs %v, which lets only root inspect it", t)
	}
}

func (t *thread) setsSocketTimeout(r *registers) {
	if length, valid := t.readDuration(r.R10, time.Microsecond); valid && length > 0 {
		t.usesRealTimer("a socket's SO_RCVTIMEO or SO_SNDTIMEO")
	}
}

func (t *thread) drawsRandom(r *registers) {
	const mostAtOnce = 1 << 20
	data := make([]byte, min(r.Rsi, mostAtOnce))
	source := t.program.spec.Random
	if t.program.startRandom != nil && t.seedsInterpreter(r) {
		source = t.program.startRandom
	}
	_, _ = source.Read(data) // never fails
	if t.write(r.Rdi, data) {
		t.answer(r, int64(len(data)))
	}
}

// condition is a piece of a seccomp filter. Where it holds, it jumps over the instruction that follows it.
type condition []bpf.Instruction

func when(conditions ...condition) []condition { return conditions }

// load reads 32 bits of a struct seccomp_data.
func load(offset int) bpf.Instruction { return bpf.LoadAbsolute{Off: uint32(offset), Size: 4} }

func offsetOf(argument int) int { return 16 + 8*argument }

func is(argument int, value uint32) condition { return isOneOf(argument, math.MaxUint32, value) }

func isOneOf(argument int, mask uint32, values ...uint32) condition {
	c := condition{load(offsetOf(argument)), bpf.ALUOpConstant{Op: bpf.ALUOpAnd, Val: mask}}
	for i, value := range values {
		c = append(c, bpf.JumpIf{Cond: bpf.JumpEqual, Val: value, SkipTrue: uint8(len(values) - i)})
	}
	return c
}

func isNotNull(argument int) condition {
	return condition{
		load(offsetOf(argument)), bpf.JumpIf{Cond: bpf.JumpNotEqual, SkipTrue: 3},
		load(offsetOf(argument) + 4), bpf.JumpIf{Cond: bpf.JumpNotEqual, SkipTrue: 1},
	}
}

func isPositive(argument int) condition {
	return condition{
		load(offsetOf(argument)),
		bpf.JumpIf{Cond: bpf.JumpGreaterThan, Val: math.MaxInt32, SkipTrue: 1},
		bpf.JumpIf{Cond: bpf.JumpNotEqual, SkipTrue: 1},
	}
}

func members(set uint32) (bits []uint32) {
	for bit := range uint32(32) {
		if isAmong(set, uint64(bit)) {
			bits = append(bits, bit)
		}
	}
	return bits
}

// filter is the seccomp program that stops a thread at the traps.
func filter() ([]bpf.RawInstruction, error) {
	const numberOffset, architectureOffset = 0, 4
	allow, stop := bpf.RetConstant{Val: unix.SECCOMP_RET_ALLOW}, bpf.RetConstant{Val: unix.SECCOMP_RET_TRACE}
	program := []bpf.Instruction{
		load(architectureOffset), bpf.JumpIf{Cond: bpf.JumpEqual, Val: unix.AUDIT_ARCH_X86_64, SkipTrue: 1}, allow,
		load(numberOffset),
	}
	for _, number := range slices.Sorted(maps.Keys(traps)) {
		var body []bpf.Instruction
		for _, holds := range traps[number].when {
			body = append(append(body, holds...), allow)
		}
		body = append(body, stop)
		program = append(program, bpf.JumpIf{Cond: bpf.JumpEqual, Val: uint32(number), SkipFalse: uint8(len(body))})
		program = append(program, body...)
	}
	return bpf.Assemble(append(program, allow))
}
