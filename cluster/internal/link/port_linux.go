package link

import (
	"errors"
	"net"
	"syscall"
	"unsafe"

	"golang.org/x/sys/unix"
)

// reserve binds a socket that never listens. It refuses connections, and keeps the
// kernel from handing the port to anyone else while no listener is open on it.
func reserve(wanted *net.TCPAddr) (bound *net.TCPAddr, release func(), err error) {
	fd, err := unix.Socket(unix.AF_INET, unix.SOCK_STREAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return nil, nil, err
	}
	release = func() { _ = unix.Close(fd) }
	local := &unix.SockaddrInet4{Port: wanted.Port}
	copy(local.Addr[:], wanted.IP.To4())
	err = errors.Join(unix.SetsockoptInt(fd, unix.SOL_SOCKET, unix.SO_REUSEADDR, 1), unix.Bind(fd, local))
	name, nameErr := unix.Getsockname(fd)
	if err = errors.Join(err, nameErr); err != nil {
		release()
		return nil, nil, err
	}
	return &net.TCPAddr{IP: wanted.IP, Port: name.(*unix.SockaddrInet4).Port}, release, nil
}

// Cork keeps what is written to socket back until it is closed, so that the last
// bytes and the end arrive in one packet.
func Cork(socket net.Conn) {
	// A virtual connection needs none: what is written in one instant arrives together.
	if kernels, ok := socket.(syscall.Conn); ok {
		_ = control(kernels, func(fd int) error { return unix.SetsockoptInt(fd, unix.IPPROTO_TCP, unix.TCP_CORK, 1) })
	}
}

// drops returns how many packets for socket the kernel has discarded.
func drops(socket syscall.Conn) int64 {
	var info [unix.SK_MEMINFO_VARS]uint32
	size := uint32(unsafe.Sizeof(info))
	_ = control(socket, func(fd int) error {
		_, _, errno := unix.Syscall6(unix.SYS_GETSOCKOPT, uintptr(fd), unix.SOL_SOCKET, unix.SO_MEMINFO,
			uintptr(unsafe.Pointer(&info)), uintptr(unsafe.Pointer(&size)), 0)
		return errno
	})
	return int64(info[unix.SK_MEMINFO_DROPS])
}
