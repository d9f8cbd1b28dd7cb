// Package register is the porcupine model of one path: a register with a version,
// which may be created and deleted. Its operations are the ledger's facts.
package register

import (
	"github.com/anishathalye/porcupine"

	"github.com/zkchaos/zkchaos/checker/internal/index"
)

// State is a path that was made by Created and last changed by Last. It is absent if
// Created is nil.
type State struct{ Created, Last *index.Change }

// Flaw says why a fact cannot follow a state. It is "" if it can.
type Flaw string

// The flaws, worded as the cause of a finding.
const (
	Unrequested      Flaw = "change that nobody asked for"
	Vanished         Flaw = "node vanished"
	Regressed        Flaw = "acknowledged write lost"
	WrongState       Flaw = "state that the node never had"
	IgnoredCondition Flaw = "condition ignored"
	WronglyRefused   Flaw = "condition wrongly refused"
)

// Step applies a fact. Even after a flaw, next is a state to go on from.
func Step(s State, fact *index.Fact) (flaw Flaw, next State) {
	if fact.Kind == index.Changed {
		return change(s, fact)
	}
	switch call := fact.Call; {
	case (s.Created == nil) != (fact.Kind == index.Absent):
		return WrongState, s
	case fact.Kind == index.VersionIs && s.Last.Version != call.Version:
		return IgnoredCondition, s
	case fact.Kind == index.VersionIsNot && s.Last.Version == call.Version:
		return WronglyRefused, s
	case fact.Kind == index.Present && call.Stat != nil:
		return read(s, call), s
	}
	return "", s
}

func read(s State, call *index.Call) Flaw {
	stat, znode := call.Stat, s.Created.Znode
	switch {
	case stat.Czxid <= s.Created.After || s.Created.Admits(stat.Czxid) && stat.Version < s.Last.Version:
		return Regressed
	case !s.Created.Admits(stat.Czxid) || stat.Version != s.Last.Version || !s.Last.Admits(stat.Mzxid),
		call.Verb == index.GetData && s.Last.HasData && call.Data != s.Last.Data,
		s.Created.Cause == index.Acknowledged && znode.Owner != nil && stat.Owner != znode.Owner.ID:
		return WrongState
	}
	return ""
}

func change(s State, fact *index.Fact) (flaw Flaw, next State) {
	c := fact.Change
	switch c.Verb {
	case index.Create:
		next = State{c, c}
	case index.SetData:
		next = State{s.Created, c}
	default:
		next = State{nil, c}
	}
	switch call := fact.Call; {
	case c.Cause == index.Unexplained && c.Verb == index.Delete:
		return Vanished, next
	case c.Cause == index.Unexplained:
		return Unrequested, next
	case (s.Created == nil) != (c.Verb == index.Create):
		return WrongState, next
	case c.Verb == index.Create:
	case c.Verb == index.SetData && c.Version <= s.Last.Version:
		return Regressed, next
	case c.Verb == index.SetData && c.Version != s.Last.Version+1:
		return Unrequested, next
	case call != nil && call.Version != index.AnyVersion && call.Version != s.Last.Version && !remade(s, call):
		return IgnoredCondition, next
	}
	return "", next
}

// remade reports whether a delete's condition may have met a new znode, made by a
// write of unknown outcome. Its reply has no stat that would tell.
func remade(s State, call *index.Call) bool {
	if call.Verb != index.Delete {
		return false
	}
	for _, d := range s.Created.Znode.Path.Doubtful {
		if d.Call.Verb == index.Create {
			return true
		}
	}
	return false
}

// Model returns the model, starting from a state. An operation's input is a *index.Fact.
func Model(from State) porcupine.Model {
	return porcupine.Model{
		Init: func() any { return from },
		Step: func(state, input, _ any) (bool, any) {
			flaw, next := Step(state.(State), input.(*index.Fact))
			return flaw == "", next
		},
		DescribeOperation: func(input, _ any) string { return Describe(input.(*index.Fact)) },
		DescribeState:     func(state any) string { return state.(State).String() },
	}
}
