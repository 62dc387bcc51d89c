package index

import (
	"slices"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	clocktesting "k8s.io/utils/clock/testing"

	"bulkhead.dev/bulkhead/internal/facts"
	"bulkhead.dev/bulkhead/internal/placement"
	"bulkhead.dev/bulkhead/test/testobjects"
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
	f.Index = New(f.clock, 1)
	f.putNode(testobjects.Node("n1"))
	f.putNode(testobjects.Node("n2"))
	f.putPolicy(f.Policy(twoGroups, `{}`), ifNewer)
	return f
}

func (f *fixture) advance(by time.Duration) { f.clock.SetTime(f.clock.Now().Add(by)) }

func (f *fixture) addPod(name string, claims ...string) *corev1.Pod {
	pod := f.Builder.Pod(name, claims...)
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
	a := attempt{Candidate: f.Candidate(pod)}
	if a.wait = a.Problem; a.wait == "" {
		a.options, a.wait = a.Plan.Options(a.Member, ampleRoom)
	}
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
	for _, entry := range f.Snapshot(f.key).Plan.Roster() {
		got = append(got, entry.Name+"="+entry.Group)
	}
	if !slices.Equal(got, want) {
		f.T.Fatalf("roster is %v, want %v", got, want)
	}
}
