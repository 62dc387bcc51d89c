package seeding_test

import (
	"errors"
	"fmt"
	"slices"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/clock"

	"bulkhead.dev/bulkhead/internal/apiwriter"
	"bulkhead.dev/bulkhead/internal/index"
	"bulkhead.dev/bulkhead/internal/policies"
	"bulkhead.dev/bulkhead/internal/policyclient"
	"bulkhead.dev/bulkhead/internal/seeding"
	"bulkhead.dev/bulkhead/pkg/apis/v1alpha1"
	"bulkhead.dev/bulkhead/test/fakeapi"
	"bulkhead.dev/bulkhead/test/testobjects"
)

// fixture has a policy with the groups a and b, one seed in each, and the nodes n1 and n2.
type fixture struct {
	*fakeapi.API
	*seeding.Seeder
	index  *index.Index
	writer *apiwriter.Writer
	key    index.Key
}

func newFixture(t *testing.T, mode v1alpha1.SeedMode) *fixture {
	f := &fixture{API: fakeapi.New(t), index: index.New(clock.RealClock{}, 1), key: index.Key{Namespace: testobjects.Namespace, Name: testobjects.PolicyName}}
	f.Seeder, f.writer = seeding.New(f.index, clock.RealClock{}), apiwriter.New(f.index, policyclient.New(f.Dynamic)).Using(f.Typed)
	spec := `{"stableNames": true, "groups": [{"name": "a"}, {"name": "b"}], "assignments": {"x": "a", "y": "a"},
		"seeds": {"mode": %q, "perGroup": 1, "unreadySeconds": 60}}`
	f.index.Load(index.Objects{
		Policies: []*policies.Stored{f.PutPolicy(fmt.Sprintf(spec, mode), `{}`)},
		Nodes:    []corev1.Node{*testobjects.Node("n1"), *testobjects.Node("n2")},
	})
	return f
}

// run adds a Ready member, with these labels set to true.
func (f *fixture) run(name, group string, labels ...string) {
	pod := f.Bound(f.Pod(name), map[string]string{"a": "n1", "b": "n2"}[group], group)
	pod.Status.Conditions = []corev1.PodCondition{{Type: corev1.PodReady, Status: corev1.ConditionTrue}}
	for _, label := range labels {
		pod.Labels[label] = "true"
	}
	f.Add(f.index, pod)
}

// reserve adds a member of group a that is on its way to n1.
func (f *fixture) reserve(name string, claims ...string) *index.Reservation {
	f.T.Helper()
	pod := f.Pod(name, claims...)
	f.Add(f.index, pod)
	candidate := f.index.Candidate(pod)
	options, wait := candidate.Plan.Options(candidate.Member, nil)
	if wait != "" {
		f.T.Fatal(wait)
	}
	r, refusal := f.index.Reserve(candidate, options, nil, "n1")
	if refusal != "" {
		f.T.Fatal(refusal)
	}
	return r
}

func (f *fixture) ask(r *index.Reservation) seeding.Answer {
	f.T.Helper()
	answer, err := f.Ask(r)
	if err != nil {
		f.T.Fatal(err)
	}
	return answer
}

// wantSync runs a step, which must fail if and only if a write is refused.
func (f *fixture) wantSync(writes ...string) {
	f.T.Helper()
	if _, err := f.Sync(f.T.Context(), f.writer, f.key, func(seeding.SeedChange) {}); (err != nil) != (len(f.Refused) > 0) {
		f.T.Fatalf("the step's error is %v", err)
	}
	f.WantWrites(writes...)
}

func (f *fixture) wantSeeds(want ...string) {
	f.T.Helper()
	pods, err := f.Typed.CoreV1().Pods(f.key.Namespace).List(f.T.Context(), metav1.ListOptions{LabelSelector: v1alpha1.LabelSeed})
	var got []string
	for _, pod := range pods.Items {
		got = append(got, pod.Name)
	}
	if slices.Sort(got); err != nil || !slices.Equal(got, want) {
		f.T.Errorf("the seeds are %v, want %v; error %v", got, want, err)
	}
}

func TestAStepUnmarksThenStoresThenMarksAndStopsAtAFailure(t *testing.T) {
	order := []string{"patch y", fakeapi.WriteStatus, "patch z"}
	for failing := range order {
		f := newFixture(t, v1alpha1.SeedAtBind)
		f.run("x", "a", v1alpha1.LabelSeed)
		f.run("y", "a", v1alpha1.LabelSeed)
		f.run("z", "b")
		f.Refused[order[failing]] = true
		f.wantSync(order[:failing+1]...)

		clear(f.Refused)
		f.wantSync(order[failing:]...)
		f.wantSeeds("x", "z")
		f.wantSync()
	}
}

