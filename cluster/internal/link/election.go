package link

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"io"

	"github.com/zkchaos/zkchaos/internal/wire"
)

// Apache's election handshake is a version, the sender's id, and its address behind a length.
const (
	electionV1       = -65536
	electionV2       = -65535 // allows several addresses
	versionSize      = 8
	addressOffset    = versionSize + 8
	maxAddressLength = 2048
)

// redirected is the stream with callback for the address in Apache's election handshake. Any other
// stream is unchanged, and it never waits for more than a byte past what looks like that handshake.
func redirected(stream io.Reader, callback string) io.Reader {
	src := bufio.NewReader(stream)
	v1, v2 := wire.AppendInt64(nil, electionV1), wire.AppendInt64(nil, electionV2)
	for size := 1; size <= versionSize; size++ {
		start, err := src.Peek(size)
		if err != nil || !bytes.HasPrefix(v1, start) && !bytes.HasPrefix(v2, start) {
			return src
		}
	}
	const headSize = addressOffset + wire.LengthSize
	head, err := src.Peek(headSize)
	if err != nil {
		return src
	}
	length := binary.BigEndian.Uint32(head[addressOffset:])
	if length > maxAddressLength {
		return src
	}
	rewritten := wire.AppendString(bytes.Clone(head[:addressOffset]), callback)
	if _, err := src.Discard(headSize + int(length)); err != nil {
		return src
	}
	return io.MultiReader(bytes.NewReader(rewritten), src)
}
