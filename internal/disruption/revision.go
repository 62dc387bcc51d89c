package disruption

import (
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/api/equality"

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
	// watched is true if the canary has stayed Up for long enough.
	watched bool
}

// newUpdate measures a set. Until its controller has seen its spec, the stored entry stands.
func (r *rollouts) newUpdate(set *facts.StatefulSet, members []*member, stored v1alpha1.RolloutStatus) *update {
	u := &update{set: set, members: members, stored: stored, status: stored}
	if set.Observed() && set.Status.UpdateRevision != stored.UpdateRevision {
		u.status = v1alpha1.RolloutStatus{
			StableRevision: stored.StableRevision, UpdateRevision: set.Status.UpdateRevision,
			Undoing: set.Status.UpdateRevision == stored.StableRevision,
		}
	}
	u.status.StatefulSet, u.status.Batch, u.status.ChecksWaived = set.Name, nil, false
	for _, m := range members {
		m.outdated = m.Enrolled && u.status.UpdateRevision != "" && m.Pod.Revision != u.status.UpdateRevision
	}
	if set.Observed() {
		u.status.Outdated = int32(len(filter(members, isOutdated)))
		r.watchCanary(u)
		u.adoptCanary()
		u.advanceStableRevision()
	}
	return u
}

func isOutdated(m *member) bool { return m.outdated }

func (m *member) updated() bool { return m.Enrolled && !m.outdated }

// awaitsUpdate reports whether the member has an outdated pod that is not on its way out.
func (m *member) awaitsUpdate() bool { return m.outdated && !m.Pod.Terminating() && !m.evicted }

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

// trying reports whether the set has a canary that has given up its old pod.
func (u *update) trying() bool { return u.canary() != nil && !u.canary().awaitsUpdate() }

// watchCanary passes the canary once it has stayed Up and recovered. A canary that
// still has its old pod, or that was scaled away, is chosen again.
func (r *rollouts) watchCanary(u *update) {
	switch m := u.canary(); {
	case u.status.CanaryPassed:
	case m == nil, !m.Served, m.awaitsUpdate():
		u.status.Canary = ""
	case m.updated() && m.State == facts.Up:
		u.watched = r.lasted(m.Pod.Seen.ReadyChanged, r.canaryTime()) && r.hasRun(m)
		u.status.CanaryPassed = u.watched && !m.recovering && (!r.checks.fail() || r.checks.waived)
	}
}

// adoptCanary watches a member that has lost its older pod to something else, such as a
// drain. Otherwise drains would take one group after another to a revision that nobody has tried.
func (u *update) adoptCanary() {
	at := slices.IndexFunc(u.members, func(m *member) bool {
		return m.taken && !m.awaitsUpdate() && (m.outdated || m.lastRevision != "" && m.lastRevision != u.status.UpdateRevision)
	})
	if at >= 0 && !u.proven() && u.status.Canary == "" {
		u.status.Canary = u.members[at].Name
	}
}

// hasRun reports whether a member has run the update revision for canarySeconds without a restart.
func (r *rollouts) hasRun(m *member) bool {
	return m.updated() && m.placed() && m.Pod.Runs() && r.lasted(m.Pod.Seen.Started, r.canaryTime())
}

func (r *rollouts) canaryHasRun(u *update) bool { return u.canary() != nil && r.hasRun(u.canary()) }

func (r *rollouts) canaryTime() time.Duration {
	if seconds := r.spec.CanarySeconds; seconds != nil {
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
			available[m.Pod.Revision]++
		}
	}
	for revision, count := range available {
		// With no record, most members show what a set is leaving, but not that it has arrived.
		if count == len(u.members) || u.stored.StableRevision == "" && count > len(u.members)/2 && revision != u.status.UpdateRevision {
			u.status.StableRevision = revision
		}
	}
	u.status.Undoing = u.status.Undoing && available[u.status.UpdateRevision] < len(u.members)
}

// unfinished reports whether the set has yet to be available on its update
// revision. A member that is down after that is no business of the rollout.
func (u *update) unfinished() bool {
	return !u.status.Finished() && len(u.members) > 0
}

// recorded reports whether the stored status has all that a later decision will rest on.
// A count, or a batch that has shrunk, can wait for the next status.
func (u *update) recorded() bool {
	now := u.status
	now.Outdated, now.Batch = u.stored.Outdated, u.stored.Batch
	return equality.Semantic.DeepEqual(now, u.stored)
}

// storedBatch returns the members that a set's stored status lists, in its order.
func (r *rollouts) storedBatch(u *update) (batch []*member) {
	for _, entry := range u.stored.Batch {
		if m := r.byName[entry.Name]; m != nil && u.inStoredBatch(m) {
			batch = append(batch, m)
		}
	}
	return batch
}

// inStoredBatch reports whether the stored status lists a member's pod for this revision.
func (u *update) inStoredBatch(m *member) bool {
	return m.outdated && u.stored.UpdateRevision == u.status.UpdateRevision &&
		slices.Contains(u.stored.Batch, v1alpha1.BatchMember{Name: m.Name, UID: m.Pod.UID})
}
