package virtual

import (
	"io"
	"math"
	"net"
	"os"
	"sync"
	"time"
)

const never = math.MaxInt64

// queue carries things one way: bytes, new connections, or an agent's messages. What is
// put while something is on its way arrives with that. It has no bound, so a writer never
// waits. All methods are called under the world's lock.
type queue[T any] struct {
	world *World
	key   key
	lag   lag

	items []T
	head  int   // of the items, how many have been taken
	due   int64 // when the items, or the end, arrive
	ended bool  // by the writer
	shut  bool  // by the reader

	deadline int64
	// One reader at a time waits on the timer, which is the only way to wake it, and others for their turn.
	timer   *time.Timer
	wakesAt int64 // 0 while nobody waits on the timer
	turn    sync.Cond
}

func newQueue[T any](w *World, k key, l lag) *queue[T] {
	q := &queue[T]{world: w, key: k, lag: l, due: never, deadline: never}
	q.turn.L = &w.mu
	return q
}

// put sends items that may take up to patience longer than usual.
func (q *queue[T]) put(patience time.Duration, items ...T) {
	if q.shut || q.ended {
		return
	}
	if q.head > len(q.items)/2 {
		q.items, q.head = append(q.items[:0], q.items[q.head:]...), 0
	}
	q.items = append(q.items, items...)
	q.dispatch(patience)
}

func (q *queue[T]) end() {
	if !q.ended {
		q.ended = true
		q.dispatch(0)
	}
}

func (q *queue[T]) dispatch(patience time.Duration) {
	now := q.world.Monotonic()
	if q.due > now+int64(patience+q.lag.most) {
		if q.due = now; q.lag != noLag {
			q.due = q.world.instant(now+int64(patience), q.key, q.lag)
		}
		q.wakeBy(q.due, now)
	}
}

// close discards what has not been taken, and fails every read.
func (q *queue[T]) close() {
	q.shut, q.items, q.head = true, nil, 0
	now := q.world.Monotonic()
	q.wakeBy(now, now)
}

func (q *queue[T]) setDeadline(deadline time.Time) {
	q.deadline = never
	if !deadline.IsZero() {
		q.deadline = int64(deadline.Sub(q.world.boot))
		q.wakeBy(q.deadline, q.world.Monotonic())
	}
}

func (q *queue[T]) wakeBy(at, now int64) {
	if q.wakesAt != 0 && max(at, now) < q.wakesAt {
		q.wakesAt = max(at, now)
		q.timer.Reset(time.Duration(at - now))
	}
}

// take waits until something has arrived and reader runs, and moves it to into.
func (q *queue[T]) take(reader *Process, into []T) (int, error) {
	for {
		reader.awaitRunning(q.key)
		switch now := q.world.Monotonic(); {
		case q.shut:
			return 0, net.ErrClosed
		case q.deadline <= now:
			return 0, os.ErrDeadlineExceeded
		case q.due > now:
			q.wait(now)
		case q.head == len(q.items):
			return 0, io.EOF
		default:
			count := copy(into, q.items[q.head:])
			if q.head += count; q.head == len(q.items) && !q.ended {
				q.due = never
			}
			return count, nil
		}
	}
}

func (q *queue[T]) takeOne(reader *Process) (T, error) {
	var one [1]T
	_, err := q.take(reader, one[:])
	return one[0], err
}

func (q *queue[T]) wait(now int64) {
	if q.wakesAt != 0 {
		q.turn.Wait()
		return
	}
	if q.timer == nil {
		q.timer = time.NewTimer(time.Hour)
		q.timer.Stop()
	}
	if q.wakesAt = min(q.due, q.deadline); q.wakesAt != never {
		q.timer.Reset(time.Duration(q.wakesAt - now))
	}
	q.world.mu.Unlock()
	<-q.timer.C
	q.world.mu.Lock()
	q.wakesAt = 0
	q.turn.Broadcast()
}
