package runner

import (
	"context"
	"fmt"
	"time"

	"github.com/zkchaos/zkchaos/cluster"
	"github.com/zkchaos/zkchaos/history"
	"github.com/zkchaos/zkchaos/internal/scenario"
)

// observe takes each event of a node.
func (t *Trial) observe(e history.Event) {
	t.history.Write(e)
	t.faults.Observe(&e)
	t.roster.observe(&e)
	if c := t.byName[e.Node]; c != nil {
		c.observe(&e)
	} else if e.Kind == history.Process && t.faults.Crashed(e.Node) {
		t.crashes.add(e)
	}
}

// hear takes each line that a client was sent or printed.
func (t *Trial) hear(line cluster.Line) { t.byName[line.Node].hear(line) }

// record stamps an event of the harness and writes it.
func (t *Trial) record(e history.Event) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.progress.Phase == history.PhaseTeardown {
		return
	}
	e.Node, e.T = history.Harness, t.cluster.Now()
	t.history.Write(e)
	switch {
	case e.Kind == history.Phase:
		t.progress.Phase, t.progress.Note = e.State, ""
	case e.Kind == history.Fault && e.State == history.Begun:
		t.progress.Note = e.Text
	}
	if t.listener != nil {
		t.listener(e)
	}
}

// Listen has each later event of the harness handed to a function that must not block.
func (t *Trial) Listen(listener func(history.Event)) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.listener = listener
}

// Fail makes the trial an error, unless it shows a violation, and lets it go on.
func (t *Trial) Fail(err error) { t.record(history.Event{Kind: history.Failure, Text: err.Error()}) }

func (t *Trial) enter(phase string) { t.record(history.Event{Kind: history.Phase, State: phase}) }

func (t *Trial) doubt(format string, args ...any) {
	t.record(history.Event{Kind: history.Doubt, Text: fmt.Sprintf(format, args...)})
}

// withLog adds the end of a node's log to what went wrong with it.
func (t *Trial) withLog(node, format string, args ...any) error {
	what := fmt.Sprintf(format, args...)
	if tail := t.cluster.LogTail(node, logLines); tail != "" {
		return fmt.Errorf("%s; its log ends:\n%s", what, tail)
	}
	return fmt.Errorf("%s, and logged nothing", what)
}

// The harness times its own heartbeat, so that checks can tell a slow system from a slow machine.
const (
	heartbeat = 20 * time.Millisecond
	stallFrom = 100 * time.Millisecond
)

// supervise watches the harness itself, and what the trial rests on.
func (t *Trial) supervise() {
	for last := time.Now(); ; last = time.Now() {
		select {
		case <-t.ctx.Done():
			return
		case err := <-t.cluster.Failed():
			t.abort(err)
		case e := <-t.crashes:
			// The trial goes on, since the history may yet show why.
			t.Fail(t.withLog(e.Node, "server %s stopped by itself (%s)", e.Node, e.Text))
		case <-time.After(heartbeat):
			if late := time.Since(last) - heartbeat; late > stallFrom {
				t.record(history.Event{Kind: history.Stall, Nanos: int64(late)})
			}
			if err := t.history.Err(); err != nil {
				t.abort(fmt.Errorf("the history could not be written: %w", err))
			}
		}
	}
}

// crashes holds the exits of servers until supervise reports them: one may come
// while the cluster is still starting.
type crashes chan history.Event

func (c crashes) add(e history.Event) {
	select {
	case c <- e:
	default:
	}
}

func (t *Trial) report(progress func(Progress)) {
	for ok := true; ok; ok = sleep(t.ctx, 250*time.Millisecond) {
		t.mu.Lock()
		now := t.progress
		t.mu.Unlock()
		now.Operations = int(t.operations.Load())
		progress(now)
	}
}

// stage is the trial as its faults see it.
type stage struct{ *Trial }

func (s stage) Record(e history.Event) { s.record(e) }

func (s stage) Abort(err error) { s.abort(err) }

func (s stage) Perform(ctx context.Context, step scenario.Step) error { return s.perform(ctx, step) }

func (s stage) Launch(ctx context.Context, node string) error {
	if c := s.byName[node]; c != nil {
		return c.launch(ctx)
	}
	return s.cluster.Launch(ctx, node)
}

// Holder takes the holders of the trial's paths in turn.
func (s stage) Holder() string {
	holders := s.holders()
	if len(holders) == 0 {
		return ""
	}
	return holders[(s.holderTurn.Add(1)-1)%uint64(len(holders))]
}

func (t *Trial) holders() (names []string) {
	for _, path := range t.layout.named {
		for _, c := range t.clients {
			if c.holds(path) {
				names = append(names, c.name)
			}
		}
	}
	return names
}

// Root is the whole tree for an application whose path the scenario does not give.
func (s stage) Root(client string) string {
	if !s.byName[client].driven && s.scenario.Path == "" {
		return "/"
	}
	return s.layout.root
}
