package slowsync

import (
	"fmt"
	"os"
	"syscall"
	"unsafe"

	"golang.org/x/sys/unix"
)

// notification is the kernel's struct seccomp_notif.
type notification struct {
	id uint64
	_  [72]byte
}

// response is the kernel's struct seccomp_notif_resp.
type response struct {
	id    uint64
	_     [12]byte
	flags uint32
}

// filter reads a call's number, and tells us of the two that sync a file.
var filter = []unix.SockFilter{
	{Code: unix.BPF_LD | unix.BPF_W | unix.BPF_ABS},
	{Code: unix.BPF_JMP | unix.BPF_JEQ | unix.BPF_K, K: unix.SYS_FSYNC, Jt: 2},
	{Code: unix.BPF_JMP | unix.BPF_JEQ | unix.BPF_K, K: unix.SYS_FDATASYNC, Jt: 1},
	{Code: unix.BPF_RET | unix.BPF_K, K: unix.SECCOMP_RET_ALLOW},
	{Code: unix.BPF_RET | unix.BPF_K, K: unix.SECCOMP_RET_USER_NOTIF},
}

// intercept has each sync of this thread, and of all that it starts, wait for hold to let it proceed.
func intercept(hold func(proceed func())) (stop func(), err error) {
	if err := unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0); err != nil {
		return nil, err
	}
	// The last flag changes nothing here, but kernels that could never let a call proceed refuse it.
	const flags = unix.SECCOMP_FILTER_FLAG_NEW_LISTENER | unix.SECCOMP_FILTER_FLAG_SPEC_ALLOW | unix.SECCOMP_FILTER_FLAG_TSYNC_ESRCH
	program := unix.SockFprog{Len: uint16(len(filter)), Filter: &filter[0]}
	fd, _, errno := unix.Syscall(unix.SYS_SECCOMP, unix.SECCOMP_SET_MODE_FILTER, flags, uintptr(unsafe.Pointer(&program)))
	if errno != 0 {
		return nil, fmt.Errorf("holding back syncs needs the seccomp notifications of Linux 5.7: %w", errno)
	}
	_ = unix.SetNonblock(int(fd), true) // It cannot fail on a descriptor that is open.
	file := os.NewFile(fd, "seccomp")
	listener, err := file.SyscallConn()
	if err != nil {
		return nil, err
	}
	go serve(listener, hold)
	return func() { file.Close() }, nil
}

// serve ends when the listener is closed. Its requests fail only if a signal has
// taken the caller out of its sync, which it then calls again.
func serve(listener syscall.RawConn, hold func(proceed func())) {
	_ = listener.Read(func(fd uintptr) (done bool) {
		for pending(fd) {
			var call notification
			if ioctl(fd, unix.SECCOMP_IOCTL_NOTIF_RECV, unsafe.Pointer(&call)) != 0 {
				continue
			}
			hold(func() {
				_ = listener.Control(func(fd uintptr) {
					answer := response{id: call.id, flags: unix.SECCOMP_USER_NOTIF_FLAG_CONTINUE}
					_ = ioctl(fd, unix.SECCOMP_IOCTL_NOTIF_SEND, unsafe.Pointer(&answer))
				})
			})
		}
		return false
	})
}

// pending reports whether a sync waits. To receive with none would block, whatever the descriptor's mode.
func pending(fd uintptr) bool {
	for {
		ready := []unix.PollFd{{Fd: int32(fd), Events: unix.POLLIN}}
		// An error in the events is a signal that met the kernel's lock.
		if _, err := unix.Poll(ready, 0); err == nil && ready[0].Revents&unix.POLLERR == 0 {
			return ready[0].Revents&unix.POLLIN != 0
		}
	}
}

func ioctl(fd, request uintptr, argument unsafe.Pointer) syscall.Errno {
	for {
		if _, _, errno := unix.Syscall(unix.SYS_IOCTL, fd, request, uintptr(argument)); errno != unix.EINTR {
			return errno
		}
	}
}
