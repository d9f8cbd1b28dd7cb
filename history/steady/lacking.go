package steady

import (
	"path"
	"slices"
	"strings"

	"github.com/zkchaos/zkchaos/history/cause"
	"github.com/zkchaos/zkchaos/history/identity"
)

// lackOf returns a difference if the applications have not got a habit back. Roles may have
// changed hands, so it counts over all copies.
func (s *snapshot) lackOf(h *habit) []Difference {
	has, total := map[*app]int{}, 0
	s.has[h.kind] = has
	for _, a := range s.apps {
		has[a] = s.count(a, h)
		total += has[a]
	}
	short := s.needed(h) - total
	var lacking []*app
	for _, a := range s.apps {
		if has[a] >= h.kept[a] || !s.takesPart(a) {
			continue
		}
		if s.gaveUp(a, h) {
			short -= h.kept[a] - has[a]
			s.givenUp++
		} else {
			lacking = append(lacking, a)
		}
	}
	if h.kind.aspect == session {
		// Another copy's sessions are no use to one that has none.
		if at := slices.IndexFunc(lacking, func(a *app) bool { return has[a] == 0 && s.allKept(a, h) }); at >= 0 {
			return []Difference{s.describeLack(lacking[at], h)}
		}
	}
	for _, a := range lacking {
		if began, isStuck := s.redoesItsCreate(a, h); isStuck {
			d := s.describeLack(a, h)
			d.Parted, d.Pattern = began, identity.MetNodeExists
			return []Difference{d}
		}
	}
	hasEnough := short <= 0 || s.watchesChangedHands(h)
	if hasEnough && !s.stoppedRecurring(h) && !s.writesToFewer(h) {
		return nil
	}
	if s.lacksMembers(h.kind) {
		s.vacant++
		return nil
	}
	if blamed := s.likeliest(h, lacking); blamed != nil {
		return []Difference{s.describeLack(blamed, h)}
	}
	return nil
}

// redoesItsCreate reports whether an application that no longer writes keeps sending a create that has taken effect,
// and whose reply it did not get. It is then not merely out of luck, whatever the other copies get to do.
func (s *snapshot) redoesItsCreate(a *app, h *habit) (began Frame, isStuck bool) {
	if h.kind.aspect != writing || !a.running() || s.wasRefusedInBaseline(h.kind) {
		return began, false
	}
	for at, refusals := range a.life.refusals {
		z := a.znodes[at]
		madeItUnawares := z != nil && z.life == a.life && z.to == never && !z.acknowledged
		goesOn := len(refusals) >= leastRepeats && refusals[len(refusals)-1].T > s.lately(h.gap)
		if madeItUnawares && goesOn && s.kindOfCreate(at) == h.kind {
			began, isStuck = latestOf(began, refusals[0]), true
		}
	}
	return began, isStuck
}

// wasRefusedInBaseline reports whether meeting NodeExists is a normal part of some kind of create.
func (s *snapshot) wasRefusedInBaseline(k kind) bool {
	for _, a := range s.apps {
		for _, l := range a.lives {
			for at, refusals := range l.refusals {
				if s.kindOfCreate(at) == k && refusals[0].T <= s.baseline.to {
					return true
				}
			}
		}
	}
	return false
}

// watchesChangedHands reports whether each znode has as many watchers as it had, as when one copy has taken over the shards of another.
func (s *snapshot) watchesChangedHands(h *habit) bool {
	if !h.kind.isWatch() {
		return false
	}
	type watcher struct {
		app  *app
		path string
	}
	counted, missing := map[watcher]bool{}, map[string]int{}
	for _, watch := range h.examples {
		missing[watch.path] += oneIf(!counted[watcher{watch.app, watch.path}])
		counted[watcher{watch.app, watch.path}] = true
	}
	for at, count := range missing {
		for _, a := range s.apps {
			count -= oneIf(a.running() && a.hasWatchOn(subject{at, h.kind.aspect}) && !s.hasStaleWatch(a, h))
		}
		if count > 0 {
			return false
		}
	}
	return true
}

