package binding

import (
	"fmt"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"bulkhead.dev/bulkhead/internal/facts"
	"bulkhead.dev/bulkhead/internal/index"
)

const oneAtATime = `{"stableNames": true, "groups": [{"name": "a"}, {"name": "b"}], "joining": "OneAtATime"}`

func TestOfTwoAttemptsUnderWayOnlyOneJoins(t *testing.T) {
	f := newFixture(t, oneAtATime)
	// The fixture has no profile, so neither pod counts as next in line.
	p, q := f.add("p"), f.add("q")
	late, _ := f.Begin(q, ampleRoom)
	first := f.reserve(p)
	if refusal := late.Reserve("n2"); !strings.Contains(refusal, "one at a time") {
		t.Fatalf("the second reservation gave %q", refusal)
	}
	// A bind that failed may still commit.
	first.enterBindingCycle()
	first.Unreserve()
	f.wantWait(q, facts.WaitJoin)
}

func TestOnlyAJoinersReadinessWakesTheNext(t *testing.T) {
	f := newFixture(t, oneAtATime)
	p, q := f.add("p"), f.add("q")
	f.reserve(p)
	f.wantWait(q, facts.WaitJoin)
	p = f.Bound(p, "n1", "a")
	f.put(p)
	f.wantWoken()
	f.put(f.withReadiness(p, corev1.ConditionTrue))
	f.wantWoken("q")
	f.reserve(q)
}

func TestTheLowestOrdinalJoinsFirstWhateverTheOrderOfRetries(t *testing.T) {
	const spec = `{"stableNames": true, "joining": "OneAtATime", "minGroups": %d}`
	for reason, holdBack := range map[facts.WaitReason]string{facts.WaitGroup: fmt.Sprintf(spec, 3), facts.WaitPolicy: `{"groups": 7}`} {
		t.Run(string(reason), func(t *testing.T) {
			f := newFixture(t, holdBack)
			f.index.AddProfile("", index.Profile{})
			p, q := f.add("p"), f.add("q")
			f.wantWait(p, reason)
			f.wantWait(q, reason)
			f.putPolicy(fmt.Sprintf(spec, 1))
			f.wantWait(q, facts.WaitJoin)
			f.reserve(p)
		})
	}
}

func TestAJoinerThatAnotherPluginRefusesHoldsUpNobody(t *testing.T) {
	for name, refuse := range map[string]func(*fixture, *corev1.Pod){
		"before this plugin": func(f *fixture, pod *corev1.Pod) { f.Failed(pod) },
		"after this plugin":  func(f *fixture, pod *corev1.Pod) { f.wantWait(pod, "") },
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t, oneAtATime)
			f.index.AddProfile("", index.Profile{})
			p, q := f.add("p"), f.add("q")
			f.wantWait(q, facts.WaitJoin)
			refuse(f, p)
			f.wantWoken("q")
			f.reserve(q)
		})
	}
}
