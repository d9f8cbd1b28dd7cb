package runner

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path"
	"slices"
	"strconv"
	"time"

	"github.com/zkchaos/zkchaos/cluster"
	"github.com/zkchaos/zkchaos/history"
	"github.com/zkchaos/zkchaos/internal/wire"
	"github.com/zkchaos/zkchaos/scenarios"
)

// application is what the harness keeps of a program that is run unchanged, over all its starts.
type application struct {
	patterns
	chroot  chroot
	reading reading
	saidYes bool // its resource has
	// unanswered are the questions that ran out of time where a yes would have made two.
	// overloads are the times in which the machine did not run the node.
	unanswered, overloads []period
	// queues are the parents of its ephemeral nodes. gaveUp is when it last asked to delete a child of one, or changed its session.
	queues     []string
	gaveUp     int64
	restarting bool
	hasClaimed bool
	// foundLockTaken is set once its create of an ephemeral node has met NodeExists. asksFor is the last that it sent.
	foundLockTaken bool
	asksFor        string
	// exits has how each of its processes ended by itself, and shortLives how many in a row did so soon.
	exits      []string
	shortLives int
	// output is the last of what its process has printed.
	output []string
}

// period is a stretch of the history's clock.
type period struct{ from, to int64 }

func (p period) overlaps(other period) bool { return p.from <= other.to && other.from <= p.to }

// asApplication gives a program its settings, its user and its environment.
func asApplication(program cluster.Program, s scenarios.Scenario, c scenarios.Client) cluster.Program {
	program.Terminal = true
	program.Application = &cluster.Application{
		User:    c.User,
		Scripts: []string{c.Setup, c.Teardown, c.Ask.Run},
		Variables: map[string]string{
			"ZK_TIMEOUT_MS": strconv.FormatInt(s.SessionTimeout.Milliseconds(), 10),
			"ZK_CLIENT":     c.Name,
			"ZK_PATH":       layoutOf(s).paths[0],
		},
	}
	for name, value := range inOrder(c.Env) {
		program.Env = append(program.Env, name+"="+value)
	}
	eachStep(s.Steps, func(step scenarios.Step) {
		if step.Verb == scenarios.Run && len(step.Targets) > 0 {
			program.Application.Scripts = append(program.Application.Scripts, step.Command)
		}
	})
	return program
}

func (c *client) startApplication(ctx context.Context) error {
	t := c.trial
	if c.spec.User != "" && t.scenario.Runtime != cluster.Docker && os.Geteuid() != 0 {
		t.note("%s ran as the user of zkchaos: it takes root or Docker to run it as %s.", c.name, c.spec.User)
	}
	if err := t.runOn(ctx, c.name, "setup", c.spec.Setup, t.startTimeout()); err != nil {
		return err
	}
	if earlier := t.byName[c.spec.After]; earlier != nil {
		earlier.awaitHeadStart(ctx)
	}
	if err := c.launch(ctx); err != nil {
		return err
	}
	var now life
	await(ctx, t.startTimeout(), func() bool { now = c.now(); return now.exit != "" || now.ready })
	missing := "had a session"
	if c.spec.Ready != "" {
		missing = "was ready"
	}
	switch {
	case ctx.Err() != nil:
		return context.Cause(ctx)
	case now.ready:
		if c.spec.Ask.Run != "" {
			t.background.Go(c.keepAsking)
		}
		return nil
	case now.exit != "":
		return c.withHints(t.withLog(c.name, "%s ended (%s) before it %s", c.name, now.exit, missing))
	case c.spec.Ready != "":
		return t.withLog(c.name, "%s printed no line that matches its ready pattern within the start-timeout of %v", c.name, t.startTimeout())
	}
	return t.withLog(c.name, "%s opened no session within %v, the start-timeout, at the servers that it was given", c.name, t.startTimeout())
}

// awaitHeadStart waits until the client has had a session for a moment. It does not wait for it to be ready, which may take a peer.
func (c *client) awaitHeadStart(ctx context.Context) {
	t := c.trial
	await(ctx, t.startTimeout(), func() bool { now := c.now(); return now.seen.Session != 0 || now.exit != "" })
	// This is no round part of T, so that a program's own delay is not taken for its answer to the next one's start.
	sleep(ctx, t.timeout()*27/100)
}

