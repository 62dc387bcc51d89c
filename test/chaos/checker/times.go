package checker

import (
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// The API's times are cut to whole seconds, and so are these waits. Two times
// that are closer than a wait were therefore really so.
const (
	// Speedup is how many times faster the schedulers' timers must run.
	Speedup = 15
	// FailAfter is how long a member must be unready to have Failed.
	FailAfter = time.Minute / Speedup
	// canaryTime is the default canarySeconds.
	canaryTime = time.Minute / Speedup
	// shedTime is how long a member that a scale-in took keeps other groups waiting.
	shedTime = time.Minute / Speedup
)

// WrittenAt returns when an object last had a field set.
func WrittenAt(object metav1.Object) (last time.Time) {
	for _, entry := range object.GetManagedFields() {
		if entry.Time != nil && entry.Time.After(last) {
			last = entry.Time.Time
		}
	}
	return last
}

// deletedAt returns when the deletion of a terminating pod was asked for.
func deletedAt(pod *corev1.Pod) time.Time {
	return pod.DeletionTimestamp.Add(-time.Duration(*pod.DeletionGracePeriodSeconds) * time.Second)
}

// latest returns the last time that a pod shows.
func latest(pod *corev1.Pod) time.Time {
	if pod.DeletionTimestamp != nil {
		return deletedAt(pod)
	}
	return changedAt(pod, corev1.PodReady)
}

// changedAt returns when a condition of a pod last changed, or the zero time.
func changedAt(pod *corev1.Pod, kind corev1.PodConditionType) time.Time {
	for _, condition := range pod.Status.Conditions {
		if condition.Type == kind {
			return condition.LastTransitionTime.Time
		}
	}
	return time.Time{}
}
