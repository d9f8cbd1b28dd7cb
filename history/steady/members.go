package steady

import "slices"

// A role waited for a member if it stayed vacant for long, and a copy took it soon after that member came.
const (
	// LeastVacancy divides T into the time that counts as long. That is a little less than one copy's head start over the next.
	LeastVacancy = 5
	// TakenWithin divides T into the time that counts as soon.
	TakenWithin = 20
)

// lacksMembers reports whether a role may stay vacant, because the service needs more copies for it than are left.
// The start of the trial must have shown that need, and those that are left must look out for the one that is gone.
func (s *snapshot) lacksMembers(role kind) bool {
	if role.aspect != ephemeral && role.aspect != claim {
		return false
	}
	var joins []int64
	left := 0
	for _, a := range s.apps {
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
	taken := s.firstMade(func(h *holding) bool { return h.kind == role })
	present, _ := slices.BinarySearch(joins, taken)
	if present <= left || taken > s.baseline.to {
		return false
	}
	newcomer := joins[present-1]
	stoodVacant := newcomer-joins[left-1] >= s.timeout()/LeastVacancy
	return stoodVacant && taken-newcomer <= s.timeout()/TakenWithin
}

// joined is when a copy first showed itself to the others: with an ephemeral that is not the role's, or else with its session.
func (s *snapshot) joined(a *app, role kind) int64 {
	registered := s.firstMade(func(h *holding) bool { return h.app == a && h.kind.aspect == ephemeral && h.kind != role })
	if registered > s.baseline.to {
		return a.firstSession
	}
	return registered
}

// firstMade returns never if no holding matches.
func (t *Tracker) firstMade(matches func(*holding) bool) int64 {
	first := int64(never)
	for _, h := range t.holdings {
		if matches(h) {
			first = min(first, h.from)
		}
	}
	return first
}
