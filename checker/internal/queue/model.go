// Package queue has the porcupine models of a lock's or an election's queue of
// nodes, and plans the order in which porcupine verifies their operations.
//
// It knows nothing of histories: its input is nodes in queue order and grants,
// each with the interval in which it may have taken effect.
package queue

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/anishathalye/porcupine"
)

// Never is the time of what is not known to happen.
const Never = math.MaxInt64

// Interval is a closed stretch of time in which an operation took effect.
type Interval struct{ Call, Return int64 }

// Node is one contender's znode.
type Node struct {
	Maker string // the client's name
	Seq   int64  // -1 if it has no sequence number
	// Restarts says that the parent may have been made again since the node before,
	// so that Seq may fall.
	Restarts bool
	Create   Interval
	// Remove has Call Never for a node that nobody deleted and whose session never ended.
	Remove Interval
}

func (n Node) String() string {
	if n.Seq < 0 {
		return n.Maker
	}
	return fmt.Sprintf("%s#%d", n.Maker, n.Seq)
}

// Grant is a claim that rests on the node with that index.
type Grant struct {
	Node int
	Interval
}

// Kind says what an operation does. Operations on one node at one instant are
// planned in this order.
type Kind int

// The kinds of operation.
const (
	Create Kind = iota
	Claim
	Remove
)

// Op is the input of an operation of either model.
type Op struct {
	Kind  Kind
	Node  int
	Grant int // of a Claim: its index among the grants
	Interval
	// At is the planned point within the interval.
	At int64
}

// State is the state of either model.
type State struct {
	// Created counts the nodes made so far, which are made in queue order.
	Created int
	// Ahead lists, in order, the nodes that a later one must wait for.
	Ahead []int
}

// Rules are the sequential specification of a queue.
type Rules struct {
	nodes []Node
	// fair selects fairness, where a node stops being ahead once it has been granted,
	// over ownership, where it must be removed.
	fair bool
}

// Step reports whether op is legal. Even if it is not, next is a state to go on from.
func (r Rules) Step(s State, op Op) (legal bool, next State) {
	switch op.Kind {
	case Create:
		legal = op.Node == s.Created && (!r.fair || r.numberRises(op.Node))
		return legal, State{op.Node + 1, append(slices.Clip(s.Ahead), op.Node)}
	case Remove:
		return op.Node < s.Created, s.without(op.Node)
	}
	if r.fair {
		return op.Node < s.Created && (len(s.Ahead) == 0 || s.Ahead[0] >= op.Node), s.without(op.Node)
	}
	return len(s.Ahead) > 0 && s.Ahead[0] == op.Node, s
}

func (r Rules) numberRises(node int) bool {
	return node == 0 || r.nodes[node].Restarts || r.nodes[node].Seq > r.nodes[node-1].Seq
}

func (s State) without(node int) State {
	switch i, found := slices.BinarySearch(s.Ahead, node); {
	case found && i == 0:
		s.Ahead = s.Ahead[1:]
	case found:
		s.Ahead = slices.Concat(s.Ahead[:i], s.Ahead[i+1:])
	}
	return s
}

// Model returns the rules as a porcupine model that starts from a state.
func (r Rules) Model(from State) porcupine.Model {
	return porcupine.Model{
		Init: func() any { return from },
		Step: func(state, input, _ any) (bool, any) { return r.Step(state.(State), input.(Op)) },
		Equal: func(a, b any) bool {
			return a.(State).Created == b.(State).Created && slices.Equal(a.(State).Ahead, b.(State).Ahead)
		},
		DescribeOperation: func(input, _ any) string {
			op := input.(Op)
			return fmt.Sprintf("%s %s", [...]string{"create", "claim", "remove"}[op.Kind], r.nodes[op.Node])
		},
		DescribeState: func(state any) string {
			var names []string
			for _, node := range state.(State).Ahead {
				names = append(names, r.nodes[node].String())
			}
			return "[" + strings.Join(names, ", ") + "]"
		},
	}
}
