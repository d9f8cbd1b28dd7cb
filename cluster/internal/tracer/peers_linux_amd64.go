package tracer

import (
	"bytes"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"
)

// tcpTable lists this machine's TCP sockets. That takes tens of milliseconds, so it is put off until it is needed.
type tcpTable func() []tcpSocket

// hasOtherEnd reports whether the other end of s is a program of the group, or has gone.
func (g *Group) hasOtherEnd(s *socket, table tcpTable) bool {
	isMultipath := strings.HasPrefix(s.protocol, "MPTCP") // as Go's listeners are
	switch {
	case s.isTCP() || s.accepted && isMultipath:
		return g.hasOtherTCPEnd(s, table())
	case s.path != "":
		return g.listensAt(s.path)
	}
	return false
}

func (g *Group) holds(inode uint64) bool {
	return slices.ContainsFunc(g.programs, func(p *Program) bool { return p.holds(inode) })
}

func (g *Group) hasOtherTCPEnd(s *socket, rows []tcpSocket) bool {
	near := slices.IndexFunc(rows, func(row tcpSocket) bool { return row.inode == s.inode })
	if near < 0 {
		return true // It was refused or reset, and leads nowhere.
	}
	// The other end of a connection on this machine has the same two addresses, the other way round.
	far := slices.IndexFunc(rows, func(row tcpSocket) bool {
		return row.localPort == rows[near].remotePort && row.remotePort == rows[near].localPort
	})
	switch {
	case far < 0:
		return false
	case s.accepted:
		callerHasClosed := rows[far].inode == 0
		return callerHasClosed || g.callers[rows[far].inode]
	}
	// The other end has no inode until it is accepted, so the listener stands for it.
	return slices.ContainsFunc(rows, func(row tcpSocket) bool {
		return row.localPort == s.address.Port() && row.inode != 0 && g.holds(row.inode)
	})
}

// listensAt goes by the base name, since the listener may have named its path from another folder.
func (g *Group) listensAt(path string) bool {
	const inodeColumn, pathColumn = 6, 7
	return slices.ContainsFunc(socketTable("unix"), func(row []string) bool {
		return len(row) > pathColumn && filepath.Base(row[len(row)-1]) == filepath.Base(path) && g.holds(number(row[inodeColumn], 10))
	})
}

// isCallerOf asks who connected to a Unix socket that has just been accepted. Where the kernel will not say, the caller counts as ours.
func (g *Group) isCallerOf(s *socket) bool {
	copied, err := s.owner.copyFile(s.number)
	if err != nil {
		return true
	}
	defer closeFile(copied)
	caller, err := unix.GetsockoptUcred(copied, unix.SOL_SOCKET, unix.SO_PEERCRED)
	return err != nil || g.pids[int(caller.Pid)]
}

type tcpSocket struct {
	localPort, remotePort uint16
	inode                 uint64
}

func tcpSockets() (sockets []tcpSocket) {
	const localColumn, remoteColumn, inodeColumn = 1, 2, 9
	port := func(address string) uint16 { return uint16(number(address[strings.IndexByte(address, ':')+1:], 16)) }
	for _, row := range slices.Concat(socketTable("tcp"), socketTable("tcp6")) {
		if len(row) > inodeColumn {
			sockets = append(sockets, tcpSocket{port(row[localColumn]), port(row[remoteColumn]), number(row[inodeColumn], 10)})
		}
	}
	return sockets
}

// localPort reads the table of all sockets only where it must, since that takes tens of milliseconds.
func (s *socket) localPort() (port uint16, found bool) {
	if isSocket(s.procFile(), s.inode) {
		if copied, err := s.owner.copyFile(s.number); err == nil {
			defer closeFile(copied)
			return portOf(copied), true
		}
	}
	for _, row := range tcpSockets() {
		if row.inode == s.inode {
			return row.localPort, true
		}
	}
	return 0, false
}

func socketTable(protocol string) (rows [][]string) {
	table, _ := os.ReadFile("/proc/self/net/" + protocol)
	for line := range bytes.Lines(table) {
		rows = append(rows, strings.Fields(string(line)))
	}
	return rows
}

// number returns 0 for a table's heading.
func number(text string, base int) uint64 {
	value, _ := strconv.ParseUint(text, base, 64)
	return value
}
