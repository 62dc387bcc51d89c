package controller

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"bulkhead.dev/bulkhead/pkg/apis/v1alpha1"
	"bulkhead.dev/bulkhead/pkg/membership"
	"bulkhead.dev/bulkhead/pkg/placement"
)

func (c *Controller) syncStatus(ctx context.Context, key membership.Key) (time.Duration, error) {
	next := c.Index.Sweep(key)
	view := c.Index.View(key)
	held := c.pacer.hold(key, placing(view), time.Now())
	if view == nil {
		c.Reporter.forget(key)
		return 0, nil
	}
	c.Reporter.measure(key, assess(view))
	if held > 0 || view.Policy == nil {
		return held, nil
	}
	return next, c.Index.StoreStatus(ctx, key, func(view *membership.View) []metav1.Condition {
		conditions := slices.Clone(view.Policy.Status.Conditions)
		for _, condition := range assess(view).conditions {
			condition.ObservedGeneration = view.Policy.Generation
			meta.SetStatusCondition(&conditions, condition)
		}
		return conditions
	})
}

// health is what the status and the metrics say of one policy.
type health struct {
	members, waiting, sharedDomains, seedlessGroups int
	conditions                                      []metav1.Condition
}

func assess(view *membership.View) *health {
	h := &health{}
	if view.Plan != nil {
		h.placed(view.Plan)
		h.isolated(view.Plan)
		h.balanced(view.Plan)
		h.seeded(view)
		return h
	}
	for _, pod := range view.Unplanned {
		h.members++
		if !pod.Bound() && !pod.Terminating() {
			h.waiting++
		}
	}
	if view.Policy != nil {
		h.set(v1alpha1.ConditionPlaced, metav1.ConditionFalse, v1alpha1.ReasonInvalidPolicy, view.Problem)
		for _, kind := range []string{v1alpha1.ConditionIsolated, v1alpha1.ConditionBalanced, v1alpha1.ConditionSeeded} {
			h.set(kind, metav1.ConditionUnknown, v1alpha1.ReasonInvalidPolicy, view.Problem)
		}
	}
	return h
}

// maxMessageLength keeps a condition readable, and within the schema's bound.
const maxMessageLength = 2048

func (h *health) set(kind string, status metav1.ConditionStatus, reason, message string) {
	h.conditions = append(h.conditions, metav1.Condition{
		Type: kind, Status: status, Reason: reason, Message: fmt.Sprintf("%.*s", maxMessageLength, message),
	})
}

func (h *health) placed(plan *placement.Plan) {
	var waiting []string
	var firstCause string
	for _, m := range plan.Members {
		if m.Wanted || m.Running() {
			h.members++
		}
		if !m.Pending() || m.Node != "" {
			continue
		}
		// A pod that has not been tried yet is not waiting.
		if cause := cmp.Or(m.Wait, m.Pod.Unscheduled()); cause != "" {
			waiting, firstCause = append(waiting, m.Name), cmp.Or(firstCause, m.Name+": "+cause)
		}
	}
	h.waiting = len(waiting)

	var uncovered []string
	for _, g := range plan.Groups {
		needed := len(plan.Policy.Spec.Groups) > 0 || slices.ContainsFunc(plan.Members, func(m *placement.Member) bool { return m.Group == g.Name && m.Wanted })
		if g.Nodes() == 0 && needed {
			uncovered = append(uncovered, plan.WhyNoNodes(g))
		}
	}
	switch {
	case len(uncovered) > 0:
		h.set(v1alpha1.ConditionPlaced, metav1.ConditionFalse, v1alpha1.ReasonGroupHasNoNodes, strings.Join(uncovered, "; "))
	case len(waiting) > 0:
		h.set(v1alpha1.ConditionPlaced, metav1.ConditionFalse, v1alpha1.ReasonMembersWaiting,
			fmt.Sprintf("waiting: %s. %s", placement.List(waiting), firstCause))
	default:
		h.set(v1alpha1.ConditionPlaced, metav1.ConditionTrue, v1alpha1.ReasonAllPlaced, "no member waits")
	}
}

