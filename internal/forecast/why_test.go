package forecast

import (
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"bulkhead.dev/bulkhead/test/sketch"
)

func TestWhyOfPodsThatNoBudgetGuards(t *testing.T) {
	now := time.Unix(1e9, 0)
	stopping := func(since time.Duration) sketch.PodEdit {
		return func(pod *corev1.Pod) { pod.DeletionTimestamp = new(metav1.NewTime(now.Add(-since))) }
	}
	ofDaemonSet := func(pod *corev1.Pod) { pod.OwnerReferences[0].Kind = "DaemonSet" }
	for _, tc := range []struct {
		name    string
		edits   []sketch.PodEdit
		shown   int
		blocked bool
	}{
		{name: "a member", shown: 1},
		{name: "another pod", edits: []sketch.PodEdit{sketch.Unlabelled}},
		{name: "one that is stopping", edits: []sketch.PodEdit{sketch.Unlabelled, stopping(time.Second)}},
		{name: "one that never stops", edits: []sketch.PodEdit{sketch.Unlabelled, stopping(time.Hour)}, shown: 1, blocked: true},
		{name: "a drain leaves a DaemonSet's alone", edits: []sketch.PodEdit{ofDaemonSet, stopping(time.Hour)}},
	} {
		w := &World{Nodes: sketch.Nodes("a1"), Pods: []corev1.Pod{sketch.Pod(0, append(tc.edits, sketch.Running("a1", "a"))...)}}
		if got := w.Drains([]string{"a1"}, Sight{Now: now}).Why("a1"); len(got.Pods) != tc.shown || got.Blocked != tc.blocked {
			t.Errorf("%s: got %+v", tc.name, got)
		}
	}
}
