package runner

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/zkchaos/zkchaos/history"
	"github.com/zkchaos/zkchaos/internal/contract"
	"github.com/zkchaos/zkchaos/internal/recipe"
	"github.com/zkchaos/zkchaos/internal/scenario"
)

// script is a scenario's steps in order, with those of traps, and what they rest on.
type script struct {
	scenario.Scenario
	recipe contract.Contract
	layout layout
	steps  []scenario.Step
}

// checkScript refuses steps that are each sound, but together ask what no correct client
// could do. The trial would blame the client for it.
func checkScript(s scenario.Scenario) error {
	sc := script{Scenario: s, layout: layoutOf(s)}
	eachStep(s.Steps, func(step scenario.Step) { sc.steps = append(sc.steps, step) })
	sc.recipe, _ = recipe.Named(s.Workload)
	return cmp.Or(sc.checkSharing(), sc.checkShows(), sc.checkParents(), sc.checkProviders(), sc.checkWork())
}

func (s script) pathOf(step scenario.Step) string { return cmp.Or(step.Path, s.layout.paths[0]) }

// drivers returns the drivers that a step may be aimed at. Who has a role is not yet known.
func (s script) drivers(step scenario.Step) (names []string) {
	all := slices.Contains(step.Targets, scenario.RoleClients) || slices.Contains(step.Targets, scenario.RoleAll)
	for _, c := range s.Clients {
		if hasDriver(s.Scenario, c) && (all || slices.Contains(step.Targets, c.Name)) {
			names = append(names, c.Name)
		}
	}
	return names
}

// checkSharing refuses to have clients share what their recipe keeps to one of them.
func (s script) checkSharing() error {
	drivers := s.drivers(scenario.Step{Targets: []string{scenario.RoleClients}})
	if s.Holders > 1 && s.recipe.Holders == 0 && len(drivers) > 0 {
		return s.AtKey("holders", fmt.Errorf("a driver takes no holders in the %s workload; write workload: %s", s.Workload,
			recipesThat(func(c contract.Contract) bool { return c.Holders > 0 })))
	}
	for _, step := range s.steps {
		switch {
		case step.Mode != "" && !s.recipe.Modes:
			return s.AtStep(step, fmt.Errorf("the %s workload has no modes; write workload: %s", s.Workload,
				recipesThat(func(c contract.Contract) bool { return c.Modes })))
		case step.Work != nil && (step.Mode == history.Read || holdersOf(s.Scenario) > 1):
			return s.AtStep(step, errors.New("work updates a counter, which takes a holder that is alone"))
		case step.Parties > len(drivers):
			return s.AtStep(step, fmt.Errorf("%d parties can never meet, with %d drivers", step.Parties, len(drivers)))
		}
	}
	return nil
}

func recipesThat(fit func(contract.Contract) bool) string {
	fitting := slices.DeleteFunc(recipe.All(), func(c contract.Contract) bool { return !fit(c) })
	return strings.Join(names(fitting, func(c contract.Contract) string { return c.Name }), " or ")
}

// checkParents keeps the children of a lock or a service to its own contenders or providers.
func (s script) checkParents() error {
	makesChildren := []string{history.Acquire, history.Register}
	parents := map[string]string{}
	if op := s.recipe.Operations[0]; slices.Contains(makesChildren, op) {
		for _, p := range s.layout.paths {
			parents[p] = op
		}
	}
	for _, step := range s.steps {
		if op, p := string(step.Verb), s.pathOf(step); slices.Contains(makesChildren, op) {
			if other := cmp.Or(parents[p], op); other != op {
				return s.AtStep(step, fmt.Errorf("%s cannot take both %s and %s, whose nodes would be mixed up: give one a path of its own", p, other, op))
			}
			parents[p] = op
		}
	}
	for _, p := range s.layout.named {
		for above := path.Dir(p); above != "/"; above = path.Dir(above) {
			if op := parents[above]; op != "" {
				err := fmt.Errorf("the path %s lies under %s, whose children are the nodes that %s makes: put the two side by side", p, above, op)
				if i := slices.IndexFunc(s.steps, func(step scenario.Step) bool { return step.Path == p || step.Path == above }); i >= 0 {
					return s.AtStep(s.steps[i], err)
				}
				return s.AtKey("path", err)
			}
		}
	}
	return nil
}

