package nemesis

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/zkchaos/zkchaos/cluster"
	"github.com/zkchaos/zkchaos/history"
	"github.com/zkchaos/zkchaos/scenarios"
)

func init() {
	verbs[scenarios.Trap] = verb{clientsOnly: true, run: trap}
	register(Nemesis{
		Name:  "trap",
		About: "breaks a client's connection at an exact frame: a lost reply, request or notification",
		draw: func(d *dice) []scenarios.Step {
			// Several at once: each is cheap, and a given client may not send that frame for a while.
			var steps []scenarios.Step
			clients := shuffled(d, d.clients)[:(len(d.clients)+1)/2]
			if d.victim != "" && !slices.Contains(clients, d.victim) {
				clients[0] = d.victim
			}
			for _, client := range clients {
				steps = append(steps, drawTrap(d, client))
			}
			return steps
		},
	})
}

func drawTrap(d *dice, client string) scenarios.Step {
	step := scenarios.Step{Verb: scenarios.Trap, Targets: []string{client}, For: d.span(0.3, 0.5)}
	write := pick(d, d.workload.Writes...)
	switch roll := d.Float64(); {
	case roll < 0.55:
		step.Frame, step.Op = "reply", write
	case roll < 0.7:
		step.Frame, step.Op = "request", write
	case roll < 0.8:
		step.Frame, step.Op = "reply", "any"
	default:
		step.Frame, step.Op = "notification", "any"
	}
	step.Then = []scenarios.Step{{Verb: pick(d, scenarios.Drop, scenarios.Drop, scenarios.Deliver)}, {Verb: scenarios.Disconnect}}
	switch roll := d.Float64(); {
	case roll < 0.25:
		step.Then = append(step.Then, scenarios.Step{Verb: scenarios.Refuse})
	case roll < 0.4:
		step.Then, step.For = append(step.Then, scenarios.Step{Verb: scenarios.Stall}), d.span(1.2, 1.4)
	case roll < 0.6:
		step.Then = append(step.Then, scenarios.Step{Verb: scenarios.Expire, Targets: step.Targets, Nemesis: "trap"})
	}
	return step
}

// insideTrap is the context key of the trap whose actions are running.
type insideTrap struct{}

func actsOnTrappedClient(step scenarios.Step) bool {
	return len(step.Targets) == 0 && step.Shape == "" && len(step.Groups) == 0
}

func disconnectsFirst(actions []scenarios.Step) bool {
	return len(actions) > 0 && actions[0].Verb == scenarios.Disconnect && actsOnTrappedClient(actions[0])
}

// closingAfterDrop ends with a disconnect any actions that drop the frame and leave its
// connection open. TCP cannot lose one frame and deliver the next, so no client allows for that.
func closingAfterDrop(actions []scenarios.Step) []scenarios.Step {
	drops, closes := false, false
	for i, action := range actions {
		drops = drops || action.Verb == scenarios.Drop
		closes = closes || disconnectsFirst(actions[i:])
	}
	if drops && !closes {
		return append(slices.Clone(actions), scenarios.Step{Verb: scenarios.Disconnect})
	}
	return actions
}

// trap's length bounds first the wait for its frame, and then what its actions leave in place.
func trap(ctx context.Context, f *fault) error {
	if f.trapsPacket() {
		return trapPacket(ctx, f)
	}
	if len(f.targets) != 1 {
		return fmt.Errorf("a trap takes one client, not %d", len(f.targets))
	}
	client := f.targets[0]
	which := "next"
	if f.step.Nth > 1 {
		which = humanize.Ordinal(f.step.Nth)
	}
	f.begin("with a trap at the %s %s of %s", which, f.step.Frame, strings.Replace(f.step.Op, "next", "any kind", 1))
	armed, err := f.cluster.Arm(ctx, client, cluster.Trap{
		Frame: history.Kind(f.step.Frame), Op: f.step.Op, Under: cmp.Or(f.step.Path, f.stage.Root(client)), Skip: max(f.step.Nth-1, 0),
	})
	if err != nil {
		return err
	}
	f.listAsLatest(client)
	f.place()

	var expired <-chan time.Time
	if !f.step.For.IsZero() {
		expired = time.After(f.length(f.step.For))
	}
	select {
	case frame := <-armed.Sprung:
		actions := closingAfterDrop(f.step.Then)
		f.landed("caught %s, then %s", frame, describeActions(actions, f.targets))
		return f.spring(ctx, client, armed, actions)
	case <-expired:
	case <-f.ending.Done():
	}
	if err := armed.Finish(ctx); err != nil {
		return err
	}
	return missed("no such frame came")
}

func (f *fault) listAsLatest(target string) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.traps[target] = f
}

// spring runs the trap's actions while the tap keeps the client waiting.
func (f *fault) spring(ctx context.Context, client string, armed *cluster.Armed, actions []scenarios.Step) error {
	var gate history.Rule
	stallsOnce := false
	for i, action := range actions {
		var err error
		switch bare := actsOnTrappedClient(action); {
		case action.Verb == scenarios.Deliver && disconnectsFirst(actions[i+1:]):
			err = armed.DeliverLast(ctx)
		case action.Verb == scenarios.Deliver:
			err = armed.Deliver(ctx)
		case action.Verb == scenarios.Drop:
			err = armed.Drop(ctx)
		case bare && action.Verb == scenarios.Disconnect:
			err = armed.Disconnect(ctx)
		case bare && action.Verb == scenarios.StallOnce:
			stallsOnce = true
			err = f.switchStallOnce(ctx, true)
		case bare && (action.Verb == scenarios.Stall || action.Verb == scenarios.Refuse):
			gate = history.Rule{Stall: action.Verb == scenarios.Stall, Refuse: action.Verb == scenarios.Refuse}
			err = f.setRules(ctx, f.oneWay(gate, []string{client}, f.dice.servers))
		default:
			err = f.stage.Perform(context.WithValue(ctx, insideTrap{}, f), action)
		}
		if err != nil {
			return errors.Join(err, armed.Finish(ctx))
		}
	}
	if err := armed.Finish(ctx); err != nil {
		return err
	}
	f.sprung.Store(true)
	if stallsOnce || gate != (history.Rule{}) {
		f.hold()
	}
	if stallsOnce {
		return f.switchStallOnce(ctx, false)
	}
	return nil
}

// doneToFrame words the actions that concern the caught frame and its connection.
var doneToFrame = map[scenarios.Verb]string{
	scenarios.Deliver: "passed it on", scenarios.Drop: "dropped it", scenarios.Disconnect: "closed the connection",
	scenarios.Refuse: "refused new connections", scenarios.Stall: "left new connections unanswered", scenarios.StallOnce: "left the next connection unanswered",
	scenarios.Expire: "had the session expire",
}

func describeActions(actions []scenarios.Step, trapped []string) string {
	words := make([]string, len(actions))
	for i, action := range actions {
		words[i] = doneToFrame[action.Verb]
		hitsAnother := len(action.Targets) > 0 && !slices.Equal(action.Targets, trapped)
		if words[i] == "" || hitsAnother {
			words[i] = strings.Join(append([]string{string(action.Verb)}, action.Targets...), " ")
		}
	}
	return cmp.Or(strings.Join(words, ", "), doneToFrame[scenarios.Deliver])
}
