package server_test

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"runtime/pprof"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/zkchaos/zkchaos/internal/server"
	"github.com/zkchaos/zkchaos/internal/testenv"
	"github.com/zkchaos/zkchaos/internal/wire"
)

const (
	// serveArgument makes the test binary a server.
	serveArgument = "serve-for-test"
	// profileVariable, if set, names a folder for each server's CPU profile.
	profileVariable = "ZKCHAOS_SERVER_PROFILES"
	apacheClassPath = "/usr/share/java/zookeeper.jar:/usr/share/java/slf4j-simple.jar"
	// patience bounds every wait, and is only ever used up by a test that fails.
	patience = time.Minute
)

func TestMain(m *testing.M) {
	if len(os.Args) == 4 && os.Args[1] == serveArgument {
		if err := serve(os.Args[2], os.Args[3]); err != nil {
			fmt.Fprintln(os.Stderr, err)
			os.Exit(2)
		}
		return
	}
	m.Run()
}

// serve runs a server until standard input closes.
func serve(config, bug string) error {
	if folder := os.Getenv(profileVariable); folder != "" {
		profile, err := os.Create(filepath.Join(folder, fmt.Sprint(os.Getpid(), ".pprof")))
		if err != nil {
			return err
		}
		_ = pprof.StartCPUProfile(profile)
		defer pprof.StopCPUProfile()
	}
	ctx, stop := context.WithCancel(context.Background())
	defer stop()
	control, feed := io.Pipe()
	go func() {
		_, _ = io.Copy(feed, os.Stdin)
		stop()
	}()
	return server.Run(ctx, server.Options{Config: config, Bug: bug, Log: os.Stderr, Control: control, Answers: os.Stdout})
}

// setup describes an ensemble. One voter and no observer is a standalone server.
type setup struct {
	voters, observers int
	apache            bool
	bug               string
	config            string // more lines for zoo.cfg
}

type ensemble []*node

// node is a server's process, ours or Apache's.
type node struct {
	setup
	t            testing.TB
	dir, address string

	cmd     *exec.Cmd
	control io.WriteCloser
	answers *bufio.Scanner
}

var portsTaken atomic.Int32

// freePort stays below the ports of outgoing connections, one of which could
// otherwise take a server's port while it restarts.
func freePort() int {
	for {
		port := 10000 + (os.Getpid()*211+int(portsTaken.Add(1)))%10000
		if l, err := net.Listen("tcp", fmt.Sprint("127.0.0.1:", port)); err == nil {
			l.Close()
			return port
		}
	}
}

func must[T any](t testing.TB, v T, err error) T {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
	return v
}

func check(t testing.TB, err error) {
	t.Helper()
	must(t, 0, err)
}

// prepare writes each server's folder, and starts nothing.
func prepare(t testing.TB, s setup) ensemble {
	if s.apache {
		testenv.Need(t, testenv.Apache)
	}
	size, members := s.voters+s.observers, ""
	for i := 0; i < size && size > 1; i++ {
		role := "participant"
		if i >= s.voters {
			role = "observer"
		}
		members += fmt.Sprintf("server.%d=127.0.0.1:%d:%d:%s\n", i+1, freePort(), freePort(), role)
	}
	var e ensemble
	for i := range size {
		port := freePort()
		n := &node{setup: s, t: t, dir: t.TempDir(), address: fmt.Sprint("127.0.0.1:", port)}
		config := fmt.Sprintf("tickTime=200\ninitLimit=100\nsyncLimit=50\nmaxSessionTimeout=120000\nmaxClientCnxns=0\n"+
			"admin.enableServer=false\n4lw.commands.whitelist=*\nclientPortAddress=127.0.0.1\nclientPort=%d\ndataDir=%s\n%s%s\n", port, n.dir, members, s.config)
		check(t, os.WriteFile(n.path("zoo.cfg"), []byte(config), 0o644))
		check(t, os.WriteFile(n.path("myid"), []byte(strconv.Itoa(i+1)), 0o644))
		t.Cleanup(n.finish)
		e = append(e, n)
	}
	return e
}

// launch starts an ensemble and waits until every server serves.
func launch(t testing.TB, s setup) ensemble {
	testenv.Slow(t)
	e := prepare(t, s)
	e.start()
	return e
}

func (e ensemble) start() {
	for _, n := range e {
		n.start()
	}
	for _, n := range e {
		eventually(n.t, n.address+" serves", func() bool { return n.mode() != "" })
	}
}

func (e ensemble) addresses() string {
	var all []string
	for _, n := range e {
		all = append(all, n.address)
	}
	return strings.Join(all, ",")
}

func (e ensemble) inMode(mode string) (found ensemble) {
	for _, n := range e {
		if n.mode() == mode {
			found = append(found, n)
		}
	}
	return found
}

func (e ensemble) leader() *node {
	var leaders ensemble
	eventually(e[0].t, "one server leads", func() bool {
		leaders = e.inMode("leader")
		return len(leaders) == 1
	})
	return leaders[0]
}

