package membership

import (
	"testing"
	"testing/synctest"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes/fake"

	"bulkhead.dev/bulkhead/pkg/apis/v1alpha1"
)

func TestOnlyAnUnansweredProbeMakesOthersWait(t *testing.T) {
	const scout, other = types.UID("scout"), types.UID("other")
	bound := func(labels map[string]string) *corev1.Pod {
		return &corev1.Pod{ObjectMeta: metav1.ObjectMeta{UID: scout, Labels: labels}}
	}
	for _, tc := range []struct {
		name    string
		answer  *corev1.Pod
		pod     types.UID
		after   time.Duration
		want    time.Duration
		trusted bool
	}{
		{name: "the scout", pod: scout},
		{name: "another pod", pod: other, after: time.Second, want: probeWait - time.Second},
		{name: "a late pod", pod: other, after: probeWait + time.Second},
		{name: "copied", pod: other, answer: bound(map[string]string{v1alpha1.LabelBindingProbe: string(scout)}), trusted: true},
		{name: "dropped", pod: other, answer: bound(nil)},
		{name: "a label from a template", pod: other, answer: bound(map[string]string{v1alpha1.LabelBindingProbe: "old"})},
	} {
		t.Run(tc.name, func(t *testing.T) {
			c, start := newCarrier(), time.Unix(0, 0)
			c.patience(scout, start)
			c.startProbe(scout)
			if tc.answer != nil {
				c.observe(tc.answer, &reservation{})
			}
			if got := c.patience(tc.pod, start.Add(tc.after)); got != tc.want || c.trusted() != tc.trusted {
				t.Errorf("waits %v with trust %t, want %v and %t", got, c.trusted(), tc.want, tc.trusted)
			}
		})
	}
}

func TestAMemberAwaitsTheProbeInsteadOfBeingPatched(t *testing.T) {
	// The bubble's clock is virtual.
	synctest.Test(t, func(t *testing.T) {
		f, client := newFixture(t), fake.NewSimpleClientset()
		binder := Binder{Client: client, Carries: true}
		scout := f.addPod("x").DeepCopy()
		f.reserve(scout, "n1").NeedsPreparing(binder)
		f.carrier.startProbe(scout.UID)
		other := f.reserve(f.addPod("y"), "n2")

		scout.ResourceVersion, scout.Spec.NodeName = f.nextVersion(), "n1"
		scout.Labels[v1alpha1.LabelGroup], scout.Labels[v1alpha1.LabelBindingProbe] = "a", string(scout.UID)
		defer time.AfterFunc(time.Second, func() {
			f.mu.Lock()
			defer f.mu.Unlock()
			f.putPod(scout)
		}).Stop()

		if err := other.label(t.Context(), binder, false); err != nil || len(client.Actions()) > 0 {
			t.Errorf("got error %v and requests %v, want neither", err, client.Actions())
		}
	})
}
