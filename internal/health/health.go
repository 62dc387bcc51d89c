// Package health says how a policy is doing, for its status, its metrics and
// the kubectl plugin. It is pure: it reads no clock and calls no server.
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
	"bulkhead.dev/bulkhead/internal/seeds"
	"bulkhead.dev/bulkhead/pkg/apis/v1alpha1"
)

// Input is one policy at one moment.
type Input struct {
	// Policy is nil if it does not exist.
	Policy *v1alpha1.IsolationPolicy
	// Plan is nil if the policy is missing or cannot be read. Problem then
	// says so, and Unplanned holds its members.
	Plan      *placement.Plan
	Problem   string
	Unplanned []*facts.Pod
	// SeedsBlocked says why no member can safely be a seed, if that is so.
	SeedsBlocked string
	// Rollouts is the latest report on them.
	Rollouts []v1alpha1.RolloutStatus
	// Failures describes the writes that keep failing.
	Failures []string

	Schedulers Schedulers
	// TolerationRefusal says why the pod's profile would not add some tolerations, or returns "".
	TolerationRefusal func(*corev1.Pod, []corev1.Toleration) string
}

// Report is what the status and the metrics say of one policy.
type Report struct {
	Members, Waiting, SharedDomains, SeedlessGroups int
	// Wanted leaves out of Members those that are being scaled away. Ready counts among the wanted.
	Wanted, Ready int
	Groups        []v1alpha1.GroupStatus
	// Down counts, by group, the members that have served and are not Ready.
	Down map[string]int
	// Warnings is what AutoscalerWarnings says.
	Warnings []string
	// Conditions is empty if the policy does not exist.
	Conditions []metav1.Condition
}

// Assess reports on a policy.
func Assess(in Input) *Report {
	h := &Report{}
	if in.Plan != nil {
		h.Groups, h.Down = Groups(in.Plan), down(in.Plan)
		h.Wanted, h.Ready = Count(in.Plan)
		h.placed(in.Plan, in.Schedulers)
		h.isolated(in.Plan)
		h.balanced(in.Plan)
		h.seeded(in.Plan, in.SeedsBlocked)
		h.Conditions = append(h.Conditions, Resilience(in.Plan))
		h.ready(in)
		h.Warnings = AutoscalerWarnings(in.Plan)
		return h
	}
	for _, pod := range in.Unplanned {
		h.Members++
		if !pod.Bound() && !pod.Terminating() {
			h.Waiting++
		}
	}
	if in.Policy != nil {
		h.set(v1alpha1.ConditionPlaced, metav1.ConditionFalse, v1alpha1.ReasonInvalidPolicy, in.Problem)
		for _, kind := range []string{
			v1alpha1.ConditionIsolated, v1alpha1.ConditionBalanced, v1alpha1.ConditionSeeded, v1alpha1.ConditionResilient,
		} {
			h.set(kind, metav1.ConditionUnknown, v1alpha1.ReasonInvalidPolicy, in.Problem)
		}
		h.set(v1alpha1.ConditionReady, metav1.ConditionFalse, v1alpha1.ReasonInvalidPolicy, in.Problem)
	}
	return h
}

// maxMessageLength keeps a condition readable, and within the schema's bound.
const maxMessageLength = 2048

func (h *Report) set(kind string, status metav1.ConditionStatus, reason, message string) {
	h.Conditions = append(h.Conditions, newCondition(kind, status, reason, message))
}

func newCondition(kind string, status metav1.ConditionStatus, reason, message string) metav1.Condition {
	// A message may quote a pod's. JSON would alter bad UTF-8, and the stored
	// status would then never equal the wanted one.
	message = fmt.Sprintf("%.*s", maxMessageLength, strings.ToValidUTF8(message, "\uFFFD"))
	return metav1.Condition{Type: kind, Status: status, Reason: reason, Message: message}
}