func (h *health) isolated(plan *placement.Plan) {
	var ungrouped, outside []string
	for _, m := range plan.Members {
		switch {
		case !m.Enrolled || !m.Running():
		case m.Pod.Group == "":
			ungrouped = append(ungrouped, fmt.Sprintf("%s runs without a group: %s", m.Name, cmp.Or(m.Wait, "it is being adopted")))
		case plan.Nodes.Get(m.Node) != nil && !plan.Covers(m.Group, m.Node):
			outside = append(outside, fmt.Sprintf("%s runs on node %q, which its group %q does not cover", m.Name, m.Node, m.Group))
		}
	}
	shared := plan.SharedDomains()
	h.sharedDomains = len(shared)
	causes := strings.Join(slices.Concat(shared, ungrouped, outside), "; ")
	switch {
	case len(shared) > 0:
		h.set(v1alpha1.ConditionIsolated, metav1.ConditionFalse, v1alpha1.ReasonDomainShared, causes)
	case len(ungrouped) > 0:
		h.set(v1alpha1.ConditionIsolated, metav1.ConditionFalse, v1alpha1.ReasonMemberWithoutGroup, causes)
	case len(outside) > 0:
		h.set(v1alpha1.ConditionIsolated, metav1.ConditionFalse, v1alpha1.ReasonMemberOutsideGroup, causes)
	case plan.Isolating():
		h.set(v1alpha1.ConditionIsolated, metav1.ConditionTrue, v1alpha1.ReasonGroupsApart, "no two groups share a "+plan.TopologyKey())
	default:
		h.set(v1alpha1.ConditionIsolated, metav1.ConditionTrue, v1alpha1.ReasonIsolationOff, "isolation.mode is None")
	}
}

func (h *health) balanced(plan *placement.Plan) {
	if over := plan.OverCapacity(); len(over) > 0 {
		h.set(v1alpha1.ConditionBalanced, metav1.ConditionFalse, v1alpha1.ReasonOverCapacity, strings.Join(over, "; "))
	} else if uneven := plan.Uneven(); len(uneven) > 0 {
		h.set(v1alpha1.ConditionBalanced, metav1.ConditionFalse, v1alpha1.ReasonUneven, strings.Join(uneven, "; "))
	} else {
		h.set(v1alpha1.ConditionBalanced, metav1.ConditionTrue, v1alpha1.ReasonEven, "every workload is spread evenly")
	}
}

func (h *health) seeded(view *membership.View) {
	plan := view.Plan
	if plan.Policy.Spec.Seeds == nil {
		h.set(v1alpha1.ConditionSeeded, metav1.ConditionTrue, v1alpha1.ReasonSeedsOff, "the policy has no seeds")
		return
	}
	hasSeed := map[string]bool{}
	for _, m := range plan.Members {
		if m.Wanted || m.Running() {
			hasSeed[m.Group] = hasSeed[m.Group] || m.Enrolled && m.Running() && m.Pod.Seed()
		}
	}
	var seedless []string
	for _, g := range plan.Groups {
		if seeded, inhabited := hasSeed[g.Name]; inhabited && !seeded {
			seedless = append(seedless, g.Name)
		}
	}
	h.seedlessGroups = len(seedless)
	switch {
	case len(seedless) == 0:
		h.set(v1alpha1.ConditionSeeded, metav1.ConditionTrue, v1alpha1.ReasonSeedsMarked, "every group that has members has a seed")
	case view.SeedsBlocked != "":
		h.set(v1alpha1.ConditionSeeded, metav1.ConditionFalse, v1alpha1.ReasonNoSafeSeed, view.SeedsBlocked)
	default:
		h.set(v1alpha1.ConditionSeeded, metav1.ConditionFalse, v1alpha1.ReasonSeedsMissing, "no member can be a seed yet in "+placement.List(seedless))
	}
}
