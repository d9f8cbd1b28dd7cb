package checker

import (
	"github.com/zkchaos/zkchaos/checker/internal/index"
	"github.com/zkchaos/zkchaos/history"
)

var ownChecks = property{Property{
	Name:           "own-checks",
	Promise:        "An application prints no line that its fails pattern matches.",
	Evidence:       "applications",
	OfApplications: true,
}, func(ix *index.Index, r *report) {
	for _, e := range ix.Notices[history.Alarm] {
		r.blameClient(history.Finding{Cause: "said that it failed", Client: e.Node, T: e.T, Events: []int64{e.N}},
			"%s printed %q at %s, which matches its fails pattern.", e.Node, e.Text, r.at(e.T))
	}
	for _, node := range ix.Clients {
		if node.Client.Fails {
			r.count(index.Never)
		}
	}
}}
