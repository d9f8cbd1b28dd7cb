package wire_test

import (
	"bytes"
	"encoding/hex"
	"errors"
	"io"
	"reflect"
	"strings"
	"testing"

	"github.com/zkchaos/zkchaos/internal/wire"
)

var (
	stat = wire.Stat{Czxid: 1, Mzxid: 2, Ctime: 3, Mtime: 4, Version: 5, Cversion: 6, Aversion: 7, EphemeralOwner: 8, DataLength: 9, NumChildren: 10, Pzxid: 11}

	requests = []wire.Request{
		{Xid: 1, Op: wire.OpCreate, Path: "/a", Data: []byte{}, ACL: wire.OpenACL(), Mode: wire.EphemeralSequential},
		{Op: wire.OpCreateTTL, Path: "/a", Mode: wire.PersistentWithTTL, TTLMs: 5},
		{Op: wire.OpDelete, Path: "/a", Version: 3},
		{Op: wire.OpGetChildren2, Path: "/a", Watch: true},
		{Op: wire.OpSetData, Path: "/é", Data: []byte("x"), Version: -1},
		{Op: wire.OpSetACL, Path: "/a", ACL: wire.OpenACL(), Version: 2},
		{Op: wire.OpSync, Path: "/a"},
		{Op: wire.OpAddWatch, Path: "/a", WatchKind: wire.AddRecursive},
		{Xid: wire.XidAuth, Op: wire.OpAuth, Scheme: "digest", Data: []byte("a:b")},
		{Op: wire.OpSetWatches, Watches: &wire.Watches{RelativeZxid: 9, Data: []string{"/a"}, Child: []string{"/b", "/c"}}},
		{Op: wire.OpSetWatches2, Watches: &wire.Watches{Exist: []string{"/a"}, Persistent: []string{"/b"}, Recursive: []string{"/c"}}},
		{Op: wire.OpMulti, Ops: []wire.Request{{Op: wire.OpCheck, Path: "/a", Version: 1}, {Op: wire.OpDelete, Path: "/a"}}},
		{Xid: wire.XidPing, Op: wire.OpPing},
	}

	replies = []wire.Reply{
		{Xid: 1, Zxid: 2, Op: wire.OpCreate, Path: "/a"},
		{Op: wire.OpCreate2, Path: "/a", Stat: stat},
		{Op: wire.OpGetData, Data: []byte("x"), Stat: stat},
		{Op: wire.OpGetData, Err: wire.NoNode},
		{Op: wire.OpGetACL, ACL: wire.OpenACL(), Stat: stat},
		{Op: wire.OpGetChildren, Children: []string{"a", "b"}},
		{Op: wire.OpGetAllChildrenNumber, Count: 4},
		{Op: wire.OpWhoAmI, Identities: []wire.Identity{{Scheme: "ip", ID: "127.0.0.1"}}},
		{Op: wire.OpMulti, Results: []wire.Reply{{Op: wire.OpSetData, Stat: stat}, {Op: wire.OpDelete}}},
		{Op: wire.OpMulti, Results: []wire.Reply{{Op: wire.OpError}, {Op: wire.OpError, Err: wire.BadVersion}}},
		wire.Notification(wire.NodeDeleted, "/a"),
	}
)

// roundTrip checks that frame decodes to want, and that no shorter payload decodes at all.
func roundTrip[T any](t *testing.T, want T, frame []byte, decode func(*T, []byte) error) {
	t.Helper()
	payload, err := wire.ReadFrame(bytes.NewReader(frame), nil, wire.MaxRequest)
	var got T
	if err := errors.Join(err, decode(&got, payload)); err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("%+v came back as %+v, %v", want, got, err)
	}
	for size := range payload {
		if err := decode(&got, payload[:size]); !errors.Is(err, wire.ErrMalformed) {
			t.Errorf("the first %d bytes of %+v gave %v", size, want, err)
		}
	}
}

func TestRecordsSurviveARoundTrip(t *testing.T) {
	for _, req := range requests {
		roundTrip(t, req, req.AppendFrame(nil), (*wire.Request).Decode)
	}
	for _, reply := range replies {
		roundTrip(t, reply, reply.AppendFrame(nil), func(r *wire.Reply, payload []byte) error { return r.Decode(payload, reply.Op) })
	}
	hello := wire.ConnectRequest{LastZxid: 1, TimeoutMs: 2, Session: 3, Password: []byte("secret")}
	roundTrip(t, hello, hello.AppendFrame(nil), (*wire.ConnectRequest).Decode)
	answer := wire.ConnectReply{TimeoutMs: 2, Session: 3, Password: []byte("secret")}
	roundTrip(t, answer, answer.AppendFrame(nil), (*wire.ConnectReply).Decode)
}

func TestBytesOnTheWire(t *testing.T) {
	notification := wire.Notification(wire.NodeDeleted, "/a")
	for want, frame := range map[string][]byte{
		"0000000f 00000007 00000004 00000002 2f61 01":                                 (&wire.Request{Xid: 7, Op: wire.OpGetData, Path: "/a", Watch: true}).AppendFrame(nil),
		"0000001e ffffffff ffffffffffffffff 00000000 00000002 00000003 00000002 2f61": notification.AppendFrame(nil),
		"00000015 00000000 00000fa0 0000000000000009 00000000 01":                     (&wire.ConnectReply{TimeoutMs: 4000, Session: 9, Password: []byte{}, HasReadOnly: true, ReadOnly: true}).AppendFrame(nil),
	} {
		if got := hex.EncodeToString(frame); got != strings.ReplaceAll(want, " ", "") {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestReadFrameErrors(t *testing.T) {
	for input, want := range map[string]error{
		"": io.EOF, "\x00\x00": io.ErrUnexpectedEOF, "\x00\x00\x00\x02": io.ErrUnexpectedEOF,
		"\x00\x10\x00\x00": wire.ErrFrameSize, "\xff\xff\xff\xff": wire.ErrFrameSize, "ruok": wire.ErrFrameSize,
	} {
		if _, err := wire.ReadFrame(strings.NewReader(input), nil, wire.MaxRequest); !errors.Is(err, want) {
			t.Errorf("%q gave %v, want %v", input, err, want)
		}
	}
}

func TestFailureOfAMultiIsItsFirstRefusal(t *testing.T) {
	reply := wire.Reply{Op: wire.OpMulti, Results: []wire.Reply{{}, {Err: wire.NoNode}, {Err: wire.RuntimeInconsistency}}}
	if got := reply.Failure(); got != wire.NoNode {
		t.Errorf("got %v", got)
	}
}

// FuzzDecode checks that no payload panics, and that whatever decodes encodes to the same record.
func FuzzDecode(f *testing.F) {
	for _, req := range requests {
		f.Add(req.AppendFrame(nil)[wire.LengthSize:], int32(req.Op))
	}
	for _, reply := range replies {
		f.Add(reply.AppendFrame(nil)[wire.LengthSize:], int32(reply.Op))
	}
	f.Fuzz(func(t *testing.T, payload []byte, op int32) {
		if req := new(wire.Request); req.Decode(payload) == nil {
			again := new(wire.Request)
			if err := again.Decode(req.AppendFrame(nil)[wire.LengthSize:]); err != nil || !reflect.DeepEqual(req, again) {
				t.Errorf("%+v came back as %+v, %v", req, again, err)
			}
		}
		_ = new(wire.Reply).Decode(payload, wire.Op(op))
		_ = new(wire.ConnectRequest).Decode(payload)
		_ = new(wire.ConnectReply).Decode(payload)
	})
}
