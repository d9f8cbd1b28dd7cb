package runner

import (
	"context"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/zkchaos/zkchaos/history"
)

// settle waits until nothing more is going to change, or the time is up. It only
// decides when to stop waiting: the checker judges what it finds then.
func (t *Trial) settle(within time.Duration) {
	deadline := time.Now().Add(within)
	poll(t.ctx, within, t.timeout()/10, t.quiet)

	// A reply at or past this write proves that every earlier notification was due.
	ctx, cancel := context.WithTimeout(t.ctx, within)
	defer cancel()
	zxid, err := t.cluster.Touch(ctx, t.layout.root)
	if err != nil {
		if t.ctx.Err() == nil {
			t.doubt("the final write failed: %v", err)
		}
		return
	}
	t.awaitClients(max(time.Until(deadline), t.timeout()), func(c *client) bool {
		now := c.now()
		return now.conn == 0 || now.seenZxid >= zxid
	})
}

// quiet reports whether every live client is connected and believes what the
// tree holds, and no session of the past still has a node.
func (t *Trial) quiet() bool {
	tree, _, err := t.readTree(t.scenario.ServerNames()[0])
	if err != nil {
		return false
	}
	quiet, everySessionKnown := true, true
	sessions := map[int64]bool{0: true}
	t.eachClient(func(c *client) {
		everySessionKnown = everySessionKnown && c.driven
		if !c.alive {
			return
		}
		sessions[c.session] = true
		quiet = quiet && c.conn != 0
		for path, b := range c.paths {
			quiet = quiet && b.matches(t.scenario.Workload, path, tree)
		}
	})
	lingers := func(node history.Znode) bool { return !sessions[node.Stat.Owner] }
	return quiet && (!everySessionKnown || !slices.ContainsFunc(tree, lingers))
}

func (b *belief) matches(workload, at string, tree []history.Znode) bool {
	var data string
	var members []string
	var first history.Znode
	for _, node := range tree {
		if node.Path == at {
			data = node.Data
		} else if path.Dir(node.Path) == at {
			members = append(members, strings.TrimPrefix(node.Path, at+"/"))
			if first.Path == "" || node.Stat.Czxid < first.Stat.Czxid {
				first = node
			}
		}
	}
	for name := range b.registered {
		if !slices.Contains(members, name) {
			return false
		}
	}
	switch {
	case b.view == nil:
		return true
	case workload == "registry":
		slices.Sort(members)
		return slices.Equal(b.view.Members, members)
	case workload == "config":
		return b.view.Value == data
	}
	return b.view.Value == first.Data
}
