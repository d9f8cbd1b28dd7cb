package steady

import (
	"cmp"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/zkchaos/zkchaos/history/cause"
	"github.com/zkchaos/zkchaos/history/identity"
	"github.com/zkchaos/zkchaos/internal/wire"
)

// turnsNotTaken looks for a znode that has won a lock or an election, and whose program does not act on that.
func (s *snapshot) turnsNotTaken() (all []Difference) {
	for _, k := range slices.SortedFunc(maps.Keys(s.standing), byKind) {
		for _, z := range s.standing[k] {
			if k.aspect != ephemeral || !s.isFirst(z) {
				continue
			}
			d := Difference{Cause: cause.HeldUnclaimed, Client: z.app.Name, Path: z.path, kind: k, instance: z.path}
			w := z.app.life.awaited[path.Dir(z.path)]
			if z.sequential && w != nil && !w.told && sequenceOf(w.ahead) < sequenceOf(z.path) {
				d.What = "had the first znode in the queue, " + z.path + ", and had not learnt that the one ahead of it was gone"
				d.Pattern, d.Parted = identity.StillWaiting, cmp.Or(w.last, z.app.lastTrouble())
				all = append(all, d)
			} else if s.blocksUnclaimed(z) {
				d.What, d.Parted = "had "+z.path+" and made no claim, while that kept another waiting", cmp.Or(z.unanswered, z.made)
				if z.unansweredVerb == "create" {
					d.Pattern = identity.CreateUnanswered
				}
				all = append(all, d)
			}
		}
	}
	return all
}

// isFirst is true of any znode that is not sequential.
func (s *snapshot) isFirst(z *holding) bool {
	for at := range s.tree {
		if z.sequential && path.Dir(at) == path.Dir(z.path) && sequenceNumber.MatchString(at) && sequenceOf(at) < sequenceOf(z.path) {
			return false
		}
	}
	return true
}

// blocksUnclaimed is for an application that says what it holds. It is true if another waits for z, and nobody claims what z stands for.
func (s *snapshot) blocksUnclaimed(z *holding) bool {
	if !z.app.Claims {
		return false
	}
	everClaimed := false
	for _, h := range s.holdings {
		if h.kind.aspect != claim {
			continue
		}
		concerns := h.path == "" || strings.HasPrefix(z.path, h.path)
		isClaimed := h.to > s.now-s.timeout()
		if concerns && (isClaimed || s.lacksMembers(h.kind)) {
			return false
		}
		// A claim on one of many locks shows that those beside it are locks too.
		everClaimed = everClaimed || concerns || z.app.ClaimsByPath && wire.IsAtOrUnder(z.path, path.Dir(h.path))
	}
	for _, other := range s.standing[z.kind] {
		queued := other != z && z.sequential && other.sequential && path.Dir(other.path) == path.Dir(z.path)
		// Where nobody has ever claimed, the pattern may be wrong. Only its own second znode then shows that the queue is stuck.
		if queued && (everClaimed || other.app == z.app && s.isUnderTheScenariosPath(z.path)) {
			return true
		}
	}
	return everClaimed && slices.ContainsFunc(s.apps, func(a *app) bool {
		refusals := a.life.refusals[z.path]
		return a.running() && len(refusals) > 0 && refusals[len(refusals)-1].T > z.from
	})
}

// secondLeaders looks for a znode that only the leader wrote to, and that two copies now write to.
func (s *snapshot) secondLeaders() (all []Difference) {
	leader := s.soleLeader()
	if leader == nil {
		return nil
	}
	for _, at := range slices.Sorted(maps.Keys(leader.writes)) {
		gap, recurs := s.baseline.rhythm(leader.writes[at])
		var writers []*app
		for _, a := range s.copiesOf(leader) {
			times := a.writes[at]
			recurs = recurs && (a == leader || len(times) == 0 || times[0] > s.baseline.to)
			if len(times) > 0 && times[len(times)-1] > max(s.recovering, s.now-2*gap) {
				writers = append(writers, a)
			}
		}
		if recurs && len(writers) > 1 {
			all = append(all, Difference{
				Cause: cause.LeadersWorkDoubled, Client: leader.Name, Path: at, Parted: leader.lastTrouble(), kind: s.pathKind(writing, at), instance: at,
				What: "and another copy both kept writing to " + at + ", which only the leader did before",
			})
		}
	}
	return all
}

// soleLeader returns the copy that others waited for all through the baseline, if they waited for only one znode.
func (s *snapshot) soleLeader() *app {
	var won []*holding
	for _, h := range s.baseline.habits {
		for _, z := range h.examples {
			awaited := slices.ContainsFunc(s.holdings, func(watch *holding) bool {
				return watch.kind.isWatch() && watch.app != z.app && watch.from < s.baseline.to && (watch.path == z.path || watch.path == path.Dir(z.path))
			})
			isAhead := !slices.ContainsFunc(h.examples, func(other *holding) bool { return sequenceOf(other.path) < sequenceOf(z.path) })
			refused := slices.ContainsFunc(s.apps, func(a *app) bool { return a.contendsFor(z) })
			if h.kind.aspect == ephemeral && h.kept[z.app] > 0 && (refused || z.sequential && awaited && isAhead) {
				won = append(won, z)
			}
		}
	}
	if len(won) != 1 {
		return nil
	}
	return won[0].app
}
