package checker

import (
	"fmt"
	"strings"

	"github.com/zkchaos/zkchaos/checker/internal/index"
	"github.com/zkchaos/zkchaos/history"
	"github.com/zkchaos/zkchaos/history/cause"
	"github.com/zkchaos/zkchaos/history/identity"
	"github.com/zkchaos/zkchaos/history/replay"
)

// ofClaim begins the finding of a claim that was wrong when it was made.
func ofClaim(g *index.Grant, events ...int64) history.Finding {
	return history.Finding{Client: g.Node.Name, Path: g.Queue.Name, T: g.Began, Events: append(events, g.N)}
}

func (d describer) claimWithoutNode(g *index.Grant) *violation {
	finding := ofClaim(g)
	finding.Pattern = basisPattern(d.ix, g)
	if g.Acquire != nil {
		finding.Events = append(finding.Events, g.Acquire.N)
	}
	return d.unfoundedClaim(cause.ClaimWithoutNode, finding, g, "with no node of its own in the queue")
}

func (d describer) claimOutOfTurn(g *index.Grant, blocker *index.Znode) *violation {
	finding := ofClaim(g, g.Contender.Created.N, blocker.Created.N, blocker.Deleted.N)
	finding.Pattern = turnPattern(d.ix, g, blocker)
	how := fmt.Sprintf("while %s's node %s was still ahead of its own", blocker.MakerName(), blocker.Path.Base())
	switch gone, others := g.Contender.Deleted, d.ix.Others(g.Mode); {
	case gone.Latest < g.Began:
		how = fmt.Sprintf("though its node had gone at %s, while it was still behind %s's", d.at(gone.Latest), blocker.MakerName())
	case min(others, d.ix.Others(blocker.Mode)) > 0:
		how = fmt.Sprintf("while %d nodes, %s's among them, were still ahead of its own", others+1, blocker.MakerName())
	}
	return d.unfoundedClaim(cause.ClaimOutOfTurn, finding, g, how)
}

func (d describer) unfoundedClaim(why *cause.Cause, finding history.Finding, g *index.Grant, how string) *violation {
	if rival := rivalOf(d.ix, g, g.Began); rival != nil {
		how += fmt.Sprintf("; %s %s it too from %s", rival.Node.Name, d.held, d.at(rival.Began))
		finding.Events = append(finding.Events, rival.N)
	}
	return d.violation(why, finding, "%s %s %s at %s %s.", g.Node.Name, d.claimed, g.Queue.Name, d.at(g.Began), how).lasting(g.Began, g.Until())
}

// bothHeld begins the finding and the sentence of two claims at once, and says until when that lasted.
func (d describer) bothHeld(holder, g *index.Grant) (finding history.Finding, opening string, until int64) {
	until = min(holder.Until(), g.Until())
	opening = fmt.Sprintf("For %s from %s both %s and %s %s %s", d.lasted(g.Began, until), d.at(g.Began), holder.Node.Name, g.Node.Name, d.held, g.Queue.Name)
	return ofClaim(g, holder.N, holder.Last.EndN, g.Last.EndN), opening, until
}

func (d describer) twoHolders(holder, g *index.Grant) *violation {
	finding, opening, until := d.bothHeld(holder, g)
	return d.violation(cause.TwoHolders, finding, "%s. %s had not released it, and its session had not ended.", opening, holder.Node.Name).lasting(g.Began, until)
}

func (d describer) twoHoldersByDeletion(holder, g *index.Grant) *violation {
	finding, opening, until := d.bothHeld(holder, g)
	gone := &holder.Basis.Deleted
	finding.Client = removerOf(holder).Name
	finding.Events = append(finding.Events, gone.Op.N, gone.N)
	return d.violation(cause.DeletedAnothersNode, finding, "%s, because %s had deleted %s's node %s at %s.",
		opening, finding.Client, holder.Node.Name, gone.Znode.Path.Name, d.at(gone.Latest)).lasting(gone.Latest, until)
}

func (d describer) tooManyHolders(holders []*index.Grant, g *index.Grant) *violation {
	finding, until := ofClaim(g), g.Until()
	for _, holder := range holders {
		until = min(until, holder.Until())
		finding.Events = append(finding.Events, holder.N)
	}
	return d.violation(cause.TooManyHolders, finding, "For %s from %s, %s and %s all %s %s, which admits %d. None had released it or lost its session.",
		d.lasted(g.Began, until), d.at(g.Began), strings.Join(claimants(holders), ", "), g.Node.Name, d.held, g.Queue.Name, d.ix.Holders()).lasting(g.Began, until)
}

func (d describer) claimKept(o *overstay, sign warning, due int64) *violation {
	why, name := cause.ClaimKept, o.Node.Name
	finding := history.Finding{Client: name, Path: o.Queue.Name, T: due, Pattern: basisPattern(d.ix, o.Grant), Events: append(o.events(), sign.n)}
	reason := d.warned(name, sign)
	switch remover := removerOf(o.Grant); {
	case remover != nil:
		why, reason = cause.DeletedAnothersNode, remover.Name+" had deleted it"
		finding.Client, finding.Pattern = remover.Name, ""
	case o.frozen():
		reason = "Nothing stopped " + name + "'s while its program was frozen"
		finding.Pattern = identity.FrozenProgram
	}
	return d.violation(why, finding, "%s, and %s. %s.", d.howLost(o), d.whatFollowed(o), reason).lasting(o.during.From, o.during.To)
}

