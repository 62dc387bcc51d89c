package binding

import (
	"errors"
	"slices"
	"testing"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/util/sets"

	"bulkhead.dev/bulkhead/internal/disruption"
	"bulkhead.dev/bulkhead/internal/facts"
	"bulkhead.dev/bulkhead/internal/index"
)

const guarded = `{"stableNames": true, "groups": [{"name": "a"}], "disruption": {}}`

// nextBudget returns the write that would list these members.
func (f *fixture) nextBudget(names ...string) (stored, next *policyv1.PodDisruptionBudget) {
	policy, stored := f.index.Budget(f.key)
	in := disruption.Input{Budget: stored, Placement: f.index.Snapshot(f.key).Plan}
	in.Owner, _ = f.Gate.Owner(policy)
	for _, name := range names {
		in.Members = append(in.Members, facts.Member{Name: name, State: facts.Gone, Served: true})
	}
	return stored, disruption.Decide(in).Write
}

func (f *fixture) storeBudget(names ...string) {
	stored, next := f.nextBudget(names...)
	if stored == nil || !equality.Semantic.DeepEqual(stored.Spec, next.Spec) {
		next.Generation++
	}
	next.ResourceVersion = f.NextVersion()
	f.index.Load(index.Objects{Budgets: []policyv1.PodDisruptionBudget{*next}})
	f.Gate.Settle(f.key, false)
}

func (f *fixture) wantGate(a *Attempt, open bool) (changed <-chan struct{}) {
	f.T.Helper()
	wait, changed := f.Gate.ask(a.reservation)
	if wait.Waits() == open {
		f.T.Fatalf("the gate says %q, want open to be %t", wait.Message, open)
	}
	return changed
}

func TestTheGateOpensWhenTheBudgetListsTheMember(t *testing.T) {
	f := newFixture(t, guarded)
	f.add("waiting")
	a := f.reserve(f.add("q"))
	f.wantGate(a, false)
	f.storeBudget("p")
	changed := f.wantGate(a, false)
	if got := sets.List(f.Gate.AboutToBind(f.index.Snapshot(f.key))); !slices.Equal(got, []string{"q"}) {
		t.Errorf("%v are about to be bound, want only q", got)
	}
	f.storeBudget("p", "q")
	select {
	case <-changed:
	default:
		t.Error("the bind that waits was not told")
	}
	f.wantGate(a, true)
}

func TestAWriteThatDropsANameKeepsThatMemberUnbound(t *testing.T) {
	f := newFixture(t, guarded)
	f.storeBudget("p", "q")
	stored, dropping := f.nextBudget("p")
	var a *Attempt
	lost := errors.New("timed out")
	err := f.Gate.Write(f.key, stored, dropping, func() (bool, error) {
		a = f.reserve(f.add("q"))
		f.wantGate(a, false)
		return true, lost
	})
	if !errors.Is(err, lost) {
		t.Fatalf("the write gave %v", err)
	}

	// The write may still commit, until a later one voids it.
	f.wantGate(a, false)
	f.storeBudget("p", "q")
	f.wantGate(a, true)

	// The pod may be past the gate by now, and then bound.
	for range 2 {
		if err := f.Gate.Write(f.key, stored, dropping, func() (bool, error) { return false, nil }); !errors.Is(err, index.ErrStale) {
			t.Errorf("dropping a member that was let through gave %v", err)
		}
		f.put(f.Bound(a.pod, "n1", "a"))
	}
}

func TestAnUnwritableBudgetKeepsOnlyNewMembersWaiting(t *testing.T) {
	f := newFixture(t, guarded)
	old := f.withReadiness(f.Bound(f.add("old"), "n1", "a"), corev1.ConditionTrue)
	f.put(old)
	f.index.Deal(f.key)
	f.storeBudget("other")
	f.Gate.Settle(f.key, true)

	f.wantWait(f.add("new"), facts.WaitBudget)
	f.wantGate(f.reserve(f.add("old")), true)
	f.storeBudget("old", "new")
	f.wantWoken("new")
}
