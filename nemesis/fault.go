package nemesis

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/dustin/go-humanize/english"

	"github.com/zkchaos/zkchaos/history"
	"github.com/zkchaos/zkchaos/scenarios"
)

// fault is one step's fault, from aiming to healing.
type fault struct {
	*Injector
	id      int64
	step    scenarios.Step
	targets []string // written under mu

	// These contexts are signals, in the order that they come. Each has the function that gives it.
	placed context.Context // the scenario may go on
	place  context.CancelFunc
	ending context.Context // the fault is to be undone
	end    context.CancelFunc
	over   context.Context // it has been undone
	finish context.CancelFunc

	// ends has the leader and the follower of the link at which a trap between servers fired.
	ends map[string][]string

	begun  bool
	proved atomic.Bool // an effect was seen
	sprung atomic.Bool // a trap has done its actions
	due    time.Time   // when its length is up, once that runs; written under mu
}

func newFault(in *Injector, id int64, step scenarios.Step) *fault {
	f := &fault{Injector: in, id: id, step: step}
	f.placed, f.place = context.WithCancel(context.Background())
	f.ending, f.end = context.WithCancel(context.Background())
	f.over, f.finish = context.WithCancel(context.Background())
	return f
}

func (f *fault) random() bool { return f.step.Nemesis != "" }

// run aims the fault, makes it, undoes it and records how that went.
func (f *fault) run(ctx context.Context, v verb) {
	defer f.finish()
	defer f.place()
	defer f.forget(f)
	defer context.AfterFunc(ctx, f.end)()

	// Events lag by a batch. On old news a fault would aim at, and be proved by, a session or a role that is past.
	err := f.cluster.CatchUp(ctx)
	if err == nil && !f.trapsPacket() {
		err = f.aim(ctx, v)
	}
	if err == nil {
		err = errors.Join(v.run(ctx, f), f.undo(ctx))
	}
	var miss missed
	switch {
	case ctx.Err() != nil:
		return
	case errors.As(err, &miss):
		if !f.begun {
			f.begin("was to be made")
		}
	case err != nil:
		f.stage.Abort(fmt.Errorf("%s: %w", f.step, err))
		return
	case !f.begun:
		return // it was already true
	default:
		miss = "no effect was seen"
	}
	if !f.proved.Load() {
		f.record(history.Missed, string(miss))
	}
	f.record(history.Healed, "")
}

// missed is the error of a fault that could not take effect. The trial goes on.
type missed string

func (m missed) Error() string { return string(m) }

// undo lifts whatever rules and suspensions the fault still has.
func (f *fault) undo(ctx context.Context) error {
	if ctx.Err() != nil {
		return nil
	}
	return errors.Join(f.restore(ctx, frozen, f.targets...), f.restore(ctx, down, f.targets...), f.setRules(ctx, nil))
}

// begin records that the fault is about to be made. The text follows the targets' names.
func (f *fault) begin(format string, args ...any) {
	f.beginAs(strings.TrimSpace(f.names() + " " + fmt.Sprintf(format, args...)))
}

// beginAs takes the whole text, with the targets' names.
func (f *fault) beginAs(text string) {
	f.begun = true
	f.seen.noteFault()
	f.record(history.Begun, text)
}

// beginCutOff puts a verb after the targets, since "a cut off" reads as a noun.
func (f *fault) beginCutOff(format string, args ...any) {
	f.begin("%s cut off %s", english.PluralWord(len(f.targets), "is", "are"), fmt.Sprintf(format, args...))
}

// landed records the first effect that is seen.
func (f *fault) landed(format string, args ...any) {
	if f.proved.CompareAndSwap(false, true) {
		f.record(history.Landed, fmt.Sprintf(format, args...))
		f.mu.Lock()
		defer f.mu.Unlock()
		f.fired[f.step.Nemesis] = true
	}
}

func (f *fault) record(state, text string) {
	kind := f.step.Nemesis
	if kind == "" {
		kind = string(f.step.Verb)
	}
	targets := f.targets
	if len(targets) == 0 {
		targets = f.step.Targets
	}
	f.stage.Record(history.Event{
		Kind: history.Fault, ID: f.id, Fault: kind, Call: history.Call{Op: string(f.step.Verb)},
		Targets: slices.Clone(targets), Random: f.random(), State: state, Text: text,
	})
}

func (f *fault) names() string { return strings.Join(f.targets, ", ") }

func (f *fault) length(span scenarios.Span) time.Duration { return span.At(f.timeout()) }

// startClock lets the scenario go on, and has the fault heal when its time is up.
func (f *fault) startClock() {
	if !f.step.For.IsZero() {
		length := f.length(f.step.For)
		timer := time.AfterFunc(length, f.end)
		context.AfterFunc(f.ending, func() { timer.Stop() })
		f.mu.Lock()
		f.due = time.Now().Add(length)
		f.mu.Unlock()
	}
	f.place()
}

// hold lets the scenario go on, and returns when the fault is to be undone.
func (f *fault) hold() {
	f.startClock()
	<-f.ending.Done()
}

// cycle is hold for a fault that comes and goes.
func (f *fault) cycle(on, off func() error) error {
	half := f.length(f.step.Every)
	if half <= 0 {
		half = f.timeout() / 5
	}
	if err := on(); err != nil {
		return err
	}
	f.startClock()
	for next, then := off, on; ; next, then = then, next {
		select {
		case <-f.ending.Done():
			return nil
		case <-time.After(half):
		}
		if err := next(); err != nil {
			return err
		}
	}
}
