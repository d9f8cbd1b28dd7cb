package steady

import (
	"slices"
	"time"
)

// A role waited for a member if it stayed vacant for long, and a copy took it soon after that member came.
const (
	// LeastVacancy divides T into the time that counts as long. That is a little less than one copy's head start over the next.
	LeastVacancy = 5
	// TakenWithin is what counts as soon. It allows for a few requests, and is short so that a timer seldom falls in it by chance.
	TakenWithin = 100 * time.Millisecond
)

// lacksMembers reports whether a role may stay vacant, because the service needs more copies for it than are left.
// The start of the trial must have shown that need, and those that are left must look out for the one that is gone.
func (s *snapshot) lacksMembers(role kind) bool {
	first := s.firstMade(func(h *holding) bool { return h.kind == role })
	if first == nil || role.aspect != ephemeral && role.aspect != claim {
		return false
	}
	var joins []int64
	left := 0
	for _, a := range s.copiesOf(first.app) {
		joins = append(joins, s.joined(a, role))
		if !s.takesPart(a) {
			continue
		}
		if !s.awaitsAPeer(a) {
			return false
		}
		left++
	}
	if left == 0 {
		return false
	}
	slices.Sort(joins)
	taken := first.from
	present, _ := slices.BinarySearch(joins, taken)
	if present <= left || taken > s.baseline.to {
		return false
	}
	newcomer := joins[present-1]
	stoodVacant := newcomer-joins[left-1] >= s.timeout()/LeastVacancy
	return stoodVacant && taken-newcomer <= int64(TakenWithin)
}

// joined is when a copy first showed itself to the others: with an ephemeral that is not the role's, or else with its session.
func (s *snapshot) joined(a *app, role kind) int64 {
	registered := s.firstMade(func(h *holding) bool { return h.app == a && h.kind.aspect == ephemeral && h.kind != role })
	if registered == nil || registered.from > s.baseline.to {
		return a.firstSession
	}
	return registered.from
}

// firstMade returns the earliest holding that matches, or nil.
func (t *Tracker) firstMade(matches func(*holding) bool) (first *holding) {
	for _, h := range t.holdings {
		if matches(h) && (first == nil || h.from < first.from) {
			first = h
		}
	}
	return first
}
