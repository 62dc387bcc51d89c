package health

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"bulkhead.dev/bulkhead/internal/facts"
	"bulkhead.dev/bulkhead/internal/placement"
	"bulkhead.dev/bulkhead/pkg/apis/v1alpha1"
)

// stranding describes what would leave a member without a node at its next
// restart, in the spec and outside it. Nothing else shows it until then.
func stranding(in Input) (inSpec, outside []string) {
	faults := slices.Concat(lackingGroups(in.Plan), refusedTolerations(in))
	if len(faults) > 0 {
		// Each move that they spoil would only repeat them.
		return faults, nil
	}
	return blockedMoves(in)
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
		if m.Wanted && plan.TakesPartInSeeding(m) {
			return ""
		}
		wanted = wanted || m.Wanted && !m.Guest
	}
	if !wanted {
		return ""
	}
	var pairs []string
	for key, value := range spec.Selector {
		pairs = append(pairs, fmt.Sprintf("%s=%s", key, value))
	}
	slices.Sort(pairs)
	return fmt.Sprintf("spec.seeds.selector (%s) matches no member, so none can be a seed", strings.Join(pairs, ","))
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
	return nil
}

// blockedMoves plans again without the pods that something asks to change
// group, because only an absent member's volumes are weighed.
func blockedMoves(in Input) (assigned, others []string) {
	moving, sets := map[string]bool{}, setsOf(in.Plan)
	for _, m := range in.Plan.Members {
		if !m.Wanted || !m.Lasting || !m.Enrolled || m.Pod.Group == "" {
			continue
		}
		asked := []string{string(in.Plan.Policy.Spec.Assignments[m.Name]), m.Recorded}
		if set := sets[m.Workload]; set != nil {
			asked = append(asked, set.Spec.Template.Labels[v1alpha1.LabelRequestedGroup])
		}
		if slices.ContainsFunc(asked, func(group string) bool { return group != "" && group != m.Pod.Group }) {
			moving[m.Name] = true
		}
	}
	if len(moving) == 0 {
		return nil, nil
	}
	next, ok := in.Facts()
	if !ok {
		return nil, nil
	}
	next.Roster = in.Plan.Roster()
	next.Pods = slices.DeleteFunc(slices.Clone(next.Pods), func(pod *facts.Pod) bool { return moving[pod.Name] })
	after := placement.Compute(next)
	for _, m := range after.Members {
		if !moving[m.Name] {
			continue
		}
		wait := after.WhyStranded(m)
		if wait == "" {
			continue
		}
		if fault := fmt.Sprintf("%s would wait after a restart: %s", m.Name, wait); after.Policy.Spec.Assignments[m.Name] != "" {
			assigned = append(assigned, fault)
		} else {
			others = append(others, fault)
		}
	}
	return assigned, others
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
