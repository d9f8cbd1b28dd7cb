package wire

import (
	"encoding/binary"
	"errors"
)

// ErrMalformed reports a payload that ends early or holds an impossible value.
var ErrMalformed = errors.New("malformed record")

// AppendInt32 appends v in network order.
func AppendInt32(dst []byte, v int32) []byte { return binary.BigEndian.AppendUint32(dst, uint32(v)) }

// AppendInt64 appends v in network order.
func AppendInt64(dst []byte, v int64) []byte { return binary.BigEndian.AppendUint64(dst, uint64(v)) }

// AppendBool appends v as one byte.
func AppendBool(dst []byte, v bool) []byte {
	if v {
		return append(dst, 1)
	}
	return append(dst, 0)
}

// AppendBytes appends v behind its length. The protocol tells nil from empty.
func AppendBytes(dst, v []byte) []byte {
	if v == nil {
		return AppendInt32(dst, -1)
	}
	return append(AppendInt32(dst, int32(len(v))), v...)
}

// AppendString appends v behind its length.
func AppendString(dst []byte, v string) []byte {
	return append(AppendInt32(dst, int32(len(v))), v...)
}

// AppendList appends the number of items, then each of them.
func AppendList[T any](dst []byte, items []T, appendItem func([]byte, T) []byte) []byte {
	dst = AppendInt32(dst, int32(len(items)))
	for _, item := range items {
		dst = appendItem(dst, item)
	}
	return dst
}

// Decoder reads values off the front of a payload. After the first failure every
// read gives a zero value, so that a caller checks Err once, at the end.
type Decoder struct {
	rest   []byte
	failed bool
}

// NewDecoder returns a Decoder at the start of payload.
func NewDecoder(payload []byte) *Decoder { return &Decoder{rest: payload} }

// Err returns ErrMalformed if any read has failed.
func (d *Decoder) Err() error {
	if d.failed {
		return ErrMalformed
	}
	return nil
}

// Len returns the number of bytes not yet read.
func (d *Decoder) Len() int { return len(d.rest) }

// Fail marks the payload as malformed.
func (d *Decoder) Fail() { d.rest, d.failed = nil, true }

func (d *Decoder) take(n int) []byte {
	if n < 0 || n > len(d.rest) {
		d.Fail()
		return nil
	}
	taken := d.rest[:n:n]
	d.rest = d.rest[n:]
	return taken
}

// Int32 reads what AppendInt32 wrote.
func (d *Decoder) Int32() int32 {
	if b := d.take(4); b != nil {
		return int32(binary.BigEndian.Uint32(b))
	}
	return 0
}

// Int64 reads what AppendInt64 wrote.
func (d *Decoder) Int64() int64 {
	if b := d.take(8); b != nil {
		return int64(binary.BigEndian.Uint64(b))
	}
	return 0
}

// Bool reads what AppendBool wrote.
func (d *Decoder) Bool() bool {
	b := d.take(1)
	return b != nil && b[0] != 0
}

// Bytes reads what AppendBytes wrote. The result shares memory with the payload.
func (d *Decoder) Bytes() []byte {
	if n := d.Int32(); n != -1 {
		return d.take(int(n))
	}
	return nil
}

// Text reads what AppendString wrote. A null string reads as empty.
func (d *Decoder) Text() string { return string(d.Bytes()) }

// List reads what AppendList wrote. A null list reads as empty.
func List[T any](d *Decoder, item func(*Decoder) T) []T {
	n := int(d.Int32())
	if n == 0 || n == -1 {
		return nil
	}
	// Every item takes at least four bytes, so a false count cannot ask for much memory.
	if n < 0 || n > d.Len()/4 {
		d.Fail()
		return nil
	}
	items := make([]T, n)
	for i := range items {
		items[i] = item(d)
	}
	return items
}
