package budget

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"bulkhead.dev/bulkhead/internal/facts"
	"bulkhead.dev/bulkhead/pkg/apis/v1alpha1"
)

// Report is what the status and the metrics say of a budget.
type Report struct {
	Status             v1alpha1.DisruptionStatus
	Guarded, Drainable metav1.Condition
	// DrainsBlocked counts the members on draining nodes that cannot be evicted now.
	DrainsBlocked int
}

// NotWritten returns the report for a decision whose Write failed. Stored is the
// budget that remains, or nil.
func (r Report) NotWritten(policy Policy, stored *policyv1.PodDisruptionBudget, err error) Report {
	const reason = v1alpha1.ReasonBudgetNotWritten
	message := fmt.Sprintf("PodDisruptionBudget %s cannot be written: %.1000s",
		Name(policy.Name), strings.ToValidUTF8(err.Error(), "\uFFFD"))
	r.Guarded = condition(v1alpha1.ConditionGuarded, metav1.ConditionFalse, reason, "%s", message)
	r.Drainable = condition(v1alpha1.ConditionDrainable, metav1.ConditionUnknown, reason, "%s", message)
	r.Status.Passes = Passes(policy, stored)
	return r
}

// Bypassed returns the report for a policy that has a StatefulSet whose own
// updates delete several pods at once.
func (r Report) Bypassed(set string) Report {
	if r.Guarded.Status == metav1.ConditionTrue {
		r.Guarded = condition(v1alpha1.ConditionGuarded, metav1.ConditionFalse, v1alpha1.ReasonNotOnDelete,
			"an update of StatefulSet %s deletes pods of several groups at once, which no budget can refuse: use RollingUpdate "+
				"without maxUnavailable, or set its updateStrategy to {type: OnDelete} and set spec.rollout", set)
	}
	return r
}

func condition(kind string, status metav1.ConditionStatus, reason, format string, args ...any) metav1.Condition {
	return metav1.Condition{Type: kind, Status: status, Reason: reason, Message: fmt.Sprintf(format, args...)}
}

func undrainable(reason, format string, args ...any) metav1.Condition {
	return condition(v1alpha1.ConditionDrainable, metav1.ConditionFalse, reason, format, args...)
}

func (g group) String() string {
	if g.name == "" {
		return g.member + ", which has no group"
	}
	return "group " + g.name
}

// nameTaken is the decision when someone else's budget has the name of the policy's.
func (p *plan) nameTaken() Decision {
	const format = "PodDisruptionBudget %s exists and does not belong to this policy: delete it, or give it another name"
	name, reason := Name(p.policy.Name), v1alpha1.ReasonBudgetNotWritten
	return Decision{Report: Report{
		Status:    p.status(),
		Guarded:   condition(v1alpha1.ConditionGuarded, metav1.ConditionFalse, reason, format, name),
		Drainable: condition(v1alpha1.ConditionDrainable, metav1.ConditionUnknown, reason, format, name),
	}}
}

func (p *plan) status() v1alpha1.DisruptionStatus {
	bounded := func(names sets.Set[string]) []string {
		return slices.Sorted(maps.Keys(names))[:min(len(names), v1alpha1.MaxLastingMembers)]
	}
	open, _ := p.onlyGroup(p.down.Union(p.released))
	return v1alpha1.DisruptionStatus{Group: open.name, Down: bounded(p.down), Passes: bounded(p.passes)}
}