// writesToFewer reports whether the copies keep fewer znodes up to date than they did, as when one of two tasks
// is no longer run. It does not matter who writes to which, or whether their names have changed.
func (s *snapshot) writesToFewer(h *habit) bool {
	mayBeMeant := s.lastEdit > s.baseline.to || s.someoneIsGone()
	if h.written < 2 || mayBeMeant {
		return false
	}
	since, current := s.lately(h.writeGap), 0
	for at, times := range s.writesOf(h.kind) {
		last := slices.Max(times)
		ranOut := s.undisturbed(last, last+2*h.writeGap)
		ownerIsIdle := func(a *app) bool { return a.isOwnZnode(at) && last > s.baseline.from && s.isIdle(a, h) }
		current += oneIf(last > since || ranOut || slices.ContainsFunc(s.apps, ownerIsIdle))
	}
	return current < h.written
}

// likeliest picks whom to blame: one that had it before, or else one that has none.
func (s *snapshot) likeliest(h *habit, lacking []*app) *app {
	for _, a := range slices.Concat(lacking, s.apps) {
		if s.takesPart(a) && (slices.Contains(lacking, a) || s.has[h.kind][a] == 0) {
			return a
		}
	}
	return nil
}

// takesPart is false of an application that is down for good, or has closed its last session by its own choice.
func (s *snapshot) takesPart(a *app) bool {
	if !a.running() {
		return a.present()
	}
	last := s.lastHolding(a, kind{aspect: session})
	hasOne := slices.ContainsFunc(s.standing[kind{aspect: session}], func(h *holding) bool { return h.app == a })
	return hasOne || last == nil || !s.wasGivenUp(last)
}

func (s *snapshot) someoneIsGone() bool {
	return slices.ContainsFunc(s.apps, func(a *app) bool { return !s.takesPart(a) })
}

// lately returns the time since which a program must have done again what it did with some gap. That is never
// later than the snapshot before, or something that has merely become rare could fall between all snapshots.
func (s *snapshot) lately(gap int64) int64 {
	return max(s.recovering, min(s.now-2*gap-s.timeout(), s.previous))
}

func (s *snapshot) count(a *app, h *habit) int {
	switch {
	case !a.present(), s.hasStaleWatch(a, h):
		return 0
	case h.kind.isWatch():
		isRenamed := func(watch *holding) bool { return s.isRenamed(a, h.kind, watch.kind) }
		return oneIf(a.running() && (a.keepsAnEyeOn(h.kind, s.now) || slices.ContainsFunc(a.armed(), isRenamed)))
	case h.kind.aspect >= reading:
		return oneIf(s.stillAsks(a, h))
	}
	since := s.lately(h.gap)
	isBetweenTwo := h.isReplaced && slices.ContainsFunc(s.holdings, func(one *holding) bool { return one.app == a && one.kind == h.kind && one.from > since })
	return max(s.countStanding(a, h), oneIf(isBetweenTwo))
}

func (s *snapshot) countStanding(a *app, h *habit) (count int) {
	for k, all := range s.standing {
		// A name that looked fixed may be random, and the znode is then under another parent.
		isNew := k.aspect == ephemeral && s.baseline.habit(k) == nil
		standsIn := isNew && h.kind.aspect == ephemeral && strings.Count(k.path, "/") == strings.Count(h.kind.path, "/")
		for _, one := range all {
			count += oneIf(one.app == a && (k == h.kind || standsIn))
		}
	}
	return count
}

// isRenamed reports whether two kinds differ only in the name of one znode, which the application has made since the baseline.
// A name that looked fixed may be random, and change with each start or session.
func (s *snapshot) isRenamed(a *app, old, k kind) bool {
	was, is := strings.Split(old.path, "/"), strings.Split(k.path, "/")
	if k == old || k.aspect != old.aspect || len(was) != len(is) {
		return false
	}
	at := 0
	for was[at] == is[at] {
		at++
	}
	if was[at] == anyName || is[at] == anyName || !slices.Equal(was[at+1:], is[at+1:]) || s.baseline.habit(k) != nil {
		return false
	}
	made := strings.Join(is[:at+1], "/")
	return slices.ContainsFunc(s.holdings, func(z *holding) bool {
		return z.life == a.life && z.kind.aspect == persistent && z.from > s.baseline.to && s.general(z.path) == made
	})
}

func oneIf(condition bool) int {
	if condition {
		return 1
	}
	return 0
}

