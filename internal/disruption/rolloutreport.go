package disruption

import (
	"cmp"
	"fmt"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"bulkhead.dev/bulkhead/internal/facts"
	"bulkhead.dev/bulkhead/pkg/apis/v1alpha1"
)

func notRolledOut(reason, format string, args ...any) *metav1.Condition {
	return new(condition(v1alpha1.ConditionRolledOut, metav1.ConditionFalse, reason, format, args...))
}

// NotTakenDown amends the report of a rollout whose last eviction or delete
// failed for a reason other than the budget.
func (r *Report) NotTakenDown(err error) {
	if c := r.RolledOut; c != nil && (c.Reason == v1alpha1.ReasonProgressing || c.Reason == v1alpha1.ReasonWaitingForMember) {
		r.RolledOut = notRolledOut(v1alpha1.ReasonEvictionFailed, "%s", brief(err))
	}
}

func (r *rollouts) report() (statuses []v1alpha1.RolloutStatus, rolledOut *metav1.Condition) {
	if r.Owner.Spec.Rollout == nil {
		return nil, nil
	}
	for _, u := range r.updates {
		statuses = append(statuses, u.status)
	}
	statuses = append(statuses, r.orphaned...)
	unmanaged := slices.IndexFunc(r.Sets, func(set *facts.StatefulSet) bool { return set.Policy == r.Owner.Name && !set.OnDelete() })
	switch {
	case r.wait.Reason == facts.WaitRevision:
		return statuses, notRolledOut(v1alpha1.ReasonProgressing, "%s", r.wait.Message)
	case slices.ContainsFunc(r.updates, (*update).unfinished):
		return statuses, r.underWay()
	case unmanaged >= 0:
		return statuses, notRolledOut(v1alpha1.ReasonNotOnDelete,
			"StatefulSet %s updates its own pods, heeding neither groups nor the budget: set its "+
				"updateStrategy to {type: OnDelete}", r.Sets[unmanaged].Name)
	}
	return statuses, new(condition(v1alpha1.ConditionRolledOut, metav1.ConditionTrue, v1alpha1.ReasonUpToDate, "no member is outdated"))
}

func (r *rollouts) underWay() *metav1.Condition {
	outdated, members := 0, 0
	for _, u := range r.updates {
		outdated, members = outdated+int(u.status.Outdated), members+len(u.members)
	}
	reason, step := r.step()
	if reason == v1alpha1.ReasonPaused && outdated == 0 {
		reason, step = v1alpha1.ReasonWaitingForMember, r.whyNoBatch().Message
	}
	return notRolledOut(reason, "%d of %d members are outdated; %s", outdated, members, cmp.Or(step, r.wait.Message))
}

// step says what the rollout is doing, or waiting for.
func (r *rollouts) step() (reason, message string) {
	handingOver := filter(r.batch, func(m *member) bool { return m.placed() && r.HandingOver(m.Pod.UID) })
	switch {
	case len(r.deletions) > 0:
		return v1alpha1.ReasonProgressing, fmt.Sprintf("replacing %s, because %s", r.deletions[0].Pod.Name, r.deletions[0].Why)
	case len(r.batch) > 0 && !r.inForce():
		return v1alpha1.ReasonNotGuarded, "none is evicted until the budget is in force: see the Guarded condition"
	case len(handingOver) > 0:
		return v1alpha1.ReasonProgressing, fmt.Sprintf("seed %s is handing over", handingOver[0].Name)
	case len(r.batch) > 0:
		return v1alpha1.ReasonProgressing, "evicting " + some(r.batch)
	}
	switch r.wait.Reason {
	case facts.WaitPaused:
		reason = v1alpha1.ReasonPaused
	case facts.WaitBudget:
		reason = v1alpha1.ReasonNotGuarded
	case facts.WaitReturn:
		reason = v1alpha1.ReasonCannotReturn
	case facts.WaitRecovery, facts.WaitCanary:
		reason = v1alpha1.ReasonWaitingForMember
	default:
		reason = v1alpha1.ReasonProgressing
	}
	return reason, r.wait.Message
}

// some names the first member, and counts the rest.
func some(members []*member) string {
	if len(members) == 1 {
		return members[0].Name
	}
	return fmt.Sprintf("%s and %d more", members[0].Name, len(members)-1)
}
