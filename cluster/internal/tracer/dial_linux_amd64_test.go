package tracer

import (
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"golang.org/x/sys/unix"
)

func greet(conn io.ReadWriter) any {
	fmt.Fprint(conn, "hello")
	return string(must(io.ReadAll(conn)))
}

var dialers = map[string][]string{
	"with a timeout": subject("dials", func() {
		timed(func() any {
			conn, err := net.DialTimeout("tcp", servedAddress.String(), time.Minute)
			switch {
			case os.IsTimeout(err):
				return "timed out"
			case errors.Is(err, unix.ECONNREFUSED):
				return "refused"
			}
			return greet(conn)
		})
		time.Sleep(time.Hour)
	}),
	"blocking, over IPv6": subject("connects", func() {
		timed(func() any {
			socket := must(unix.Socket(unix.AF_INET6, unix.SOCK_STREAM, 0))
			if unix.Connect(socket, &unix.SockaddrInet6{Addr: servedAddress.Addr().As16(), Port: int(servedAddress.Port())}) != nil {
				return "refused"
			}
			return greet(os.NewFile(uintptr(socket), "socket"))
		})
	}),
}

func TestAConnectGetsTheAnswerThatItIsGiven(t *testing.T) {
	for name, command := range dialers {
		dial := func(t *testing.T) (*bench, *running, *Dial) {
			b := newBench(t)
			r := b.start(command)
			b.pass(time.Second)
			if len(r.dials) != 1 {
				t.Fatalf("it dialed %d times, and printed %q", len(r.dials), r.lines())
			}
			return b, r, r.dials[0]
		}
		accept := func(b *bench, d *Dial) {
			var heard output
			stream := d.Accept(&heard)
			b.pass(0)
			stream.Write([]byte(heard.String() + " to you"))
			stream.CloseWrite()
			b.pass(time.Second)
		}
		t.Run(name+", accepted", func(t *testing.T) {
			b, r, d := dial(t)
			accept(b, d)
			r.wantPrinted(t, "hello to you after 1s")
		})
		t.Run(name+", refused", func(t *testing.T) {
			b, r, d := dial(t)
			d.Refuse()
			b.pass(time.Second)
			r.wantPrinted(t, "refused after 1s")
		})
		t.Run(name+", accepted late and after a pause", func(t *testing.T) {
			b, r, d := dial(t)
			d.Ignore(func() { t.Error("it is taken to have given up") })
			b.pass(10 * time.Second)
			r.Pause(false)
			r.Resume()
			b.pass(10 * time.Second)
			accept(b, d)
			r.wantPrinted(t, "hello to you after 21s")
		})
	}
}

func TestAnIgnoredConnectTimesOut(t *testing.T) {
	b := newBench(t)
	r := b.start(dialers["with a timeout"])
	b.pass(time.Second)
	abandoned := false
	r.dials[0].Ignore(func() { abandoned = true })
	b.pass(2 * time.Minute)
	r.wantPrinted(t, "timed out after 1m0s")
	if !abandoned {
		t.Error("nobody was told that it has given up")
	}
}

var (
	serves = subject("serves", func() {
		port := must(net.Listen(os.Getenv("NETWORK"), os.Getenv("ADDRESS")))
		fmt.Println(port.Addr())
		conn := must(port.Accept())
		time.Sleep(time.Minute)
		fmt.Fprint(conn, "served")
		_ = conn.(interface{ CloseWrite() error }).CloseWrite()
		time.Sleep(time.Hour)
	})
	knocks = subject("knocks", func() { must(net.Dial(os.Getenv("NETWORK"), os.Getenv("ADDRESS"))) })
	asks   = subject("asks", func() {
		timed(func() any { return greet(must(net.Dial(os.Getenv("NETWORK"), os.Getenv("ADDRESS")))) })
	})
)

func at(network, address string) func(*Spec) {
	return func(s *Spec) { s.Env, s.Apart = []string{"NETWORK=" + network, "ADDRESS=" + address}, true }
}

