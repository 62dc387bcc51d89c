package health

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"bulkhead.dev/bulkhead/internal/facts"
	"bulkhead.dev/bulkhead/internal/placement"
	"bulkhead.dev/bulkhead/pkg/apis/v1alpha1"
)

// whyUnbound says what a pending member waits for. refused is false if it is
// on its way, which may also be for ever.
func whyUnbound(m *placement.Member, schedulers Schedulers) (cause string, refused bool) {
	switch refusal := cmp.Or(schedulers.Fault(&m.Pod.Spec), m.Wait, m.Pod.Unscheduled()); {
	case m.Node != "" && m.AwaitsDisk():
		return fmt.Sprintf("it has node %q, and waits for %s to get a volume: see the claim's events", m.Node, claimsOf(m)), false
	case m.Node != "":
		return fmt.Sprintf("it is being bound to node %q", m.Node), false
	case refusal != "":
		return refusal, true
	}
	return "it is in the scheduler's queue", false
}

func claimsOf(m *placement.Member) string {
	for _, claim := range m.Claims {
		if claim.Status.Phase != corev1.ClaimBound {
			return fmt.Sprintf("claim %q", claim.Name)
		}
	}
	return "a claim"
}

func (h *Report) placed(plan *placement.Plan, schedulers Schedulers) {
	var waiting []string
	var firstCause, firstRefusal string
	for _, m := range plan.Members {
		if m.Wanted || m.Bound() {
			h.Members++
		}
		if !m.Pending() {
			continue
		}
		waiting = append(waiting, m.Name)
		if firstRefusal != "" {
			continue
		}
		cause, refused := whyUnbound(m, schedulers)
		firstCause = cmp.Or(firstCause, m.Name+": "+cause)
		if refused {
			firstRefusal = m.Name + ": " + cause
		}
	}
	h.Waiting = len(waiting)

	var uncovered []string
	for _, g := range plan.Groups {
		wanted := func(m *placement.Member) bool { return m.Group == g.Name && m.Wanted }
		if g.Nodes() == 0 && (len(plan.Policy.Spec.Groups) > 0 || slices.ContainsFunc(plan.Members, wanted)) {
			uncovered = append(uncovered, plan.WhyNoNodes(g))
		}
	}
	switch {
	case len(uncovered) > 0:
		h.set(v1alpha1.ConditionPlaced, metav1.ConditionFalse, v1alpha1.ReasonGroupHasNoNodes, strings.Join(uncovered, "; "))
	case firstRefusal != "":
		h.set(v1alpha1.ConditionPlaced, metav1.ConditionFalse, v1alpha1.ReasonMembersWaiting,
			fmt.Sprintf("waiting: %s. %s", facts.List(waiting), firstRefusal))
	case len(waiting) > 0:
		h.set(v1alpha1.ConditionPlaced, metav1.ConditionFalse, v1alpha1.ReasonPlacing,
			fmt.Sprintf("waiting: %s. %s", facts.List(waiting), firstCause))
	default:
		h.set(v1alpha1.ConditionPlaced, metav1.ConditionTrue, v1alpha1.ReasonAllPlaced, "no member waits")
	}
}
