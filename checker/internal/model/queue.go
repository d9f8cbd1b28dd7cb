package model

import (
	"fmt"
	"slices"
)

// Queue is a first-in, first-out queue of waiters, who are numbered from 0 in the order
// in which they join.
type Queue struct {
	joined  int
	waiting []int
}

// QueueOp is one waiter's step.
type QueueOp struct {
	Kind QueueStep
	// Waiter is -1 for a client that is granted without having waited.
	Waiter int
	// Behind is, for a Grant, how many waiters had joined before this client asked.
	Behind int
	Client string
}

// QueueStep says what a waiter does.
type QueueStep uint8

// The steps of a waiter. It leaves when it gives up, and also after it was granted.
const (
	Join QueueStep = iota
	Grant
	Leave
)

// Step applies an operation.
func (q Queue) Step(op *QueueOp) (legal bool, next Queue) {
	if op.Kind == Join {
		return op.Waiter == q.joined, Queue{op.Waiter + 1, append(slices.Clip(q.waiting), op.Waiter)}
	}
	legal = op.Waiter < q.joined
	if op.Kind == Grant {
		legal = legal && op.Behind <= q.joined && (len(q.waiting) == 0 || q.waiting[0] >= op.Behind)
	}
	switch at, found := slices.BinarySearch(q.waiting, op.Waiter); {
	case found && at == 0:
		q.waiting = q.waiting[1:]
	case found:
		q.waiting = slices.Concat(q.waiting[:at], q.waiting[at+1:])
	}
	return legal, q
}

// Equal compares two states.
func (q Queue) Equal(other Queue) bool {
	return q.joined == other.joined && slices.Equal(q.waiting, other.waiting)
}

func (q Queue) String() string { return fmt.Sprint("waiting: ", q.waiting) }

func (op QueueOp) String() string {
	if op.Waiter < 0 {
		return op.Client + " is granted at once"
	}
	return fmt.Sprintf("%s %s as %d", op.Client, [...]string{"joins", "is granted", "leaves"}[op.Kind], op.Waiter)
}
