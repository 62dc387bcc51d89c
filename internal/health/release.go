package health

import (
	"fmt"
	"slices"
	"strings"

	"bulkhead.dev/bulkhead/internal/facts"
	"bulkhead.dev/bulkhead/internal/placement"
	"bulkhead.dev/bulkhead/pkg/apis/v1alpha1"
)

// notReleased says which StatefulSets have yet to run spec.rollout.release. A deploy
// tool applies the policy and the sets in any order, and the rollout's report may
// be older than either, so each is checked against the set as it is now.
func notReleased(in Input) string {
	spec := in.Plan.Policy.Spec.Rollout
	if spec == nil || spec.Release == "" {
		return ""
	}
	var causes []string
	for _, set := range in.Plan.StatefulSets {
		switch release := set.Annotations[v1alpha1.AnnotationRelease]; {
		case set.Policy != in.Plan.Policy.Name:
		case release != spec.Release:
			causes = append(causes, fmt.Sprintf("waiting for StatefulSet %s to have the annotation %s: %q, in place of %.253q",
				set.Name, v1alpha1.AnnotationRelease, spec.Release, release))
		case !rolledOut(in, set):
			causes = append(causes, fmt.Sprintf("StatefulSet %s is not yet rolled out to release %q: see the RolledOut condition", set.Name, release))
		}
	}
	return strings.Join(causes, "; ")
}

func rolledOut(in Input, set *facts.StatefulSet) bool {
	behind := func(m *placement.Member) bool {
		return m.Workload == set.Workload && m.Wanted && m.Pod != nil && m.Pod.Revision != set.Status.UpdateRevision
	}
	recovered := func(status v1alpha1.RolloutStatus) bool {
		return status.StatefulSet == set.Name && status.UpdateRevision == set.Status.UpdateRevision && status.Finished()
	}
	return set.Observed() && !slices.ContainsFunc(in.Plan.Members, behind) &&
		(!set.OnDelete() || set.First == set.End || slices.ContainsFunc(in.Rollouts, recovered))
}
