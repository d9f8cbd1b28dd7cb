package historytest

import (
	"bytes"
	"encoding/json"
	"io"
)

// Bytes returns the history so far as a file.
func (b *Builder) Bytes() []byte {
	var file bytes.Buffer
	b.encode(&file)
	return file.Bytes()
}

// Flush writes the events since the last Flush and forgets them, so that a history
// can be longer than memory. They can no longer be changed.
func (b *Builder) Flush(to io.Writer) {
	b.encode(to)
	b.flushed, b.events = b.flushed+int64(len(b.events)), b.events[:0]
}

func (b *Builder) encode(to io.Writer) {
	encoder := json.NewEncoder(to)
	put := func(line any) {
		if err := encoder.Encode(line); err != nil {
			panic(err)
		}
	}
	if b.flushed == 0 {
		put(b.Header)
	}
	for _, event := range b.events {
		put(event)
	}
}
