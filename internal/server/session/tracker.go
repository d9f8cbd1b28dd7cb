// Package session is the leader's timing of sessions. None of it is replicated:
// a new leader starts every timer afresh.
package session

import (
	"maps"
	"slices"
	"time"

	"github.com/zkchaos/zkchaos/internal/server/planted"
	"github.com/zkchaos/zkchaos/internal/server/zab"
)

// nobody owns a session that has not been used since the election.
const nobody zab.ID = -1

type timer struct {
	deadline time.Duration
	owner    zab.ID
}

// Tracker knows when each live session expires, and which server has its client.
type Tracker struct {
	tick   time.Duration
	bug    planted.Bug
	timers map[int64]*timer
}

// NewTracker returns a tracker whose deadlines are whole ticks.
func NewTracker(tick time.Duration, bug planted.Bug) *Tracker {
	return &Tracker{tick: tick, bug: bug, timers: map[int64]*timer{}}
}

// Add starts a session's timer.
func (t *Tracker) Add(id int64, timeout, now time.Duration) {
	t.timers[id] = &timer{owner: nobody}
	t.Touch(id, timeout, now)
}

// Touch restarts a session's timer, and reports whether the session is live.
func (t *Tracker) Touch(id int64, timeout, now time.Duration) bool {
	timer := t.timers[id]
	if timer != nil {
		timer.deadline = ((now+t.lifetime(timeout))/t.tick + 1) * t.tick
	}
	return timer != nil
}

// Move records that a session's client is now on server.
func (t *Tracker) Move(id int64, server zab.ID) {
	if timer := t.timers[id]; timer != nil {
		timer.owner = server
	}
}

// MovedFrom reports whether a session's client has since attached to a server other than this one.
func (t *Tracker) MovedFrom(id int64, server zab.ID) bool {
	timer := t.timers[id]
	return timer != nil && timer.owner != nobody && timer.owner != server
}

// Remove forgets a session that is closing.
func (t *Tracker) Remove(id int64) { delete(t.timers, id) }

// Expire removes the sessions whose time is up and returns them in order.
func (t *Tracker) Expire(now time.Duration) []int64 {
	var expired []int64
	for id, timer := range t.timers {
		if timer.deadline <= now {
			expired = append(expired, id)
			delete(t.timers, id)
		}
	}
	slices.Sort(expired)
	return expired
}

// Group is the sessions that share a deadline.
type Group struct {
	Deadline time.Duration
	Sessions []int64
}

// Groups returns the live sessions by deadline, soonest first.
func (t *Tracker) Groups() []Group {
	byDeadline := map[time.Duration][]int64{}
	for _, id := range slices.Sorted(maps.Keys(t.timers)) {
		deadline := t.timers[id].deadline
		byDeadline[deadline] = append(byDeadline[deadline], id)
	}
	var groups []Group
	for _, deadline := range slices.Sorted(maps.Keys(byDeadline)) {
		groups = append(groups, Group{deadline, byDeadline[deadline]})
	}
	return groups
}
