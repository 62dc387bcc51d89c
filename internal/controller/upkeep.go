package controller

import (
	"cmp"
	"time"

	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/wait"

	"bulkhead.dev/bulkhead/internal/index"
)

const (
	// forgetAfter is how long a roster entry outlives its pod and claims, so that
	// a member whose disk is being replaced comes back to its group.
	forgetAfter = 5 * time.Minute
	// replanAfter is the least time between two fresh plans of a policy at rest.
	// The most is half as much again, so that policies spread out.
	replanAfter = 3 * time.Minute
)

// upkeep is the slow timers of one policy.
type upkeep struct {
	// forgettable says since when only the roster has remembered each member.
	forgettable map[string]time.Time
	replanAt    time.Time
}

// keepUp drops the roster entries of members that have gone for good, and now and
// then has the policy planned afresh, so that a change that went unnoticed heals.
// It makes no request, and returns when it is next due.
func (c *Controller) keepUp(snapshot *index.Snapshot, now time.Time) (due time.Time) {
	last, known := c.upkeeps.Get(snapshot.Key)
	next := upkeep{forgettable: map[string]time.Time{}, replanAt: last.replanAt}
	if !now.Before(last.replanAt) {
		next.replanAt = now.Add(wait.Jitter(replanAfter, 0.5))
		if known {
			c.Index.Replan(snapshot.Key)
		}
	}
	due = next.replanAt
	defer c.upkeeps.Set(snapshot.Key, next)
	if !snapshot.Planned() {
		return due
	}
	expired := sets.New[string]()
	for _, m := range snapshot.Plan.Members {
		if !m.Forgettable() {
			continue
		}
		since := cmp.Or(last.forgettable[m.Name], now)
		if expires := since.Add(forgetAfter); !now.Before(expires) {
			expired.Insert(m.Name)
		} else if next.forgettable[m.Name] = since; expires.Before(due) {
			due = expires
		}
	}
	if len(expired) > 0 {
		c.Index.Forget(snapshot.Key, expired)
	}
	return due
}
