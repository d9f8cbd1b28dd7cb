package checker

import (
	"strconv"

	"github.com/zkchaos/zkchaos/checker/internal/index"
	"github.com/zkchaos/zkchaos/history"
)

var singleLeader = property{Property{
	Name:     "single-leader",
	Promise:  "One client leads at a time, and only while its znode is first. No observer goes back to an earlier leader.",
	Evidence: "claims, and leaders that observers saw",
}, func(ix *index.Index, r *report) {
	if checkClaims(ix, r); r.promised() {
		for _, node := range ix.Clients {
			checkTerms(node, r)
		}
	}
}}

func checkTerms(node *index.Node, r *report) {
	type sighting struct {
		n, term int64
		leader  string
	}
	newest := kept[[2]string, sighting](r)
	for _, view := range node.Views {
		term, err := strconv.ParseInt(view.Token, 10, 64)
		if err != nil || term == 0 || !r.ix.Window.Has(view.T) {
			continue
		}
		r.countOf(node, view.T, view.T)
		observer := [2]string{node.Name, view.Path}
		if before := newest[observer]; term < before.term {
			r.blameClient(history.Finding{Cause: "term fell", Client: node.Name, Path: view.Path, T: view.T, Events: []int64{before.n, view.N}},
				"%s saw %q lead %s in term %#x, and at %s went back to %q in the older term %#x.",
				node.Name, before.leader, view.Path, before.term, r.at(view.T), view.Value, term)
		}
		newest[observer] = sighting{view.N, term, view.Value}
	}
}
