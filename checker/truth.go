package checker

import (
	"slices"
	"sort"
	"strconv"
	"strings"

	"github.com/zkchaos/zkchaos/checker/internal/index"
	"github.com/zkchaos/zkchaos/history"
)

// The functions here say since when a belief had surely been wrong at time t. They
// return notWrong if it may have been right, and the zero Moment if it never was.

var notWrong = index.Moment{By: index.Never, Latest: index.Never}

func valueWrongSince(path *index.Path, value string, t int64) index.Moment {
	if path == nil {
		return index.Moment{}
	}
	// A path is empty before it is made.
	switch at := lastHolding(path, value, t); {
	case at < 0 && value != "":
		return index.Moment{}
	case at+1 == len(path.Changes):
		return notWrong
	default:
		return path.Changes[at+1].Moment
	}
}

// lastHolding returns the place of the last change by time t that may have left the value, or -1.
func lastHolding(path *index.Path, value string, t int64) int {
	changes := path.Changes
	made := sort.Search(len(changes), func(i int) bool { return changes[i].Earliest > t })
	for i, change := range slices.Backward(changes[:made]) {
		data := change.Data
		if change.Verb == index.Delete {
			data = ""
		}
		// A history holds only the digest of long data.
		if data == value || !change.HasData && change.Verb != index.Delete || len(value) > history.MaxData {
			return i
		}
	}
	return -1
}

// latestZnode returns the path's last incarnation that may have been made by time t.
func latestZnode(path *index.Path, t int64) *index.Znode {
	if path == nil {
		return nil
	}
	if made := sort.Search(len(path.Znodes), func(i int) bool { return path.Znodes[i].Created.Earliest > t }); made > 0 {
		return path.Znodes[made-1]
	}
	return nil
}

func childPath(ix *index.Index, parent, name string) *index.Path {
	return ix.Path(strings.TrimSuffix(parent, "/") + "/" + name)
}

// listedWrongSince judges the belief that a znode exists.
func listedWrongSince(path *index.Path, t int64) index.Moment {
	if znode := latestZnode(path, t); znode != nil {
		return znode.Deleted.Moment
	}
	return index.Moment{}
}

// membersWrongSince judges a list of members, given those that were truly there at t.
func membersWrongSince(ix *index.Index, parent string, believed, present []string, t int64) (since index.Moment, member string) {
	since = notWrong
	for _, name := range believed {
		if wrong := listedWrongSince(childPath(ix, parent, name), t); wrong.Latest < since.Latest {
			since, member = wrong, name
		}
	}
	for _, name := range present {
		znode := latestZnode(childPath(ix, parent, name), t)
		if znode != nil && !slices.Contains(believed, name) && znode.Created.Latest < since.Latest {
			since, member = znode.Created.Moment, name
		}
	}
	return since, member
}

// survivors names the children that were never seen to go.
func survivors(path *index.Path) (names []string) {
	if path != nil {
		for _, znode := range path.Children {
			if !znode.Deleted.Happened() {
				names = append(names, znode.Path.Base())
			}
		}
	}
	return names
}

// leaderWrongSince judges the belief that a candidate leads, or with "" that none does.
func leaderWrongSince(q *index.Queue, name string, t int64) index.Moment {
	if q == nil {
		return notWrong
	}
	since := notWrong
	for _, contender := range slices.Backward(q.Contenders[:mayHaveLed(q, t)]) {
		created := contender.Created
		if goesBy(contender, name) && contender.Owned() {
			return contender.Deleted.Moment
		}
		if contender.Deleted.Earliest > t || !contender.Deleted.Happened() {
			since = created.Moment
		}
	}
	if name != "" {
		return index.Moment{}
	}
	return since
}

// goesBy reports whether an observer may mean that contender by a name: its data, its
// client's name or its own.
func goesBy(c index.Contender, name string) bool {
	return !c.Created.HasData || len(name) > history.MaxData || name == c.Created.Data || name == makerName(c.Znode) || name == c.Path.Base()
}

// mayHaveLed counts the contenders whose turn may have come by time t.
func mayHaveLed(q *index.Queue, t int64) int {
	return sort.Search(len(q.Contenders), func(i int) bool { return q.Contenders[i].First.Earliest > t })
}

// termNeverCame reports whether a term is the czxid of a contender that had not been first by time t.
func termNeverCame(q *index.Queue, token string, t int64) bool {
	term, err := strconv.ParseInt(token, 10, 64)
	if err != nil {
		return false
	}
	at := sort.Search(len(q.Contenders), func(i int) bool { return q.Contenders[i].Created.By >= term })
	if at == len(q.Contenders) {
		return false
	}
	c := q.Contenders[at]
	return c.Created.By == term && c.Created.After == term-1 && (!c.Owned() || c.First.Earliest > t)
}
