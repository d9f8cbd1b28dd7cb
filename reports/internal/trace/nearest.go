package trace

import (
	"cmp"
	"math"
	"slices"
	"time"
)

// nearest keeps, of all that it is offered, the limit items at the least distance.
type nearest[T any] struct {
	limit int
	items []ranked[T]
	// horizon is the distance from which nothing can get in any more.
	horizon time.Duration
	// evict, if set, gets each item that is not kept.
	evict func(*T)
}

type ranked[T any] struct {
	distance time.Duration
	item     *T
}

func newNearest[T any](limit int) *nearest[T] {
	return &nearest[T]{limit: limit, horizon: math.MaxInt64, evict: func(*T) {}}
}

// offer copies the item if it may be kept.
func (n *nearest[T]) offer(distance time.Duration, item *T) {
	if distance >= n.horizon {
		n.evict(item)
		return
	}
	kept := *item
	if n.items = append(n.items, ranked[T]{distance, &kept}); len(n.items) > 2*n.limit {
		n.trim()
	}
}

func (n *nearest[T]) trim() {
	if len(n.items) <= n.limit {
		return
	}
	slices.SortStableFunc(n.items, func(a, b ranked[T]) int { return cmp.Compare(a.distance, b.distance) })
	n.horizon = n.items[n.limit].distance
	for _, far := range n.items[n.limit:] {
		n.evict(far.item)
	}
	n.items = n.items[:n.limit]
}

func (n *nearest[T]) kept() []T {
	n.trim()
	items := make([]T, len(n.items))
	for i, r := range n.items {
		items[i] = *r.item
	}
	return items
}
