package runner

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/zkchaos/zkchaos/history"
	"github.com/zkchaos/zkchaos/internal/contract"
)

// settle waits until nothing more is going to change, or the time is up. It only
// decides when to stop waiting: the checker judges what it finds then.
func (t *Trial) settle(within time.Duration) {
	deadline := time.Now().Add(within)
	poll(t.ctx, within, t.timeout()/10, t.quiet)

	// A reply at or past this write proves that every earlier notification was due.
	ctx, cancel := context.WithTimeout(t.ctx, within)
	defer cancel()
	zxid, err := t.cluster.Touch(ctx, t.layout.marker())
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
			quiet = quiet && b.settled(t.recipe, path, tree)
		}
	})
	lingers := func(node history.Znode) bool { return !sessions[node.Stat.Owner] }
	return quiet && (!everySessionKnown || !slices.ContainsFunc(tree, lingers))
}

func (b *belief) settled(recipe contract.Contract, path string, tree []history.Znode) bool {
	return recipe.Settled(path, b.view, slices.Collect(maps.Keys(b.registered)), tree)
}
