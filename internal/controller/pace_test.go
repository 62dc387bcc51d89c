package controller

import (
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"

	"bulkhead.dev/bulkhead/internal/index"
	"bulkhead.dev/bulkhead/internal/policies"
)

func TestPacerHoldsABusyPolicyForABoundedTime(t *testing.T) {
	var p pacer
	start := time.Now()
	for i, step := range []struct {
		policy          string
		limit, at, want time.Duration
		stored          bool
	}{
		{"db", 0, 0, 0, true},
		{"db", placingHold, 0, placingHold, false},
		{"db", placingHold, time.Second, placingHold - time.Second, false},
		{"other", placingHold, time.Second, placingHold, false},
		{"other", 0, 2 * time.Second, 0, true},
		// This write fails, and its retry is not held again.
		{"db", placingHold, placingHold, 0, false},
		{"db", placingHold, placingHold, 0, true},
		{"db", backlogHold, placingHold, backlogHold, false},
		{"db", placingHold, 2 * placingHold, 0, true},
	} {
		key := index.Key{Name: step.policy}
		if got := p.hold(key, step.limit, start.Add(step.at)); got != step.want {
			t.Errorf("step %d: held for %v, want %v", i, got, step.want)
		}
		if step.stored {
			p.release(key)
		}
	}
}

func TestOnlyAPlainBacklogHoldsTheStatusForLong(t *testing.T) {
	const protected = `{"groups": [{"name": "a", "settled": 1}]}`
	bind := func(pod *corev1.Pod) { pod.Spec.NodeName, pod.Labels["bulkhead.dev/group"] = "n1", "a" }
	for _, test := range []struct {
		name, status string
		// edit changes the second of two pods.
		edit func(*corev1.Pod)
		want time.Duration
	}{
		{"both are queued", `{}`, func(*corev1.Pod) {}, backlogHold},
		{"one is starting", protected, bind, backlogHold},
		{"its group could still be removed", `{}`, bind, placingHold},
		{"one is Ready", protected, func(pod *corev1.Pod) {
			bind(pod)
			pod.Status.Conditions = []corev1.PodCondition{{Type: corev1.PodReady, Status: corev1.ConditionTrue}}
		}, placingHold},
		{"one names another scheduler", `{}`, func(pod *corev1.Pod) { pod.Spec.SchedulerName = "other" }, placingHold},
		{"one fits nowhere", `{}`, func(pod *corev1.Pod) {
			pod.Status.Conditions = []corev1.PodCondition{{Type: corev1.PodScheduled, Status: corev1.ConditionFalse, Message: "no room"}}
		}, placingHold},
		{"the status says Ready", `{"conditions": [{"type": "Ready", "status": "True"}]}`, func(*corev1.Pod) {}, 0},
	} {
		t.Run(test.name, func(t *testing.T) {
			f := newFixture(t, "")
			f.Index.Load(index.Objects{Policies: []*policies.Stored{policies.Decode(f.RawPolicy(twoGroups, test.status))}})
			queued := f.Pod("x")
			f.add(queued)
			f.add(f.Edited(f.Pod("y"), test.edit))
			if got := allowedLag(f.Index.Snapshot(f.key), []string{queued.Spec.SchedulerName}); got != test.want {
				t.Errorf("got %s, want %s", got, test.want)
			}
		})
	}
}
