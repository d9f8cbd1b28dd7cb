package trace

import (
	"cmp"
	"slices"
	"time"

	"github.com/zkchaos/zkchaos/history"
	"github.com/zkchaos/zkchaos/reports/internal/format"
)

// maxFaults is far above what a trial of hours injects.
const maxFaults = 20_000

// Fault is one fault from its start to the recovery from it.
type Fault struct {
	Kind, Verb string
	Targets    []string
	// Text says what was done, and Effect what was seen or why it missed.
	Text, Effect string
	// To is when it was healed, or else the end of the trial.
	From, To       time.Duration
	Landed, Healed bool
	// Written is how long after the healing a client's write was next acknowledged.
	// Back is how long until each target served, or was answered, again. Either is
	// negative if that was never seen.
	Written, Back time.Duration

	away []string // the targets that are not back yet
}

type faults struct {
	all        []*Fault
	byID       map[int64]*Fault
	recovering []*Fault
	serving    map[string]bool
}

func newFaults() *faults { return &faults{byID: map[int64]*Fault{}, serving: map[string]bool{}} }

func (f *faults) add(e *Event) {
	switch {
	case e.Kind == history.Fault:
		f.advance(e)
	case e.Kind == history.Role:
		f.serving[e.Node] = e.State != history.Looking && e.State != history.Silent
		if f.serving[e.Node] {
			f.recover(e)
		}
	case e.Kind == history.Reply && e.Node != history.Probe, e.Kind == history.Session && e.Session != 0:
		f.recover(e)
	}
}

func (f *faults) advance(e *Event) {
	fault := f.byID[e.ID]
	if fault == nil {
		if len(f.all) == maxFaults {
			return
		}
		fault = &Fault{Kind: e.Fault, Verb: e.Op, Targets: e.Targets, From: e.Time, To: e.Time, Written: -1, Back: -1}
		f.byID[e.ID], f.all = fault, append(f.all, fault)
	}
	switch e.State {
	case history.Begun:
		fault.Text = e.Text
	case history.Landed, history.Missed:
		fault.Effect, fault.Landed = e.Text, e.State == history.Landed
	case history.Healed:
		fault.To, fault.Healed = e.Time, true
		fault.away = slices.DeleteFunc(slices.Clone(fault.Targets), func(node string) bool { return f.serving[node] })
		if len(fault.away) == 0 {
			fault.Back = 0
		}
		// A trial without writes would otherwise watch every fault to its end.
		const watched = 16
		f.recovering = append(f.recovering[max(0, len(f.recovering)-watched):], fault)
	}
}

// recover takes e as a sign that its node works.
func (f *faults) recover(e *Event) {
	f.recovering = slices.DeleteFunc(f.recovering, func(fault *Fault) bool {
		if e.Time < fault.To {
			return false
		}
		if fault.Written < 0 && e.isWrite() {
			fault.Written = e.Time - fault.To
		}
		if i := slices.Index(fault.away, e.Node); i >= 0 {
			if fault.away = slices.Delete(fault.away, i, i+1); len(fault.away) == 0 {
				fault.Back = e.Time - fault.To
			}
		}
		return fault.Written >= 0 && fault.Back >= 0
	})
}

func (f *faults) finish(end time.Duration) []*Fault {
	for _, fault := range f.all {
		if fault.Landed && !fault.Healed {
			fault.To = end
		}
	}
	return f.all
}

// NearestFaults gives at most limit faults, those nearest to the cases, in order of time.
func (tr *Trace) NearestFaults(limit int) []Fault {
	faults := newNearest[Fault](limit)
	for _, fault := range tr.Faults {
		faults.offer(tr.distance(fault.From, fault.To, ""), fault)
	}
	return slices.SortedStableFunc(slices.Values(faults.kept()), func(a, b Fault) int { return cmp.Compare(a.From, b.From) })
}

// What says what was done, and to whom.
func (f Fault) What() string { return cmp.Or(f.Text, f.Verb+" "+format.List(f.Targets)) }

// Length is how long the fault was in force.
func (f Fault) Length() time.Duration { return f.To - f.From }
