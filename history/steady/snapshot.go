package steady

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/zkchaos/zkchaos/history"
	"github.com/zkchaos/zkchaos/history/cause"
)

// snapshot is the tree at one time after the faults, with what the applications had then.
type snapshot struct {
	*Tracker
	// previous is the time of the snapshot before, or 0.
	now, previous int64
	tree          map[string]history.Znode
	// standing has the sessions, ephemerals and claims of running processes, in a fixed order.
	standing map[kind][]*holding
	// expiring is a znode of a session that its application no longer uses, if there is one.
	expiring string
	givenUp  int
	vacant   int
	// has is how much each application has of each habit.
	has map[kind]map[*app]int
}

// Concerns reports whether a snapshot needs a znode: any ephemeral, and what an application has made, watched or missed.
func (t *Tracker) Concerns(z history.Znode) bool {
	return z.Stat.Owner != 0 || slices.ContainsFunc(t.apps, func(a *app) bool {
		return a.znodes[z.Path] != nil || slices.ContainsFunc(a.lives, func(l *life) bool {
			_, wasMissed := l.parentless[z.Path]
			return wasMissed || l.subjects[subject{z.Path, dataWatch}] != nil || l.subjects[subject{z.Path, childWatch}] != nil
		})
	})
}

func newSnapshot(t *Tracker, e *history.Event) *snapshot {
	s := &snapshot{Tracker: t, now: e.T, previous: t.result.At, tree: map[string]history.Znode{}, standing: map[kind][]*holding{}, has: map[kind]map[*app]int{}}
	for _, z := range e.Tree {
		s.tree[z.Path] = z
		s.addEphemeral(z)
	}
	for _, h := range t.holdings {
		isConnected := h.kind.aspect == session && h.open > 0
		if h.to == never && (isConnected || h.kind.aspect == claim) {
			s.standing[h.kind] = append(s.standing[h.kind], h)
		}
	}
	return s
}

func (s *snapshot) addEphemeral(z history.Znode) {
	for _, a := range s.apps {
		owner := a.sessions[z.Stat.Owner]
		if owner == nil {
			continue
		}
		if owner.open == 0 || owner.life != a.life {
			s.expiring = z.Path
			return
		}
		h := a.znodes[z.Path]
		if h == nil {
			// The connection broke before the server answered, so no frame names the znode.
			h = a.hold(s.znodeKind(ephemeral, z.Path), z.Path, a.life.lastClose)
			h.session, h.unanswered, h.unansweredVerb = owner, a.life.lastClose, "create"
			h.sequential = sequenceNumber.MatchString(z.Path)
			a.znodes[z.Path] = h
		}
		s.standing[h.kind] = append(s.standing[h.kind], h)
	}
}

// differences returns the most basic first.
func (s *snapshot) differences() []Difference {
	lacking := func(aspects ...aspect) (all []Difference) {
		for _, h := range s.baseline.habits {
			if slices.Contains(aspects, h.kind.aspect) {
				all = append(all, s.lackOf(h)...)
			}
		}
		return all
	}
	all := slices.Concat(
		s.crashLoops(), lacking(session), s.leftByTheDead(), s.leftOver(ephemeral), s.falseListings(), lacking(ephemeral),
		s.turnsNotTaken(), lacking(claim), s.leftOver(session), s.secondLeaders(), lacking(dataWatch, childWatch), s.unreadChanges(), lacking(reading, writing),
		s.passedOver(),
	)
	if s.expiring != "" {
		all = append(all, Difference{Path: s.expiring})
	}
	return all
}

// crashLoops looks for a supervised program that ran on before the faults, and now fails after each start.
// A standby may exit until it is its turn, so as many copies may fail as exited before.
func (s *snapshot) crashLoops() (all []Difference) {
	exitedBefore := func(a *app) bool { return a.life != nil && a.lives[0].exited && a.lives[0].to < s.baseline.to }
	for _, a := range s.apps {
		first, extra := s.firstOfFailures(a), 0
		for _, other := range s.copiesOf(a) {
			extra += oneIf(s.firstOfFailures(other) != nil) - oneIf(exitedBefore(other))
		}
		if first != nil && extra > 0 && !exitedBefore(a) {
			all = append(all, Difference{Cause: cause.KeepsFailing, Client: a.Name, What: "still failed after each start", Parted: first.ended})
		}
	}
	return all
}

