package health

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"bulkhead.dev/bulkhead/internal/facts"
	"bulkhead.dev/bulkhead/internal/placement"
)

// Schedulers holds the values of schedulerName that Bulkhead answers to. It is
// empty if they are not known, and then finds no fault.
type Schedulers []string

// Fault says why Bulkhead would never see a pod of this spec, or returns "".
func (s Schedulers) Fault(spec *corev1.PodSpec) string {
	name := cmp.Or(spec.SchedulerName, corev1.DefaultSchedulerName)
	if len(s) == 0 || slices.Contains(s, name) {
		return ""
	}
	return fmt.Sprintf("its schedulerName is %q, and Bulkhead runs as %s", name, strings.Join(s, " or "))
}

// wrongScheduler describes the members that would start without a group, or
// never. A pod that was adopted from another scheduler is in order once its
// template is. A template is at fault until a pod shows that admission mends it,
// as any pod does that Bulkhead's own admission policy has seen.
func wrongScheduler(plan *placement.Plan, schedulers Schedulers) string {
	var names []string
	var fault string
	sets, samples := setsOf(plan), Samples(plan)
	for _, m := range plan.Members {
		if !m.Wanted || m.Pod == nil || m.Guest {
			continue
		}
		own := schedulers.Fault(&m.Pod.Spec)
		if set := sets[m.Workload]; m.Bound() && set != nil && !m.Pod.Admitted() && (own != "" || untried(set, samples)) {
			own = schedulers.Fault(&set.Spec.Template.Spec)
			if sample := samples[m.Workload]; own != "" && sample != nil {
				own = schedulers.Fault(&sample.Spec)
			}
		}
		if own != "" {
			names, fault = append(names, m.Name), cmp.Or(fault, m.Name+": "+own)
		}
	}
	if len(names) == 0 {
		return ""
	}
	return fmt.Sprintf("Bulkhead does not schedule %s. %s", facts.List(names), fault)
}
