// Package steady compares what applications keep in ZooKeeper after faults with what they kept
// before any. It needs no patterns: it learns a baseline from the frames of the time before the
// first fault, and holds each later snapshot of the tree against it.
//
// The runner asks it when to stop waiting for recovery, and the checker asks it for the verdict.
// Both feed it the same events. Times are on the history's clock, and T is the session timeout.
package steady

import (
	"cmp"
	"slices"
	"strings"

	"github.com/zkchaos/zkchaos/history"
	"github.com/zkchaos/zkchaos/history/cause"
	"github.com/zkchaos/zkchaos/history/replay"
)

// These are in session timeouts.
const (
	// LeastBaseline is how long applications must run without a fault to show what they keep.
	LeastBaseline = 1
	// Undisturbed is how long after the last fault or reconnect a program's acts count as its own choice.
	Undisturbed = 3
	// Stable is how long the snapshots must show no difference for the recovery to be over.
	Stable = 1
)

const never = replay.Never

// Intent is what the workload says that applications keep, even if the baseline is too short to show it.
type Intent struct{ Listings, Leadership bool }

// Frame is an event, with words for what it shows.
type Frame struct {
	N, T int64
	Text string
}

// Difference is one way in which a snapshot is not the steady state.
type Difference struct {
	// Cause is nil for what no application is to blame for, such as a session that has yet to expire.
	Cause        *cause.Cause
	Pattern      string
	Client, Path string
	// What completes a sentence that begins with the client's name.
	What string
	// Parted is where the application left its steady state. Its T is 0 if no frame shows that.
	Parted Frame
	// Since is the first of the unbroken run of snapshots that have shown it.
	Since int64

	kind kind
	// instance tells it from other differences of the same kind, cause and client.
	instance string
}

func (d Difference) sameAs(other Difference) bool {
	return d.Cause == other.Cause && d.Client == other.Client && d.kind == other.kind && d.instance == other.instance
}

// Comparison is how the latest snapshot stands against the baseline.
type Comparison struct {
	// First is the time of the first snapshot, and At that of the latest. Both are 0 before there is one.
	First, At int64
	// Allowed is how long a difference may last.
	Allowed int64
	// Differences has the most basic first, since the later ones tend to follow from it.
	Differences []Difference
	// Expected counts the things that were looked for.
	Expected int
	// ShortBaseline is set if a fault came before the applications had shown what they keep.
	ShortBaseline bool
	// GivenUp counts the things that are gone because a program or a step meant them to be.
	GivenUp int
	// Vacant counts the roles that nobody has because too few copies are left.
	Vacant int

	// sameSince is the first snapshot after the last one that had a difference.
	sameSince int64
}

// Overdue returns the differences that have lasted for as long as is allowed, and that an application is to blame for.
func (c Comparison) Overdue() []Difference {
	return slices.DeleteFunc(slices.Clone(c.Differences), func(d Difference) bool {
		return d.Cause == nil || c.Allowed == 0 || c.At-d.Since < c.Allowed
	})
}

// Tracker follows a trial's applications. It is not safe for concurrent use.
type Tracker struct {
	header history.Header
	intent Intent
	apps   []*app
	byName map[string]*app

	// faults has the time for which each fault was in force, by its ID.
	faults map[int64]*span
	// touches has when the harness touched each path, and lastEdit when a step last changed the tree in another way.
	touches  map[string][]int64
	lastEdit int64
	// ready is when the steps began, and recovering when the servers served again after the last fault.
	ready, recovering int64

	holdings []*holding
	// ephemeralPaths are those at which an ephemeral znode has been seen.
	ephemeralPaths map[string]bool
	// fixedNames are the paths that were read before any fault, and at which there was no ephemeral until then.
	fixedNames map[string]bool

	// allowed is how long a difference may last, or 0 before the first snapshot.
	allowed  int64
	baseline *baseline
	latest   *snapshot
	result   Comparison
}

type span struct{ from, to int64 }

// Judged reports whether a client has a steady state: it is an application, and not one that runs to an end.
func Judged(c history.Client) bool { return c.App && strings.HasPrefix(c.Use, "app:") && !c.Exits }

// New returns a tracker that has seen no event.
func New(header history.Header, intent Intent) *Tracker {
	t := &Tracker{
		header: header, intent: intent, byName: map[string]*app{}, recovering: never,
		faults: map[int64]*span{}, touches: map[string][]int64{}, ephemeralPaths: map[string]bool{}, fixedNames: map[string]bool{},
	}
	for _, client := range header.Clients {
		if Judged(client) {
			t.byName[client.Name] = newApp(t, client)
			t.apps = append(t.apps, t.byName[client.Name])
		}
	}
	return t
}

