package kubectl

import (
	"fmt"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"

	"bulkhead.dev/bulkhead/internal/health"
	"bulkhead.dev/bulkhead/internal/placement"
)

// warnings returns what both `status` and `plan` warn of.
func (w *world) warnings(plan *placement.Plan, schedulers health.Schedulers) []string {
	warnings := health.Warnings(plan, schedulers)
	var sets []appsv1.StatefulSet
	for _, set := range plan.StatefulSets {
		sets = append(sets, *set.StatefulSet)
	}
	for _, class := range health.ImmediateClasses(sets, w.Classes) {
		if warning := health.BindingWarning(class, w.Volumes); warning != "" {
			warnings = append(warnings, warning)
		}
	}
	return warnings
}

func survivalLines(survivals []health.Survival) (lines []string) {
	for _, s := range survivals {
		if s.Zone != nil {
			lines = append(lines, fmt.Sprintf("%s: %s", s.Workload, s.Describe(corev1.LabelTopologyZone, s.Zone)))
		}
		if s.Host != nil {
			lines = append(lines, fmt.Sprintf("%s: %s", s.Workload, s.Describe(corev1.LabelHostname, s.Host)))
		}
	}
	return lines
}
