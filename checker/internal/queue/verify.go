package queue

import (
	"github.com/anishathalye/porcupine"
)

const (
	windowSize = 256
	// sceneReach is how many operations on each side of a refused one are searched and drawn.
	sceneReach = 12
)

// Refusal is an operation that the model rejects at its planned point.
type Refusal struct {
	Op Op
	// Blocker is the first node that was still ahead of Op's, or -1 if there is none.
	Blocker int

	index int
	scene State // the state before the scene's first operation
}

// Verify has porcupine check the plan window by window, each from the last one's
// end state and with its order pinned. It returns what the model refused.
func (p Plan) Verify() []Refusal {
	var refusals []Refusal
	var state State
	var recent [sceneReach + 1]State
	pinned := make([]porcupine.Operation, 0, windowSize)
	for start := 0; start < len(p.Ops); start += windowSize {
		window := p.Ops[start:min(start+windowSize, len(p.Ops))]
		pinned = pinned[:0]
		for i, op := range window {
			pinned = append(pinned, porcupine.Operation{Input: op, Call: int64(i), Return: int64(i)})
		}
		accepted := porcupine.CheckOperations(p.Rules.Model(state), pinned)

		// porcupine tells neither the end state nor all the operations at fault.
		for i, op := range window {
			index := start + i
			recent[index%len(recent)] = state
			legal, next := p.Rules.Step(state, op)
			if !accepted && !legal {
				refusal := Refusal{Op: op, Blocker: -1, index: index, scene: recent[max(0, index-sceneReach)%len(recent)]}
				if op.Kind == Claim && len(state.Ahead) > 0 && state.Ahead[0] < op.Node {
					refusal.Blocker = state.Ahead[0]
				}
				refusals = append(refusals, refusal)
			}
			state = next
		}
	}
	return refusals
}

// Scene returns the operations around a refusal, free to take any order that their
// intervals allow, and the model in the state before them.
func (p Plan) Scene(r Refusal) (porcupine.Model, []porcupine.Operation) {
	return p.Rules.Model(r.scene), unpinned(p.Ops[max(0, r.index-sceneReach):min(len(p.Ops), r.index+sceneReach+1)])
}

// Opening returns the first operations of the plan in the same way.
func (p Plan) Opening() (porcupine.Model, []porcupine.Operation) {
	return p.Scene(Refusal{index: sceneReach})
}

func unpinned(ops []Op) []porcupine.Operation {
	operations := make([]porcupine.Operation, len(ops))
	for i, op := range ops {
		operations[i] = porcupine.Operation{ClientId: op.Node, Input: op, Call: op.Call, Return: op.Return}
	}
	return operations
}
