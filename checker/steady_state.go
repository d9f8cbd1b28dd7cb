package checker

import (
	"github.com/zkchaos/zkchaos/checker/internal/excuse"
	"github.com/zkchaos/zkchaos/history/cause"
	"github.com/zkchaos/zkchaos/history/steady"
)

var steadyState = property{
	Property: Property{
		Name:           "steady-state",
		Promise:        "Once faults have healed, a running application gets back the sessions, ephemerals, watches and polls that it kept without them, and leaves nothing over.",
		Evidence:       "things that applications kept",
		OfApplications: true,
	},
	rules: checkSteadyState,
}

// checkSteadyState reports only the most basic difference that is overdue, since the others tend to follow from it.
func checkSteadyState(c *check) {
	result := c.ix.Steady.Comparison()
	c.evidence += result.Expected
	for range result.GivenUp {
		c.excuse(excuse.GivenUp)
	}
	for range result.Vacant {
		c.excuse(excuse.TooFewMembers)
	}
	if result.ShortBaseline {
		c.excuse(excuse.ShortBaseline)
	}
	for _, d := range result.Overdue() {
		if d.Cause != cause.LiveProviderUnlisted {
			c.add(c.describe.notSteady(d))
			return
		}
	}
	if len(result.Overdue()) == 0 {
		for _, d := range result.Differences {
			c.add(differenceHadItsTime(c, result, d))
		}
	}
}

// differenceHadItsTime judges a difference that the last snapshot shows, and that is not overdue.
func differenceHadItsTime(c *check, result steady.Comparison, d steady.Difference) *violation {
	switch {
	case d.Cause == nil:
		return nil // session-expiry judges the znodes of a session that nobody uses.
	case d.Since == result.First:
		return c.undecided("the trial ended before %s had had its time to recover: it %s", d.Client, d.What)
	}
	return c.excused(excuse.Recovery)
}
