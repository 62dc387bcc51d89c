package index

import (
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"bulkhead.dev/bulkhead/internal/facts"
	"bulkhead.dev/bulkhead/pkg/apis/v1alpha1"
	"bulkhead.dev/bulkhead/test/testobjects"
)

func (f *fixture) setReady(pod *corev1.Pod, status corev1.ConditionStatus) *corev1.Pod {
	pod = f.Edited(pod, func(pod *corev1.Pod) {
		// The node's clock is an hour behind.
		at := metav1.NewTime(f.clock.Now().Add(-time.Hour))
		pod.Status.Conditions = []corev1.PodCondition{{Type: corev1.PodReady, Status: status, LastTransitionTime: at}}
	})
	f.putPod(pod, ifNewer)
	return pod
}

func (f *fixture) wantState(want facts.State) {
	f.T.Helper()
	if got := f.Snapshot(f.key).Plan.Member("x").State; got != want {
		f.T.Fatalf("x is %s, want %s", got, want)
	}
}

func TestAMemberFailsByTheSchedulersClockAndWithNoEvent(t *testing.T) {
	f := newFixture(t)
	pod := f.addPod("x")
	f.wantState(facts.New)
	pod = f.setReady(f.Bound(pod, "n1", "a"), corev1.ConditionFalse)
	f.advance(time.Hour)
	f.wantState(facts.Starting)
	pod = f.setReady(pod, corev1.ConditionTrue)
	f.wantState(facts.Up)
	f.setReady(pod, corev1.ConditionFalse)
	f.advance(facts.FailAfter - time.Second)
	f.wantState(facts.Faltering)
	f.advance(time.Second)
	f.wantState(facts.Failed)
}

func TestAMemberWithNoClaimStaysDownUnderAPolicyThatIsMadeAgain(t *testing.T) {
	f := newFixture(t)
	pod := f.setReady(f.Bound(f.addPod("x"), "n1", "a"), corev1.ConditionTrue)
	f.Deal(f.key)
	f.dropPod(pod)
	f.addPod("x")
	f.wantState(facts.Gone)

	next := f.Policy(twoGroups, `{}`)
	next.UID = "another"
	f.putPolicy(next, ifNewer)
	for range 2 {
		f.Deal(f.key)
		f.invalidate(f.lookup(f.key), PodsChanged)
		f.wantState(facts.Gone)
	}
}

func TestALiveSnapshotKnowsWhatTheWatchHasYetToShow(t *testing.T) {
	f := newFixture(t)
	f.setReady(f.Bound(f.addPod("x"), "n1", "a"), corev1.ConditionTrue)
	live := Live{Pods: []corev1.Pod{*f.Builder.Pod("x")}}
	if got := f.LiveSnapshot(f.key, live).Plan.Member("x").State; got != facts.Gone {
		t.Errorf("x is %s, want Gone", got)
	}
	f.wantState(facts.Up)
}

func TestEachChangeIsAnnouncedAsItsKind(t *testing.T) {
	f := newFixture(t)
	pod := f.Bound(f.Builder.Pod("x", "data"), "n1", "a")
	var got Change
	f.OnChange(func(_ Key, change Change) { got |= change })
	for _, step := range []struct {
		do   func()
		want Change
	}{
		{func() { f.putPod(pod, ifNewer) }, PodsChanged},
		{func() { f.setReady(pod, corev1.ConditionTrue) }, PodStatusChanged},
		{func() { f.putNode(testobjects.Node("n3")) }, NodesChanged},
		{func() { f.putNode(testobjects.Node("n3")) }, 0},
		{func() { f.putClaim(&corev1.PersistentVolumeClaim{ObjectMeta: f.Meta("data")}, ifNewer) }, StorageChanged},
		{func() { f.putClaim(&corev1.PersistentVolumeClaim{ObjectMeta: f.Meta("other")}, ifNewer) }, 0},
		{func() { f.putBudget(&policyv1.PodDisruptionBudget{ObjectMeta: f.Meta("bulkhead-db")}, ifNewer) }, BudgetsChanged},
		{func() { f.putPolicy(f.Policy(twoGroups, `{}`), ifNewer) }, Everything},
	} {
		f.Deal(f.key)
		got = 0
		if step.do(); got != step.want {
			t.Errorf("got the changes %b, want %b", got, step.want)
		}
	}
}

func TestAFormerFounderLastsOnlyAsLongAsItsPodOrClaims(t *testing.T) {
	const spec = `{"stableNames": true, "groups": [{"name": "a"}], "seeds": {"mode": "AfterReady", "perGroup": 1}}`
	f := newFixture(t)
	pod := f.addPod("x")
	f.putPolicy(f.Policy(spec, `{"founder": {"name": "x", "uid": "`+string(pod.UID)+`"}}`), ifNewer)
	next := f.Policy(spec, `{}`)
	next.UID = "another"
	f.putPolicy(next, ifNewer)
	founder := func() *v1alpha1.Founder { return f.Deal(f.key).Seeds(f.clock.Now()).Founder() }
	if founder() == nil {
		t.Error("the founder went with the policy")
	}
	f.addPod("x")
	if got := founder(); got != nil {
		t.Errorf("%+v is still the founder", got)
	}
}

func TestASetsGenerationCanComeAgainAfterARestore(t *testing.T) {
	f := newFixture(t)
	meta := f.Meta("db")
	for _, replicas := range []int32{4, 5} {
		set := &appsv1.StatefulSet{ObjectMeta: meta, Spec: appsv1.StatefulSetSpec{Replicas: &replicas}}
		set.Spec.Template.Labels = map[string]string{v1alpha1.LabelPolicy: f.key.Name}
		f.putSet(set)
		if got := len(f.Deal(f.key).Plan.Members); got != int(replicas) {
			t.Errorf("there are %d members, want %d", got, replicas)
		}
	}
}