// Apply takes in an event. Each node's events must come in order.
func (t *Tracker) Apply(e *history.Event) {
	if len(t.apps) == 0 {
		return
	}
	if a := t.byName[e.Node]; a != nil {
		a.apply(e)
		return
	}
	switch e.Kind {
	case history.Fault:
		t.noteFault(e)
	case history.Phase:
		switch e.State {
		case history.PhaseSteps:
			t.ready = e.T
		case history.PhaseDraining:
			t.recovering = e.T
		}
	case history.Touched:
		t.touches[e.Path] = append(t.touches[e.Path], e.T)
	case history.Edited:
		t.lastEdit = e.T
	case history.Request:
		t.noteOutsideDeletes(e)
	case history.Snapshot:
		t.compare(e)
	case history.Replica:
		// A history of an earlier release has only the final tree.
		if t.latest == nil && e.Text == "" {
			t.compare(e)
		}
	}
}

// noteFault takes a trap to begin when it fires.
func (t *Tracker) noteFault(e *history.Event) {
	begins := history.Begun
	if e.Op == "trap" {
		begins = history.Landed
	}
	if e.State == begins {
		t.faults[e.ID] = &span{e.T, never}
	} else if fault := t.faults[e.ID]; fault != nil && e.State == history.Healed {
		fault.to = e.T
	}
}

func (t *Tracker) firstFault() int64 {
	first := int64(never)
	for _, fault := range t.faults {
		first = min(first, fault.from)
	}
	return first
}

// noteOutsideDeletes ends what an operator removes, since no program has to notice that.
func (t *Tracker) noteOutsideDeletes(e *history.Event) {
	if e.Op == "delete" {
		for _, h := range t.znodesAt(e.Path) {
			h.end(Frame{e.N, e.T, "a step deleted " + e.Path}, byStep)
		}
	}
}

// znodesAt returns the znodes that applications have made at a path, and that no delete is known to have removed.
func (t *Tracker) znodesAt(path string) (all []*holding) {
	for _, a := range t.apps {
		if h := a.znodes[path]; h != nil && h.to == never {
			all = append(all, h)
		}
	}
	return all
}

// noteEphemeral leaves a path its kind once faults have begun, so that what is done with it still matches the baseline.
func (t *Tracker) noteEphemeral(at string) {
	t.ephemeralPaths[at] = true
	if len(t.faults) == 0 {
		delete(t.fixedNames, at)
	}
}

// timeout is T: the longest of the applications' latest sessions.
func (t *Tracker) timeout() (longest int64) {
	for _, a := range t.apps {
		longest = max(longest, a.timeout)
	}
	return cmp.Or(longest, t.header.TimeoutMS*1e6)
}

// undisturbed reports whether no fault was in force, and no application had to connect again, from Undisturbed before a time until another.
func (t *Tracker) undisturbed(from, to int64) bool {
	from -= Undisturbed * t.timeout()
	for _, fault := range t.faults {
		if fault.from <= to && from <= fault.to {
			return false
		}
	}
	for _, a := range t.apps {
		for _, at := range a.connects {
			if at > t.firstFault() && from <= at && at <= to {
				return false
			}
		}
	}
	return true
}

// Comparison returns how the latest snapshot stands.
func (t *Tracker) Comparison() Comparison { return t.result }

// Decided reports whether further snapshots would change nothing: the applications have recovered,
// or a difference is overdue, or differences have come and gone for twice as long as one may last.
func (t *Tracker) Decided() bool {
	c := t.result
	if len(c.Differences) == 0 {
		neverDisturbed := len(t.faults) == 0 && len(t.touches) == 0
		return neverDisturbed || c.At-c.sameSince >= Stable*t.timeout()
	}
	return len(c.Overdue()) > 0 || c.At-c.First >= 2*c.Allowed
}

func (t *Tracker) compare(e *history.Event) {
	t.allowed = e.Nanos
	if t.baseline == nil {
		t.baseline = t.baselineUntil(min(t.firstFault(), t.recovering, e.T))
	}
	t.latest = newSnapshot(t, e)
	before := t.result
	now := Comparison{
		First: cmp.Or(before.First, e.T), At: e.T, Allowed: e.Nanos, Differences: t.latest.differences(),
		Expected: len(t.baseline.habits), GivenUp: t.latest.givenUp, Vacant: t.latest.vacant,
		ShortBaseline: t.baseline.short && len(t.faults) > 0, sameSince: before.sameSince,
	}
	for i := range now.Differences {
		d := &now.Differences[i]
		d.Since = e.T
		if at := slices.IndexFunc(before.Differences, d.sameAs); at >= 0 {
			d.Since = before.Differences[at].Since
		}
	}
	if before.At == 0 || len(before.Differences) > 0 {
		now.sameSince = e.T
	}
	t.result = now
}
