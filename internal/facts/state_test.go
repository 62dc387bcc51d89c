package facts

import (
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

func TestAMembersState(t *testing.T) {
	start := time.Unix(1000, 0)
	readiness := func(status corev1.ConditionStatus, after time.Duration) func(*corev1.Pod) {
		return func(pod *corev1.Pod) {
			pod.Spec.NodeName, pod.Status.StartTime = "n1", new(metav1.NewTime(start))
			pod.Status.Conditions = []corev1.PodCondition{{Type: corev1.PodReady, Status: status, LastTransitionTime: metav1.NewTime(start.Add(after))}}
		}
	}
	starts, ready, falters := readiness(corev1.ConditionFalse, 0), readiness(corev1.ConditionTrue, time.Second), readiness(corev1.ConditionFalse, 2*time.Second)
	created := func(*corev1.Pod) {}
	crashes := func(pod *corev1.Pod) { pod.Status.ContainerStatuses = []corev1.ContainerStatus{{RestartCount: 1}} }
	deleted := func(pod *corev1.Pod) { pod.DeletionTimestamp = new(metav1.NewTime(start)) }
	type versions []func(*corev1.Pod)
	for _, tc := range []struct {
		name               string
		seen               versions
		served, scaledAway bool
		ago                time.Duration
		want               State
	}{
		{name: "it never had a pod", want: New},
		{name: "its first pod has no node", seen: versions{created}, want: New},
		{name: "its first pod starts slowly", seen: versions{created, starts}, ago: time.Hour, want: Starting},
		{name: "a later pod starts slowly", seen: versions{starts}, served: true, ago: time.Hour, want: Starting},
		{name: "its first pod is deleted before it is Ready", seen: versions{starts, deleted}, want: Starting},
		{name: "it is Ready", seen: versions{starts, ready}, want: Up},
		{name: "it blips", seen: versions{ready, falters}, ago: FailAfter - time.Second, want: Faltering},
		{name: "it stays unready", seen: versions{ready, falters}, ago: FailAfter, want: Failed},
		{name: "a new leader finds it unready", seen: versions{falters}, want: Faltering},
		{name: "it has just crashed", seen: versions{starts, crashes}, want: Starting},
		{name: "it keeps crashing", seen: versions{starts, crashes}, ago: FailAfter, want: Failed},
		{name: "it is Ready and being deleted", seen: versions{ready, deleted}, want: Gone},
		{name: "it has served and has no pod", served: true, want: Gone},
		{name: "it has served and has no node", seen: versions{created}, served: true, want: Gone},
		{name: "it is scaled away and still runs", seen: versions{ready}, scaledAway: true, want: Up},
		{name: "it is scaled away", served: true, scaledAway: true, want: Retired},
	} {
		var m Member
		pod, seen := &corev1.Pod{}, Seen{}
		for i, edit := range tc.seen {
			next := pod.DeepCopy()
			if edit(next); i == 0 {
				seen = FirstSeen(next, start)
			} else {
				seen = seen.Then(pod, next, start)
			}
			pod, m.Pod = next, PodOf(next, "db")
			m.Pod.Seen = seen
		}
		if m.Judge(tc.served, tc.scaledAway, start.Add(tc.ago-FailAfter)); m.State != tc.want {
			t.Errorf("%s: got %s, want %s", tc.name, m.State, tc.want)
		}
	}
}
