package kubectl

import (
	"cmp"

	corev1 "k8s.io/api/core/v1"

	"bulkhead.dev/bulkhead/pkg/apis/v1alpha1"
	"bulkhead.dev/bulkhead/pkg/placement"
)

// owningWorkload returns the workload that a policy was made for from a
// profile's defaultPolicy, or "".
func owningWorkload(policy *v1alpha1.IsolationPolicy) placement.Workload {
	for _, owner := range policy.OwnerReferences {
		if owner.Kind == "StatefulSet" || owner.Kind == "Deployment" {
			return placement.Workload(owner.Kind + "/" + owner.Name)
		}
	}
	return ""
}

// finished is true for the pods that the scheduler treats as deleted.
func finished(pod *corev1.Pod) bool {
	return pod.Status.Phase == corev1.PodSucceeded || pod.Status.Phase == corev1.PodFailed
}

// byOrdinal sorts db-9 before db-10.
func byOrdinal(a, b string) int { return cmp.Or(cmp.Compare(len(a), len(b)), cmp.Compare(a, b)) }
