package trace

import (
	"math"
	"time"

	"github.com/zkchaos/zkchaos/history"
)

// Histogram counts durations in buckets a fifth apart, from a microsecond to an hour.
type Histogram struct {
	Count   int
	Max     time.Duration
	buckets [128]int32
}

const bucketsPerDoubling = 4

func (h *Histogram) add(d time.Duration) {
	bucket := int(math.Log2(max(1, float64(d)/1e3)) * bucketsPerDoubling)
	h.buckets[min(bucket, len(h.buckets)-1)]++
	h.Count, h.Max = h.Count+1, max(h.Max, d)
}

func (h *Histogram) merge(other *Histogram) {
	for i, n := range other.buckets {
		h.buckets[i] += n
	}
	h.Count, h.Max = h.Count+other.Count, max(h.Max, other.Max)
}

// Quantile gives, to within a tenth, the duration that a share q does not exceed.
func (h *Histogram) Quantile(q float64) time.Duration {
	rank := int(math.Ceil(q * float64(h.Count)))
	for i, n := range h.buckets {
		if rank -= int(n); rank <= 0 {
			return min(h.Max, time.Duration(1e3*math.Exp2((float64(i)+0.5)/bucketsPerDoubling)))
		}
	}
	return h.Max
}

// maxSlots is how many points a chart has at most.
const maxSlots = 160

// Series cuts time, from the first step on, into slots that widen as it goes on.
type Series[T any] struct {
	Width time.Duration
	Slots []T
	merge func(into, from *T)
}

func (s *Series[T]) at(t time.Duration) *T {
	for t/s.Width >= maxSlots {
		wide := make([]T, (len(s.Slots)+1)/2)
		for i := range s.Slots {
			s.merge(&wide[i/2], &s.Slots[i])
		}
		s.Width, s.Slots = 2*s.Width, wide
	}
	i := int(t / s.Width)
	s.Slots = append(s.Slots, make([]T, max(0, i+1-len(s.Slots)))...)
	return &s.Slots[i]
}

// Load has the latency of the replies in each slot, and so their number.
type Load = Series[Histogram]

func newLoad() *Load { return &Load{Width: 125 * time.Millisecond, merge: (*Histogram).merge} }

// Figure has the course of one mntr figure on each server.
type Figure map[string]*Series[Sample]

// Sample is the highest reading in a slot, if it has one.
type Sample struct {
	Value float64
	Taken bool
}

func (s *Sample) merge(other *Sample) {
	if other.Taken && (!s.Taken || other.Value > s.Value) {
		*s = *other
	}
}

const maxFigures = 12

func (tr *Trace) measure(e *Event) {
	switch {
	case e.Kind == history.Ready, e.Kind == history.Role && e.Text != "":
		tr.Software[e.Node] = e.Text
	case e.Time < 0:
	case e.isAnswer():
		tr.Load.at(e.Time).add(e.Took)
	case e.Kind == history.Return && e.Op == history.Acquire && e.Outcome == history.OK:
		if tr.Waits[e.Node] == nil {
			tr.Waits[e.Node] = &Histogram{}
		}
		tr.Waits[e.Node].add(e.Took)
	case e.Kind == history.Metrics:
		for name, value := range e.Figures {
			tr.sample(name, e, value)
		}
	}
}

func (tr *Trace) sample(name string, e *Event, value float64) {
	if tr.Figures[name] == nil {
		if len(tr.Figures) == maxFigures {
			return
		}
		tr.Figures[name] = Figure{}
	}
	figure := tr.Figures[name]
	if figure[e.Node] == nil {
		figure[e.Node] = &Series[Sample]{Width: 250 * time.Millisecond, merge: (*Sample).merge}
	}
	figure[e.Node].at(e.Time).merge(&Sample{value, true})
}
