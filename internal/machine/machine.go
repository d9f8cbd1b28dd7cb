// Package machine is what zkchaos's own programs are given in place of the operating
// system: a clock, sockets, a disk and randomness. [OS] is the real thing, and the
// virtual runtime has another, so the same server and clients run on both.
package machine

import (
	"context"
	cryptorand "crypto/rand"
	"io"
	"math/rand/v2"
	"net"
	"time"

	"golang.org/x/sys/unix"
)

// Machine is one process's view of the machine that it runs on.
type Machine interface {
	Clock
	Dialer
	Disk
	// Listen opens a TCP port.
	Listen(address string) (net.Listener, error)
	// NewRandom returns a generator that nobody else has.
	NewRandom() *rand.ChaCha8
}

// Clock has the timers that a pause of the process must hold. The time of day is time.Now.
type Clock interface {
	// Monotonic is the time of a history, in nanoseconds.
	Monotonic() int64
	// AfterFunc is like time.AfterFunc. If the process is paused when f is due, f waits.
	AfterFunc(d time.Duration, f func()) *time.Timer
}

// After is like time.After, on a clock.
func After(clock Clock, d time.Duration) <-chan struct{} {
	due := make(chan struct{})
	clock.AfterFunc(d, func() { close(due) })
	return due
}

// Sleep is like time.Sleep, on a clock.
func Sleep(clock Clock, d time.Duration) {
	if d > 0 {
		<-After(clock, d)
	}
}

// Dialer opens TCP connections.
type Dialer interface {
	Dial(ctx context.Context, address string) (Conn, error)
}

// DialTimeout returns a function that is like net.DialTimeout, for libraries that take one.
func DialTimeout(dialer Dialer) func(network, address string, timeout time.Duration) (net.Conn, error) {
	return func(_, address string, timeout time.Duration) (net.Conn, error) {
		if timeout == 0 {
			return dialer.Dial(context.Background(), address)
		}
		ctx, cancel := context.WithTimeout(context.Background(), timeout)
		defer cancel()
		return dialer.Dial(ctx, address)
	}
}

// Conn is a TCP connection.
type Conn interface {
	net.Conn
	CloseWrite() error
}

// Process is what a program is started with.
type Process struct {
	Machine
	// Args are the arguments, less the program's name.
	Args           []string
	Stdin          io.Reader
	Stdout, Stderr io.Writer
}

// Main is a program that needs nothing but its Process. It returns soon after ctx or its input ends.
type Main func(ctx context.Context, p Process) error

// OS is the machine that this binary runs on.
type OS struct{}

// Monotonic is CLOCK_MONOTONIC, which all processes and containers of a machine share.
func (OS) Monotonic() int64 {
	var now unix.Timespec
	_ = unix.ClockGettime(unix.CLOCK_MONOTONIC, &now) // fails only for an unknown clock
	return now.Nano()
}

// AfterFunc implements Clock.
func (OS) AfterFunc(d time.Duration, f func()) *time.Timer { return time.AfterFunc(d, f) }

// Dial implements Dialer.
func (OS) Dial(ctx context.Context, address string) (Conn, error) {
	conn, err := new(net.Dialer).DialContext(ctx, "tcp", address)
	if err != nil {
		return nil, err
	}
	return conn.(*net.TCPConn), nil
}

// Listen implements Machine.
func (OS) Listen(address string) (net.Listener, error) { return net.Listen("tcp", address) }

// NewRandom implements Machine.
func (OS) NewRandom() *rand.ChaCha8 {
	var seed [32]byte
	cryptorand.Read(seed[:])
	return rand.NewChaCha8(seed)
}
