package explore

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/zkchaos/zkchaos/history"
	"github.com/zkchaos/zkchaos/scenarios"
)

// plan is a script with faults for its subject.
type plan struct {
	script *script
	traps  []trap // in the order in which they fire
	// placement is the place on the map that it decides, if any.
	placement *placement
	// tries counts the trials of it that decided nothing.
	tries int
}

// trap is a fault at one frame.
type trap struct {
	at    frame
	fault *fault
}

// frame is the nth of its kind and operation that the subject sends or gets in a slot.
type frame struct {
	slot slot
	kind history.Kind
	op   string
	nth  int
}

// anyRequest stands for a request that is no part of the recipe: a ping, or the poll of a client that never needs one.
const anyRequest = "next"

// atRest is the frame at which a subject at rest is struck.
func atRest(at slot) frame { return frame{at, history.Request, anyRequest, 1} }

func (p plan) with(t trap) plan {
	return plan{script: p.script, traps: append(slices.Clip(p.traps), t)}
}

// lastSlot is where its last trap is set.
func (p plan) lastSlot() slot { return p.traps[len(p.traps)-1].at.slot }

// alone reports whether other lanes would feel the plan.
func (p plan) alone() bool {
	return p.script.alone || slices.ContainsFunc(p.traps, func(t trap) bool { return t.fault.onServers })
}

// mayMiss labels a fault as drawn. A trap that misses then leaves its own point not reached, and no other.
func mayMiss(step *scenarios.Step) { step.Nemesis = string(step.Verb) }

var (
	awaitPing  = scenarios.Step{Verb: scenarios.Sleep, For: scenarios.Span{Timeouts: 0.4}}
	awaitQuiet = scenarios.Step{Verb: scenarios.Until, Condition: scenarios.Quiet, Targets: []string{scenarios.RoleClients}}
	// dwell outlasts a ping and the checker's grace, so that what a fault left wrong is
	// judged before the next operation mends it.
	dwell = scenarios.Step{Verb: scenarios.Sleep, For: scenarios.Span{Timeouts: 0.5, Fixed: 600 * time.Millisecond}}
	// dwellPastExpiry also outlasts a session that was left behind.
	dwellPastExpiry = scenarios.Step{Verb: scenarios.Sleep, For: scenarios.Span{Timeouts: 1.5, Fixed: 600 * time.Millisecond}}
)

// steps returns the steps of each slot.
func (p plan) steps(standing []string) [][]scenarios.Step {
	rounds := slices.Clone(p.script.rounds)
	steps := make([][]scenarios.Step, p.script.slots())
	for _, t := range p.traps {
		then := actions(t.fault.actions)
		now := t.at.slot.round()
		if next := slices.IndexFunc(rounds[now+1:], func(r round) bool { return len(r.rivalsMove()) > 0 }); next >= 0 && t.fault.rivalsAct {
			then = append(then, rounds[now+1+next].rivalsMove()...)
			rounds[now+1+next].steps = nil
		}
		if t.fault.restarts {
			then = append(then, inForce(rounds[:now+1], standing)...)
		}
		step := scenarios.Step{Verb: scenarios.Trap, Targets: []string{subject}, Frame: string(t.at.kind), Op: t.at.op, Then: append(then, actions(t.fault.last)...)}
		if t.at.nth > 1 {
			step.Nth = t.at.nth
		}
		steps[t.at.slot] = append(steps[t.at.slot], step)
	}
	for i, r := range rounds {
		steps[stepsOf(i)] = append(steps[stepsOf(i)], r.steps...)
	}
	return steps
}

// standing returns the operations that stand until they are undone.
func (t *target) standing() []string { return []string{t.workload.Operations[0], history.Watch} }

// inForce returns the subject's last operation, if it is a standing one.
func inForce(rounds []round, standing []string) (last []scenarios.Step) {
	for _, r := range rounds {
		for _, step := range r.steps {
			if aimsAtSubject(step) && slices.Contains(standing, string(step.Verb)) {
				last = []scenarios.Step{step}
			} else if aimsAtSubject(step) {
				last = nil
			}
		}
	}
	return last
}

