package health

import (
	"fmt"
	"strings"

	"bulkhead.dev/bulkhead/internal/facts"
	"bulkhead.dev/bulkhead/internal/placement"
	"bulkhead.dev/bulkhead/pkg/apis/v1alpha1"
)

// Admission may edit a pod, so a template alone does not say what its pods get.
// A pod that was made from it does.

// Samples returns, for each StatefulSet that has one, a member's pod that was
// made from the present template.
func Samples(plan *placement.Plan) map[facts.Workload]*facts.Pod {
	samples, sets := map[facts.Workload]*facts.Pod{}, setsOf(plan)
	for _, m := range plan.Members {
		if set := sets[m.Workload]; set != nil && m.Enrolled && set.Status.UpdateRevision != "" &&
			m.Pod.Revision == set.Status.UpdateRevision {
			samples[m.Workload] = m.Pod
		}
	}
	return samples
}

// untried reports whether a set's template is known to be newer than every member's pod.
func untried(set *facts.StatefulSet, samples map[facts.Workload]*facts.Pod) bool {
	return set.Status.UpdateRevision != "" && samples[facts.StatefulSetWorkload(set.Name)] == nil
}

// Leaving says, by name, why a member's next pod would not be in the policy, or its present one is not.
func Leaving(plan *placement.Plan) map[string]string {
	leaving, sets, samples := map[string]string{}, setsOf(plan), Samples(plan)
	for _, m := range plan.Members {
		set := m.Strayed
		if own := sets[m.Workload]; own != nil && m.Wanted && own.Policy != plan.Policy.Name &&
			(untried(own, samples) || own.Policy != "" && samples[m.Workload] == nil) {
			set = own
		}
		switch {
		case set == nil:
		case set.Policy == "":
			leaving[m.Name] = fmt.Sprintf("the template of StatefulSet %s lacks the label %s: %s", set.Name, v1alpha1.LabelPolicy, plan.Policy.Name)
		default:
			leaving[m.Name] = fmt.Sprintf("the template of StatefulSet %s names policy %q", set.Name, set.Policy)
		}
	}
	return leaving
}

func wrongPolicy(plan *placement.Plan) string {
	leaving, names := Leaving(plan), map[string][]string{}
	var causes []string
	for _, m := range plan.Members {
		if cause := leaving[m.Name]; cause != "" {
			if names[cause] == nil {
				causes = append(causes, cause)
			}
			names[cause] = append(names[cause], m.Name)
		}
	}
	for i, cause := range causes {
		causes[i] = facts.List(names[cause]) + ": " + cause
	}
	return strings.Join(causes, "; ")
}

// orphans describes the running members that nothing would make again.
func orphans(plan *placement.Plan) string {
	var names []string
	for _, m := range plan.Members {
		if m.Orphaned() && m.Bound() && !m.Pod.Terminating() {
			names = append(names, m.Name)
		}
	}
	if len(names) == 0 {
		return ""
	}
	return fmt.Sprintf("no StatefulSet would replace %s: create it again", facts.List(names))
}
