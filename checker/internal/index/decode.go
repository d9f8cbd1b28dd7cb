package index

import (
	"iter"

	"github.com/zkchaos/zkchaos/history"
)

// line is an event with its place in the file, or the error that ended reading.
type line struct {
	history.Event
	number int64
	err    error
}

// decoded yields a history's lines, up to and including the first error. Decoding takes
// about as long as indexing, so it runs ahead on another processor. A line is valid
// until the next is yielded.
func decoded(reader *history.Reader) iter.Seq[*line] {
	const batchSize, batches = 256, 4
	return func(yield func(*line) bool) {
		full, empty := make(chan []line, batches), make(chan []line, batches)
		for range batches {
			empty <- make([]line, batchSize)
		}
		go func() {
			defer close(full)
			for batch := range empty {
				for i := range batch {
					l := &batch[i]
					l.err = reader.Next(&l.Event)
					if l.number = reader.Line(); l.err != nil {
						full <- batch[:i+1]
						return
					}
				}
				full <- batch
			}
		}()
		// The reader is the caller's again once this returns.
		defer func() {
			close(empty)
			for range full {
			}
		}()
		for batch := range full {
			for i := range batch {
				if !yield(&batch[i]) {
					return
				}
			}
			empty <- batch
		}
	}
}
