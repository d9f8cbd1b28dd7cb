package checker

import (
	"github.com/zkchaos/zkchaos/checker/internal/index"
	"github.com/zkchaos/zkchaos/history"
)

var fencing = property{Property{
	Name:     "fencing",
	Promise:  "A counter that holders read, then write, loses no update.",
	Evidence: "writes of the counter",
}, func(ix *index.Index, r *report) {
	written := map[string]index.Access{}
	read := map[[2]string]index.Access{}
	for _, access := range ix.Counters {
		holder := [2]string{access.Client, access.Path}
		if !access.Write {
			read[holder] = access
			continue
		}
		if r.evidence++; !access.OK {
			continue
		}
		last := written[access.Path]
		written[access.Path] = access
		if access.Count > last.Count {
			continue
		}
		shown := "no fencing token"
		if access.Token != "" {
			shown = "a token, " + access.Token + ", that did not fence it off"
		}
		finding := history.Finding{Cause: "lost update", Client: access.Client, Path: access.Path, T: access.T, Events: []int64{read[holder].N, last.N, access.N}}
		if r.blameClient(finding, "%s read the counter of %s at %s and wrote %d at %s with %s; %s had taken it to %d meanwhile, so an update was lost.",
			access.Client, access.Path, r.at(read[holder].T), access.Count, r.at(access.T), shown, last.Client, last.Count) {
			r.span(Span{Client: access.Client, Path: access.Path, Kind: SpanViolation, From: max(last.T, read[holder].T), To: access.T, Text: finding.Cause})
		}
	}
}}
