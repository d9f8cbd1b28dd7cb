package workloads

import (
	"context"
	"math/rand/v2"
	"sync"
	"time"

	"github.com/zkchaos/zkchaos/history"
)

// Seat is one client's place in a trial.
type Seat struct {
	Name      string
	Index, Of int      // its place among the clients, from 0, and their number
	Paths     []string // at least one
	Timeout   time.Duration
	Rand      *rand.Rand
	// Do gives a command its ID, sends it and waits for the result. A granted
	// acquire with WorkMS returns once the holder has written the counter. An error
	// means that ctx ended or the driver is gone. Do is safe for concurrent use.
	Do func(ctx context.Context, c Command) (Message, error)
}

// worker generates one client's operations on one path.
type worker struct {
	Seat
	ctx  context.Context
	stop context.CancelFunc
	path string
	// busy paths change many times a second, which finds races. The others change
	// once in a few timeouts, so that a claim outlasts a fault, and a missed
	// notification is not hidden by the next change.
	busy bool
	// place is the path's index among the seat's paths.
	place int
}

// busyPaths is how many of a workload's paths, from the first, are busy.
const busyPaths = 2

// onEachPath runs work for all of the seat's paths side by side.
func onEachPath(ctx context.Context, s Seat, work func(*worker)) {
	var workers sync.WaitGroup
	for i, path := range s.Paths {
		w := &worker{Seat: s, path: path, place: i, busy: i < busyPaths}
		w.Rand = rand.New(rand.NewPCG(s.Rand.Uint64(), s.Rand.Uint64()))
		w.ctx, w.stop = context.WithCancel(ctx)
		workers.Go(func() {
			defer w.stop()
			work(w)
		})
	}
	workers.Wait()
	<-ctx.Done()
}

func (w *worker) running() bool { return w.ctx.Err() == nil }

// do performs c on the worker's path. Once the worker has stopped, it gives the zero Message.
func (w *worker) do(c Command) Message {
	if !w.running() {
		return Message{}
	}
	c.Path = w.path
	m, err := w.Do(w.ctx, c)
	if err != nil {
		w.stop()
		return Message{}
	}
	if m.Outcome == history.Unknown {
		w.rest(w.timeouts(0.02, 0.05)) // A driver with no connection may answer at once.
	}
	return m
}

func (w *worker) rest(d time.Duration) {
	select {
	case <-time.After(d):
	case <-w.ctx.Done():
	}
}

func (w *worker) chance(p float64) bool { return w.Rand.Float64() < p }

// millis draws a time between two numbers of milliseconds.
func (w *worker) millis(least, most int64) time.Duration {
	return time.Duration(least+w.Rand.Int64N(most-least+1)) * time.Millisecond
}

// timeouts draws a time between two multiples of the session timeout.
func (w *worker) timeouts(least, most float64) time.Duration {
	return time.Duration((least + w.Rand.Float64()*(most-least)) * float64(w.Timeout))
}

// writes reports whether this client is the one that changes a quiet path. With
// several, the path would seldom be quiet.
func (w *worker) writes() bool { return w.place%max(w.Of, 1) == w.Index }

func inMS(d time.Duration) *int64 { return new(d.Milliseconds()) }
