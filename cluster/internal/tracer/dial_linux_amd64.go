package tracer

import (
	"encoding/binary"
	"errors"
	"io"
	"net/netip"
	"slices"

	"golang.org/x/sys/unix"
)

// Dial is a program's connect to an address that the group serves. The connect waits until
// it is accepted, refused or ignored. It is then led to a port on loopback that acts accordingly.
type Dial struct {
	Address netip.AddrPort

	program *Program

	// The rest belongs to the tracing thread.
	caller *thread
	entry  registers
	socket *socket
	// port is our socket that ignores the connect, or -1, and abandoned is told if the program gives up on that.
	port      int
	abandoned func()
}

var loopback = netip.AddrFrom4([4]byte{127, 0, 0, 1})

func (t *thread) connects(r *registers) {
	p := t.program
	s := t.socketAt(int(int32(r.Rdi)))
	if s == nil || !t.readAddress(r.Rsi, r.Rdx, s) {
		return
	}
	if s.isTCP() && t.firstSendWithoutDelay(r) {
		return
	}
	if !s.isTCP() || !p.group.serves(s.address) {
		p.group.callers[s.inode] = true
		p.watch(s)
		return
	}
	if p.hasDialed(s) {
		// The kernel says how far the first connect has got, whatever the address.
		t.connectTo(*r, 0)
		return
	}
	d := &Dial{Address: s.address, program: p, caller: t, entry: *r, socket: s, port: -1}
	p.dials = append(p.dials, d)
	t.parked = true
	p.group.tell(func() { p.spec.Dialed(d) })
}

func (t *thread) listens(r *registers) { t.firstSendWithoutDelay(r) }

// firstSendWithoutDelay has a thread set TCP_NODELAY on the socket of its call, and then make the
// call again. Otherwise the kernel may hold bytes back for 40 ms of real time, while the program
// sleeps and our clock runs ahead. It reports false the second time.
func (t *thread) firstSendWithoutDelay(r *registers) (diverted bool) {
	t.repeats = !t.repeats
	if !t.repeats {
		return false
	}
	const intSize = 4
	again := *r
	again.rewind()
	r.Orig_rax = unix.SYS_SETSOCKOPT
	r.setArguments(r.Rdi, unix.IPPROTO_TCP, unix.TCP_NODELAY, t.stub+stubOne, intSize)
	r.store(t.tid)
	t.afterCall = func(*registers) { again.store(t.tid) }
	return true
}

// hasDialed reports whether a connect of the socket is under way or done.
func (p *Program) hasDialed(s *socket) bool {
	if slices.ContainsFunc(p.dials, func(d *Dial) bool { return d.socket.inode == s.inode }) {
		return true
	}
	for _, stream := range p.group.streams {
		if stream.peer == s.inode {
			return true
		}
	}
	return false
}

// connectTo changes the port in the connect that a thread is entering.
func (t *thread) connectTo(entry registers, port uint16) {
	address := make([]byte, min(entry.Rdx, unix.SizeofSockaddrInet6))
	t.read(entry.Rsi, address)
	binary.BigEndian.PutUint16(address[2:], port)
	t.write(t.stub+stubScratch, address)
	changed := entry
	changed.Rsi, changed.Rdx = t.stub+stubScratch, uint64(len(address))
	changed.store(t.tid)
	t.afterCall = func(result *registers) {
		entry.Rax = result.Rax
		entry.store(t.tid)
	}
}

func (d *Dial) release(port uint16) {
	d.program.wake()
	if !d.caller.isGone() {
		d.caller.connectTo(d.entry, port)
		d.caller.resume(0)
	}
}

// Refuse fails the connect.
func (d *Dial) Refuse() {
	d.program.group.order(func() {
		defer d.end()
		if d.port < 0 {
			d.release(0) // Nothing can listen on that port.
		} else if connection, err := d.completeLate(); err == nil {
			reset(connection)
		}
	})
}

// Ignore leaves the connect unanswered, as if its packets were lost, until Accept or Refuse.
// abandoned is called if the program gives up first.
func (d *Dial) Ignore(abandoned func()) {
	d.program.group.order(func() {
		d.abandoned = abandoned
		if d.caller.isGone() {
			d.abandon()
			return
		}
		var err error
		if d.port, err = listen(); err == nil {
			err = fillQueue(d.port)
		}
		d.check(err)
		d.release(portOf(d.port))
	})
}

