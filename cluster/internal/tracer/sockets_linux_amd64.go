package tracer

import (
	"encoding/binary"
	"fmt"
	"net/netip"
	"os"
	"slices"
	"strings"
	"time"

	"golang.org/x/sys/unix"
)

// What is outside the group answers in real time, by when our clock may be anywhere. So the clock
// must not move while a program has a socket open that leads there. A program that closes the
// socket before it sleeps, as after a refusal, has waited for nothing.

// mostLookupTime is how long the clock waits for a name service, which C libraries ask without being told to.
const mostLookupTime = 30 * time.Second

var (
	nameServices = []string{"/run/nscd/", "/run/systemd/resolve/", "/run/systemd/userdb/", "/run/avahi-daemon/"}
	// Nothing comes back from these.
	logServices = []string{"/dev/log", "/run/systemd/journal/", "/run/systemd/notify"}
)

// socket is one that a program has opened.
type socket struct {
	owner    *task
	number   int
	inode    uint64
	protocol string
	// It is connected to the address, or for a Unix socket to the path, or to neither.
	address netip.AddrPort
	path    string
	opened  time.Time
	// accepted is set if the other end made the connection.
	accepted bool
}

// socketAt returns nil if the thread has no such socket.
func (t *thread) socketAt(number int) *socket {
	s := &socket{owner: t.task, number: number, opened: time.Now()}
	var stat unix.Stat_t
	var name [32]byte
	length, err := unix.Getxattr(s.procFile(), "system.sockprotoname", name[:])
	if err != nil || unix.Stat(s.procFile(), &stat) != nil {
		return nil
	}
	s.inode, s.protocol = stat.Ino, unix.ByteSliceToString(name[:length])
	return s
}

func (s *socket) procFile() string { return fmt.Sprintf("/proc/%d/fd/%d", s.owner.pid, s.number) }

func (s *socket) isTCP() bool { return strings.HasPrefix(s.protocol, "TCP") }

func (s *socket) isUnix() bool { return strings.HasPrefix(s.protocol, "UNIX") }

func (s *socket) String() string {
	switch {
	case s.accepted:
		return "a connection that it accepted"
	case s.path != "":
		return s.path
	case s.address.IsValid():
		return s.address.String()
	}
	return "a UDP socket"
}

// readAddress reads a struct sockaddr into s. It reports false for another family than those of IP and Unix sockets.
func (k *task) readAddress(at, length uint64, s *socket) (known bool) {
	var data [unix.SizeofSockaddrUnix]byte
	if !k.read(at, data[:min(uint32(length), unix.SizeofSockaddrUnix)]) {
		return false
	}
	port := binary.BigEndian.Uint16(data[2:])
	switch binary.LittleEndian.Uint16(data[:]) {
	case unix.AF_INET:
		s.address = netip.AddrPortFrom(netip.AddrFrom4([4]byte(data[4:])), port)
	case unix.AF_INET6:
		s.address = netip.AddrPortFrom(netip.AddrFrom16([16]byte(data[8:])).Unmap(), port)
	case unix.AF_UNIX:
		if isAbstract := data[2] == 0; isAbstract {
			data[2] = '@'
		}
		s.path = unix.ByteSliceToString(data[2:])
	default:
		return false
	}
	return true
}

// opensDatagramSocket watches the socket from the start, since it can send without a connect.
func (t *thread) opensDatagramSocket(*registers) {
	t.afterCall = func(result *registers) {
		if s := t.socketAt(int(int64(result.Rax))); s != nil {
			t.program.watch(s)
		}
	}
}

func (t *thread) accepts(*registers) {
	t.afterCall = func(result *registers) {
		s := t.socketAt(int(int64(result.Rax)))
		if s == nil {
			return
		}
		s.accepted = true
		if s.isUnix() && t.program.group.isCallerOf(s) {
			return
		}
		t.program.watch(s)
	}
}

func (p *Program) watch(s *socket) {
	p.watched = slices.DeleteFunc(p.watched, func(earlier *socket) bool { return earlier.inode == s.inode })
	if !s.isUnder(logServices) {
		p.watched = append(p.watched, s)
	}
	p.group.wakeAll() // It may lead to another program of the group.
}

func (s *socket) isUnder(paths []string) bool {
	return slices.ContainsFunc(paths, func(path string) bool { return strings.HasPrefix(strings.TrimPrefix(s.path, "/var"), path) })
}

func (s *socket) asksForNames() bool {
	const dnsPort = 53
	return s.address.Port() == dnsPort || s.isUnder(nameServices)
}

// awaitsNameService keeps the clock, and so the lookup's timeout, until the answer has come.
func (g *Group) awaitsNameService() bool {
	for _, p := range g.programs {
		for _, s := range p.watched {
			if s.asksForNames() && time.Since(s.opened) < mostLookupTime && s.isOpenIn(p) {
				return true
			}
		}
	}
	return false
}

// checkSockets is called when the program has fallen asleep.
func (p *Program) checkSockets(table tcpTable) {
	for _, s := range p.watched {
		switch {
		case !s.isOpenIn(p):
		case p.group.hasOtherEnd(s, table):
			p.group.linked = true
		default:
			p.obstruct("talks to something outside the trial, through %v", s)
		}
	}
	p.watched = nil
	for _, d := range slices.Clone(p.dials) {
		if d.port >= 0 && !d.socket.isOpenIn(p) {
			d.abandon()
		}
	}
}

func (s *socket) isOpenIn(p *Program) bool {
	return isSocket(s.procFile(), s.inode) || p.holds(s.inode)
}

func isSocket(procFile string, inode uint64) bool {
	target, _ := os.Readlink(procFile)
	return target == fmt.Sprintf("socket:[%d]", inode)
}

// holds reports whether any of the program's processes has a socket open, under whatever number.
func (p *Program) holds(inode uint64) bool {
	for _, k := range p.tasks {
		folder := fmt.Sprintf("/proc/%d/fd/", k.pid)
		files, _ := os.ReadDir(folder)
		if slices.ContainsFunc(files, func(file os.DirEntry) bool { return isSocket(folder+file.Name(), inode) }) {
			return true
		}
	}
	return false
}
