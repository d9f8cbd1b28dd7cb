package checker

import (
	"fmt"
	"strings"

	"github.com/zkchaos/zkchaos/checker/internal/index"
	"github.com/zkchaos/zkchaos/history"
)

// nameOf is a node as a sentence calls it. A reader has not met the probe.
func nameOf(node *index.Node) string {
	if node.Name == history.Probe {
		return "zkchaos's own client"
	}
	return node.Name
}

// sentence is fmt.Sprintf, but says of a client that begins the sentence that it is one: "a" could be an article.
func (r *report) sentence(format string, args []any) string {
	text := fmt.Sprintf(format, args...)
	if len(args) == 0 || !strings.HasPrefix(format, "%s") {
		return text
	}
	name, _ := args[0].(string)
	switch node := r.ix.Node(name); {
	case node == nil:
		return text
	case node.Client != nil:
		return "Client " + text
	default:
		return nameOf(node) + strings.TrimPrefix(text, name)
	}
}

// howLost words how a claim lost what it rested on, for a sentence that goes on with ", and".
func (r *report) howLost(g *index.Grant, lost index.Moment, what string) string {
	name, at := "Client "+g.Node.Name, r.at(lost.Latest)
	if what == "node" && g.Basis.Deleted.Cause != index.SessionEnd {
		return fmt.Sprintf("%s's znode was gone by %s", name, at)
	}
	if trouble := r.troubleBefore(g, lost); trouble != "" {
		return fmt.Sprintf("%s %s, its session had expired by %s", name, trouble, at)
	}
	return fmt.Sprintf("%s's session had ended by %s", name, at)
}

// troubleBefore words the pause or the silence in which a claim's session ran out, if there was one.
func (r *report) troubleBefore(g *index.Grant, lost index.Moment) string {
	s := g.Session
	if s == nil {
		return ""
	}
	explains := func(i index.Interval) bool {
		return i.To >= lost.Earliest && min(i.To, lost.Latest)-i.From >= s.Timeout/2
	}
	for _, pause := range g.Node.Pauses {
		if explains(pause) {
			return "was frozen for " + length(min(pause.To, r.ix.End)-pause.From)
		}
	}
	for _, silence := range silencesOf(s) {
		if s.Next != nil {
			silence.To = min(silence.To, s.Next.Opening.AnswerSeen)
		}
		if explains(silence.Interval) {
			return "had no contact with ZooKeeper for " + length(min(silence.To, r.ix.End)-silence.From)
		}
	}
	return ""
}

// whatFollowed words what a client believed between two times, when it had lost its claim, and a rival's claim in that time.
func (r *report) whatFollowed(g, rival *index.Grant, from, until int64) string {
	name, held, until := g.Node.Name, r.claims.Words.Held+" "+g.Queue.Name, min(until, r.ix.End)
	alone := fmt.Sprintf("for %s it went on believing that it %s", length(until-from), held)
	if rival == nil {
		return alone
	}
	both := length(min(until, rival.Until()) - max(from, rival.Began))
	switch {
	case g.Asked:
		return fmt.Sprintf("for %s the resources of both %s and %s acted as if they %s", both, name, rival.Node.Name, held)
	case r.ix.Holders() > 1:
		return fmt.Sprintf("%s, while %s was let in", alone, rival.Node.Name)
	case both != length(until-from):
		return fmt.Sprintf("%s; for %s of that, %s %s it too", alone, both, rival.Node.Name, r.claims.Words.Held)
	}
	return fmt.Sprintf("for %s both %s and %s %s", both, name, rival.Node.Name, held)
}