func freeAddresses(t *testing.T) map[string]string {
	return map[string]string{"tcp": "127.0.0.1:0", "unix": filepath.Join(t.TempDir(), "s")}
}

func TestProgramsOfAGroupMayTalkToEachOther(t *testing.T) {
	for network, address := range freeAddresses(t) {
		b := newBench(t)
		server := b.start(serves, at(network, address))
		b.pass(time.Second)
		client := b.start(asks, at(network, server.lines()))
		b.pass(2 * time.Minute)
		client.wantPrinted(t, "served after 1m0s")
	}
}

func TestWaitingForAnotherProcessIsAnObstacle(t *testing.T) {
	for network, address := range freeAddresses(t) {
		outside := must(net.Listen(network, address))
		defer outside.Close()
		b := newBench(t)
		b.start(asks, at(network, outside.Addr().String()))
		if err := b.try(time.Minute); err == nil || !strings.HasSuffix(err.Error(), "outside the trial, through "+outside.Addr().String()) {
			t.Errorf("over %s: got %v", network, err)
		}
	}
}

func TestACallerFromOutsideIsAnObstacle(t *testing.T) {
	for network, address := range freeAddresses(t) {
		b := newBench(t)
		server := b.start(serves, at(network, address))
		b.pass(time.Second)
		defer must(net.Dial(network, server.lines())).Close()
		copied, refusal := server.tasks[0].copyFile(unix.Stdout)
		closeFile(copied)
		if refusal != nil && network == "unix" {
			t.Log("the kernel will not say who calls:", refusal)
			continue
		}
		var err error
		for seconds := 0; err == nil && seconds < 1000; seconds++ {
			server.Resume() // Nothing else would have the tracer look at it.
			err = b.try(time.Second)
		}
		if err == nil || !strings.HasSuffix(err.Error(), "outside the trial, through a connection that it accepted") {
			t.Errorf("over %s: got %v", network, err)
		}
	}
}

// Each of these calls itself, and then leaves the caller hard to find.
var selfCallers = map[string][]string{
	"a caller that nobody has waited for": subject("leaves a zombie", func() {
		port := must(net.Listen("unix", os.Getenv("ADDRESS")))
		caller := exec.Command(knocks[0], knocks[1:]...)
		must(0, caller.Start())
		defer must(port.Accept()).Close()
		time.Sleep(time.Hour)
	}),
	"a socket on its way to another process": subject("sends its socket", func() {
		port := must(net.Listen("tcp", "127.0.0.1:0"))
		conn := must(net.Dial("tcp", port.Addr().String()))
		file, pair := must(conn.(*net.TCPConn).File()), must(unix.Socketpair(unix.AF_UNIX, unix.SOCK_STREAM, 0))
		must(0, errors.Join(unix.Sendmsg(pair[0], []byte("x"), unix.UnixRights(int(file.Fd())), nil, 0), file.Close(), conn.Close()))
		defer must(port.Accept()).Close()
		time.Sleep(time.Hour)
	}),
}

func TestAProgramThatCallsItselfIsNoObstacle(t *testing.T) {
	for name, command := range selfCallers {
		b := newBench(t)
		r := b.start(command, at("unix", freeAddresses(t)["unix"]))
		if err := b.try(time.Minute); err != nil || r.outcome != "" {
			t.Errorf("%s: got %v, and it printed %q", name, err, r.lines())
		}
	}
}

func TestACallerOfTheGroupThatHasGoneIsNoObstacle(t *testing.T) {
	for network, address := range freeAddresses(t) {
		b := newBench(t)
		server := b.start(serves, at(network, address))
		b.pass(time.Second)
		server.Pause(false)
		caller := b.start(knocks, at(network, server.lines()))
		b.pass(time.Second)
		server.Resume()
		if err := b.try(time.Hour); err != nil || caller.outcome == "" {
			t.Errorf("over %s: got %v, and the caller ended with %q", network, err, caller.outcome)
		}
	}
}
