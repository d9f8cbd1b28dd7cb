package tap_test

import (
	"testing"

	et "github.com/zkchaos/zkchaos/cluster/internal/ensembletest"
	"github.com/zkchaos/zkchaos/cluster/internal/link"
	"github.com/zkchaos/zkchaos/cluster/internal/tap"
	"github.com/zkchaos/zkchaos/history"
	"github.com/zkchaos/zkchaos/internal/wire"
)

func deliversThenCuts(f *fixture) {
	client := f.client()
	trap, fired := f.arm(history.Reply, "create")
	f.do(client, create(f.root+"-elsewhere"))
	f.expect("request create delivered", "reply create delivered")
	trapped := client.Send(wire.Request{Op: wire.OpCreateContainer, Mode: wire.Container, Path: f.root + "/a", ACL: wire.OpenACL()})
	f.same(<-fired, "the reply to createContainer "+f.root+"/a (OK), from s1")
	later := client.Send(exists(f.root))
	f.expect("request createContainer delivered", "reply createContainer held", "request exists held")

	f.same([]bool{trap.Deliver(), trap.Drop(), trap.Disconnect()}, []bool{true, false, true})
	f.answered(trapped, true)
	f.answered(later, false)
	again := f.connectAside()
	f.expect("settle delivered reply", "close fault", "connect", "handshake held")

	f.rules(history.Rule{From: "c", To: "s1", Stall: true})
	trap.Finish()
	et.Eventually(f, "the waiting connection to stall", func() bool { return f.network.Totals("").Stalled == 1 })
	f.rules()
	et.Must(f, <-again)
}

func deliversARequestThenCuts(f *fixture) {
	trap, fired := f.arm(history.Request, "create")
	f.rules(history.Rule{From: "c", To: "s1", DelayMS: 20})
	call := f.client().Send(wire.Request{Op: wire.OpMulti, Ops: []wire.Request{create(f.root + "/a")}})
	<-fired
	trap.Deliver()
	trap.Disconnect()
	trap.Finish()
	f.answered(call, false)
	witness := f.connect(f.server)
	et.Eventually(f, "the node", func() bool { return f.do(witness, exists(f.root+"/a")).Err == wire.OK })
}

func dropsThenRefuses(f *fixture) {
	trap, fired := f.arm(history.Reply, tap.Any)
	client := f.client()
	f.do(client, wire.Request{Op: wire.OpPing})
	call := client.Send(exists(f.root))
	<-fired
	trap.Drop()
	trap.Disconnect()
	f.answered(call, false)
	again := f.connectAside()
	f.expect("request ping delivered", "reply ping delivered", "request exists delivered", "reply exists held",
		"settle dropped reply", "close fault", "connect", "handshake held")
	f.rules(history.Rule{From: "c", To: "s1", Refuse: true})
	trap.Finish()
	f.expect("close fault")
	if <-again == nil {
		f.Error("a connection slipped through before the refusal")
	}
}

func trapsWhateverComesNext(f *fixture) {
	client := f.client()
	for _, request := range []wire.Request{{Op: wire.OpPing}, exists("/")} {
		trap, fired := f.arm(history.Request, tap.Next)
		call := client.Send(request)
		<-fired
		trap.Finish()
		f.answered(call, true)
	}
	f.expect("request ping held", "settle delivered request", "reply ping delivered", "request exists held")
}

func firesTrapsInTurn(f *fixture) {
	client := f.client()
	disarmed, _ := f.arm(history.Request, tap.Any)
	disarmed.Finish()
	first, _ := f.arm(history.Request, "exists")
	second, fired := f.arm(history.Request, "getChildren")
	client.Send(exists(f.root))
	call := client.Send(wire.Request{Op: wire.OpGetChildren2, Path: f.root})
	f.expect("request exists held", "request getChildren2 held")
	first.Finish()
	<-fired
	f.expect("settle delivered request", "reply exists held")
	second.Finish()
	f.expect("settle delivered request", "settle delivered reply", "reply getChildren2 delivered")
	f.answered(call, true)
}

func skipsFramesThatAnotherTrapCaught(f *fixture) {
	client := f.client()
	first, _ := f.arm(history.Request, "exists")
	third, err := f.Arm(tap.Trap{Frame: history.Request, Op: "exists", Skip: 2}, func(string) {})
	et.Must(f, err)
	defer third.Finish()
	client.Send(exists(f.root))
	f.expect("request exists held")
	first.Finish()
	f.expect("settle delivered request", "reply exists delivered")
	f.do(client, exists(f.root))
	client.Send(exists(f.root))
	f.expect("request exists delivered", "reply exists delivered", "request exists held")
}

func trapsANotification(f *fixture) {
	client := f.client()
	trap, fired := f.arm(history.Notification, history.Created)
	f.do(client, wire.Request{Op: wire.OpExists, Path: f.root + "/a", Watch: true})
	f.do(f.connect(f.server), create(f.root+"/a"))
	<-fired
	trap.Drop()
	trap.Finish()
	f.do(client, exists(f.root))
	f.same(len(client.Events()), 0)
}

func holdsTheServersClose(f *fixture) {
	trap, fired := f.arm(history.Reply, "closeSession")
	call := f.client().Send(wire.Request{Op: wire.OpCloseSession})
	<-fired
	f.connect(f.server) // By now the server has closed its end.
	trap.Finish()
	f.expect("request closeSession delivered", "reply closeSession held", "settle delivered reply", "close server")
	f.answered(call, true)
}

func TestArmRefusesATrapThatCannotFire(t *testing.T) {
	idle := tap.New(link.New("c", link.Kernel{}), nil)
	for _, trap := range []tap.Trap{{Frame: history.Close, Op: tap.Any}, {Frame: history.Reply, Op: "craete"}, {Frame: history.Notification, Op: "create"}} {
		if _, err := idle.Arm(trap, nil); err == nil {
			t.Errorf("%+v was armed", trap)
		}
	}
}
