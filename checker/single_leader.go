package checker

import (
	"strconv"

	"github.com/zkchaos/zkchaos/checker/internal/index"
	"github.com/zkchaos/zkchaos/history"
)

var singleLeader = property{Property{
	Name:     "single-leader",
	Promise:  "Nobody claims to lead without owning the first node; no observer's term falls.",
	Evidence: "claims and observed terms",
}, func(ix *index.Index, r *report) {
	if ix.Header.Workload != "election" {
		return
	}
	checkOwnership(ix, r, office{claimed: "claimed to lead", believing: "believing that it led", rival: "led too"})
	for _, node := range ix.Clients() {
		checkTerms(node, r)
	}
}}

func checkTerms(node *index.Node, r *report) {
	type sighting struct {
		index.View
		term int64
	}
	newest := map[string]sighting{}
	for _, view := range node.Views {
		term, err := strconv.ParseInt(view.Token, 10, 64)
		if err != nil || term == 0 {
			continue
		}
		r.evidence++
		if before := newest[view.Path]; term < before.term {
			r.blameClient(history.Finding{Cause: "term fell", Client: node.Name, Path: view.Path, T: view.T, Events: []int64{before.N, view.N}},
				"%s saw %q lead %s in term %#x, and at %s went back to %q in the older term %#x.",
				node.Name, before.Value, view.Path, before.term, r.at(view.T), view.Value, term)
		}
		newest[view.Path] = sighting{view, term}
	}
}
