package index

import (
	"slices"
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

// stateful has db-1 of StatefulSet db run under a policy, and returns the set and the pod.
func (f *fixture) stateful(policy string, claims ...string) (*appsv1.StatefulSet, *corev1.Pod) {
	set := &appsv1.StatefulSet{ObjectMeta: f.Meta("db"), Spec: appsv1.StatefulSetSpec{Replicas: new(int32(2))}}
	set.Spec.Template.Labels = map[string]string{v1alpha1.LabelPolicy: f.key.Name}
	f.putSet(set)
	return set, f.Edited(f.Builder.Pod("db-1", claims...), func(pod *corev1.Pod) {
		pod.Labels[v1alpha1.LabelPolicy], pod.Labels[appsv1.StatefulSetPodNameLabel] = policy, pod.Name
	})
}

func (f *fixture) wantStateOfDB1(want facts.State) {
	f.T.Helper()
	everyone := f.Deal(f.key).Plan.Everyone()
	if at := slices.IndexFunc(everyone, func(m facts.Member) bool { return m.Name == "db-1" }); at < 0 || everyone[at].State != want {
		f.T.Fatalf("db-1 is not %s in %+v", want, everyone)
	}
}

func TestAMemberThatWasScaledAwayStaysRetiredWhenItsSetIsOrphaned(t *testing.T) {
	f := newFixture(t)
	set, pod := f.stateful(f.key.Name)
	pod = f.setReady(f.Bound(pod, "n1", "a"), corev1.ConditionTrue)
	f.wantStateOfDB1(facts.Up)
	set = set.DeepCopy()
	set.Spec.Replicas = new(int32(1))
	f.putSet(set)
	f.putPod(f.Edited(pod, func(pod *corev1.Pod) { pod.DeletionTimestamp = &metav1.Time{} }), ifNewer)
	f.wantStateOfDB1(facts.Retired)
	f.dropSet(set)
	f.wantStateOfDB1(facts.Retired)
}

func TestAClaimAloneSaysThatAPodUnderAnotherPolicyHasServed(t *testing.T) {
	f := newFixture(t)
	claim := &corev1.PersistentVolumeClaim{ObjectMeta: f.Meta("data-db-1")}
	claim.Annotations = map[string]string{
		v1alpha1.AnnotationMember: "db-1", v1alpha1.AnnotationPolicy: "other", v1alpha1.AnnotationGroup: "a", v1alpha1.AnnotationWasReady: "true",
	}
	f.putClaim(claim, ifNewer)
	_, pod := f.stateful("other", claim.Name)
	f.putPod(pod, ifNewer)
	f.wantStateOfDB1(facts.Gone)
	if plan := f.Deal(f.key).Plan; plan.AwaitsMaintenance("db-1") || plan.TiedTo("db-1") != "" {
		t.Error("the plan judges a pod that it does not place")
	}
}

func TestAMemberStaysDownIfItsSetIsOrphanedOnTheWayToAnotherPolicy(t *testing.T) {
	f := newFixture(t)
	set, pod := f.stateful(f.key.Name)
	pod = f.setReady(f.Bound(pod, "n1", "a"), corev1.ConditionTrue)
	f.wantStateOfDB1(facts.Up)
	f.dropPod(pod)
	_, pod = f.stateful("other")
	f.putPod(pod, ifNewer)
	f.dropSet(set)
	f.wantStateOfDB1(facts.Gone)
}

func TestOnlyThePodsOfACheckAreAnnouncedAndListed(t *testing.T) {
	f := newFixture(t)
	f.putPolicy(f.Policy(`{"disruption": {"checks": [{"app": "check"}]}}`, `{}`), ifNewer)
	var got Change
	f.OnChange(func(_ Key, change Change) { got |= change })
	pod := f.Builder.Pod("check")
	for _, step := range []struct {
		app    string
		change Change
		listed int
	}{{"other", 0, 0}, {"check", ChecksChanged, 1}, {"other", ChecksChanged, 0}, {"check", ChecksChanged, 1}} {
		pod, got = f.Edited(pod, func(pod *corev1.Pod) { pod.Labels = map[string]string{"app": step.app} }), 0
		if f.putPod(pod, ifNewer); got != step.change || len(f.CheckPods(f.key)) != step.listed {
			t.Errorf("got the changes %b and %d pods, want %+v", got, len(f.CheckPods(f.key)), step)
		}
	}
	got = 0
	if f.dropPod(pod); got != ChecksChanged {
		t.Errorf("its deletion gave the changes %b", got)
	}
}

func TestANewReleaseIsNoticedThoughTheSetsGenerationStays(t *testing.T) {
	f := newFixture(t)
	set, _ := f.stateful(f.key.Name)
	f.Deal(f.key)
	set = set.DeepCopy()
	set.Annotations = map[string]string{v1alpha1.AnnotationRelease: "2"}
	f.putSet(set)
	if got := f.Deal(f.key).Plan.StatefulSets[0].Annotations[v1alpha1.AnnotationRelease]; got != "2" {
		t.Errorf("the plan has the release %q", got)
	}
}

func TestABudgetConcernsOnlyThePoliciesThatItMaySelect(t *testing.T) {
	f := newFixture(t)
	f.putPolicy(f.Policy(`{"disruption": {}}`, `{}`), ifNewer)
	var got Change
	f.OnChange(func(_ Key, change Change) { got |= change })
	for generation, step := range []struct {
		labels       map[string]string
		wakes, lists bool
	}{
		{map[string]string{v1alpha1.LabelPolicy: "other"}, false, false},
		{map[string]string{v1alpha1.LabelPolicy: "other", "app": "db"}, false, false},
		{map[string]string{"app": "db"}, true, true},
		{map[string]string{v1alpha1.LabelPolicy: f.key.Name}, true, true},
		// The end of an overlap is news too.
		{map[string]string{v1alpha1.LabelPolicy: "other"}, true, false},
	} {
		pdb := &policyv1.PodDisruptionBudget{ObjectMeta: f.Meta("bulkhead-other")}
		pdb.Generation, pdb.Spec.Selector, got = int64(generation), &metav1.LabelSelector{MatchLabels: step.labels}, 0
		f.putBudget(pdb, ifNewer)
		if wakes, lists := got != 0, len(f.BudgetsOver(f.key)) > 0; wakes != step.wakes || lists != step.lists {
			t.Errorf("%v: woken is %t, and listed is %t", step.labels, wakes, lists)
		}
	}
}

func TestALiveSnapshotKeepsTheSetsThatWereNotAskedFor(t *testing.T) {
	f := newFixture(t)
	for _, name := range []string{"gone", "new"} {
		set := &appsv1.StatefulSet{ObjectMeta: f.Meta(name)}
		set.Spec.Template.Labels = map[string]string{v1alpha1.LabelPolicy: f.key.Name}
		f.putSet(set)
	}
	if sets := f.LiveSnapshot(f.key, Live{OnlySet: "gone"}).Plan.StatefulSets; len(sets) != 1 || sets[0].Name != "new" {
		t.Errorf("the sets are %v", sets)
	}
}

func TestAnAbandonedBindKeepsItsNodeUntilItCanWriteNoMore(t *testing.T) {
	for name, released := range map[string]bool{"its attempt ends": true, "its attempt is never heard of": false} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t)
			f.putClaim(&corev1.PersistentVolumeClaim{ObjectMeta: f.Meta("data")}, ifNewer)
			x, y := f.Builder.Pod("x", "data"), f.addPod("y")
			f.putPod(x, ifNewer)
			r := f.mustReserve(x, "n1")
			f.dropPod(x)
			f.putPod(f.Builder.Pod("x", "data"), ifNewer)
			left := abandonedPeriod
			if released {
				f.Release(r, true)
				left = unconfirmedPeriod
			}
			if got := f.ExpireAbandoned(f.key); got != left || f.refusal(y, "n1") == "" {
				t.Fatalf("%s is left, and the node's refusal is %q", got, f.refusal(y, "n1"))
			}
			if f.advance(left); f.ExpireAbandoned(f.key) != 0 || f.refusal(y, "n1") != "" {
				t.Errorf("the node is still kept: %s", f.refusal(y, "n1"))
			}
		})
	}
}
