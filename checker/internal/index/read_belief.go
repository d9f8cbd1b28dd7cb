package index

import (
	"strings"

	"github.com/zkchaos/zkchaos/history"
)

// driver is what a client has open while its history is being read.
type driver struct {
	tasks  map[int64]*Task
	claims map[string]*openClaim
}

type openClaim struct {
	*Claim
	depth int // acquires not yet released
}

func (b *builder) driver(node *Node) *driver {
	d := b.drivers[node]
	if d == nil {
		d = &driver{tasks: map[int64]*Task{}, claims: map[string]*openClaim{}}
		b.drivers[node] = d
	}
	return d
}

func (b *builder) addBelief(node *Node, e *history.Event) {
	d := b.driver(node)
	path := b.intern(e.Path)
	switch e.Kind {
	case history.Invoke:
		task := &Task{
			Node: node, Op: b.intern(e.Op), Path: path, N: e.N, Invoked: e.T, Returned: Never, Abandoned: Never,
			Value: b.intern(e.Value), Version: e.Version, Barrier: b.intern(e.Barrier), WaitMS: e.WaitMS,
		}
		d.tasks[e.ID] = task
		node.Tasks = append(node.Tasks, task)
		if claim := d.claims[path]; task.Op == history.Release && claim != nil && claim.depth > 1 {
			claim.depth--
		} else if task.Op == history.Release || task.Op == history.Stop {
			d.endClaims(path, e)
		}
	case history.Return:
		task := d.tasks[e.ID]
		if task == nil {
			return
		}
		delete(d.tasks, e.ID)
		task.ReturnN, task.Returned, task.At = e.N, e.T, e.At
		task.Outcome = history.Outcome(b.intern(string(e.Outcome)))
		task.Got, task.GotVersion = b.intern(e.Value), e.Version
		task.Token, task.Text = strings.Clone(e.Token), b.intern(e.Text)
		if task.Op == history.Acquire && task.Outcome == history.OK {
			d.claim(node, task.Path, task, e)
		}
	case history.Claim:
		if d.claims[path] == nil {
			d.claim(node, path, nil, e)
		}
	case history.Lost:
		node.Losses = append(node.Losses, Loss{e.N, e.T, e.At, path, b.intern(e.Cause)})
		d.endClaims(path, e)
	case history.View:
		for i, member := range e.Members {
			e.Members[i] = b.intern(member)
		}
		node.Views = append(node.Views, View{e.N, e.T, e.At, path, b.intern(e.Cause), b.intern(e.Value), b.intern(e.Token), e.Members})
	}
}

func (d *driver) claim(node *Node, path string, acquire *Task, e *history.Event) {
	if open := d.claims[path]; open != nil {
		open.depth++
		return
	}
	claim := &Claim{Node: node, Path: path, Acquire: acquire, Token: strings.Clone(e.Token), N: e.N, From: e.T, FromAt: e.At, To: Never}
	d.claims[path] = &openClaim{claim, 1}
	node.Claims = append(node.Claims, claim)
}

// endClaims ends the claim on path, or with no path every claim.
func (d *driver) endClaims(path string, e *history.Event) {
	for claimed, claim := range d.claims {
		if path == "" || path == claimed {
			claim.EndN, claim.To, claim.ToAt = e.N, e.T, e.At
			claim.EndedBy = history.Kind(strings.Clone(string(e.Kind)))
			delete(d.claims, claimed)
		}
	}
}

func (d *driver) die(e *history.Event) {
	d.endClaims("", e)
	for _, task := range d.tasks {
		task.Abandoned = min(task.Abandoned, e.T)
	}
}
