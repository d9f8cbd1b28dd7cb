package link

import (
	"context"
	"errors"
	"net"
	"net/netip"
	"sync"
	"syscall"
	"time"

	"github.com/zkchaos/zkchaos/internal/machine"
)

const (
	// shortBacklog is the least that every system takes at its word: to macOS, 0 means its default.
	shortBacklog = 1
	// fillerCount fills that backlog. Linux queues one connection more than it is asked to.
	fillerCount = shortBacklog + 1
)

// socket is a listening socket that can leave connects unanswered, with no privilege:
// the kernel drops each SYN while the queue of unaccepted connections is full. So the
// socket stops accepting, shortens that queue, and fills it with connections of its own.
//
// It stays open throughout, so no connect is refused or reset at the switch. One that
// got into the queue ahead of the fillers waits there, like any connection made just
// before a partition. One that is still trying at the end succeeds with its next SYN.
type socket struct {
	listener *net.TCPListener
	dropping bool // guarded by the network's lock

	accepting sync.Mutex             // held during an accept; guards fillers
	fillers   map[netip.AddrPort]int // descriptors, by their own address
}

func openSocket(address string) (*socket, error) {
	// Go listens with Multipath TCP where it can, and such a socket does not count its drops.
	var plain net.ListenConfig
	plain.SetMultipathTCP(false)
	listener, err := plain.Listen(context.Background(), "tcp4", address)
	if err != nil {
		return nil, err
	}
	return &socket{listener: listener.(*net.TCPListener), fillers: map[netip.AddrPort]int{}}, nil
}

// AcceptConn waits for a connection that is not a filler. While connects are dropped, it
// fails with os.ErrDeadlineExceeded.
func (s *socket) AcceptConn() (machine.Conn, error) {
	s.accepting.Lock()
	defer s.accepting.Unlock()
	for {
		accepted, err := s.listener.AcceptTCP()
		if err != nil {
			return nil, err
		}
		if !s.closeFiller(accepted.RemoteAddr().(*net.TCPAddr).AddrPort()) {
			return accepted, nil
		}
		accepted.Close()
	}
}

// DropConnects starts or stops leaving connects unanswered.
func (s *socket) DropConnects(on bool) error {
	if on == s.dropping {
		return nil
	}
	s.dropping = on
	// The deadline ends an accept that is under way, and fails those to come.
	if err := s.listener.SetDeadline(time.Unix(1, 0)); err != nil {
		return err
	}
	s.accepting.Lock()
	defer s.accepting.Unlock()
	if !on {
		for address, fd := range s.fillers {
			if _, err := syscall.Getpeername(fd); err != nil {
				s.closeFiller(address) // it found the queue full, so accept will not meet it
			}
		}
		return errors.Join(s.setBacklog(syscall.SOMAXCONN), s.listener.SetDeadline(time.Time{}))
	}
	err := s.setBacklog(shortBacklog)
	for range fillerCount {
		err = errors.Join(err, s.addFiller())
	}
	return err
}

func (s *socket) setBacklog(length int) error {
	return control(s.listener, func(fd int) error { return syscall.Listen(fd, length) })
}

// addFiller connects to the socket. It does not wait, since the queue may be full already.
func (s *socket) addFiller() error {
	syscall.ForkLock.RLock()
	fd, err := syscall.Socket(syscall.AF_INET, syscall.SOCK_STREAM, 0)
	if err == nil {
		syscall.CloseOnExec(fd)
	}
	syscall.ForkLock.RUnlock()
	if err != nil {
		return err
	}
	target := s.listener.Addr().(*net.TCPAddr)
	if err = syscall.SetNonblock(fd, true); err == nil {
		err = syscall.Connect(fd, &syscall.SockaddrInet4{Addr: [4]byte(target.IP.To4()), Port: target.Port})
	}
	var name syscall.Sockaddr
	if err == nil || errors.Is(err, syscall.EINPROGRESS) {
		name, err = syscall.Getsockname(fd)
	}
	if err != nil {
		return errors.Join(err, syscall.Close(fd))
	}
	own := name.(*syscall.SockaddrInet4)
	s.fillers[netip.AddrPortFrom(netip.AddrFrom4(own.Addr), uint16(own.Port))] = fd
	return nil
}

// closeFiller closes the filler at address, and reports whether there was one.
func (s *socket) closeFiller(address netip.AddrPort) bool {
	fd, found := s.fillers[address]
	if found {
		_ = syscall.Close(fd)
		delete(s.fillers, address)
	}
	return found
}

func (s *socket) Dropped() int64 { return drops(s.listener) }

func (s *socket) Close() error {
	err := s.listener.Close()
	s.accepting.Lock()
	defer s.accepting.Unlock()
	for address := range s.fillers {
		s.closeFiller(address)
	}
	return err
}

func control(socket syscall.Conn, use func(fd int) error) error {
	raw, err := socket.SyscallConn()
	if err != nil {
		return err
	}
	var useErr error
	err = raw.Control(func(fd uintptr) { useErr = use(int(fd)) })
	return errors.Join(err, useErr)
}