func (d describer) exposedClaim(o *overstay) exposure {
	summary := fmt.Sprintf("%s, and %s. Client %s had no time to find out.", d.howLost(o), d.whatFollowed(o), o.Node.Name)
	return exposure{client: o.Node.Name, path: o.Queue.Name, summary: summary, during: o.during, events: o.events()}
}

func (o *overstay) events() []int64 {
	events := []int64{o.N, o.lost.N, o.Last.EndN}
	if o.rival != nil {
		events = append(events, o.rival.N)
	}
	return events
}

func (d describer) warned(client string, sign warning) string {
	what := map[warningKind]string{
		deletedItItself:  "it deleted that znode itself",
		toldExpired:      sign.server + " told it that its session had expired",
		connectionClosed: "its connection was closed",
		heardNothing:     "it had heard nothing for a whole session timeout",
		hadTimeToLook:    "from then on it had a whole session timeout to look on " + sign.server + ", which knew of the loss",
	}
	return fmt.Sprintf("Client %s had a warning at %s: %s", client, d.at(sign.t), what[sign.kind])
}

// howLost words how a claim lost what it rested on.
func (d describer) howLost(o *overstay) string {
	name, at := "Client "+o.Node.Name, d.at(o.lost.Latest)
	if !o.lost.ofSession && o.Basis.Deleted.Origin != index.SessionEnd {
		return fmt.Sprintf("%s's znode was gone by %s", name, at)
	}
	if trouble := d.troubleBefore(o); trouble != "" {
		return fmt.Sprintf("%s %s, its session had expired by %s", name, trouble, at)
	}
	return fmt.Sprintf("%s's session had ended by %s", name, at)
}

// troubleBefore words the pause or the silence in which a claim's session ran out, if there was one.
func (d describer) troubleBefore(o *overstay) string {
	s := o.Session
	if s == nil {
		return ""
	}
	explains := func(i index.Interval) bool {
		return i.To >= o.lost.Earliest && min(i.To, o.lost.Latest)-i.From >= s.LongSilence()
	}
	for _, pause := range o.Node.Pauses {
		if explains(pause) {
			return "was frozen for " + d.lasted(pause.From, pause.To)
		}
	}
	for _, silence := range s.AllSilences() {
		silence.To = min(silence.To, s.Replaced())
		if explains(silence.Interval) {
			return "had no contact with ZooKeeper for " + d.lasted(silence.From, silence.To)
		}
	}
	return ""
}

// whatFollowed words what a client believed when it had lost its claim, and a rival's claim in that time.
func (d describer) whatFollowed(o *overstay) string {
	held, whole := d.held+" "+o.Queue.Name, d.lasted(o.during.From, o.during.To)
	alone := fmt.Sprintf("for %s it went on believing that it %s", whole, held)
	if o.rival == nil {
		return alone
	}
	rival := o.rival.Node.Name
	both := d.lasted(max(o.during.From, o.rival.Began), min(o.during.To, o.rival.Until()))
	switch {
	case o.Asked:
		return fmt.Sprintf("for %s the resources of both %s and %s acted as if they %s", both, o.Node.Name, rival, held)
	case d.ix.Holders() > 1:
		return fmt.Sprintf("%s, while %s was let in", alone, rival)
	case both != whole:
		return fmt.Sprintf("%s; for %s of that, %s %s it too", alone, both, rival, d.held)
	}
	return fmt.Sprintf("for %s both %s and %s %s", both, o.Node.Name, rival, held)
}

func (d describer) warningUnheeded(g *index.Grant, sign warning) *violation {
	why := cause.SilenceUnnoticed
	if sign.kind == toldExpired {
		why = cause.ExpiryUnnoticed
	}
	finding := ofClaim(g, sign.n, g.Last.EndN)
	finding.T = sign.due
	return d.violation(why, finding, "%s. For %s more it went on believing that it %s %s.",
		d.warned(g.Node.Name, sign), d.lasted(sign.t, g.Until()), d.held, g.Queue.Name).lasting(max(sign.t, g.Began), g.Until())
}

func (d describer) silenceUnnoticed(s *index.Session, silence index.Silence, due, until int64) *violation {
	return d.violation(cause.SilenceUnnoticed, history.Finding{Client: s.Node.Name, T: due, Events: []int64{silence.Asked.N, silence.Conn.CloseN}},
		"%s heard nothing from %s for %s from %s, against a session timeout of %s, and neither hung up nor warned of it.",
		s.Node.Name, silence.Conn.Server, d.lasted(silence.From, until), d.at(silence.From), length(s.Timeout))
}

