package wire_test

import (
	"context"
	"errors"
	"net"
	"slices"
	"testing"

	"github.com/zkchaos/zkchaos/internal/wire"
)

// scripted returns a connection to a server that answers its nth frame with answers[n], then hangs up.
func scripted(answers ...[]byte) net.Conn {
	near, far := net.Pipe()
	go func() {
		defer far.Close()
		for _, answer := range answers {
			if _, err := wire.ReadFrame(far, nil, wire.MaxRequest); err != nil {
				return
			}
			if answer != nil {
				_, _ = far.Write(answer)
			}
		}
	}()
	return near
}

func frames(replies ...wire.Reply) (out []byte) {
	for _, reply := range replies {
		out = reply.AppendFrame(out)
	}
	return out
}

func TestClientPipelinesAndFailsWhatIsLeftUnanswered(t *testing.T) {
	hello := wire.ConnectReply{TimeoutMs: 4000, Session: 7, Password: []byte("secret")}
	notification := wire.Notification(wire.NodeCreated, "/a")
	c, err := wire.Connect(t.Context(), scripted(hello.AppendFrame(nil), nil, nil,
		frames(wire.Reply{Xid: wire.XidAuth}, notification, wire.Reply{Xid: 1, Zxid: 9, Op: wire.OpSync, Path: "/a"})), wire.ConnectRequest{})
	if err != nil {
		t.Fatal(err)
	}
	defer c.Close()
	answered, lost, auth := c.Send(wire.Request{Op: wire.OpSync}), c.Send(wire.Request{Op: wire.OpSync}), c.Send(wire.Request{Op: wire.OpAuth})
	if _, err := auth.Wait(t.Context()); err != nil {
		t.Errorf("auth, which overtook, gave %v", err)
	}
	if reply, err := answered.Wait(t.Context()); err != nil || reply.Path != "/a" {
		t.Errorf("the first call gave %+v, %v", reply, err)
	}
	if events := c.Events(); !slices.Equal(events, []wire.Event{notification.Event}) {
		t.Errorf("the events are %v", events)
	}
	if _, err := lost.Wait(t.Context()); err == nil {
		t.Error("a call that was never answered succeeded")
	}
	if _, err := c.Do(t.Context(), wire.Request{Op: wire.OpPing}); err == nil {
		t.Error("a call on a lost connection succeeded")
	}
	if resume := c.Resume(); resume.Session != 7 || resume.LastZxid != 9 || string(resume.Password) != "secret" {
		t.Errorf("Resume gives %+v", resume)
	}
}

func TestConnectTellsExpiryFromSilence(t *testing.T) {
	if _, err := wire.Connect(t.Context(), scripted(new(wire.ConnectReply).AppendFrame(nil)), wire.ConnectRequest{}); !errors.Is(err, wire.ErrExpired) {
		t.Errorf("a refusal gave %v", err)
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := wire.Connect(ctx, scripted(nil, nil), wire.ConnectRequest{}); !errors.Is(err, context.Canceled) {
		t.Errorf("silence gave %v", err)
	}
}
