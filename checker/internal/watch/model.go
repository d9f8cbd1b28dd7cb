// Package watch has the porcupine model of one watch, and follows a connection to
// lay out the life of each of its watches as steps of that model.
package watch

import (
	"fmt"

	"github.com/anishathalye/porcupine"

	"github.com/zkchaos/zkchaos/checker/internal/index"
)

// Act is what a step does to a watch.
type Act uint8

// The acts.
const (
	Begin   Act = iota // the story of another watch starts
	Arm                // a reply set the watch
	Trigger            // the tree changed, or may have, in a way that fires it
	Deliver            // a notification came
	Pass               // the server showed that it was past the change
)

// Step is one event in the life of a watch.
type Step struct {
	Act  Act
	Life *Life
}

// Life is one watch on one connection, or a notification that had none.
type Life struct {
	Path     *index.Path
	Children bool
	// Armed is the request that set it, and Change what fired it; either may be nil.
	Armed  *index.Op
	Change *index.Change
	// Notification is the one that ended it. PassedN is the event, at PassedT, that
	// showed the server past the Change while the watch was still armed.
	Notification     *index.Notification
	PassedN, PassedT int64

	zxid int64 // changes above this fire it
	// optional is set where the server may or may not still have the watch.
	optional bool
}

type state uint8

const (
	idle state = iota
	armed
	triggered
)

// Model takes a *Step as its input: a watch is armed, triggered and then delivered,
// once, before the server shows anything later.
var Model = porcupine.Model{
	Init: func() any { return idle },
	Step: func(before, input, _ any) (bool, any) {
		switch s := before.(state); input.(*Step).Act {
		case Begin:
			return true, idle
		case Arm:
			return true, armed
		case Trigger:
			return s == armed, triggered
		case Deliver:
			return s == triggered, idle
		default:
			return s != triggered, s
		}
	},
	DescribeOperation: func(input, _ any) string { return input.(*Step).String() },
	DescribeState:     func(s any) string { return [...]string{"no watch", "armed", "triggered"}[s.(state)] },
}

func (s *Step) String() string {
	switch life := s.Life; {
	case s.Act == Arm:
		return fmt.Sprintf("%s sets a watch on %s", life.Armed.Verb, life.Path.Name)
	case s.Act == Trigger && life.Change != nil:
		return fmt.Sprintf("%s of %s", life.Change.Verb, life.Change.Znode.Path.Name)
	case s.Act == Trigger:
		return "a change of unknown outcome"
	case s.Act == Deliver:
		return "notification: " + life.Notification.Type
	}
	return "the server shows a later state"
}

// Interval is when the step took place.
func (s *Step) Interval() (from, to int64) {
	switch life := s.Life; {
	case s.Act == Arm:
		return life.Armed.Sent, life.Armed.Answered
	case s.Act == Trigger && life.Change != nil:
		// The watch saw the state before the change, and the change came before all that shows it.
		to = max(life.Change.Latest, life.Armed.Sent)
		if life.PassedN != 0 {
			to = min(to, life.PassedT-1)
		}
		return min(max(life.Change.Earliest, life.Armed.Sent), to), to
	case s.Act == Trigger:
		return life.Armed.Sent, life.Notification.T
	case s.Act == Deliver:
		return life.Notification.T, life.Notification.T
	default:
		return life.PassedT, life.PassedT
	}
}
