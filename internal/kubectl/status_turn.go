package kubectl

import (
	"fmt"

	"k8s.io/apimachinery/pkg/api/meta"

	"bulkhead.dev/bulkhead/internal/facts"
	"bulkhead.dev/bulkhead/internal/health"
	"bulkhead.dev/bulkhead/pkg/apis/v1alpha1"
)

// turnLines says which group may be disrupted now.
func (r *statusReport) turnLines() (lines []string) {
	d := r.Disruption
	drainable := meta.FindStatusCondition(r.Conditions, v1alpha1.ConditionDrainable)
	switch {
	case d == nil:
		return nil
	case d.Group != "":
		lines = append(lines, fmt.Sprintf("It is the turn of group %q, and the others must wait.", d.Group))
	case len(d.Down) > 0:
		lines = append(lines, "It is no group's turn, until the members that are down return.")
	case drainable != nil && drainable.Reason == v1alpha1.ReasonSharesHosts:
		lines = append(lines, "Any group may be drained next, in turn with another policy on the same hosts.")
	case drainable != nil && drainable.Reason == v1alpha1.ReasonSplit:
		lines = append(lines, "Of the pods that still name this policy, any group may be drained next. None can be evicted from a node that is not draining.")
	case meta.IsStatusConditionTrue(r.Conditions, v1alpha1.ConditionDrainable):
		lines = append(lines, "Any group may go next. The first eviction chooses which.")
	}
	if len(d.Down) > 0 {
		lines = append(lines, "Down: "+facts.List(d.Down))
	}
	if len(d.Passes) > 0 {
		lines = append(lines, "May be evicted too: "+facts.List(d.Passes))
	}
	return r.appendRoutine(lines, v1alpha1.ConditionDrainable)
}

func (r *statusReport) rolloutLines() (lines []string) {
	for _, rollout := range r.Rollouts {
		line := fmt.Sprintf("StatefulSet/%s: revision %s, %d outdated", rollout.StatefulSet, rollout.UpdateRevision, rollout.Outdated)
		var batch []string
		for _, m := range rollout.Batch {
			batch = append(batch, m.Name)
		}
		if len(batch) > 0 {
			line += ", in the batch: " + facts.List(batch)
		}
		lines = append(lines, line)
	}
	return r.appendRoutine(lines, v1alpha1.ConditionRolledOut)
}

func (r *statusReport) appendRoutine(lines []string, condition string) []string {
	if c := meta.FindStatusCondition(r.Conditions, condition); c != nil && health.Routine(*c) {
		return append(lines, c.Reason+": "+c.Message)
	}
	return lines
}
