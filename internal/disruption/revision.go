package disruption

import (
	"slices"
	"time"

	"bulkhead.dev/bulkhead/internal/facts"
	"bulkhead.dev/bulkhead/pkg/apis/v1alpha1"
)

// defaultCanaryTime is the CRD's default, for a policy that no server has stored.
const defaultCanaryTime = 60 * time.Second

// update is one OnDelete StatefulSet on its way to its update revision.
type update struct {
	set     *facts.StatefulSet
	members []*member
	// stored is the set's entry in status.rollouts, and status the next one.
	stored, status v1alpha1.RolloutStatus
}

// newUpdate measures a set. Until its controller has seen its spec, the stored entry stands.
func (r *rollouts) newUpdate(set *facts.StatefulSet, members []*member, stored v1alpha1.RolloutStatus) *update {
	u := &update{set: set, members: members, stored: stored, status: stored}
	u.status.StatefulSet, u.status.Batch = set.Name, nil
	if !set.Observed() {
		return u
	}
	if set.Status.UpdateRevision != stored.UpdateRevision {
		u.status.UpdateRevision, u.status.Canary, u.status.CanaryPassed = set.Status.UpdateRevision, "", false
	}
	u.status.Outdated = int32(len(filter(members, u.outdated)))
	r.watchCanary(u)
	u.advanceStableRevision()
	return u
}

func (u *update) outdated(m *member) bool {
	return m.Enrolled && u.status.UpdateRevision != "" && m.Pod.Revision() != u.status.UpdateRevision
}

func (u *update) updated(m *member) bool { return m.Enrolled && !u.outdated(m) }

// proven reports whether the update revision has passed its canary, or needs none
// because it is the last that every member ran.
func (u *update) proven() bool {
	return u.status.CanaryPassed || u.status.Canary == "" && u.status.StableRevision == u.status.UpdateRevision
}

// canary returns the member that is trying the update revision, or nil.
func (u *update) canary() *member {
	at := slices.IndexFunc(u.members, func(m *member) bool { return m.Name == u.status.Canary })
	if at < 0 || u.status.CanaryPassed {
		return nil
	}
	return u.members[at]
}

// watchCanary passes the canary once it has stayed Up and recovered. A canary that
// still has its old pod, or that was scaled away, is chosen again.
func (r *rollouts) watchCanary(u *update) {
	switch m := u.canary(); {
	case u.status.CanaryPassed:
	case m == nil, !m.Served, u.outdated(m) && !m.Pod.Terminating() && !m.evicted:
		u.status.Canary = ""
	case u.updated(m) && m.State == facts.Up && !m.recovering:
		u.status.CanaryPassed = r.lasted(m.Pod.Seen.ReadyChanged, r.canaryTime()) && r.hasRun(u, m)
	}
}

// hasRun reports whether a member has run the update revision for canarySeconds without a restart.
func (r *rollouts) hasRun(u *update, m *member) bool {
	return u.updated(m) && m.placed() && m.Pod.Runs() && r.lasted(m.Pod.Seen.Started, r.canaryTime())
}

func (r *rollouts) canaryTime() time.Duration {
	if seconds := r.Owner.Spec.Rollout.CanarySeconds; seconds != nil {
		return time.Duration(*seconds) * time.Second
	}
	return defaultCanaryTime
}

// advanceStableRevision keeps a record of its own, because a StatefulSet's
// currentRevision does not advance under OnDelete in every version of Kubernetes.
func (u *update) advanceStableRevision() {
	if u.canary() != nil {
		return
	}
	available := map[string]int{}
	for _, m := range u.members {
		if m.Enrolled && m.State == facts.Up && !m.recovering {
			available[m.Pod.Revision()]++
		}
	}
	for revision, count := range available {
		if count == len(u.members) || u.stored.StableRevision == "" && count > len(u.members)/2 {
			u.status.StableRevision = revision
		}
	}
}

// unfinished reports whether the set has yet to be available on its update
// revision. A member that is down after that is no business of the rollout.
func (u *update) unfinished() bool {
	return u.status.Outdated > 0 || u.status.StableRevision != u.status.UpdateRevision && len(u.members) > 0
}

// canaryStored reports whether the stored status has the canary that this decision has.
func (u *update) canaryStored() bool {
	return u.stored.UpdateRevision == u.status.UpdateRevision && u.stored.Canary == u.status.Canary && u.stored.CanaryPassed == u.status.CanaryPassed
}

// inStoredBatch reports whether the stored status lists a member's pod for this revision.
func (u *update) inStoredBatch(m *member) bool {
	return u.outdated(m) && u.stored.UpdateRevision == u.status.UpdateRevision &&
		slices.Contains(u.stored.Batch, v1alpha1.BatchMember{Name: m.Name, UID: m.Pod.UID})
}
