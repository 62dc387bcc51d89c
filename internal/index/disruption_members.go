package index

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"bulkhead.dev/bulkhead/internal/budget"
	"bulkhead.dev/bulkhead/internal/facts"
	"bulkhead.dev/bulkhead/internal/placement"
	"bulkhead.dev/bulkhead/internal/rollout"
	"bulkhead.dev/bulkhead/pkg/apis/v1alpha1"
)

// guardedMember is a pod of the policy, or a name that a workload wants one for.
type guardedMember struct {
	name string
	// pod is nil if the member is absent.
	pod *corev1.Pod
	// set is the StatefulSet that would make the pod again as a member, or "".
	set   string
	guest bool
}

// members lists the members, in ordinal order, and the StatefulSets whose pods
// are made as members. Cached and live workloads take the same path, so that
// they agree at rest.
func (v *DisruptionView) members(w Workloads) ([]guardedMember, []*appsv1.StatefulSet) {
	byName, families := map[string]guardedMember{}, sets.New[facts.Workload]()
	// A default policy's pod has no label before its bind, so no live list has it.
	implied := slices.DeleteFunc(slices.Clone(v.Cached.Pods), func(pod *corev1.Pod) bool { return policyLabel(pod.Labels) != "" })
	hasLasting := slices.ContainsFunc(v.plan.Members, func(m *placement.Member) bool { return m.Lasting })
	for _, pod := range slices.Concat(implied, w.Pods) {
		_, family := facts.WorkloadOf(pod)
		_, stateful := family.StatefulSet()
		// A pod that is too new for the plan must not cost the others their list of names.
		guest := hasLasting && !stateful
		if planned := v.plan.Member(pod.Name); planned != nil {
			guest = planned.Guest
		}
		byName[pod.Name] = guardedMember{name: pod.Name, pod: pod, guest: guest}
		families.Insert(family)
	}
	// Nothing says whether another operator wants its pod back, so the plan assumes it does.
	for _, m := range v.plan.Members {
		_, stateful := m.Workload.StatefulSet()
		if m.Lasting && m.Wanted && !stateful && byName[m.Name].pod == nil {
			byName[m.Name] = guardedMember{name: m.Name}
		}
	}

	limit := v1alpha1.MaxLastingMembers
	for _, m := range byName {
		if m.guest {
			limit++
		}
	}
	var own []*appsv1.StatefulSet
	bySetName := func(a, b *appsv1.StatefulSet) int { return cmp.Compare(a.Name, b.Name) }
	for _, set := range slices.SortedFunc(slices.Values(w.Sets), bySetName) {
		switch {
		case v.makesMembers(set):
			own = append(own, set)
			addOrdinals(byName, set, set.Name, limit)
		case policyLabel(set.Spec.Template.Labels) == "" && families.Has(facts.StatefulSetWorkload(set.Name)):
			addOrdinals(byName, set, "", limit)
		}
	}
	return slices.SortedFunc(maps.Values(byName), func(a, b guardedMember) int {
		return cmp.Or(cmp.Compare(a.set, b.set), cmp.Compare(len(a.name), len(b.name)), cmp.Compare(a.name, b.name))
	}), own
}

func (v *DisruptionView) makesMembers(set *appsv1.StatefulSet) bool {
	named := policyLabel(set.Spec.Template.Labels)
	return named == v.Policy.Name || named == "" && defaultFor(v.Policy) == facts.StatefulSetWorkload(set.Name)
}

// BypassingSet names a StatefulSet of the policy whose own updates delete
// several pods at once, or returns "".
func (v *DisruptionView) BypassingSet() (name string) {
	for _, set := range v.Cached.Sets {
		if v.makesMembers(set) && rollout.DeletesAtOnce(set) > 1 {
			name = max(name, set.Name)
		}
	}
	return name
}

// addOrdinals adds the names that a set wants, until there are limit names.
func addOrdinals(byName map[string]guardedMember, set *appsv1.StatefulSet, maker string, limit int) {
	first, end := facts.StatefulSetOf(set).WantedOrdinals()
	for ordinal := first; ordinal < end; ordinal++ {
		name := set.Name + "-" + strconv.Itoa(ordinal)
		m, known := byName[name]
		if !known && len(byName) >= limit {
			return
		}
		m.name, m.set = name, maker
		byName[name] = m
	}
}

