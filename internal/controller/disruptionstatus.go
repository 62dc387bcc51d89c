package controller

import (
	"k8s.io/apimachinery/pkg/api/meta"

	"bulkhead.dev/bulkhead/internal/index"
	"bulkhead.dev/bulkhead/pkg/apis/v1alpha1"
)

// setDisruptionStatus adds the budget's last report to a status, and removes
// what belongs to a field that is no longer set. The rollout loop stores its own
// part. The status's conditions must be the caller's own copy.
func setDisruptionStatus(view *index.View, status *v1alpha1.IsolationPolicyStatus) {
	// A policy that cannot be read only seems to have an empty spec.
	if view.Plan == nil {
		return
	}
	switch {
	case view.Policy.Spec.Disruption == nil:
		status.Disruption = nil
		meta.RemoveStatusCondition(&status.Conditions, v1alpha1.ConditionGuarded)
		meta.RemoveStatusCondition(&status.Conditions, v1alpha1.ConditionDrainable)
	case view.Budget != nil:
		status.Disruption = &view.Budget.Status
		meta.SetStatusCondition(&status.Conditions, view.Budget.Guarded)
		meta.SetStatusCondition(&status.Conditions, view.Budget.Drainable)
	}
	if view.Policy.Spec.Rollout == nil {
		status.Rollouts = nil
		meta.RemoveStatusCondition(&status.Conditions, v1alpha1.ConditionRolledOut)
	}
}
