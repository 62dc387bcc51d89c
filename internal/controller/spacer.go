package controller

import (
	"time"

	"bulkhead.dev/bulkhead/internal/index"
	"bulkhead.dev/bulkhead/pkg/apis/v1alpha1"
)

// spacePerMember is the least time between two rounds of a policy's syncs. Each
// round computes the whole plan, so without it a large backlog would cost more
// for each pod than a small one.
const spacePerMember = time.Millisecond

// spacer holds the time of each policy's latest round, which may be yet to come.
type spacer map[index.Key]time.Time

// wait returns how long the syncs for a change must wait. The first change
// after a quiet spell waits for nothing.
func (s spacer) wait(key index.Key, members int, now time.Time) time.Duration {
	space := time.Duration(min(members, v1alpha1.MaxLastingMembers)) * spacePerMember
	if space <= gatherFor {
		delete(s, key)
		return 0
	}
	if last := s[key]; !last.After(now) {
		s[key] = now.Add(max(last.Add(space).Sub(now), 0))
	}
	return s[key].Sub(now)
}
