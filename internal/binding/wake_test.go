package binding

import (
	"testing"

	corev1 "k8s.io/api/core/v1"

	"bulkhead.dev/bulkhead/internal/facts"
	"bulkhead.dev/bulkhead/internal/index"
	"bulkhead.dev/bulkhead/test/testobjects"
)

const oneGroup = `{"stableNames": true, "groups": [{"name": "a"}]}`

func TestAnUnreadablePolicyMakesItsMembersWaitUntilItIsMended(t *testing.T) {
	f := newFixture(t, `{"groups": "a"}`)
	f.wantWait(f.add("x"), facts.WaitPolicy)
	f.wantWoken()
	f.putPolicy(oneGroup)
	f.wantWoken("x")
	f.wantWoken()
}

func TestANewLeaderWakesThePodsThatItRefusedAsAStandby(t *testing.T) {
	f := newFixture(t, oneGroup)
	f.index.StandBy()
	f.wantWait(f.add("x"), facts.WaitPolicy)
	f.index.Lead()
	f.wantWoken("x")
}

func TestOnlyAChangeThatLiftsARefusalWakesAPod(t *testing.T) {
	cordoned := testobjects.Node("n2")
	cordoned.Spec.Unschedulable = true
	for _, tc := range []struct {
		name   string
		change func(*fixture, *corev1.Pod)
		woken  []string
	}{
		{"its own failed attempt", func(f *fixture, pod *corev1.Pod) {
			f.put(f.Edited(pod, func(pod *corev1.Pod) { pod.Status.Conditions = []corev1.PodCondition{{Type: corev1.PodScheduled}} }))
		}, nil},
		{"another member", func(f *fixture, _ *corev1.Pod) { f.add("y") }, nil},
		{"a node that it was never refused", func(f *fixture, _ *corev1.Pod) { f.putNode(testobjects.Node("n3")) }, nil},
		{"the end of a node's maintenance", func(f *fixture, _ *corev1.Pod) { f.putNode(testobjects.Node("n2")) }, []string{"x"}},
	} {
		t.Run(tc.name, func(t *testing.T) {
			f := newFixture(t, oneGroup)
			f.putNode(cordoned)
			pod := f.add("x")
			f.wantWait(pod, "")
			tc.change(f, pod)
			f.wantWoken(tc.woken...)
		})
	}
}

func TestAPodThatIsGoneIsForgotten(t *testing.T) {
	f := newFixture(t, `{"groups": "a"}`)
	pod := f.add("x")
	f.fail(pod)
	f.index.Unload(index.Objects{Pods: []corev1.Pod{*pod}})
	f.wantWoken()
	f.wantWoken()
	if len(f.waiting.byPod)+len(f.waiting.policies) > 0 {
		t.Errorf("the room still has %v", f.waiting.policies)
	}
}
