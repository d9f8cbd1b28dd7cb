package frames_test

import (
	"bytes"
	"reflect"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/zkchaos/zkchaos/cluster/internal/frames"
	"github.com/zkchaos/zkchaos/history"
	"github.com/zkchaos/zkchaos/internal/wire"
)

func TestEveryBytePassesHoweverTheStreamIsCut(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		stream := new(wire.ConnectRequest).AppendFrame(nil)
		for _, junk := range rapid.SliceOf(rapid.SliceOf(rapid.Byte())).Draw(t, "frames") {
			stream = wire.AppendFrame(stream, junk)
			stream = (&wire.Request{Xid: 1, Op: wire.OpSetData, Path: "/a", Data: junk}).AppendFrame(stream)
		}
		stream = append(stream, rapid.SampledFrom([]string{"", "not a frame"}).Draw(t, "tail")...)
		feed := func(size func(left int) int) (passed []byte, events []history.Event) {
			var d frames.Decoder
			for rest := stream; len(rest) > 0; {
				piece := bytes.Clone(rest[:size(len(rest))])
				rest = rest[len(piece):]
				d.Feed(frames.ToServer, piece, func(f *frames.Frame) {
					if passed = append(passed, f.Bytes...); f.Event.Kind != "" {
						events = append(events, f.Event)
					}
				})
				clear(piece)
			}
			return passed, events
		}
		_, want := feed(func(left int) int { return left })
		passed, got := feed(func(left int) int { return rapid.IntRange(1, left).Draw(t, "cut") })
		if !bytes.Equal(passed, stream) || !reflect.DeepEqual(got, want) {
			t.Fatalf("passed %q of %q, with events %v for %v", passed, stream, got, want)
		}
	})
}

func TestDataIsTextOrADigest(t *testing.T) {
	longest := strings.Repeat("x", history.MaxData)
	for data, digest := range map[string]bool{"": false, "é": false, longest: false, longest + "x": true, "\xff": true} {
		if got := frames.Data([]byte(data)); strings.HasPrefix(got, "sha256:") != digest || !digest && got != data {
			t.Errorf("Data(%q) = %q", data, got)
		}
	}
}

func TestOfAnAccessListOnlyWhetherAllMayReadIsKept(t *testing.T) {
	anyone, owner := wire.OpenACL()[0].Identity, wire.Identity{Scheme: "digest", ID: "owner:secret"}
	var d frames.Decoder
	d.Feed(frames.ToServer, new(wire.ConnectRequest).AppendFrame(nil), func(*frames.Frame) {})
	for restricted, acl := range map[bool][]wire.ACL{
		false: {{Perms: wire.PermAdmin, Identity: owner}, {Perms: wire.PermRead, Identity: anyone}},
		true:  {{Perms: wire.PermRead, Identity: owner}, {Perms: wire.PermAdmin, Identity: anyone}},
	} {
		for _, op := range []wire.Op{wire.OpCreate, wire.OpSetACL} {
			var got history.Call
			d.Feed(frames.ToServer, (&wire.Request{Xid: 1, Op: op, Path: "/a", ACL: acl, Version: wire.AnyVersion}).AppendFrame(nil), func(f *frames.Frame) { got = f.Event.Call })
			if want := (history.Call{Op: op.String(), Path: "/a", Restricted: restricted}); !reflect.DeepEqual(got, want) {
				t.Errorf("got %+v, want %+v", got, want)
			}
		}
	}
}
