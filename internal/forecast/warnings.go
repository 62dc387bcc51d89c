package forecast

import (
	"cmp"
	"fmt"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"bulkhead.dev/bulkhead/internal/disruption"
	"bulkhead.dev/bulkhead/internal/facts"
	"bulkhead.dev/bulkhead/internal/health"
	"bulkhead.dev/bulkhead/internal/placement"
	"bulkhead.dev/bulkhead/pkg/apis/v1alpha1"
)

// usualScheduler is the name that Bulkhead is installed with.
const usualScheduler = "bulkhead"

// Warnings returns what both `status` and `plan` warn of.
func (w *World) Warnings(plan *placement.Plan, schedulers health.Schedulers) []string {
	warnings := health.Warnings(plan, schedulers)
	var statefulSets []appsv1.StatefulSet
	for _, set := range plan.StatefulSets {
		statefulSets = append(statefulSets, *set.StatefulSet)
	}
	for _, class := range health.ImmediateClasses(statefulSets, w.Classes) {
		if warning := health.BindingWarning(class, w.Volumes); warning != "" {
			warnings = append(warnings, warning)
		}
	}
	return warnings
}

// schedulerWarnings covers the cases that choose lets pass.
func (r *rehearsal) schedulerWarnings(plan *placement.Plan) (warnings []string) {
	for _, set := range plan.StatefulSets {
		spec := &set.Spec.Template.Spec
		switch fault := r.schedulers.Fault(spec); {
		case r.admitted[set.Name] != "":
			warnings = append(warnings, fmt.Sprintf("this assumes that admission goes on giving the pods of StatefulSet %s the schedulerName %q",
				set.Name, r.admitted[set.Name]))
		case fault != "" && slices.Contains(r.adopting, set.Name):
			warnings = append(warnings, fmt.Sprintf("StatefulSet %s needs more than the label: %s", set.Name, fault))
		case len(r.schedulers) == 0 && spec.SchedulerName != usualScheduler:
			warnings = append(warnings, fmt.Sprintf(
				"StatefulSet %s has the schedulerName %q, and not %s: unless Bulkhead runs under that name, its pods get no group",
				set.Name, cmp.Or(spec.SchedulerName, corev1.DefaultSchedulerName), usualScheduler))
		}
	}
	return warnings
}

// placementWarnings foresees what the policy's conditions would complain of.
func placementWarnings(plan *placement.Plan) (warnings []string) {
	for _, g := range plan.Groups {
		if g.Nodes() == 0 {
			warnings = append(warnings, plan.WhyNoNodes(g))
		}
	}
	for _, shared := range plan.SharedDomains() {
		warnings = append(warnings, "not isolated: "+shared)
	}
	for _, uneven := range append(plan.OverCapacity(), plan.Uneven()...) {
		warnings = append(warnings, "not balanced: "+uneven)
	}
	if c := health.Resilience(plan); c.Status == metav1.ConditionFalse {
		warnings = append(warnings, "not resilient: "+c.Message)
	}
	warnings = append(warnings, health.Typos(plan)...)
	if len(plan.Tolerations) > 0 {
		warnings = append(warnings, "this assumes that the scheduler's allowedTolerationKeys allows nodePlacement.tolerations")
	}
	return warnings
}

// guardWarnings foresees what would undo a policy's budget, joins or seeds.
func (w *World) guardWarnings(plan *placement.Plan) (warnings []string) {
	spec, probeless := &plan.Policy.Spec, sets.New[string]()
	heedsReadiness := spec.Disruption != nil || spec.Joining == v1alpha1.JoiningOneAtATime || spec.Seeds != nil && spec.Seeds.Mode == v1alpha1.SeedAfterReady
	var pods []*corev1.Pod
	for _, m := range plan.Members {
		if m.Pod == nil || m.Guest || !m.Wanted {
			continue
		}
		pod := &m.Pod.Spec
		if m.Set != nil {
			pod = &m.Set.Spec.Template.Spec
		}
		if pods = append(pods, m.Pod.Pod); heedsReadiness && !facts.HasProbe(pod) {
			probeless.Insert(string(m.Family))
		}
	}
	for i := range w.Budgets {
		pdb := &w.Budgets[i]
		if spec.Disruption != nil && pdb.Name != disruption.Name(plan.Policy.Name) && slices.ContainsFunc(pods, facts.SelectedBy(pdb)) {
			warnings = append(warnings, fmt.Sprintf("PodDisruptionBudget %s also selects members, and Kubernetes evicts no pod that has two: "+
				"turn it off in its chart, or delete it", pdb.Name))
		}
	}
	if len(probeless) > 0 {
		warnings = append(warnings, fmt.Sprintf("%s has no readiness probe, so a member counts as back as soon as it starts: give it one",
			facts.List(sets.List(probeless))))
	}
	return warnings
}
