// Package wire encodes and decodes ZooKeeper's client protocol, in both
// directions, and has a raw client that does nothing by itself.
//
// A frame is a 32-bit length and a payload. The first payload in each
// direction is a handshake; after it a client sends a [Request] a frame and a
// server sends a [Reply] or a notification. AppendFrame methods write the length
// too, and Decode methods take the payload alone. Decoding never panics, and
// decoded byte slices share memory with the payload.
package wire

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"slices"
)

const (
	// MaxRequest is the largest payload that a server accepts: the default of
	// Apache's jute.maxbuffer.
	MaxRequest = 0xfffff
	// MaxReply is the largest payload that this package's client accepts. Servers
	// do not bound their replies: a list of children can exceed MaxRequest.
	MaxReply = 64 << 20
	// LengthSize is the size of the length that starts a frame.
	LengthSize = 4
)

// ErrFrameSize reports a frame whose length is negative or past the limit.
var ErrFrameSize = errors.New("frame length out of range")

// ReadFrame reads one frame of at most limit bytes and returns its payload,
// which reuses buf if that is large enough. The error is io.EOF only between frames.
func ReadFrame(r io.Reader, buf []byte, limit int) ([]byte, error) {
	buf = slices.Grow(buf[:0], LengthSize)[:LengthSize]
	if _, err := io.ReadFull(r, buf); err != nil {
		return nil, err
	}
	size := int(int32(binary.BigEndian.Uint32(buf)))
	if size < 0 || size > limit {
		return nil, fmt.Errorf("%w: %d, and the limit is %d", ErrFrameSize, size, limit)
	}
	buf = slices.Grow(buf[:0], size)[:size]
	if _, err := io.ReadFull(r, buf); err != nil {
		if errors.Is(err, io.EOF) {
			err = io.ErrUnexpectedEOF
		}
		return nil, err
	}
	return buf, nil
}

// AppendFrame appends payload as a frame.
func AppendFrame(dst, payload []byte) []byte {
	return append(AppendInt32(dst, int32(len(payload))), payload...)
}

// BeginFrame leaves room for a frame's length. Append the payload, then pass
// start to EndFrame.
func BeginFrame(dst []byte) (out []byte, start int) {
	return AppendInt32(dst, 0), len(dst)
}

// EndFrame fills in the length of the frame that BeginFrame began at start.
func EndFrame(dst []byte, start int) []byte {
	binary.BigEndian.PutUint32(dst[start:], uint32(len(dst)-start-LengthSize))
	return dst
}
