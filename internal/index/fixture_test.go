package index

import (
	"slices"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	clocktesting "k8s.io/utils/clock/testing"

	"bulkhead.dev/bulkhead/internal/facts"
	"bulkhead.dev/bulkhead/internal/placement"
	"bulkhead.dev/bulkhead/internal/testobjects"
)

// twoGroups has two aliased groups, and remembers pods by name.
const twoGroups = `{"stableNames": true, "groups": [{"name": "a"}, {"name": "b"}]}`

// fixture is an index with the nodes n1 and n2, and a policy of twoGroups.
type fixture struct {
	*Index
	testobjects.Builder
	key   Key
	clock *clocktesting.FakePassiveClock
}

func newFixture(t testing.TB) *fixture {
	t.Helper()
	f := &fixture{
		Builder: testobjects.Builder{T: t},
		key:     Key{Namespace: testobjects.Namespace, Name: testobjects.PolicyName},
		clock:   clocktesting.NewFakePassiveClock(time.Unix(1e9, 0)),
	}
	f.Index = New(f.clock)
	f.putNode(testobjects.Node("n1"))
	f.putNode(testobjects.Node("n2"))
	f.putPolicy(f.Policy(twoGroups, `{}`), ifNewer)
	return f
}

func (f *fixture) advance(by time.Duration) { f.clock.SetTime(f.clock.Now().Add(by)) }

func (f *fixture) addPod(name string, claims ...string) *corev1.Pod {
	pod := f.Pod(name, claims...)
	f.putPod(pod, ifNewer)
	return pod
}

func ampleRoom(string, *facts.Shape) int { return 10 }

// attempt is a pod that has passed PreFilter.
type attempt struct {
	*Candidate
	options *placement.Options
	wait    string
}

func (f *fixture) begin(pod *corev1.Pod) attempt {
	a := attempt{Candidate: f.BeginAttempt(pod)}
	a.options, a.wait = a.Options(ampleRoom)
	f.NoteVerdict(a.Candidate, Verdict{Wait: a.wait, Options: a.options})
	return a
}

func (f *fixture) refusal(pod *corev1.Pod, node string) string {
	a := f.begin(pod)
	if a.wait != "" {
		return a.wait
	}
	_, refusal := a.options.Check(node)
	return refusal
}

func (f *fixture) mustReserve(pod *corev1.Pod, node string) *Reservation {
	f.T.Helper()
	a := f.begin(pod)
	if a.wait != "" {
		f.T.Fatal(a.wait)
	}
	r, refusal := f.Reserve(a.Candidate, a.options, ampleRoom, node)
	if refusal != "" {
		f.T.Fatal(refusal)
	}
	return r
}

func (f *fixture) wantRoster(want ...string) {
	f.T.Helper()
	var got []string
	for _, entry := range f.View(f.key).Plan.Roster() {
		got = append(got, entry.Name+"="+entry.Group)
	}
	if !slices.Equal(got, want) {
		f.T.Fatalf("roster is %v, want %v", got, want)
	}
}

func (f *fixture) wantWoken(want ...string) {
	f.T.Helper()
	var got []string
	for _, pod := range f.TakeWakeable(f.key) {
		got = append(got, pod.Name)
	}
	if slices.Sort(got); !slices.Equal(got, want) {
		f.T.Fatalf("woke %v, want %v", got, want)
	}
}
