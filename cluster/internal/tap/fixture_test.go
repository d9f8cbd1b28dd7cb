package tap_test

import (
	"fmt"
	"strings"
	"testing"

	"go.uber.org/goleak"

	et "github.com/zkchaos/zkchaos/cluster/internal/ensembletest"
	"github.com/zkchaos/zkchaos/cluster/internal/link"
	"github.com/zkchaos/zkchaos/cluster/internal/probe"
	"github.com/zkchaos/zkchaos/cluster/internal/tap"
	"github.com/zkchaos/zkchaos/history"
	"github.com/zkchaos/zkchaos/internal/machine"
	"github.com/zkchaos/zkchaos/internal/wire"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// fixture is the tap of client c in front of server s1, and a subtree of the test's own.
type fixture struct {
	testing.TB
	*tap.Tap
	network         *link.Network
	server, address string
	root            string
	log             et.Log
	told            int // how many events the test has checked
}

func startServer(t testing.TB, kind et.Kind) string {
	address := et.Start(t, kind, 1)[0].Address
	et.Must(t, probe.New(machine.OS{}, []probe.Server{{Name: "s1", Address: address}}, func(history.Event) {}).AwaitWrite(et.Context(t), "s1"))
	return address
}

func newFixture(t testing.TB, server string, emit func(history.Event)) *fixture {
	f := &fixture{TB: t, network: link.New("c", link.Kernel{}), server: server, root: "/" + strings.ReplaceAll(t.Name(), "/", "-")}
	if emit == nil {
		emit = f.log.Emit
	}
	f.Tap = tap.New(f.network, emit)
	t.Cleanup(func() { f.Close(); f.network.Close() })
	l := et.Listen(t, f.network, "s1")
	f.address = l.Addr()
	f.Serve(l, server)
	f.do(f.connect(server), create(f.root))
	return f
}

func create(path string) wire.Request {
	return wire.Request{Op: wire.OpCreate, Path: path, ACL: wire.OpenACL()}
}

func exists(path string) wire.Request { return wire.Request{Op: wire.OpExists, Path: path} }

func (f *fixture) dial(address string) (*wire.Client, error) {
	return wire.Dial(et.Context(f), address, wire.ConnectRequest{TimeoutMs: 4000})
}

func (f *fixture) connect(address string) *wire.Client {
	client, err := f.dial(address)
	et.Must(f, err)
	f.Cleanup(client.Close)
	return client
}

// client connects through the tap.
func (f *fixture) client() *wire.Client {
	client := f.connect(f.address)
	f.expect("connect", "handshake delivered", "session delivered")
	return client
}

// connectAside connects through the tap without waiting, and reports how that ends.
func (f *fixture) connectAside() <-chan error {
	done := make(chan error, 1)
	go func() {
		client, err := f.dial(f.address)
		if err == nil {
			f.Cleanup(client.Close)
		}
		done <- err
	}()
	return done
}

func (f *fixture) do(client *wire.Client, request wire.Request) wire.Reply {
	f.Helper()
	reply, err := client.Do(et.Context(f), request)
	et.Must(f, err)
	return reply
}

func (f *fixture) answered(call *wire.Call, want bool) {
	f.Helper()
	if _, err := call.Wait(et.Context(f)); (err == nil) != want {
		f.Fatalf("the call ended with %v; want an answer: %v", err, want)
	}
}

func (f *fixture) rules(rules ...history.Rule) { et.Must(f, f.network.SetRules(rules)) }

// expect waits for the next events, which must read "kind op fate cause" as given.
func (f *fixture) expect(want ...string) []history.Event {
	f.Helper()
	et.Eventually(f, fmt.Sprint(want), func() bool { return len(f.log.Events()) >= f.told+len(want) })
	events := f.log.Events()[f.told:][:len(want)]
	f.told += len(want)
	for i, e := range events {
		if got := strings.Join(strings.Fields(fmt.Sprint(e.Kind, " ", e.Op, " ", e.Fate, " ", e.Cause)), " "); got != want[i] {
			f.Fatalf("event %d is %q; want %q", i, got, want)
		}
	}
	return events
}

func (f *fixture) arm(frame history.Kind, op string) (*tap.Armed, <-chan string) {
	fired := make(chan string, 1)
	armed, err := f.Arm(tap.Trap{Frame: frame, Op: op, Under: f.root}, func(description string) { fired <- description })
	et.Must(f, err)
	return armed, fired
}