func (n *node) path(name ...string) string { return filepath.Join(append([]string{n.dir}, name...)...) }

func (n *node) start() {
	n.cmd = exec.Command(os.Args[0], serveArgument, n.path("zoo.cfg"), n.bug)
	n.cmd.Env = append(os.Environ(), "GORACE=atexit_sleep_ms=0") // Or each server takes a second to end.
	if n.apache {
		n.cmd = exec.Command("java", "-Xmx256m", "-Dznode.container.checkIntervalMs=86400000", "-cp", apacheClassPath,
			"org.apache.zookeeper.server.quorum.QuorumPeerMain", n.path("zoo.cfg"))
	}
	log, err := os.OpenFile(n.path("log"), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o644)
	check(n.t, err)
	defer log.Close()
	n.cmd.Stderr = log
	n.control, err = n.cmd.StdinPipe()
	check(n.t, err)
	answers, err := n.cmd.StdoutPipe()
	check(n.t, err)
	n.answers = bufio.NewScanner(answers)
	check(n.t, n.cmd.Start())
}

func (n *node) kill() {
	_ = n.cmd.Process.Kill()
	_ = n.cmd.Wait()
}

// stop ends the server in good order, if it has one.
func (n *node) stop() {
	switch {
	case n.cmd == nil || n.cmd.ProcessState != nil:
	case n.apache:
		n.kill()
	default:
		n.control.Close()
		if err := n.cmd.Wait(); err != nil {
			n.t.Errorf("%s ended with %v", n.address, err)
		}
	}
}

func (n *node) finish() {
	n.stop()
	log := n.log()
	if strings.Contains(log, "DATA RACE") {
		n.t.Errorf("%s has a data race", n.address)
	}
	if n.t.Failed() {
		n.t.Logf("the log of %s ends:\n%s", n.address, log[max(0, len(log)-3000):])
	}
}

func (n *node) log() string {
	log, _ := os.ReadFile(n.path("log"))
	return string(log)
}

// tell sends a line of control and returns its answer.
func (n *node) tell(command string) string {
	_, err := fmt.Fprintln(n.control, command)
	check(n.t, err)
	n.answers.Scan()
	return n.answers.Text()
}

func (n *node) word(word string) string {
	answer, _ := wire.DialWord(bounded(n.t), n.address, word)
	return answer
}

// field returns the rest of the line of text that starts with name.
func field(text, name string) string {
	_, rest, _ := strings.Cut("\n"+text, "\n"+name)
	value, _, _ := strings.Cut(rest, "\n")
	return strings.TrimSpace(value)
}

// mode soon gives up, since Apache may never close a connection that came while it was starting.
func (n *node) mode() string {
	ctx, cancel := context.WithTimeout(n.t.Context(), 3*time.Second)
	defer cancel()
	answer, _ := wire.DialWord(ctx, n.address, "srvr")
	return field(answer, "Mode:")
}

func bounded(t testing.TB) context.Context {
	ctx, cancel := context.WithTimeout(t.Context(), patience)
	t.Cleanup(cancel)
	return ctx
}

func eventually(t testing.TB, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(patience); !holds(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting until %s", what)
		}
	}
}

// client fails its test when the connection is lost.
type client struct {
	*wire.Client
	t testing.TB
}

func (n *node) connect() client { return n.connectAs(wire.ConnectRequest{TimeoutMs: 120_000}) }

func (n *node) connectAs(hello wire.ConnectRequest) client {
	n.t.Helper()
	c := client{t: n.t}
	eventually(n.t, n.address+" takes a client", func() bool {
		c.Client, _ = wire.Dial(bounded(n.t), n.address, hello)
		return c.Client != nil
	})
	n.t.Cleanup(c.Close)
	return c
}

func (c client) do(req wire.Request) wire.Reply {
	c.t.Helper()
	ctx, cancel := context.WithTimeout(c.t.Context(), patience)
	defer cancel()
	reply, err := c.Do(ctx, req)
	return must(c.t, reply, err)
}

func (c client) want(code wire.Code, req wire.Request) wire.Reply {
	c.t.Helper()
	reply := c.do(req)
	if reply.Err != code {
		c.t.Fatalf("%v %s gave %v, want %v", req.Op, req.Path, reply.Err, code)
	}
	return reply
}

func (c client) ok(req wire.Request) wire.Reply {
	c.t.Helper()
	return c.want(wire.OK, req)
}

func (c client) awaitGone(path string) {
	c.t.Helper()
	eventually(c.t, path+" is gone", func() bool { return c.do(get(path)).Err == wire.NoNode })
}

func create(path string, mode wire.Mode) wire.Request {
	return wire.Request{Op: wire.OpCreate, Path: path, Mode: mode, ACL: wire.OpenACL()}
}

func get(path string) wire.Request { return wire.Request{Op: wire.OpGetData, Path: path} }

func set(path string, data []byte) wire.Request {
	return wire.Request{Op: wire.OpSetData, Path: path, Data: data, Version: wire.AnyVersion}
}
