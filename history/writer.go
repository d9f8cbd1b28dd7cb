package history

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"sync"
	"time"
)

// flushDelay bounds how much of a history is lost when the harness is killed.
const flushDelay = 100 * time.Millisecond

// Writer appends events to a history. It is safe for concurrent use.
type Writer struct {
	mu      sync.Mutex
	buffer  *bufio.Writer
	encoder *json.Encoder
	flush   *time.Timer // set while the buffer waits to be written
	event   Event       // the one being encoded, which would otherwise be allocated each time
	n       int64
	closed  bool
	err     error
}

// NewWriter starts a history by writing its header, with the current [Format].
func NewWriter(to io.Writer, header Header) (*Writer, error) {
	w := &Writer{buffer: bufio.NewWriterSize(to, 64<<10)}
	w.encoder = json.NewEncoder(w.buffer)
	w.encoder.SetEscapeHTML(false)
	header.Format = Format
	w.keep(w.encoder.Encode(header))
	w.keep(w.buffer.Flush())
	if w.err != nil {
		return nil, w.err
	}
	return w, nil
}

// Write numbers the event and appends it. It reaches the underlying writer within
// a fraction of a second. After an error or Close, Write does nothing.
func (w *Writer) Write(event Event) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.closed || w.err != nil {
		return
	}
	w.event = event
	w.append(&w.event)
	if w.flush == nil {
		w.flush = time.AfterFunc(flushDelay, w.flushDue)
	}
}

// Err returns the first error that the writer met.
func (w *Writer) Err() error {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.err
}

// Close marks the history complete with an [End] event at time t, and returns the
// writer's first error. It leaves the underlying writer open.
func (w *Writer) Close(t int64) error {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.flush != nil {
		w.flush.Stop()
	}
	if !w.closed && w.err == nil {
		w.append(&Event{Node: Harness, T: t, Kind: End})
		w.keep(w.buffer.Flush())
	}
	w.closed = true
	return w.err
}

func (w *Writer) append(event *Event) {
	w.n++
	event.N = w.n
	w.keep(w.encoder.Encode(event))
}

func (w *Writer) flushDue() {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.flush = nil
	if !w.closed {
		w.keep(w.buffer.Flush())
	}
}

func (w *Writer) keep(err error) {
	if err != nil && w.err == nil {
		w.err = fmt.Errorf("writing the history: %w", err)
	}
}
