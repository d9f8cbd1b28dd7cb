package checker

import "github.com/zkchaos/zkchaos/checker/internal/index"

var mutualExclusion = property{Property{
	Name:     "mutual-exclusion",
	Promise:  "One owner at a time; nobody claims a lock that it does not own.",
	Evidence: "claims",
}, func(ix *index.Index, r *report) {
	if ix.Header.Workload != "election" {
		checkOwnership(ix, r, office{claimed: "claimed the lock", believing: "believing that it held", rival: "held it too"})
	}
}}