func (h *Report) isolated(plan *placement.Plan) {
	var ungrouped, outside, unlabelled []string
	for _, m := range plan.Members {
		switch node := plan.Nodes.Get(m.Node); {
		case !m.Enrolled || !m.Bound() || m.Guest:
		case node != nil && plan.Isolating() && facts.NodeValue(node, plan.TopologyKey()) == "":
			unlabelled = append(unlabelled, fmt.Sprintf("%s runs on node %q, which lacks the isolation label %s", m.Name, m.Node, plan.TopologyKey()))
		case m.Pod.Group == "":
			ungrouped = append(ungrouped, fmt.Sprintf("%s runs without a group: %s", m.Name, cmp.Or(m.Wait, "it is being adopted")))
		case node != nil && !plan.Covers(m.Group, m.Node):
			outside = append(outside, fmt.Sprintf("%s runs on node %q, which its group %q does not cover", m.Name, m.Node, m.Group))
		}
	}
	shared := plan.SharedDomains()
	h.SharedDomains = len(shared)
	causes := strings.Join(slices.Concat(shared, unlabelled, ungrouped, outside), "; ")
	switch {
	case len(shared) > 0:
		h.set(v1alpha1.ConditionIsolated, metav1.ConditionFalse, v1alpha1.ReasonDomainShared, causes)
	case len(unlabelled) > 0:
		h.set(v1alpha1.ConditionIsolated, metav1.ConditionFalse, v1alpha1.ReasonNodeWithoutDomain, causes)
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

func (h *Report) balanced(plan *placement.Plan) {
	if over := plan.OverCapacity(); len(over) > 0 {
		h.set(v1alpha1.ConditionBalanced, metav1.ConditionFalse, v1alpha1.ReasonOverCapacity, strings.Join(over, "; "))
	} else if uneven := plan.Uneven(); len(uneven) > 0 {
		h.set(v1alpha1.ConditionBalanced, metav1.ConditionFalse, v1alpha1.ReasonUneven, strings.Join(uneven, "; "))
	} else {
		h.set(v1alpha1.ConditionBalanced, metav1.ConditionTrue, v1alpha1.ReasonEven, "every workload is spread evenly")
	}
}

func (h *Report) seeded(plan *placement.Plan, blocked string) {
	if plan.Policy.Spec.Seeds == nil {
		h.set(v1alpha1.ConditionSeeded, metav1.ConditionTrue, v1alpha1.ReasonSeedsOff, "the policy has no seeds")
		return
	}
	hasSeed, unselected := map[string]bool{}, nobodySelected(plan)
	for _, m := range plan.Members {
		if (m.Wanted || m.Bound()) && (seeds.TakesPart(plan.Policy.Spec.Seeds, &m.Member) || unselected != "" && !m.Guest) {
			hasSeed[m.Group] = hasSeed[m.Group] || m.Enrolled && m.Bound() && m.Pod.Seed()
		}
	}
	var seedless []string
	for _, g := range plan.Groups {
		if seeded, inhabited := hasSeed[g.Name]; inhabited && !seeded {
			seedless = append(seedless, g.Name)
		}
	}
	h.SeedlessGroups = len(seedless)
	switch {
	case unselected != "":
		h.set(v1alpha1.ConditionSeeded, metav1.ConditionFalse, v1alpha1.ReasonNoMemberSelected, unselected)
	case len(seedless) == 0:
		h.set(v1alpha1.ConditionSeeded, metav1.ConditionTrue, v1alpha1.ReasonSeedsMarked, "every group that has members has a seed")
	case blocked != "":
		h.set(v1alpha1.ConditionSeeded, metav1.ConditionFalse, v1alpha1.ReasonNoSafeSeed, blocked)
	default:
		h.set(v1alpha1.ConditionSeeded, metav1.ConditionFalse, v1alpha1.ReasonSeedsMissing, "no member can be a seed yet in "+facts.List(seedless))
	}
}
