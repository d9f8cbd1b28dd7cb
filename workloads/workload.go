// Package workloads is what clients do in a trial: the operations that each
// workload generates, and the drivers that carry them out.
package workloads

import (
	"context"
	"sync/atomic"
	"time"

	"github.com/zkchaos/zkchaos/internal/contract"
	"github.com/zkchaos/zkchaos/internal/recipe"
)

// Workload is one way of using ZooKeeper.
type Workload struct {
	Name  string
	About string
	// Property is the one that the workload chiefly tries.
	Property string
	// Root is the workload's subtree.
	Root string
	// Paths are its locks, elections, services or keys. The first is the default.
	// The harness creates them all, empty.
	Paths []string

	load, lastCall func(context.Context, Seat)
}

// Seat is one client of a trial, as a load drives it. Its Serial and Began may be left out.
type Seat = contract.Client

// All returns every workload.
func All() (all []Workload) {
	for _, c := range recipe.All() {
		all = append(all, workloadOf(c))
	}
	return all
}

// Named returns the workload of that name, if there is one.
func Named(name string) (Workload, bool) {
	if c, ok := recipe.Named(name); ok {
		return workloadOf(c), true
	}
	return Workload{}, false
}

func workloadOf(c contract.Contract) Workload {
	return Workload{Name: c.Name, About: c.About, Property: c.Evidence[0], Root: c.Root, Paths: c.Paths, load: c.Load, lastCall: c.LastCall}
}

// Load has the seat's client perform generated operations until ctx ends or its
// driver is gone. It may leave locks held and acquires open, for the harness to
// release; registrations and watches are meant to stay.
func (w Workload) Load(ctx context.Context, s Seat) { w.load(ctx, completed(s)) }

// LastCall has the seat's client perform one more operation, which must succeed
// on a healthy system.
func (w Workload) LastCall(ctx context.Context, s Seat) { w.lastCall(ctx, completed(s)) }

var (
	lastSerial atomic.Int64
	started    = time.Now()
)

func completed(s Seat) Seat {
	if s.Began.IsZero() {
		s.Began = started
	}
	if s.Serial == nil {
		s.Serial = func() int64 { return lastSerial.Add(1) }
	}
	return s
}