func (s *snapshot) stillAsks(a *app, h *habit) bool {
	since := s.lately(h.gap)
	for k, visits := range a.visits {
		if visits[len(visits)-1].at > since && (k == h.kind || s.isRenamed(a, h.kind, k)) {
			return true
		}
	}
	// What it read only when it was notified, it need not read while nothing changes.
	wasPrompted := slices.ContainsFunc(h.prompts, func(k kind) bool { return a.notified[k] > since })
	if !wasPrompted && slices.ContainsFunc(h.prompts, a.watches) {
		return true
	}
	return h.kind.aspect == reading && slices.ContainsFunc(a.armed(), func(watch *holding) bool { return watch.kind.path == h.kind.path && watch.from > s.baseline.to })
}

func (s *snapshot) allKept(a *app, h *habit) bool {
	return !slices.ContainsFunc(s.copiesOf(a), func(other *app) bool { return h.kept[other] == 0 })
}

// needed is how many the applications must have between them.
func (s *snapshot) needed(h *habit) int {
	if h.kind.isWatch() && !s.isStillThere(h) {
		return 0
	}
	need := h.total()
	if s.someoneIsGone() {
		need = s.neededOfTheRest(h)
	}
	// Which copy gets a job or a lock is luck, and it may be the same one each time.
	if h.kind.aspect == writing || h.kind.aspect == reading && !h.kind.isExact() {
		return min(need, 1)
	}
	return need
}

// neededOfTheRest is for when a copy is gone. What only some copies kept goes with a role, which may have gone too.
func (s *snapshot) neededOfTheRest(h *habit) (need int) {
	// A copy that is left alone may have nobody to watch or to read.
	if h.kind.isOfAnyName() && (h.kind.isWatch() || h.kind.aspect == reading) {
		return 0
	}
	contested := false
	for _, a := range s.apps {
		if !s.takesPart(a) {
			continue
		}
		least := h.kept[a]
		for _, other := range s.copiesOf(a) {
			least = min(least, h.kept[other])
		}
		need += least
		contested = contested || h.kind.aspect == claim && a.Claims && s.intent.Leadership
		contested = contested || h.kind.aspect == ephemeral && slices.ContainsFunc(h.examples, a.contendsFor)
	}
	return max(need, oneIf(contested && h.total() > 0))
}

// contendsFor reports whether the application has been refused the znode of another.
func (a *app) contendsFor(z *holding) bool {
	return z.app != a && slices.ContainsFunc(a.lives, func(l *life) bool { return len(l.refusals[z.path]) > 0 })
}

func (t *Tracker) isContested(at string) bool {
	return slices.ContainsFunc(t.znodesAt(at), func(z *holding) bool {
		return slices.ContainsFunc(t.apps, func(a *app) bool { return a.contendsFor(z) })
	})
}

// isStillThere is false of a watch whose reason has gone: its znode was deleted, or the znode that it waited for was made.
func (s *snapshot) isStillThere(h *habit) bool {
	return slices.ContainsFunc(h.examples, func(watch *holding) bool {
		if _, exists := s.tree[watch.path]; !watch.existed || h.kind.isExact() {
			return exists == watch.existed
		}
		for at := range s.tree {
			if s.pathKind(h.kind.aspect, at) == h.kind {
				return true
			}
		}
		return false
	})
}

// lastHolding returns the one of a kind that the application's present process had last, or nil.
func (s *snapshot) lastHolding(a *app, k kind) (last *holding) {
	for _, h := range s.holdings {
		if h.app == a && h.life == a.life && h.kind == k && (last == nil || h.from >= last.from) {
			last = h
		}
	}
	return last
}

// wasGivenUp reports whether a holding's end was meant. What a program drops in the wake of a fault, it must get back.
func (s *snapshot) wasGivenUp(h *holding) bool {
	isUnproven := s.baseline.short && h.kind.aspect == session
	return h.endedBy == byStep || h.endedBy == byItsProgram && (isUnproven || s.undisturbed(h.to, h.to))
}