// firstOfFailures returns the process with which an application began to fail after each start, or nil if it does not.
func (s *snapshot) firstOfFailures(a *app) (first *life) {
	ended := slices.DeleteFunc(slices.Clone(a.lives), func(l *life) bool { return l.to == never })
	if !a.present() || len(ended) == 0 {
		return nil
	}
	last := ended[len(ended)-1]
	// The limit keeps one exit after a long life, as at an expiry, from ever being overdue.
	longEnough := min(2*(last.to-last.from)+s.timeout(), s.allowed/2)
	if hasComeUp := a.running() && s.now-a.life.from > longEnough; hasComeUp {
		return nil
	}
	for _, l := range slices.Backward(ended) {
		if !l.failed {
			break
		}
		first = l
	}
	// Lives that are longer than the baseline showed might end so without any fault, as when a standby's patience runs out.
	isUntried := !s.baseline.short && last.to-last.from > s.baseline.to-a.lives[0].from
	if first != last && isUntried {
		return nil
	}
	return first
}

// falseListings looks for an application that says that it is listed, and has no znode.
func (s *snapshot) falseListings() (all []Difference) {
	for _, a := range s.apps {
		if a.running() && a.life.listed.T > a.life.unlisted.T && !s.hasListing(a) {
			what := "said that it was listed, and had no znode"
			all = append(all, Difference{Cause: cause.LiveProviderUnlisted, Client: a.Name, What: what, Parted: latestOf(a.lastTrouble(), a.life.listed)})
		}
	}
	return all
}

// hasListing looks under the scenario's path, or anywhere if the application has never made a znode there.
func (s *snapshot) hasListing(a *app) bool {
	usesThePath, under, anywhere := false, false, false
	for at, z := range a.znodes {
		node, exists := s.tree[at]
		stands := exists && (z.kind.aspect == persistent && node.Stat.Children == 0 || slices.Contains(s.standing[z.kind], z))
		usesThePath = usesThePath || s.isUnderTheScenariosPath(at)
		under, anywhere = under || stands && s.isUnderTheScenariosPath(at), anywhere || stands
	}
	return under || anywhere && !usesThePath
}

// unreadChanges looks for a watched znode that has changed, and that a program which read each change before has not read.
func (s *snapshot) unreadChanges() (all []Difference) {
	for _, a := range s.apps {
		for _, watch := range a.armed() {
			of := subject{watch.path, watch.kind.aspect}
			changed := s.tree[of.path].Stat.Mzxid
			if of.aspect == childWatch {
				changed = s.tree[of.path].Stat.Pzxid
			}
			known := a.life.subjects[of]
			if known.knownZxid >= changed || !s.everyCopyFollows(a, of) {
				continue
			}
			all = append(all, Difference{
				Cause: cause.ChangeNotRead, Client: a.Name, Path: of.path, Parted: watch.made, kind: watch.kind, instance: fmt.Sprint(of.path, known.knownZxid),
				What: "had a watch on " + of.path + ", and had not read its latest change",
			})
		}
	}
	return all
}

func (s *snapshot) everyCopyFollows(a *app, of subject) bool {
	return !slices.ContainsFunc(s.copiesOf(a), func(other *app) bool {
		followed := other.followed[of]
		return !followed.content || followed.at > s.baseline.to
	})
}

// copiesOf returns the applications that run the same command, a among them.
func (t *Tracker) copiesOf(a *app) []*app {
	return slices.DeleteFunc(slices.Clone(t.apps), func(other *app) bool { return other.Use != a.Use })
}

// isUnderTheScenariosPath allows for a chroot.
func (t *Tracker) isUnderTheScenariosPath(at string) bool {
	for dir := path.Dir(at); dir != "/" && dir != "."; dir = path.Dir(dir) {
		if slices.ContainsFunc(t.header.Paths, func(named string) bool { return strings.HasSuffix(dir, named) }) {
			return true
		}
	}
	return false
}
