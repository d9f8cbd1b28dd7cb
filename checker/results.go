package checker

import (
	"fmt"
	"sort"

	"github.com/zkchaos/zkchaos/checker/internal/index"
	"github.com/zkchaos/zkchaos/history"
)

// checkDriverResults holds what drivers reported of their writes and reads to the ledger.
func checkDriverResults(ix *index.Index, r *report) {
	for _, node := range ix.Clients() {
		// Each false result may cost a search of the path's whole past.
		found := 0
		for _, task := range node.Tasks {
			value, objection, n := task.Got, "", int64(0)
			switch task.Op {
			case history.Set:
				value = task.Value
				objection, n = objectToSet(ix.Path(task.Path), task)
			case history.Get:
				objection, n = objectToValue(ix.Path(task.Path), task, value)
			}
			if objection == "" {
				continue
			}
			r.blameClient(history.Finding{
				Cause: "result that the wire does not bear out", Client: node.Name, Path: task.Path, T: task.Returned,
				Events: []int64{task.N, task.ReturnN, n},
			}, "%s reported a %s of %q on %s at %s%s.", node.Name, task.Op, value, task.Path, r.at(task.Returned), objection)
			if found++; found == maxFindings {
				break
			}
		}
	}
}

// objectToValue ends a sentence on a call that succeeded with a value that it cannot
// have met, and names the event that shows it. A plain read may be as stale as it likes.
func objectToValue(path *index.Path, task *index.Task, value string) (objection string, n int64) {
	if task.Outcome != history.OK {
		return "", 0
	}
	switch wrong := valueWrongSince(path, value, task.Returned); {
	case wrong == index.Moment{}:
		return ", but the node had never held that", 0
	case wrong.Latest < task.Invoked && (task.Op == history.Set || task.Barrier == history.BehindWrite):
		return ", but the node did not hold that at any time during the call", wrong.N
	}
	return "", 0
}

func objectToSet(path *index.Path, task *index.Task) (objection string, n int64) {
	if objection, n = objectToValue(path, task, task.Value); objection != "" || path == nil {
		return objection, n
	}
	write := acknowledgedWrite(path, task)
	switch {
	case write == nil:
	case task.Outcome == history.OK && task.Version != nil && *task.Version != index.AnyVersion && write.Version != *task.Version+1:
		return fmt.Sprintf(" on condition of version %d, but it replaced version %d", *task.Version, write.Version-1), write.N
	// After a lost connection, a library that retries may be refused because of its own first attempt.
	case task.Outcome == history.Fail && write.Op.Seen < task.Returned && task.Node.ConnAt(task.Returned, task.Returned) == write.Op.Conn:
		return " as failed, but it had been told that the write was done", write.N
	}
	return "", 0
}

// acknowledgedWrite returns the change that a set's own request was seen to make, or nil.
func acknowledgedWrite(path *index.Path, task *index.Task) *index.Change {
	first := sort.Search(len(path.Changes), func(i int) bool { return path.Changes[i].Earliest >= task.Invoked })
	for _, change := range path.Changes[first:] {
		if change.Earliest > task.Returned || task.Returned == index.Never {
			break
		}
		if change.Cause == index.Acknowledged && change.Verb == index.SetData && change.Data == task.Value &&
			change.Op.Conn.Node == task.Node && change.Op.Sent >= task.Invoked {
			return change
		}
	}
	return nil
}
