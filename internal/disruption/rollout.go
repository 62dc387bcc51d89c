package disruption

import (
	"slices"

	"bulkhead.dev/bulkhead/internal/facts"
	"bulkhead.dev/bulkhead/pkg/apis/v1alpha1"
)

// rollouts is what a policy's rollouts do in one decision. Without spec.rollout, that is nothing.
type rollouts struct {
	*turn
	updates []*update
	// orphaned holds the records of sets that were deleted without their pods, as
	// is done to change an immutable field. They must not forget their canaries.
	orphaned []v1alpha1.RolloutStatus
	// batch holds the pods that are being evicted, all of one set and one group.
	batch     []*member
	batchOf   *update
	deletions []Deletion
	// wait is why no batch is under way.
	wait facts.Wait
}

func planRollouts(t *turn) *rollouts {
	r := &rollouts{turn: t}
	spec := t.Owner.Spec.Rollout
	if spec == nil {
		return r
	}
	r.measure()
	unobserved := slices.IndexFunc(r.updates, func(u *update) bool { return !u.set.Observed() })
	switch {
	case unobserved >= 0:
		r.wait = facts.Because(facts.WaitRevision, "waiting for Kubernetes to observe the change to StatefulSet %s", r.updates[unobserved].set.Name)
	case spec.Paused:
		r.wait = facts.Because(facts.WaitPaused, "spec.rollout.paused is set")
	default:
		for _, u := range r.updates {
			r.mend(u)
		}
		if !r.continueBatch() {
			r.wait = r.beginBatch()
		}
	}
	r.explain()
	return r
}

func (r *rollouts) measure() {
	stored := map[string]v1alpha1.RolloutStatus{}
	for _, status := range r.Owner.Status.Rollouts {
		stored[status.StatefulSet] = status
	}
	bySet := map[*facts.StatefulSet][]*member{}
	for _, m := range r.members {
		if m.Set != nil && m.Set.Wants(m.Ordinal) {
			bySet[m.Set] = append(bySet[m.Set], m)
		}
	}
	for _, set := range r.Sets {
		if set.Policy == r.Owner.Name && set.OnDelete() {
			r.updates = append(r.updates, r.newUpdate(set, bySet[set], stored[set.Name]))
		}
	}
	for _, m := range r.members {
		if name, _ := m.Workload.StatefulSet(); m.Set == nil && m.Enrolled && stored[name].StatefulSet != "" {
			status := stored[name]
			status.Batch = nil
			r.orphaned = append(r.orphaned, status)
			delete(stored, name)
		}
	}
}

// spare reports whether a member must be left alone because it could not come back.
func (r *rollouts) spare(m *member) bool {
	why := r.Placement.WhyNoReturn(m.Name)
	if why != "" {
		m.wait(facts.WaitReturn, "%s would not come back: %s", m.Name, why)
	}
	return why != ""
}

func (m *member) spared() bool { return m.verdict.Wait.Reason == facts.WaitReturn }

// explain gives a verdict to each outdated member that has none.
func (r *rollouts) explain() {
	wait := r.wait
	if len(r.batch) > 0 {
		wait = facts.Because(facts.WaitBatch, "another batch is under way")
	}
	for _, u := range r.updates {
		for _, m := range u.members {
			if u.outdated(m) && !m.Pod.Terminating() && m.verdict == (Verdict{}) {
				m.verdict.Wait = wait
			}
		}
	}
}

// evictions returns those of the batch that the stored budget would admit.
func (r *rollouts) evictions() (pods []*facts.Pod) {
	if len(r.batch) == 0 || !r.inForce() || !r.batchOf.canaryStored() {
		return nil
	}
	first := r.admitsOne()
	for _, m := range r.batch {
		ready := m.State == facts.Up && !m.evicted && r.batchOf.inStoredBatch(m) && !r.HandingOver(m.Pod.UID)
		if ready && (first || m.pass && r.stored.hasPass(m.Name)) {
			pods, first = append(pods, m.Pod), false
		}
	}
	return pods
}

// needsRecording reports whether anything has changed that a later decision will
// rest on. A count, or a batch that has shrunk, can wait for the next status.
func (r *rollouts) needsRecording() bool {
	return slices.ContainsFunc(r.updates, func(u *update) bool {
		return !u.canaryStored() || u.status.StableRevision != u.stored.StableRevision
	}) || slices.ContainsFunc(r.batch, func(m *member) bool { return !r.batchOf.inStoredBatch(m) })
}
