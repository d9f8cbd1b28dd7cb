package checker

import (
	"slices"
	"strings"

	"github.com/zkchaos/zkchaos/checker/internal/index"
	"github.com/zkchaos/zkchaos/history"
)

// checkEphemeralsListed holds the reply to a getEphemerals to what the session owned at its zxid.
func checkEphemeralsListed(op *index.Op, finding history.Finding, r *report) {
	session, prefix := op.Conn.Session, op.Data
	if session == nil {
		return
	}
	finding.Cause, finding.Events = "wrong list of ephemerals", []int64{op.N, op.ReplyN}
	for _, path := range op.Children {
		if finding.Path = path.Name; !strings.HasPrefix(path.Name, prefix) || !session.MayOwn(path, op.Zxid) {
			r.blameServer(finding, "%s listed %s at %s among %s's ephemerals that begin with %q, which it was not.", finding.Server, path.Name, r.at(op.Answered), finding.Client, prefix)
			return
		}
	}
	for _, z := range session.Ephemerals {
		if strings.HasPrefix(z.Path.Name, prefix) && z.Stood(op) && !slices.Contains(op.Children, z.Path) {
			finding.Path, finding.Events = z.Path.Name, append(finding.Events, z.Created.N)
			r.blameServer(finding, "%s left %s out of %s's ephemerals at %s, though its session owned that node.", finding.Server, z.Path.Name, finding.Client, r.at(op.Answered))
			return
		}
	}
}

// checkDescendantsCounted holds the reply to a getAllChildrenNumber to the tree at its zxid.
func checkDescendantsCounted(op *index.Op, finding history.Finding, r *report) {
	finding.Cause, finding.Events = "wrong count of descendants", []int64{op.N, op.ReplyN}
	const story = "%s told %s at %s that %s had %d nodes beneath it, when it had at %s %d."
	switch least, most, open := r.ix.Descendants(op); {
	case int(*op.Descendants) < least:
		r.blameServer(finding, story, finding.Server, finding.Client, r.at(op.Answered), finding.Path, *op.Descendants, "least", least)
	case int(*op.Descendants) <= most:
	case open:
		r.excuse("counted nodes that no tapped client made")
	default:
		r.blameServer(finding, story, finding.Server, finding.Client, r.at(op.Answered), finding.Path, *op.Descendants, "most", most)
	}
}