// awaitStart waits until a client that was started again is ready, and has done what it does first.
func (c *client) awaitStart(ctx context.Context) {
	t := c.trial
	await(ctx, t.startTimeout(), func() bool { now := c.now(); return now.ready && now.seen.Conn != 0 || !now.alive })
	poll(ctx, t.timeout(), quietPeriod, c.quiet)
}

// awaitReady has the steps wait for applications that they have started again.
func (t *Trial) awaitReady(ctx context.Context, step scenarios.Step) {
	for _, c := range t.clients {
		isUp := func() bool { now := c.now(); return now.ready || !now.alive }
		if c.spec.Ready != "" && !await(ctx, t.startTimeout(), isUp) && ctx.Err() == nil {
			t.doubt("%s was not ready within %v of the step %q", c.name, t.startTimeout(), step)
		}
	}
}

// observeApplication follows what an application does on the wire. The caller holds the lock.
func (c *client) observeApplication(e *history.Event) {
	switch {
	case c.spec.Ask.Run != "" && (e.Kind == history.Stall || e.Kind == history.Starved):
		c.app.overloads = append(c.app.overloads, period{e.T - e.Nanos, e.T})
	case !c.alive: // Its setup may use ZooKeeper too.
	case e.Kind == history.Session && e.Session != 0:
		c.ready = c.ready || c.spec.Ready == ""
		if !slices.Contains(c.sessions, e.Session) {
			c.sessions, c.app.gaveUp = append(c.sessions, e.Session), e.T
		}
	case e.Kind == history.Request:
		c.followChroot(e.Call)
		c.followReads(e.Call)
		c.followReleases(e.Call, e.T)
		if createsEphemeral(e.Call) && e.Path != c.trial.layout.paths[0] {
			c.app.asksFor = e.Path
		}
	case e.Kind == history.Reply && e.Err == int32(wire.NodeExists):
		c.app.foundLockTaken = c.app.foundLockTaken || e.Path == c.app.asksFor
	case e.Kind == history.Reply && e.Err == 0:
		c.madeNode = c.madeNode || creates(e.Call, e.Path) || e.Op == "multi"
	}
}

func (c *client) followReleases(call history.Call, at int64) {
	for _, part := range call.Parts {
		c.followReleases(part, at)
	}
	lock, parent := c.trial.scenario.Path, path.Dir(call.Path)
	switch known := slices.Contains(c.app.queues, parent); {
	case lock != "" && !wire.IsAtOrUnder(call.Path, c.onWire(lock)):
	case known && call.Op == "delete":
		c.app.gaveUp = at
	case !known && createsEphemeral(call):
		c.app.queues = append(c.app.queues, parent)
	}
}

func createsEphemeral(call history.Call) bool {
	const ephemeral, ephemeralSequential = 1, 3
	return creates(call, call.Path) && (call.Flags == ephemeral || call.Flags == ephemeralSequential) || slices.ContainsFunc(call.Parts, createsEphemeral)
}

// tearDown ends the applications that have a teardown, and runs it even if the trial was interrupted.
func (t *Trial) tearDown() (err error) {
	ctx := context.WithoutCancel(t.ctx)
	for _, c := range t.clients {
		if c.spec.Teardown != "" {
			err = errors.Join(err, t.cluster.Kill(ctx, c.name), t.runOn(ctx, c.name, "teardown", c.spec.Teardown, t.startTimeout()))
		}
	}
	return err
}

// runOn runs a shell command on a node, unless it is empty.
func (t *Trial) runOn(ctx context.Context, node, what, command string, within time.Duration) error {
	if command == "" {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, within)
	defer cancel()
	outcome, err := t.cluster.Run(ctx, node, command)
	switch {
	case errors.Is(err, context.DeadlineExceeded):
		err = fmt.Errorf("it had not ended after %v", within)
	case err == nil && outcome != history.CleanExit:
		err = errors.New(outcome)
	case err == nil || errors.Is(err, context.Canceled):
		return err
	}
	return t.withLog(node, "the %s command %q failed (%v)", what, command, err)
}
