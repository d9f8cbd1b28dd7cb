package quorum

import (
	"encoding/binary"
	"io"
	"slices"
)

// stream copies one direction of a connection, and lets its bytes be read before they go on.
// What has been passed is written only when the stream would wait, so that packets that came together stay together.
type stream struct {
	dst io.Writer
	src io.Reader

	buffer          []byte
	written, passed int // offsets in buffer
	err             error
}

// peek returns the next size bytes, or nil if the stream ends first.
func (s *stream) peek(size int) []byte {
	for len(s.buffer)-s.passed < size {
		if !s.fill() {
			return nil
		}
	}
	return s.buffer[s.passed:][:size]
}

// ahead returns what has arrived and not been passed.
func (s *stream) ahead() []byte { return s.buffer[s.passed:] }

func (s *stream) fill() bool {
	if s.flush(); s.err != nil {
		return false
	}
	if s.passed > 0 {
		s.buffer = s.buffer[:copy(s.buffer, s.ahead())]
		s.written, s.passed = 0, 0
	}
	if len(s.buffer) == cap(s.buffer) {
		s.buffer = slices.Grow(s.buffer, len(s.buffer))
	}
	size, err := s.src.Read(s.buffer[len(s.buffer):cap(s.buffer)])
	s.buffer = s.buffer[:len(s.buffer)+size]
	if size == 0 {
		s.err = err
	}
	return s.err == nil
}

// startsWith waits for no byte past the first that differs, so that it holds up no other protocol.
func (s *stream) startsWith(prefix string) bool {
	for i := range len(prefix) {
		if start := s.peek(i + 1); start == nil || start[i] != prefix[i] {
			return false
		}
	}
	return true
}

func (s *stream) pass(size int) {
	for size > 0 && s.peek(1) != nil {
		step := min(size, len(s.ahead()))
		s.passed, size = s.passed+step, size-step
	}
}

// passLength passes a length or a count, and returns it. One that stands for null is 0.
func (s *stream) passLength() int {
	length := max(s.peekLength(), 0)
	s.pass(4)
	return length
}

func (s *stream) peekLength() int {
	if field := s.peek(4); field != nil {
		return int(int32(binary.BigEndian.Uint32(field)))
	}
	return -1
}

// peekFrame returns what follows a length of at most limit, or nil.
func (s *stream) peekFrame(limit int) []byte {
	if length := s.peekLength(); length >= 0 && length <= limit {
		if frame := s.peek(4 + length); frame != nil {
			return frame[4:]
		}
	}
	return nil
}

func (s *stream) flush() {
	if s.written < s.passed {
		if _, err := s.dst.Write(s.buffer[s.written:s.passed]); err != nil {
			s.err = err
		}
		s.written = s.passed
	}
}

// passRest copies all that is still to come, and returns as io.Copy does.
func (s *stream) passRest() error {
	for s.passed = len(s.buffer); s.fill(); {
		s.passed = len(s.buffer)
	}
	if s.err == io.EOF { //nolint:errorlint // a Reader returns EOF itself
		return nil
	}
	return s.err
}
