// Package workloads is what clients do in a trial: the operations that the lock,
// election, registry and config workloads generate, and the drivers that carry
// them out.
package workloads

import "context"

// Workload is one way of using ZooKeeper.
type Workload struct {
	Name  string
	About string
	// Property is the one that a trial of this workload must judge to be conclusive.
	Property string
	// Root is the workload's subtree.
	Root string
	// Paths are its locks, elections, services or keys. The first is the default.
	// The harness creates them all, empty.
	Paths []string

	load, lastCall func(context.Context, Seat)
}

// All returns the four workloads.
func All() []Workload {
	return []Workload{{
		Name: "lock", About: "Clients queue for fair, reentrant locks and update a fenced counter.",
		Property: "mutual-exclusion", Root: "/locks",
		Paths: []string{"/locks/a", "/locks/b", "/locks/c", "/locks/d", "/locks/e"},
		load:  loadLocks, lastCall: acquireOnce,
	}, {
		Name: "election", About: "Candidates campaign, lead and resign while observers follow who leads.",
		Property: "single-leader", Root: "/elections",
		Paths: []string{"/elections/a", "/elections/b", "/elections/c", "/elections/d", "/elections/e"},
		load:  loadElections, lastCall: acquireOnce,
	}, {
		Name: "registry", About: "Providers come and go while consumers keep a watched list of them.",
		Property: "view-convergence", Root: "/services",
		Paths: []string{"/services/a", "/services/b", "/services/c", "/services/d", "/services/e"},
		load:  loadServices, lastCall: registerOnce,
	}, {
		Name: "config", About: "Writers race to change keys while subscribers reload on each change.",
		Property: "linearizability", Root: "/config",
		Paths: []string{"/config/a", "/config/b", "/config/c", "/config/d", "/config/e"},
		load:  loadKeys, lastCall: setOnce,
	}}
}

// Named returns the workload of that name, if there is one.
func Named(name string) (Workload, bool) {
	for _, w := range All() {
		if w.Name == name {
			return w, true
		}
	}
	return Workload{}, false
}

// Load has the seat's client perform generated operations until ctx ends or its
// driver is gone. It may leave locks held and acquires open, for the harness to
// release; registrations and watches are meant to stay.
func (w Workload) Load(ctx context.Context, s Seat) { w.load(ctx, s) }

// LastCall has the seat's client perform one more operation, which must succeed
// on a healthy system.
func (w Workload) LastCall(ctx context.Context, s Seat) { w.lastCall(ctx, s) }
