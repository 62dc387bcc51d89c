package disruption

import (
	"slices"

	"bulkhead.dev/bulkhead/internal/facts"
	"bulkhead.dev/bulkhead/pkg/apis/v1alpha1"
)

// rollouts is what a policy's rollouts do in one decision. Without spec.rollout, that is nothing.
type rollouts struct {
	*turn
	spec    *v1alpha1.Rollout
	updates []*update
	// due holds the outdated members whose stage has come, the highest ordinal first.
	due []*member
	// step is the one that is under way or has been approved, or nil.
	step *v1alpha1.RolloutStep
	// approved is the request that this decision takes up, or nil.
	approved *v1alpha1.Approval
	// orphaned holds the records of sets that were deleted without their pods, as
	// is done to change an immutable field. They must not forget their canaries or requests.
	orphaned []v1alpha1.RolloutStatus
	// batch holds the pods that are being evicted, all of one set and one group.
	batch     []*member
	batchOf   *update
	deletions []Deletion
	// wait is why no batch is under way.
	wait facts.Wait
}

func planRollouts(t *turn) *rollouts {
	r := &rollouts{turn: t, spec: t.Owner.Spec.Rollout}
	if r.spec == nil {
		return r
	}
	r.measure()
	r.findStage()
	if !r.checks.waived {
		r.pauseAfterCanaries()
	}
	r.settleRequests()
	r.resumeStep()
	unobserved := slices.IndexFunc(r.updates, func(u *update) bool { return !u.set.Observed() })
	switch {
	case unobserved >= 0:
		r.wait = facts.Because(facts.WaitRevision, "waiting for Kubernetes to observe the change to StatefulSet %s", r.updates[unobserved].set.Name)
	case len(r.due) == 0:
		// Nothing is left for a hold or a pause to stop.
		r.wait = r.awaitEnd()
	case r.annotated.Waits():
		r.wait = r.annotated
	case r.commanded.Waits():
		// The command may be waiting for a member that only a fix brings back.
		if r.wait = r.commanded; !r.spec.Paused && !r.Operation.Unreadable {
			r.mendAll()
		}
	case r.spec.Paused:
		r.wait = facts.Because(facts.WaitPaused, "no pod is replaced while spec.rollout.paused is set")
	default:
		r.mendAll()
		if !r.continueBatch() && !slices.ContainsFunc(r.updates, r.beginFix) {
			r.wait = r.beginBatch()
		}
	}
	if r.checks.waived {
		// Its one batch goes first.
		r.pauseAfterCanaries()
	}
	r.holdOutdated()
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
		if m.Set != nil && m.Set.Wants(m.Ordinal) && m.State != facts.Retired {
			bySet[m.Set] = append(bySet[m.Set], m)
		}
	}
	for _, set := range r.Sets {
		if set.Policy == r.Owner.Name && set.OnDelete() && set.DeletionTimestamp == nil {
			r.updates = append(r.updates, r.newUpdate(set, bySet[set], stored[set.Name]))
		}
	}
	for _, m := range r.members {
		if name, _ := m.Workload.StatefulSet(); m.Orphaned() && m.Enrolled && stored[name].StatefulSet != "" {
			status := stored[name]
			status.Batch, status.ChecksWaived = nil, false
			if status.Approval != nil && status.Approval.After == v1alpha1.StopCheck {
				status.Approval = nil
			}
			r.orphaned = append(r.orphaned, status)
			delete(stored, name)
		}
	}
}

func (r *rollouts) updateOf(m *member) *update {
	return r.updates[slices.IndexFunc(r.updates, func(u *update) bool { return u.set == m.Set })]
}

func (r *rollouts) outdatedMembers() (n int) {
	for _, u := range r.updates {
		n += int(u.status.Outdated)
	}
	return n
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
			if m.awaitsUpdate() && !m.inBatch && m.verdict == (Verdict{}) {
				m.verdict.Wait = wait
			}
		}
	}
}

// evictions returns those of the batch that the stored budget would admit.
func (r *rollouts) evictions() (pods []*facts.Pod) {
	if len(r.batch) == 0 || !r.inForce() || !r.batchOf.recorded() {
		return nil
	}
	first := r.admitsOne() && !r.held()
	for _, m := range r.batch {
		ready := m.State == facts.Up && !m.evicted && m.recorded && !r.HandingOver(m.Pod.UID)
		if ready && (first || m.pass && r.stored.hasPass(m.Name)) {
			pods, first = append(pods, m.Pod), false
		}
	}
	return pods
}

func (r *rollouts) needsRecording() bool {
	return slices.ContainsFunc(r.updates, func(u *update) bool { return !u.recorded() }) ||
		slices.ContainsFunc(r.batch, func(m *member) bool { return !m.recorded })
}