func (p *plan) guarded() metav1.Condition {
	const kind = v1alpha1.ConditionGuarded
	switch {
	case len(p.overlaps) > 0:
		return condition(kind, metav1.ConditionFalse, v1alpha1.ReasonOverlappingBudget,
			"members are also selected by PodDisruptionBudget %s, and Kubernetes evicts no pod that has two: "+
				"delete it, narrow its selector, or remove spec.disruption", facts.List(p.overlaps))
	case len(p.unlabelled) > 0:
		return condition(kind, metav1.ConditionFalse, v1alpha1.ReasonMembersNotNamed,
			"the budget does not cover %s, for lack of the label %s=%s, and lets no other member be evicted: label those pods",
			facts.List(sets.List(p.unlabelled)), v1alpha1.LabelPolicy, p.policy.Name)
	case len(p.unnamed) > 0:
		return condition(kind, metav1.ConditionFalse, v1alpha1.ReasonMembersNotNamed,
			"the budget cannot name %s, for lack of the label %s with the pod's name; it allows one eviction at a time, "+
				"and may allow more while pods come and go: add that label, or give those pods a policy of their own",
			facts.List(sets.List(p.unnamed)), appsv1.StatefulSetPodNameLabel)
	}
	return condition(kind, metav1.ConditionTrue, v1alpha1.ReasonBudgetInForce,
		"PodDisruptionBudget %s lets evictions take down one group at a time", Name(p.policy.Name))
}

func (p *plan) drainable() metav1.Condition {
	const waysOut = "bring them back, replace a disk that is lost, or delete a pod by hand to go ahead at your own risk"
	open, single := p.onlyGroup(p.down)
	node, draining := p.crowdedNode()
	switch {
	case len(p.overlaps) > 0:
		return undrainable(v1alpha1.ReasonOverlappingBudget,
			"no member can be evicted while PodDisruptionBudget %s also selects members", facts.List(p.overlaps))
	case len(p.down) > 0 && !single:
		var names []string
		for _, name := range sets.List(p.down) {
			names = append(names, fmt.Sprintf("%s (%s)", name, cmp.Or(p.members[name].Group, "no group")))
		}
		return undrainable(v1alpha1.ReasonSeveralGroupsDown,
			"members of several groups are down, so no running member can be evicted: %s; %s", facts.List(names), waysOut)
	case draining, node != "" && len(p.down)+len(p.released) == 0:
		return undrainable(v1alpha1.ReasonNodeExceedsBudget,
			"a drain of node %s may never finish, because it has more members than may be down at once, and disks "+
				"that tie them to it: raise spec.disruption.maxUnavailable, or move a member to another node", node)
	case single:
		return undrainable(v1alpha1.ReasonGroupDown,
			"it is the turn of %s, with at most %d down; other groups wait for %s: %s",
			open, p.limit(open), facts.List(sets.List(p.down)), waysOut)
	case len(p.released) > 0:
		return undrainable(v1alpha1.ReasonCooling,
			"evictions of %s may still be in flight; others can start %.0f seconds after the budget covers them again",
			facts.List(sets.List(p.released)), CoolingTime.Seconds())
	}
	return condition(v1alpha1.ConditionDrainable, metav1.ConditionTrue, v1alpha1.ReasonAllReady,
		"every member is Ready, and any one may be evicted")
}

// crowdedNode returns a node whose drain can stall, and prefers one that is
// draining. A tied member stays down until the drain ends, so it keeps its
// group's turn and its share of the limit from the others on the node.
func (p *plan) crowdedNode() (node string, draining bool) {
	byNode := map[string][]Member{}
	for _, member := range p.members {
		if member.Node != "" {
			byNode[member.Node] = append(byNode[member.Node], member)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(byNode)) {
		members, tied, names := byNode[name], 0, sets.New[string]()
		for _, member := range members {
			names.Insert(member.Name)
			if member.Tied {
				tied++
			}
		}
		g, single := p.onlyGroup(names)
		if tied == 0 || single && (len(members) <= p.limit(g) || tied < p.limit(g)) {
			continue
		}
		if slices.ContainsFunc(members, func(m Member) bool { return m.Draining }) {
			return name, true
		}
		node = cmp.Or(node, name)
	}
	return node, false
}

// drainsBlocked judges each member on a draining node as the Eviction API would.
func (p *plan) drainsBlocked(next contents) int {
	healthy := 0
	for name := range next.listed {
		if p.members[name].State == Ready && !p.down.Has(name) {
			healthy++
		}
	}
	blocked := 0
	for name, member := range p.members {
		allowed := healthy > next.minAvailable || member.State == Unready && healthy == next.minAvailable
		if member.Draining && member.State.running() && !p.passes.Has(name) && !allowed {
			blocked++
		}
	}
	return blocked
}
