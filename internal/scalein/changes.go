package scalein

import (
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"bulkhead.dev/bulkhead/internal/placement"
	"bulkhead.dev/bulkhead/pkg/apis/v1alpha1"
)

// Change is a pod deletion cost to write or remove.
type Change struct {
	Pod *corev1.Pod
	// Annotations has empty values if the cost is to be removed.
	Annotations map[string]string
}

// Changes returns what gives a policy's Deployment pods the right deletion
// costs. Without scaleIn: Even, that is to remove the scheduler's own.
func Changes(plan *placement.Plan) (changes []Change) {
	var pods []Pod
	for _, m := range plan.Members {
		_, deployed := m.Family.Deployment()
		switch pod := m.Pod; {
		case !deployed || !m.Enrolled || pod.Terminating():
		case plan.Policy.Spec.ScaleIn != v1alpha1.ScaleInEven:
			if Owned(pod.Annotations) {
				changes = append(changes, Change{Pod: pod.Pod, Annotations: Removal()})
			}
		case pod.Group != "":
			pods = append(pods, Pod{
				Name: pod.Name, ReplicaSet: metav1.GetControllerOfNoCopy(pod).UID, Group: pod.Group, Seed: pod.Seed(), Annotations: pod.Annotations,
			})
		}
	}
	groups := map[string]Group{}
	for _, group := range plan.Policy.Spec.Groups {
		groups[string(group.Name)] = Group{Weight: group.NumInstances, Priority: group.Priority}
	}
	for _, patch := range Decide(groups, pods) {
		changes = append(changes, Change{Pod: plan.Member(patch.Pod).Pod.Pod, Annotations: patch.Annotations()})
	}
	return changes
}