// lane is one plan's part of a trial: it has a subject and a path of its own. Lanes share
// the cluster and the rivals, which cost more to start than a plan does to run.
type lane struct {
	plan
	client, path string
	// againstReference is set if its rivals are the reference driver.
	againstReference bool
}

// layout is a scenario of lanes, which go through their slots together.
type layout struct {
	scenarios.Scenario
	lanes []lane
	// slotAt has the slot that begins at a step, by the step's number.
	slotAt map[int64]slot
}

func (t *target) layOut(plans []plan) layout {
	l := layout{Scenario: t.base, slotAt: map[int64]slot{}}
	l.Nemesis, l.Duration, l.Clients = nil, 0, nil
	// A rival that is kept waiting in one lane must still act on time in the others.
	l.OrderByPath = len(plans) > 1
	var sheets [][][]scenarios.Step
	dwells := map[slot]scenarios.Step{}
	var slots slot
	for i, p := range plans {
		own := lane{plan: p, client: subject, path: t.paths[i], againstReference: len(t.rivals) > 0 && alike(t.rivals[0], reference)}
		if i > 0 {
			own.client += strconv.Itoa(i + 1)
		}
		l.lanes, l.Clients = append(l.lanes, own), append(l.Clients, named(t.subject, own.client))
		sheets, slots = append(sheets, p.steps(t.standing())), max(slots, p.script.slots())
		for _, trap := range p.traps {
			if _, has := dwells[trap.at.slot]; trap.fault.lingers {
				dwells[trap.at.slot] = dwellPastExpiry
			} else if !has {
				dwells[trap.at.slot] = dwell
			}
		}
	}
	for at := range slots {
		var steps []scenarios.Step
		for i, s := range sheets {
			if int(at) < len(s) {
				steps = append(steps, t.inLane(s[at], l.lanes[i])...)
			}
		}
		if len(steps) == 0 {
			continue
		}
		if at.isRest() {
			steps = append(steps, awaitPing)
		}
		l.slotAt[int64(len(l.Steps)+1)] = at
		l.Steps = append(append(l.Steps, steps...), awaitQuiet)
		if sleep, trapped := dwells[at]; trapped {
			l.Steps = append(l.Steps, sleep)
		}
	}
	if t.workload.Exclusion == "" {
		l.Steps = append(l.Steps, dwell) // The last call would mend a stale view.
	}
	for i, rival := range t.rivals {
		if names(l.Steps, rivals[i]) {
			l.Clients = append(l.Clients, named(rival, rivals[i]))
		}
	}
	if t.isApplication() {
		l.Clients = t.applicationClients(plans[0].script)
	}
	return l
}

// inLane gives a script's steps the lane's subject and path, and leaves out a rival that the target lacks.
func (t *target) inLane(script []scenarios.Step, l lane) (steps []scenarios.Step) {
	for _, step := range script {
		aimed := len(step.Targets) > 0
		step.Targets = slices.DeleteFunc(slices.Clone(step.Targets), func(name string) bool { return slices.Index(rivals, name) >= len(t.rivals) })
		if aimed && len(step.Targets) == 0 {
			continue
		}
		if i := slices.Index(step.Targets, subject); i >= 0 {
			step.Targets[i] = l.client
		}
		if t.workload.Has(string(step.Verb)) && l.path != cmp.Or(t.base.Path, t.workload.Paths[0]) {
			step.Path = l.path
		}
		if below, named := strings.CutPrefix(step.Path, "/PATH"); named {
			step.Path = cmp.Or(l.path, t.workload.Paths[0]) + below
		}
		// An application's points are anywhere in the tree, and a trap would look only under the scenario's path.
		if step.Verb == scenarios.Trap && t.isApplication() && t.base.Path != "" {
			step.Path = "/"
		}
		if aimed && (step.Verb == scenarios.Trap || step.Verb.IsFault() && !step.For.IsZero()) {
			mayMiss(&step)
		}
		step.Then = t.inLane(step.Then, l)
		steps = append(steps, step)
	}
	return steps
}

func named(c scenarios.Client, name string) scenarios.Client {
	c.Name = name
	return c
}

func names(steps []scenarios.Step, client string) bool {
	return slices.ContainsFunc(steps, func(step scenarios.Step) bool {
		return slices.Contains(step.Targets, client) || names(step.Then, client)
	})
}
