package runner

import (
	"path"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/zkchaos/zkchaos/history"
	"github.com/zkchaos/zkchaos/internal/recipe"
	"github.com/zkchaos/zkchaos/internal/scenario"
)

// layout is where in the tree a trial works.
type layout struct {
	root  string
	paths []string // for load; the first is the default
	named []string // those and every other path that an operation names
}

func layoutOf(s scenario.Scenario) layout {
	workload, _ := recipe.Named(s.Workload)
	l := layout{root: workload.Root, paths: workload.Paths}
	if s.Path != "" {
		l.paths = []string{s.Path}
		if l.root = path.Dir(s.Path); l.root == "/" {
			l.root = s.Path
		}
	}
	l.named = slices.Clone(l.paths)
	l.addPaths(s.Steps)
	return l
}

func (l *layout) addPaths(steps []scenario.Step) {
	for _, step := range steps {
		if step.Path != "" && step.Verb != scenario.Trap && !slices.Contains(l.named, step.Path) {
			l.named = append(l.named, step.Path)
		}
		l.addPaths(step.Then)
	}
}

func headerOf(s scenario.Scenario) history.Header {
	l := layoutOf(s)
	h := history.Header{
		Format: history.Format, Version: Version(), Started: time.Now().UTC().Format(time.RFC3339),
		Name: s.Name, Seed: s.Seed, Workload: s.Workload, Runtime: s.Runtime, Server: s.Server, Client: s.Client,
		Bug: s.Bug, Nemesis: s.Nemesis, Expect: s.Expect, Root: l.root, Paths: l.named, Servers: s.ServerNames(),
		TimeoutMS: s.SessionTimeout.Milliseconds(), TickMS: s.Tick.Milliseconds(),
		SyncLimit: setting(s, "syncLimit", 5), InitLimit: setting(s, "initLimit", 10),
		Scenario: string(scenario.Marshal(s)),
	}
	var uses []string
	for i, c := range s.Clients {
		h.Clients = append(h.Clients, history.Client{Name: c.Name, Use: use(s, c), Reaches: reaches(s, i), App: !hasDriver(s, c)})
		if !slices.Contains(uses, use(s, c)) {
			uses = append(uses, use(s, c))
		}
	}
	// Where no client uses the flag's driver, echoing it would name the wrong code.
	if !slices.Contains(uses, s.Client) {
		h.Client = strings.Join(uses, ", ")
	}
	return h
}

// setting returns a number from the scenario's zoo.cfg, or what the servers use without it.
func setting(s scenario.Scenario, key string, otherwise int) int {
	if n, err := strconv.Atoi(s.ZooCfg[key]); err == nil {
		return n
	}
	return otherwise
}
