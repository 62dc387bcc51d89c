package health

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"bulkhead.dev/bulkhead/internal/facts"
	"bulkhead.dev/bulkhead/internal/placement"
	"bulkhead.dev/bulkhead/internal/seeds"
	"bulkhead.dev/bulkhead/pkg/apis/v1alpha1"
)

// stranding describes what would leave a member without a node at its next
// restart, in the spec and outside it. Nothing else shows it until then.
func stranding(in Input) (inSpec, outside []string) {
	faults := slices.Concat(lackingGroups(in.Plan), refusedTolerations(in))
	if len(faults) > 0 {
		// Each member that they strand would only repeat them.
		return faults, nil
	}
	return strandedMembers(in.Plan)
}

// Typos describes the groups and seeds that the spec names in vain. Each keeps the policy from being Ready.
func Typos(plan *placement.Plan) []string {
	typos := lackingGroups(plan)
	for _, typo := range []string{unknownSeeds(plan), nobodySelected(plan)} {
		if typo != "" {
			typos = append(typos, typo)
		}
	}
	return typos
}

// nobodySelected describes a seeds.selector that leaves the policy without any seed.
func nobodySelected(plan *placement.Plan) string {
	spec := plan.Policy.Spec.Seeds
	if spec == nil || len(spec.Selector) == 0 || len(spec.Always) > 0 {
		return ""
	}
	wanted := false
	for _, m := range plan.Members {
		if m.Wanted && seeds.TakesPart(spec, &m.Member) {
			return ""
		}
		wanted = wanted || m.Wanted && !m.Guest
	}
	if !wanted {
		return ""
	}
	return fmt.Sprintf("spec.seeds.selector (%s) matches no member, so none can be a seed", v1alpha1.Selector(spec.Selector))
}

// lackingGroups also covers names that are no members yet.
func lackingGroups(plan *placement.Plan) (faults []string) {
	spec := &plan.Policy.Spec
	if len(spec.Groups) == 0 {
		return nil
	}
	lacking := map[v1alpha1.Name][]string{}
	for name, group := range spec.Assignments {
		lacking[group] = append(lacking[group], name)
	}
	for i := range spec.Groups {
		delete(lacking, spec.Groups[i].Name)
	}
	for _, group := range slices.Sorted(maps.Keys(lacking)) {
		slices.Sort(lacking[group])
		faults = append(faults, fmt.Sprintf("spec.assignments puts %s in group %q, which the policy lacks", facts.List(lacking[group]), group))
	}
	return faults
}

func refusedTolerations(in Input) []string {
	if len(in.Plan.Tolerations) == 0 || in.TolerationRefusal == nil {
		return nil
	}
	for _, set := range in.Plan.StatefulSets {
		next := &corev1.Pod{Spec: set.Spec.Template.Spec}
		if in.Schedulers.Fault(&next.Spec) != "" {
			continue
		}
		if refusal := in.TolerationRefusal(next, in.Plan.MissingTolerations(next)); refusal != "" {
			return []string{fmt.Sprintf("the next pod of StatefulSet %s would wait: %s", set.Name, refusal)}
		}
	}
	for _, m := range in.Plan.Members {
		if !m.Enrolled || m.Set != nil || m.Guest || in.Schedulers.Fault(&m.Pod.Spec) != "" {
			continue
		}
		if refusal := in.TolerationRefusal(m.Pod.Pod, in.Plan.MissingTolerations(m.Pod.Pod)); refusal != "" {
			return []string{fmt.Sprintf("the pod that replaces %s would wait: %s", m.Name, refusal)}
		}
	}
	return nil
}

// maxStranded is how many stranded members are described. One edit can strand them all.
const maxStranded = 8

// strandedMembers tries each bound member's next pod, whatever field may have been edited.
func strandedMembers(plan *placement.Plan) (inSpec, outside []string) {
	for _, m := range plan.Members {
		if !m.Wanted || m.Guest || !inPlace(plan, m) || len(inSpec)+len(outside) == maxStranded {
			continue
		}
		why, passing := plan.WhyStranded(m)
		if why == "" {
			continue
		}
		// A claim's annotation or a template's pin can ask for another group too.
		moved := m.Recorded != m.Group || m.Set != nil && m.Set.Pin != "" && m.Set.Pin != m.Group
		if fault := fmt.Sprintf("%s would wait after a restart: %s", m.Name, why); passing || moved && plan.Policy.Spec.Assignments[m.Name] == "" {
			outside = append(outside, fault)
		} else {
			inSpec = append(inSpec, fault)
		}
	}
	return inSpec, outside
}

// unknownSeeds describes the names in seeds.always that look mistyped.
func unknownSeeds(plan *placement.Plan) string {
	if plan.Policy.Spec.Seeds == nil {
		return ""
	}
	var names []string
	for _, name := range plan.Policy.Spec.Seeds.Always {
		names = append(names, string(name))
	}
	if unknown := strangers(plan, names); len(unknown) > 0 {
		return fmt.Sprintf("spec.seeds.always names %s, but the policy has no such member", facts.List(unknown))
	}
	return ""
}

// strangers returns the names that are neither members nor other ordinals of
// their StatefulSets. Before there is any member, nothing can be told.
func strangers(plan *placement.Plan, names []string) []string {
	sets := setsOf(plan)
	return slices.DeleteFunc(names, func(name string) bool {
		set, _ := strings.CutSuffix(strings.TrimRight(name, "0123456789"), "-")
		return len(plan.Members) == 0 || plan.Member(name) != nil || set != name && sets[facts.StatefulSetWorkload(set)] != nil
	})
}

// inPlace is false for a member that Isolated names already, and for one whose node is gone.
func inPlace(plan *placement.Plan, m *placement.Member) bool {
	return m.Enrolled && m.Bound() && m.Pod.Group != "" && plan.Covers(m.Group, m.Node) &&
		(!plan.Isolating() || facts.NodeValue(plan.Nodes.Get(m.Node), plan.TopologyKey()) != "")
}