// providers has the client that owns each provider's node.
type providers map[string]string

func (p providers) checkFree(service, name, client string) error {
	if owner := cmp.Or(p[service+"/"+name], client); owner != client {
		return fmt.Errorf("both %s and %s use the provider's name %q in %s, but its node can belong to only one session: rename one", owner, client, name, service)
	}
	return nil
}

func (p providers) take(services, names []string, client string) error {
	for _, service := range services {
		for _, name := range names {
			if err := p.checkFree(service, name, client); err != nil {
				return err
			}
			p[service+"/"+name] = client
		}
	}
	return nil
}

// checkProviders refuses two clients that would list one name at the same time.
func (s script) checkProviders() error {
	owners := providers{}
	if s.recipe.Providers != nil {
		loaded := len(s.steps) == 0 || slices.ContainsFunc(s.steps, func(step scenario.Step) bool { return step.Verb == scenario.Load })
		for _, client := range s.drivers(scenario.Step{Targets: []string{scenario.RoleClients}}) {
			if err := owners.take(s.layout.paths, s.recipe.Providers(client, loaded), client); err != nil {
				return s.AtKey("clients", err)
			}
		}
	}
	for _, step := range s.steps {
		for _, client := range s.drivers(step) {
			var err error
			switch service, name := s.pathOf(step), cmp.Or(step.Value, client); step.Verb {
			case scenario.Register:
				err = owners.take([]string{service}, []string{name}, client)
			case scenario.Deregister, scenario.Stop:
				err = owners.checkFree(service, name, client)
				delete(owners, service+"/"+name)
			case scenario.Kill, scenario.Restart:
				maps.DeleteFunc(owners, func(_, owner string) bool { return owner == client })
			}
			if err != nil {
				return s.AtStep(step, err)
			}
		}
	}
	return nil
}

// checkWork refuses work that would keep a lock from its waiters past the end of the trial.
func (s script) checkWork() error {
	var now, end time.Duration
	busyUntil, last := map[string]time.Duration{}, map[string]scenario.Step{}
	for _, step := range s.steps {
		switch p := s.pathOf(step); {
		case step.Work != nil:
			busyUntil[p] = max(busyUntil[p], now) + step.Work.At(s.SessionTimeout)*time.Duration(max(1, len(s.drivers(step))))
			last[p] = step
		case step.Verb == scenario.Sleep:
			now += step.For.At(s.SessionTimeout)
		case step.Condition == scenario.Holds && !slices.Equal(step.Targets, last[p].Targets) && !slices.Contains(step.Targets, scenario.RoleHolder):
			// A wait for the next holder lasts for as long as the work does, if it may.
			now = max(now, min(busyUntil[p], now+waitOf(step, s.SessionTimeout)))
		case step.Verb.IsFault():
			end = max(end, now+step.For.At(s.SessionTimeout))
			// Long work may be there to be cut short.
			endsSession := step.Verb == scenario.Kill || step.Verb == scenario.Restart || step.Verb == scenario.Expire
			if endsSession && (len(s.drivers(step)) > 0 || slices.Contains(step.Targets, scenario.RoleHolder)) {
				clear(busyUntil)
			}
		}
	}
	end = max(end, now) + drainTime(s.SessionTimeout)
	for _, p := range s.layout.named {
		if over := busyUntil[p] - end; over > 0 {
			return s.AtStep(last[p], fmt.Errorf("the work on %s is %v too long for the trial, which waits %v for it after the last step: shorten it, or end with a sleep",
				p, over, drainTime(s.SessionTimeout)))
		}
	}
	return nil
}
