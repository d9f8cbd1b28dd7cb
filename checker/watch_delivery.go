package checker

import (
	"slices"

	"github.com/anishathalye/porcupine"

	"github.com/zkchaos/zkchaos/checker/internal/index"
	"github.com/zkchaos/zkchaos/checker/internal/watch"
	"github.com/zkchaos/zkchaos/history"
)

var watchDelivery = property{Property{
	Name:     "watch-delivery",
	Promise:  "No notification is lost, invented, doubled, out of order, or later than the data that it announces.",
	Evidence: "watches that fired or were owed",
}, func(ix *index.Index, r *report) {
	for _, conn := range ix.Conns {
		steps := watch.Follow(conn)
		for _, step := range steps {
			if step.Act == watch.Begin {
				r.evidence++
			}
		}
		// One connection's first few faults tell all that there is to tell.
		for done, faults := 0, 0; faults < maxFindings; faults++ {
			accepted, _ := verify(watch.Model, steps[done:])
			if done += accepted; done == len(steps) {
				break
			}
			if reportWatch(conn, steps[done].Life, r) {
				drawWatches(conn, steps[:done+1], true, r)
			}
			done++
		}
		drawWatches(conn, steps[:min(len(steps), 2*sceneReach)], false, r)
	}
}}

// drawWatches offers the story of the last step's watch as a window.
func drawWatches(conn *index.Conn, steps []watch.Step, failing bool, r *report) {
	if len(steps) == 0 || !r.wantsWindow(failing) {
		return
	}
	life := steps[len(steps)-1].Life
	if !failing {
		life = steps[0].Life
	}
	var ops []porcupine.Operation
	for i := range steps {
		if step := &steps[i]; step.Life == life && step.Act != watch.Begin {
			op := porcupine.Operation{Input: step}
			if op.Call, op.Return = step.Interval(); step.Act == watch.Trigger {
				op.ClientId = 1
			}
			ops = append(ops, op)
		}
	}
	r.window(conn.Node.Name+"'s watch on "+life.Path.Name, failing, watch.Model, ops)
}

func reportWatch(conn *index.Conn, life *watch.Life, r *report) bool {
	name, path, n := conn.Node.Name, life.Path.Name, life.Notification
	finding := history.Finding{Client: name, Path: path}
	if life.PassedN != 0 {
		return reportMissedWatch(conn, life, finding, r)
	}
	finding.T, finding.Events = n.T, []int64{n.N}
	if life.Armed != nil {
		finding.Cause, finding.Events = "invented notification", append(finding.Events, life.Armed.ReplyN)
		return r.blameServer(finding, "%s sent %s a %q notification for %s at %s, but nothing of the kind had happened since the watch was set at %s.",
			conn.Server, name, n.Type, path, r.at(n.T), r.at(life.Armed.Answered))
	}
	for _, before := range slices.Backward(conn.Notifications) {
		if before.N < n.N && before.Path == n.Path && before.Type == n.Type {
			finding.Cause, finding.Events = "doubled notification", append(finding.Events, before.N)
			return r.blameServer(finding, "%s sent %s a second %q notification for %s at %s; the first had used up the watch, and no other was set.",
				conn.Server, name, n.Type, path, r.at(n.T))
		}
	}
	finding.Cause = "invented notification"
	return r.blameServer(finding, "%s sent %s a %q notification for %s at %s, on which it had set no such watch.", conn.Server, name, n.Type, path, r.at(n.T))
}

func reportMissedWatch(conn *index.Conn, life *watch.Life, finding history.Finding, r *report) bool {
	change, n := life.Change, life.Notification
	finding.T, finding.Events = life.PassedT, []int64{life.Armed.N, life.Armed.ReplyN, change.N, life.PassedN}
	ending, until := "and never sent the notification", life.PassedT
	finding.Cause = "lost notification"
	if n != nil && n.N > life.PassedN {
		finding.Cause, finding.Events = "late notification", append(finding.Events, n.N)
		ending, until = "and sent the notification only afterwards", n.T
	}
	what := "it"
	if change.Znode.Path != life.Path {
		what = "its child " + change.Znode.Path.Base()
	}
	if !r.blameServer(finding, "%s was watching %s, and %s was %s at %s; %s answered %s from after that change at %s, %s.",
		finding.Client, finding.Path, what, change.NotificationType(), r.at(change.Latest), conn.Server, finding.Client, r.at(life.PassedT), ending) {
		return false
	}
	r.span(Span{Client: finding.Client, Path: finding.Path, Kind: SpanViolation, From: min(change.Latest, until), To: until, Text: finding.Cause})
	return true
}
