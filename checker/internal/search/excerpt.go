package search

import (
	"fmt"
	"slices"

	"github.com/anishathalye/porcupine"
)

// ExcerptSize is about how many calls an excerpt holds.
const ExcerptSize = 24

// Excerpt is a few calls in the form that porcupine draws, with a row for each client.
type Excerpt struct {
	Model      porcupine.Model
	Operations []porcupine.Operation
	// Rows names the client of each ClientId.
	Rows []string
}

// Around returns the calls that lead up to calls[at], from one cut to another, with the
// model in the state before them. state is the one before all calls.
func Around[S State[S, Op], Op fmt.Stringer](state S, calls []Call[Op], at int) Excerpt {
	cuts := findCuts(calls)
	first, _ := slices.BinarySearch(cuts, max(at-ExcerptSize, 0)+1)
	last, _ := slices.BinarySearch(cuts, min(at+1, len(calls)))
	shown := slices.Clone(calls[cuts[first-1]:min(cuts[last], at+ExcerptSize)])
	excerpt := Excerpt{Model: asModel[S, Op](after(state, calls[:cuts[first-1]])), Operations: operations(nil, shown)}
	for i, call := range shown {
		if !slices.Contains(excerpt.Rows, call.Client) {
			excerpt.Rows = append(excerpt.Rows, call.Client)
		}
		excerpt.Operations[i].ClientId = slices.Index(excerpt.Rows, call.Client)
	}
	return excerpt
}
