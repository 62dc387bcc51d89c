package facts

import (
	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Tenure is how long a member stays in its policy.
type Tenure int

const (
	// TenureTask is of a pod that runs once: a Job's pod, or a chart's hook.
	TenureTask Tenure = iota
	// TenureReplica is of a pod that is replaced by one of another name.
	TenureReplica
	// TenureLasting is of a pod that comes back under its name.
	TenureLasting
)

// longestTenure returns the tenure that a pod has under stableNames.
func longestTenure(pod *corev1.Pod) Tenure {
	owner := metav1.GetControllerOfNoCopy(pod)
	switch {
	case owner == nil:
		if pod.Annotations["helm.sh/hook"] != "" || pod.Annotations["argocd.argoproj.io/hook"] != "" {
			return TenureTask
		}
	case owner.APIVersion == batchv1.SchemeGroupVersion.String() && owner.Kind == "Job":
		return TenureTask
	case owner.APIVersion == appsv1.SchemeGroupVersion.String() && (owner.Kind == "ReplicaSet" || owner.Kind == "DaemonSet"):
		return TenureReplica
	}
	return TenureLasting
}