// groupOf returns "" for a member that has no group, or is on its way to another.
func (v *DisruptionView) groupOf(m guardedMember) string {
	planned := v.plan.Member(m.name)
	switch {
	case m.pod != nil && m.pod.Spec.NodeName != "":
		return facts.LabelValue(m.pod.Labels[v1alpha1.LabelGroup])
	case planned == nil, planned.Recorded != "" && planned.Group != "" && planned.Recorded != planned.Group:
		return ""
	}
	return cmp.Or(planned.Group, planned.Recorded)
}

// BudgetMembers returns the members as the budget sees them.
func (v *DisruptionView) BudgetMembers(w Workloads) []budget.Member {
	guarded, _ := v.members(w)
	members := make([]budget.Member, len(guarded))
	for i, m := range guarded {
		member := budget.Member{Name: m.name, Group: v.groupOf(m), State: budget.StateOf(m.pod), Guest: m.guest}
		for _, volume := range v.volumes[m.name] {
			member.Node = cmp.Or(member.Node, v.plan.Nodes.SoleNode(volume))
		}
		member.Tied, member.Draining = member.Node != "", v.plan.InMaintenance(member.Node)
		if m.pod == nil {
			planned := v.plan.Member(m.name)
			member.Unlabelled = planned != nil && planned.Bound() && !planned.Enrolled
		} else {
			member.Labels, member.InBatch, member.HandingOver = m.pod.Labels, v.batch.Has(m.pod.UID), v.handingOver.Has(m.pod.UID)
		}
		if m.pod != nil && m.pod.Spec.NodeName != "" {
			member.Node, member.Draining = m.pod.Spec.NodeName, v.plan.Draining(m.pod)
		}
		members[i] = member
	}
	return members
}

// RolloutInput returns what a rollout rests on, but for the budget's decision
// and the time. The policy must have spec.rollout.
func (v *DisruptionView) RolloutInput(w Workloads) rollout.Input {
	guarded, own := v.members(w)
	in := rollout.Input{Disruption: v.Owner.Disruption, Paused: v.Policy.Spec.Rollout.Paused, Stored: v.Policy.Status.Rollouts}
	for _, set := range own {
		in.Sets = append(in.Sets, rollout.Set{
			Name:           set.Name,
			Observed:       set.Status.ObservedGeneration >= set.Generation,
			OnDelete:       set.Spec.UpdateStrategy.Type == appsv1.OnDeleteStatefulSetStrategyType,
			OrderedReady:   set.Spec.PodManagementPolicy != appsv1.ParallelPodManagement,
			UpdateRevision: set.Status.UpdateRevision,
			MinReady:       time.Duration(set.Spec.MinReadySeconds) * time.Second,
		})
	}
	for _, m := range guarded {
		if !m.guest {
			in.Members = append(in.Members, v.rolloutMember(m))
		}
	}
	return in
}

func (v *DisruptionView) rolloutMember(m guardedMember) rollout.Member {
	member := rollout.Member{Name: m.name, Set: m.set, Group: v.groupOf(m), State: budget.StateOf(m.pod)}
	pod := m.pod
	if pod == nil {
		return member
	}
	// A pod that only has the name is not the set's to replace.
	if workload, _ := facts.WorkloadOf(pod); workload != facts.StatefulSetWorkload(m.set) {
		member.Set = ""
	}
	member.UID, member.ResourceVersion = pod.UID, pod.ResourceVersion
	member.Revision = facts.LabelValue(pod.Labels[appsv1.StatefulSetRevisionLabel])
	member.Seed = pod.Labels[v1alpha1.LabelSeed] == "true"
	member.HandingOver, member.Draining = v.handingOver.Has(pod.UID), v.plan.Draining(pod)
	for _, condition := range pod.Status.Conditions {
		if condition.Type == corev1.PodReady {
			member.ReadySince = condition.LastTransitionTime.Time
		}
	}
	return member
}
