//go:build !linux

package link

import (
	"net"
	"syscall"
)

// reserve only picks the port: on darwin a socket that held it would swallow
// connects rather than refuse them.
func reserve(wanted *net.TCPAddr) (bound *net.TCPAddr, release func(), err error) {
	socket, err := net.ListenTCP("tcp4", wanted)
	if err != nil {
		return nil, nil, err
	}
	return socket.Addr().(*net.TCPAddr), func() {}, socket.Close()
}

// Cork does nothing here, so the end of a connection may come a moment after its last bytes.
func Cork(net.Conn) {}

func drops(syscall.Conn) int64 { return 0 }
