package controller

import (
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"

	"bulkhead.dev/bulkhead/internal/facts"
	"bulkhead.dev/bulkhead/internal/index"
	"bulkhead.dev/bulkhead/internal/placement"
	"bulkhead.dev/bulkhead/pkg/apis/v1alpha1"
)

// How far the status may lag while members are being placed, and while all
// that it could say is how far the scheduler has got with its backlog.
const (
	placingHold = 5 * time.Second
	backlogHold = 30 * time.Second
)

// pacer holds a policy's status back during a burst of binds. Each of them
// would outdate it, and one write costs the API server as much as a dozen binds.
type pacer struct {
	heldSince index.ByPolicy[time.Time]
}

// hold returns how much longer the status should wait, if it may lag by limit.
// The lag counts until release.
func (p *pacer) hold(key index.Key, limit time.Duration, now time.Time) time.Duration {
	since, held := p.heldSince.Get(key)
	if !held {
		since = now
	}
	p.heldSince.Set(key, since)
	return max(since.Add(limit).Sub(now), 0)
}

// release notes that the stored status is up to date, or that there is none to store.
func (p *pacer) release(key index.Key) { p.heldSince.Forget(key) }

// allowedLag returns how long a policy's status may be held back now. One that
// says Ready never is, because automation would go on believing it.
func allowedLag(snapshot *index.Snapshot, schedulers []string) time.Duration {
	if !snapshot.Planned() || claimsReady(snapshot) || !slices.ContainsFunc(snapshot.Plan.Members, beingPlaced) {
		return 0
	}
	for _, m := range snapshot.Plan.Members {
		inBacklog := beingPlaced(m) && !m.AwaitsDisk() && slices.Contains(schedulers, m.Pod.Spec.SchedulerName)
		starting := m.Bound() && m.State != facts.Up
		if !inBacklog && !starting || m.Lasting && m.Settled && !protects(snapshot.Policy.IsolationPolicy, m.Recorded) {
			return placingHold
		}
	}
	return backlogHold
}

func claimsReady(snapshot *index.Snapshot) bool {
	return meta.IsStatusConditionTrue(snapshot.Policy.Status.Conditions, v1alpha1.ConditionReady)
}

// beingPlaced reports whether a member is yet to be tried or is being bound.
func beingPlaced(m *placement.Member) bool {
	return m.Pending() && m.Wait == "" && m.Pod.Unscheduled() == ""
}

// protects reports whether the stored status has the CRD's rules refuse a group's removal.
func protects(policy *v1alpha1.IsolationPolicy, group string) bool {
	return slices.ContainsFunc(policy.Status.Groups, func(g v1alpha1.GroupStatus) bool { return g.Name == group && g.Settled > 0 })
}
