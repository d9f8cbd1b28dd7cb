package replica

import (
	"bytes"

	"github.com/zkchaos/zkchaos/internal/wire"
)

// kind says what an envelope asks for. Logs store these numbers.
type kind int32

const (
	// These become entries.
	kindWrite kind = iota + 1 // body: the client's request
	kindOpen                  // body: the session's password
	kindClose
	kindReap // body: the node's path

	// These get an answer.
	kindSync
	kindAttach // body: the password that the client gave

	kindTouch // body: sessions and their timeouts
)

// envelope is what servers pass to the leader, and what the leader proposes or answers.
type envelope struct {
	kind kind
	// timeMs and refusal are the leader's to fill in.
	timeMs  int64
	refusal wire.Code

	conn              int64 // where the request came in; zero for the leader's own
	session           int64
	timeoutMs         int32
	skipACL, allowTTL bool
	identities        []byte
	body              []byte
}

func (e *envelope) encode() []byte {
	const fixedSize = 46
	out := make([]byte, 0, fixedSize+len(e.identities)+len(e.body))
	out = wire.AppendInt64(wire.AppendInt64(e.appendHead(out), e.conn), e.session)
	out = wire.AppendBool(wire.AppendBool(wire.AppendInt32(out, e.timeoutMs), e.skipACL), e.allowTTL)
	return wire.AppendBytes(wire.AppendBytes(out, e.identities), e.body)
}

func (e *envelope) appendHead(out []byte) []byte {
	return wire.AppendInt32(wire.AppendInt64(wire.AppendInt32(out, int32(e.kind)), e.timeMs), int32(e.refusal))
}

// stamp rewrites the leader's fields in encoded, which e was decoded from.
func (e *envelope) stamp(encoded []byte) []byte {
	e.appendHead(encoded[:0])
	return encoded
}

// decodeEnvelope gives a zero kind if data is malformed or empty.
func decodeEnvelope(data []byte) envelope {
	d := wire.NewDecoder(data)
	e := envelope{
		kind: kind(d.Int32()), timeMs: d.Int64(), refusal: wire.Code(d.Int32()), conn: d.Int64(), session: d.Int64(),
		timeoutMs: d.Int32(), skipACL: d.Bool(), allowTTL: d.Bool(), identities: d.Bytes(), body: d.Bytes(),
	}
	if d.Err() != nil {
		return envelope{}
	}
	return e
}

// identityCache saves decoding the same identities for write after write.
type identityCache struct {
	encoded []byte
	decoded []wire.Identity
}

func (c *identityCache) decode(encoded []byte) []wire.Identity {
	if !bytes.Equal(encoded, c.encoded) {
		c.encoded, c.decoded = bytes.Clone(encoded), wire.List(wire.NewDecoder(encoded), (*wire.Decoder).Identity)
	}
	return c.decoded
}
