package watch

import (
	"slices"
	"sort"

	"github.com/zkchaos/zkchaos/checker/internal/index"
	"github.com/zkchaos/zkchaos/history"
)

// since returns those of a list of changes that may have come after a zxid.
func since(changes []*index.Change, zxid int64) []*index.Change {
	return changes[sort.Search(len(changes), func(i int) bool { return changes[i].By > zxid }):]
}

func nextChange(changes []*index.Change, zxid int64) *index.Change {
	if later := since(changes, zxid); len(later) > 0 {
		return later[0]
	}
	return nil
}

// surelyFires returns the first change that a watch set at zxid must be told of, or nil.
func surelyFires(k key, zxid int64) *index.Change {
	first := func(changes []*index.Change, counts func(*index.Change) bool) *index.Change {
		for _, change := range since(changes, zxid) {
			if change.After >= zxid && change.Cause != index.Unexplained && counts(change) {
				return change
			}
		}
		return nil
	}
	anyChange := func(*index.Change) bool { return true }
	if !k.children {
		return first(k.path.Changes, anyChange)
	}
	if change := first(k.path.ChildChanges, anyChange); change != nil {
		return change
	}
	// Only a path that was deleted has anything to find, and it may have many updates.
	if len(k.path.Znodes) == 0 || !k.path.Znodes[0].Deleted.Happened() {
		return nil
	}
	return first(k.path.Changes, func(c *index.Change) bool { return c.Verb == index.Delete })
}

// mayHaveFired reports whether anything after a zxid may be behind a notification.
func mayHaveFired(n *index.Notification, zxid int64) bool {
	path := n.Path
	if path.Private {
		return true
	}
	if n.Type == history.ChildrenChanged {
		return path.UnseenChild <= n.T || slices.ContainsFunc(since(path.ChildChanges, zxid), func(c *index.Change) bool { return c.Earliest <= n.T })
	}
	for _, change := range since(path.Changes, zxid) {
		if change.Earliest > n.T {
			break
		}
		if change.NotificationType() == n.Type {
			return true
		}
	}
	return path.Unseen <= n.T
}
