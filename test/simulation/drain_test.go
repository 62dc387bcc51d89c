package simulation

import (
	"slices"

	policyv1 "k8s.io/api/policy/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"bulkhead.dev/bulkhead/pkg/apis/v1alpha1"
)

// runDrains is kubectl drain on each node, which is uncordoned once it is empty.
func (c *cluster) runDrains() {
	for _, at := range c.random.Perm(len(c.nodes)) {
		node := c.nodes[at].Name
		if !c.drains[node] {
			continue
		}
		empty := true
		for _, w := range c.worlds {
			for p := range w.eachPod() {
				if p.Spec.NodeName == node {
					empty = false
					w.evict(p, byDrain)
				}
			}
		}
		if empty {
			c.tell("%s is drained", node)
			c.uncordon(node)
		}
	}
}

// evict is the Eviction API, with a disruption controller that never lags.
func (w *world) evict(p *pod, by taker) {
	owner := w.policies[p.Labels[v1alpha1.LabelPolicy]]
	// Nothing guards a pod until its policy's budget has been written for it, so the drains wait for that.
	if p.DeletionTimestamp != nil || owner.budget == nil || w.relabelled {
		return
	}
	w.observe(owner)
	status, selected := owner.budget.Status, selects(owner.budget, p)
	if !p.runs() || !selected || status.DisruptionsAllowed > 0 || !p.up() && status.DesiredHealthy > 0 && status.CurrentHealthy >= status.DesiredHealthy {
		w.takeDown(p, by, !selected && p.runs())
		w.observe(owner)
	}
}

func selects(pdb *policyv1.PodDisruptionBudget, p *pod) bool {
	selector := pdb.Spec.Selector
	return p.Labels[v1alpha1.LabelPolicy] == selector.MatchLabels[v1alpha1.LabelPolicy] && slices.Contains(selector.MatchExpressions[0].Values, p.Name)
}

// observe is the disruption controller.
func (w *world) observe(p *policy) {
	if p.budget == nil {
		return
	}
	status := policyv1.PodDisruptionBudgetStatus{ObservedGeneration: p.budget.Generation, DesiredHealthy: p.budget.Spec.MinAvailable.IntVal}
	for pod := range w.eachPod() {
		if pod.up() && selects(p.budget, pod) {
			status.CurrentHealthy++
		}
	}
	status.DisruptionsAllowed = max(status.CurrentHealthy-status.DesiredHealthy, 0)
	status.Conditions = slices.Clone(p.budget.Status.Conditions)
	meta.SetStatusCondition(&status.Conditions, metav1.Condition{
		Type: policyv1.DisruptionAllowedCondition, LastTransitionTime: metav1.NewTime(w.now()),
		Status: map[bool]metav1.ConditionStatus{true: metav1.ConditionTrue, false: metav1.ConditionFalse}[status.DisruptionsAllowed > 0],
	})
	p.budget.Status = status
}
