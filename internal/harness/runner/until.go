package runner

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"github.com/zkchaos/zkchaos/history"
	"github.com/zkchaos/zkchaos/internal/replay"
	"github.com/zkchaos/zkchaos/internal/scenario"
)

// defaultWait is how many timeouts an until waits unless it says otherwise.
const defaultWait = 5

func waitOf(until scenario.Step, timeout time.Duration) time.Duration {
	return cmp.Or(until.Within.At(timeout), defaultWait*timeout)
}

func (t *Trial) until(ctx context.Context, step scenario.Step) error {
	within := waitOf(step, t.timeout())
	if step.Condition == scenario.Quiet {
		return t.awaitQuiet(ctx, step.Targets, within)
	}
	deadline := time.Now().Add(within)
	if slices.Contains(step.Targets, scenario.RoleHolder) {
		await(ctx, within, func() bool { return len(t.holders()) > 0 })
	}
	nodes, err := t.subjectsOf(ctx, step)
	every := 2 * time.Millisecond
	if step.Condition == scenario.Expired || wantsCurrentView(step) {
		every = t.timeout() / 20 // each look is a question to the servers
	}
	var late []string
	for _, node := range nodes {
		met := true
		if c := t.byName[node]; c != nil {
			met = poll(ctx, time.Until(deadline), every, func() bool { return c.meets(ctx, step) })
		} else if step.Condition == scenario.Trapped {
			met = poll(ctx, time.Until(deadline), every, func() bool { return t.faults.Trapped(node) })
		} else if step.Condition == scenario.Connected {
			met = t.serves(node, time.Until(deadline))
		}
		if !met {
			late = append(late, node)
		}
	}
	if len(late) > 0 && ctx.Err() == nil {
		t.doubt("the wait %q was not met by %s within %v", step, strings.Join(late, ", "), within)
	}
	return err
}

// subjectsOf leaves the servers' roles in a wait for a trap as they are, since such a trap is known by its role.
func (t *Trial) subjectsOf(ctx context.Context, step scenario.Step) ([]string, error) {
	if step.Condition != scenario.Trapped {
		return t.faults.Resolve(ctx, step.Targets)
	}
	var subjects []string
	for _, target := range step.Targets {
		if !scenario.IsClientRole(target) {
			subjects = append(subjects, target)
			continue
		}
		clients, err := t.resolveClients(ctx, []string{target})
		if err != nil {
			return nil, err
		}
		for _, c := range clients {
			subjects = append(subjects, c.name)
		}
	}
	return subjects, nil
}

func (c *client) meets(ctx context.Context, step scenario.Step) bool {
	t := c.trial
	switch step.Condition {
	case scenario.Trapped:
		return t.faults.Trapped(c.name)
	case scenario.Expired:
		return t.faults.Expired(ctx, c.name)
	case scenario.Idle:
		return c.idle()
	}
	path := cmp.Or(step.Path, t.layout.paths[0])
	if wantsCurrentView(step) {
		tree, _, err := t.readTree("")
		return err == nil && c.ask(func() bool { return c.seen.Views[c.onWire(path)] != nil && c.settled(path, tree) })
	}
	return c.ask(func() bool {
		switch step.Condition {
		case scenario.Holds:
			return c.holds(path)
		case scenario.Lost:
			return c.at(path).lost
		case scenario.Connected:
			return c.seen.Conn != 0
		case scenario.Registered:
			return slices.ContainsFunc(c.registered(path), func(name string) bool { return step.Value == "" || name == step.Value })
		case scenario.Waits:
			return c.waits(path)
		}
		return shows(c.seen.Views[c.onWire(path)], step)
	})
}

// blocking are the operations that wait for other clients.
var blocking = []string{history.Acquire, history.Enter, history.Leave}

func (c *client) waits(path string) bool {
	if !c.driven {
		return !c.holds(path) && c.lastWatch > 0
	}
	return slices.ContainsFunc(c.openOn(path), func(open *call) bool {
		return slices.Contains(blocking, open.command.Op) && open.invoked > 0 && c.lastWatch >= open.invoked
	})
}

func wantsCurrentView(step scenario.Step) bool {
	return step.Condition == scenario.Sees && !step.HasValue() && step.Members == nil
}

func shows(view *replay.View, step scenario.Step) bool {
	switch {
	case view == nil:
		return false
	case step.Members != nil || step.EmptyValue:
		return view.Value == step.Value && slices.Equal(view.Members, slices.Sorted(slices.Values(step.Members)))
	}
	return view.Value == step.Value || slices.Contains(view.Members, step.Value)
}