// Accept completes the connect. What the program writes goes to to.
func (d *Dial) Accept(to io.WriteCloser) *Stream {
	g := d.program.group
	s := &Stream{program: d.program, file: -1}
	g.order(func() {
		defer d.end()
		complete := d.completeAtOnce
		if d.port >= 0 {
			complete = d.completeLate
		}
		connection, err := complete()
		if err != nil {
			d.check(err)
			g.tell(func() { _ = to.Close() })
			return
		}
		_ = unix.SetsockoptInt(connection, unix.IPPROTO_TCP, unix.TCP_NODELAY, 1)
		s.peer = d.socket.inode
		s.open(connection, to)
		d.program.wake() // It may have written already.
	})
	return s
}

var errAbandoned = errors.New("the program has given up")

func (d *Dial) check(err error) {
	if err != nil && !errors.Is(err, errAbandoned) {
		d.program.obstruct("could not be given a connection (%v)", err)
	}
}

func (d *Dial) completeAtOnce() (connection int, err error) {
	if d.caller.isGone() || !slices.Contains(d.program.dials, d) {
		return -1, errAbandoned
	}
	if d.port, err = listen(); err != nil {
		return -1, err
	}
	d.release(portOf(d.port))
	d.program.group.settle()
	connection, _, err = unix.Accept4(d.port, unix.SOCK_CLOEXEC)
	if errors.Is(err, unix.EAGAIN) && !d.socket.isOpenIn(d.program) {
		return -1, errAbandoned
	}
	return connection, err
}

// completeLate answers a connect whose SYN was dropped. The kernel would send that again only
// after a real second, so we connect to the program's socket in turn, which TCP calls a simultaneous open.
func (d *Dial) completeLate() (connection int, err error) {
	theirPort, found := d.socket.localPort()
	if !found {
		return -1, errAbandoned
	}
	if connection, err = unix.Socket(unix.AF_INET, unix.SOCK_STREAM|unix.SOCK_CLOEXEC, 0); err != nil {
		return -1, err
	}
	d.program.wake()
	err = errors.Join(
		unix.SetsockoptInt(d.port, unix.SOL_SOCKET, unix.SO_REUSEPORT, 1),
		unix.SetsockoptInt(connection, unix.SOL_SOCKET, unix.SO_REUSEPORT, 1),
		unix.SetsockoptTimeval(connection, unix.SOL_SOCKET, unix.SO_SNDTIMEO, &unix.Timeval{Sec: 5}),
		unix.Bind(connection, onLoopback(portOf(d.port))),
		unix.Connect(connection, onLoopback(theirPort)))
	if err != nil {
		closeFile(connection)
	}
	return connection, err
}

func (d *Dial) abandon() {
	if d.abandoned != nil {
		d.program.group.tell(d.abandoned)
	}
	d.end()
}

func (d *Dial) end() {
	closeFile(d.port)
	d.port = -1
	d.caller = &thread{} // Whatever is ordered now finds it gone.
	d.program.dials = slices.DeleteFunc(d.program.dials, func(other *Dial) bool { return other == d })
}

func onLoopback(port uint16) unix.Sockaddr {
	return &unix.SockaddrInet4{Addr: loopback.As4(), Port: int(port)}
}

func listen() (int, error) {
	port, err := unix.Socket(unix.AF_INET, unix.SOCK_STREAM|unix.SOCK_CLOEXEC|unix.SOCK_NONBLOCK, 0)
	if err != nil {
		return -1, err
	}
	return port, errors.Join(unix.Bind(port, onLoopback(0)), unix.Listen(port, 1))
}

// fillQueue has a listening socket drop each SYN, by filling its accept queue. A socket filter
// would do the same, but on recent kernels only for a privileged user.
func fillQueue(port int) error {
	filler, err := unix.Socket(unix.AF_INET, unix.SOCK_STREAM|unix.SOCK_CLOEXEC|unix.SOCK_NONBLOCK, 0)
	if err != nil {
		return err
	}
	defer reset(filler) // Its connection stays in the queue.
	if err := unix.Listen(port, 0); err != nil {
		return err
	}
	if err := unix.Connect(filler, onLoopback(portOf(port))); err != nil && err != unix.EINPROGRESS {
		return err
	}
	const mostMillis = 5000
	for {
		queued, err := unix.Poll([]unix.PollFd{{Fd: int32(port), Events: unix.POLLIN}}, mostMillis)
		if err == nil && queued == 0 {
			return unix.ETIMEDOUT
		}
		if err != unix.EINTR {
			return err
		}
	}
}

func portOf(socket int) uint16 {
	name, _ := unix.Getsockname(socket)
	switch address := name.(type) {
	case *unix.SockaddrInet4:
		return uint16(address.Port)
	case *unix.SockaddrInet6:
		return uint16(address.Port)
	}
	return 0
}

func reset(connection int) {
	_ = unix.SetsockoptLinger(connection, unix.SOL_SOCKET, unix.SO_LINGER, &unix.Linger{Onoff: 1})
	closeFile(connection)
}