func TestAPodThatRefusesItsMarkKeepsNoOtherGroupFromASeed(t *testing.T) {
	f := newFixture(t, v1alpha1.SeedAtBind)
	f.run("x", "a")
	f.run("z", "b")
	f.Refused["patch x"] = true
	f.wantSync(fakeapi.WriteStatus, "patch x", "patch z")
	f.wantSeeds("z")
}

func TestASeedThatHasLeftTheIndexIsUnmarkedBeforeItsSlotIsGivenAway(t *testing.T) {
	f := newFixture(t, v1alpha1.SeedAtBind)
	f.run("x", "a", v1alpha1.LabelSeed)
	f.run("y", "a")
	f.wantSync(fakeapi.WriteStatus)

	// The scheduler's informer shows a pod that has failed as deleted.
	f.index.Unload(index.Objects{Pods: []corev1.Pod{*f.index.Deal(f.key).Plan.Member("x").Pod.Pod}})
	f.wantSync("patch x", fakeapi.WriteStatus, "patch y")
	f.wantSeeds("y")
}

func TestASlotIsPromisedToOnePodUntilItsReservationEnds(t *testing.T) {
	f := newFixture(t, v1alpha1.SeedAtBind)
	x, y := f.reserve("x"), f.reserve("y")
	if f.ask(y).Mark == nil {
		t.Fatal("the first to ask was not chosen")
	}
	if answer := f.ask(x); answer.Mark != nil || !slices.Equal(answer.Ahead, []*index.Reservation{y}) {
		t.Fatalf("the second to ask got the mark %v, behind %v", answer.Mark, answer.Ahead)
	}
	f.index.Release(y, false)
	if f.ask(x).Mark == nil {
		t.Error("the slot is still promised")
	}
	if _, err := f.Ask(y); err == nil {
		t.Error("a reservation that has ended got an answer")
	}
}

func (f *fixture) markAtBind(r *index.Reservation) (labels map[string]string, err error) {
	_, err = f.MarkAtBind(f.T.Context(), f.writer, r, func(change seeding.SeedChange) error {
		if !slices.Contains(f.StoredPolicy().Status.SeedSlots, v1alpha1.SeedSlot{Name: r.Pod.Name, UID: r.Pod.UID}) {
			f.T.Error("the pod is labelled before its slot is stored")
		}
		labels = change.Labels()
		return nil
	}, func(seeding.SeedChange) {})
	return labels, err
}

func TestOnlyOnePodIsMarkedAsTheFounder(t *testing.T) {
	f := newFixture(t, v1alpha1.SeedAfterReady)
	x, y := f.reserve("x"), f.reserve("y")
	if labels, err := f.markAtBind(x); err != nil || labels[v1alpha1.LabelFounder] != "true" || labels[v1alpha1.LabelSeed] != "true" {
		t.Errorf("the first got the labels %v, with error %v", labels, err)
	}
	if labels, err := f.markAtBind(y); err != nil || labels != nil {
		t.Errorf("the second got the labels %v, with error %v", labels, err)
	}
}

func TestNoMarkRestsOnAClaimThatWasReplacedUnseen(t *testing.T) {
	for name, replaced := range map[string]bool{"the same claim": false, "another claim": true} {
		f := newFixture(t, v1alpha1.SeedAfterReady)
		// Another member has data and is not running, so an empty disk must not found a cluster.
		var mine *corev1.PersistentVolumeClaim
		for _, member := range []string{"y", "x"} {
			mine = &corev1.PersistentVolumeClaim{ObjectMeta: f.Meta("data-" + member)}
			mine.Annotations = map[string]string{v1alpha1.AnnotationMember: member, v1alpha1.AnnotationWasReady: "true"}
			f.index.Load(index.Objects{Claims: []corev1.PersistentVolumeClaim{*mine}})
		}
		f.Add(f.index, f.Pod("y", "data-y"))
		r := f.reserve("x", mine.Name)
		if replaced {
			mine = &corev1.PersistentVolumeClaim{ObjectMeta: f.Meta(mine.Name)}
		}
		if err := f.Typed.Tracker().Add(mine); err != nil {
			t.Fatal(err)
		}
		if labels, err := f.markAtBind(r); (labels == nil) != replaced || err != nil && !errors.Is(err, index.ErrStale) {
			t.Errorf("%s: got the labels %v, with error %v", name, labels, err)
		}
	}
}