func (d describer) termFell(node *index.Node, before, view *index.View) *violation {
	return d.violation(cause.TermFell, history.Finding{Client: node.Name, Path: view.Path, T: view.T, Events: []int64{before.N, view.N}},
		"%s saw %q lead %s in term %#x, and at %s went back to %q in the older term %#x.",
		node.Name, before.Value, view.Path, termOf(before), d.at(view.T), view.Value, termOf(view))
}

func (d describer) waiterOvertaken(g *index.Grant, own, passed *turn) *violation {
	finding, how := ofClaim(g, passed.joined.N, own.joined.N), ""
	switch blocker := blockerOf(d.ix, g); {
	case !g.Contender.Sequential:
		finding.Pattern, how = identity.NoQueue, ": the lock keeps no queue"
	case len(passed.grants) > 0 && passed.grants[0].Contender.Created.By > passed.joined.By:
		finding.Pattern, how = identity.QueuedAgain, ", but had given up its place and queued again"
	case blocker != nil:
		finding.Pattern = turnPattern(d.ix, g, blocker)
	}
	return d.violation(cause.WaiterOvertaken, finding, "%s was granted %s at %s ahead of %s, which had asked for it first, at %s, and was still waiting%s.",
		g.Node.Name, g.Queue.Name, d.at(g.Began), passed.client, d.at(passed.joined.Latest), how)
}

func (d describer) herd(q *index.Queue, watches []waitersWatch) *violation {
	first, last := watches[0].op, watches[len(watches)-1].op
	return d.violation(cause.Herd, history.Finding{Client: last.Conn.Node.Name, Path: q.Name, T: last.Answered, Events: []int64{first.N, last.N}},
		"At %s every waiter for %s was watching %s, so one change wakes them all. There were %d, such as %s and %s.",
		d.at(last.Answered), q.Name, last.Path.Name, len(watches), first.Conn.Node.Name, last.Conn.Node.Name)
}

func (d describer) lostUpdate(read, before, write index.Access) *violation {
	finding := history.Finding{Client: write.Client, Path: write.Path, T: write.T, Pattern: identity.WithoutToken, Events: []int64{read.N, before.N, write.N}}
	shown := "no fencing token"
	if write.Token != "" {
		finding.Pattern, shown = identity.WithUselessToken, "a token, "+write.Token+", that did not fence it off"
	}
	return d.violation(cause.LostUpdate, finding, "%s read the counter of %s at %s and wrote %d at %s with %s; %s had taken it to %d meanwhile, so an update was lost.",
		write.Client, write.Path, d.at(read.T), write.Count, d.at(write.T), shown, before.Client, before.Count).lasting(max(before.T, read.T), write.T)
}

func (d describer) enteredTooEarly(p *party, parties []*party) *violation {
	passed := p.enter.Done()
	finding := history.Finding{Client: p.node.Name, Path: p.enter.Path, T: passed, Events: []int64{p.enter.ReturnN}}
	finding.Pattern = patternIf(disconnectedIn(p.node, p.enter.Invoked, passed), identity.ConnectionBroke)
	arrived, until := 0, p.finished()
	for _, other := range parties {
		finding.Events = append(finding.Events, other.enter.N)
		if other.enter.Invoked <= passed {
			arrived++
		} else {
			until = min(until, other.enter.Invoked)
		}
	}
	return d.violation(cause.EnteredTooEarly, finding, "%s passed into round %s of %s at %s, when only %d of its %d parties had asked to enter.",
		p.node.Name, p.enter.Value, p.enter.Path, d.at(passed), arrived, p.enter.Parties).lasting(passed, until)
}

func (d describer) leftTooEarly(p, other *party) *violation {
	left := p.leave.Done()
	finding := history.Finding{Client: p.node.Name, Path: p.enter.Path, T: left, Events: []int64{other.enter.ReturnN, p.leave.N, p.leave.ReturnN}}
	if other.leave != nil {
		finding.Events = append(finding.Events, other.leave.N)
	}
	return d.violation(cause.LeftTooEarly, finding, "%s left round %s of %s at %s, while %s had neither asked to leave nor lost its session.",
		p.node.Name, p.enter.Value, p.enter.Path, d.at(left), other.node.Name).lasting(left, other.awaitedUntil())
}

func (d describer) stuckAtBarrier(p *party, parties []*party, callOf func(*party) *replay.Task, waited index.Interval) *violation {
	call, did := callOf(p), "entered"
	if call == p.leave {
		did = "finished"
	}
	finding := history.Finding{Client: p.node.Name, Path: p.enter.Path, T: waited.To, Pattern: stuckPattern(p.node, call, waited.To)}
	for _, other := range parties {
		finding.Events = append(finding.Events, callOf(other).N)
	}
	return d.violation(cause.StuckAtBarrier, finding, "All %d parties had %s round %s of %s by %s, and %s's %s had still not returned %s later.",
		len(parties), did, p.enter.Value, p.enter.Path, d.at(waited.From), p.node.Name, call.Op, length(waited.Length())).lasting(waited.From, endOf(call))
}