func (s *snapshot) gaveUp(a *app, h *habit) bool {
	switch {
	case !a.running():
		return false
	case s.isIdle(a, h), h.kind.aspect >= dataWatch && s.awaitsAPeer(a):
		return true
	case h.kind.aspect >= reading:
		return s.stoppedByItself(timesOf(a.visits[h.kind]), h)
	case h.kind.aspect == ephemeral && a.life.unlisted.T > a.life.listed.T:
		return true
	}
	last := s.lastHolding(a, h.kind)
	return last != nil && (s.wasGivenUp(last) || last.endedBy == byItsProgram && s.awaitsAPeer(a))
}

// stoppedByItself reports whether something that recurred went on undisturbed until it was next due, as when its work ran out.
func (s *snapshot) stoppedByItself(times []int64, h *habit) bool {
	if len(times) == 0 {
		return false
	}
	last := slices.Max(times)
	return s.undisturbed(last, last+2*h.gap)
}

// stoppedRecurring reports whether no copy has come back to what they took and gave up again and again.
func (s *snapshot) stoppedRecurring(h *habit) bool {
	if !h.recurs {
		return false
	}
	var times []int64
	for _, one := range s.holdings {
		if one.kind == h.kind {
			times = append(times, one.from)
		}
	}
	// What only some copies did goes with a role, which may have gone with a copy.
	isOwed := slices.ContainsFunc(s.apps, func(a *app) bool {
		everyCopyDid := !slices.ContainsFunc(s.copiesOf(a), func(other *app) bool { return !h.makers[other] })
		return h.makers[a] && s.takesPart(a) && (everyCopyDid || !s.someoneIsGone()) && !s.awaitsAPeer(a)
	})
	return isOwed && slices.Max(times) < s.recovering && !s.stoppedByItself(times, h)
}

func (s *snapshot) describeLack(a *app, h *habit) Difference {
	d := Difference{Client: a.Name, Path: h.kind.path, Parted: a.lastTrouble(), kind: h.kind}
	last := s.lastHolding(a, h.kind)
	switch h.kind.aspect {
	case session:
		d.Cause, d.What, d.Parted = cause.SessionNotRegained, "had not got its session back", latestOf(a.life.lastClose, a.life.lastExpiry)
	case ephemeral:
		d.Cause, d.What = cause.EphemeralNotRegained, "had not made its ephemeral znode under "+h.kind.path+" again"
		d.Parted, d.Pattern = s.lossOfZnode(a, h, last)
		if slices.ContainsFunc(h.examples, func(z *holding) bool { return z.app != a && a.contendsFor(z) }) && s.has[h.kind][h.examples[0].app] == 0 {
			d.Cause, d.What = cause.NobodyTookOver, "had not taken over "+h.examples[0].path+", and nor had any other copy"
		}
	case claim:
		d.Cause, d.What = cause.NobodyTookOver, "made no claim, and nor did any other copy"
		if last != nil {
			d.Parted = last.ended
		}
	case dataWatch, childWatch:
		d.Cause, d.What = cause.WatchNotRegained, "had no "+h.kind.String()+", and did not read it either"
		d.Parted, d.Pattern = a.lossOfWatch(h.kind)
	default:
		d.Cause, d.What = cause.WorkStopped, "had stopped its "+h.kind.String()
	}
	return d
}

// lossOfZnode says when and how an application came to have no znode of a kind.
func (s *snapshot) lossOfZnode(a *app, h *habit, last *holding) (Frame, string) {
	var refused Frame
	for at, refusals := range a.life.refusals {
		if s.general(path.Dir(at)) == h.kind.path && s.ephemeralPaths[at] {
			refused = latestOf(refused, refusals[len(refusals)-1])
		}
	}
	var parentless Frame
	for parent, create := range a.life.parentless {
		if _, exists := s.tree[parent]; !exists && s.general(parent) == h.kind.path {
			parentless = latestOf(parentless, create)
		}
	}
	switch {
	case parentless.T > refused.T && (last == nil || parentless.T > last.from):
		return parentless, identity.MetNoNode
	case refused.T > 0 && (last == nil || refused.T > last.from):
		return refused, identity.MetNodeExists
	case last != nil && last.endedBy == byItsProgram && last.session.to != last.to:
		return last.ended, ""
	case last != nil && last.to != never:
		return last.ended, identity.NoCreateInSession
	}
	return a.lastTrouble(), identity.NoCreateInSession
}
