package tap

import (
	"io"
	"sync"

	"github.com/zkchaos/zkchaos/internal/machine"
)

// outlet keeps the bytes that are on their way out in one direction. Adding never
// blocks, so it can be done under the tap's lock, and fixes their order.
type outlet struct {
	mu      sync.Mutex
	waiting []byte

	writing machine.Mutex
	spare   []byte
}

// add reports whether the outlet was empty, so that nobody is yet about to flush it.
func (o *outlet) add(data []byte) (first bool) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.waiting = append(o.waiting, data...)
	return len(o.waiting) == len(data)
}

func (o *outlet) size() int {
	o.mu.Lock()
	defer o.mu.Unlock()
	return len(o.waiting)
}

// flush returns when all that was added before it has been written. A broken
// connection is for its reader to notice.
func (o *outlet) flush(to io.Writer) {
	o.writing.Lock()
	defer o.writing.Unlock()
	o.mu.Lock()
	o.waiting, o.spare = o.spare[:0], o.waiting
	o.mu.Unlock()
	if len(o.spare) > 0 {
		_, _ = to.Write(o.spare)
	}
}
