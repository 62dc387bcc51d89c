package binding

import (
	"fmt"
	"testing"
	"testing/synctest"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/kubernetes/fake"

	"bulkhead.dev/bulkhead/internal/index"
	"bulkhead.dev/bulkhead/internal/policies"
	"bulkhead.dev/bulkhead/pkg/apis/v1alpha1"
)

func (f *fixture) timePreFlight(a *Attempt) time.Duration {
	f.T.Helper()
	start := time.Now()
	if err := a.PreFlight(f.T.Context(), Binder{}); err != nil {
		f.T.Fatal(err)
	}
	f.T.Cleanup(a.Unreserve)
	return time.Since(start)
}

func TestAMemberWaitsForItsGroupsSeedAndStandsInForIt(t *testing.T) {
	for _, tc := range []struct {
		name     string
		outcome  func(*fixture, *Attempt)
		wait     time.Duration
		wantRole seedRole
	}{
		{"the seed is bound", func(f *fixture, seed *Attempt) {
			pod := f.Bound(seed.pod, "n1", "a")
			pod.Labels[v1alpha1.LabelSeed] = "true"
			f.put(pod)
		}, time.Second, notSeed},
		{"the seed's attempt fails", func(_ *fixture, seed *Attempt) { seed.Unreserve() }, time.Second, promisedSeed},
		{"the seed's bind hangs", func(*fixture, *Attempt) {}, seedWait, notSeed},
	} {
		// The bubble's clock is virtual.
		synctest.Test(t, func(t *testing.T) {
			f := withSeeds(t, `{"mode": "AtBind", "perGroup": 1}`)
			seed, peer := f.reserve(f.Pod("x")), f.reserve(f.Pod("y"))
			time.AfterFunc(time.Second, func() { tc.outcome(f, seed) })
			if got := f.timePreFlight(peer); got != tc.wait || peer.role != tc.wantRole {
				t.Errorf("%s: role %d after %v, want %d after %v", tc.name, peer.role, got, tc.wantRole, tc.wait)
			}
		})
	}
}

func TestASeedThatLosesItsSlotToAnUnboundPeerWaitsForIt(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := withSeeds(t, `{"mode": "AtBind", "perGroup": 2}`)
		winner, loser := f.reserve(f.Pod("x")), f.reserve(f.Pod("y"))
		f.timePreFlight(loser)
		if loser.role != promisedSeed {
			t.Fatalf("the second of two seeds has role %d", loser.role)
		}
		f.index.Load(index.Objects{Policies: []*policies.Stored{f.Policy(
			`{"stableNames": true, "groups": [{"name": "a"}], "seeds": {"mode": "AtBind", "perGroup": 1}}`,
			`{"members": [{"name": "x", "group": "a", "settled": true}, {"name": "y", "group": "a", "settled": true}]}`)}})
		time.AfterFunc(time.Second, func() {
			pod := f.Bound(winner.pod, "n1", "a")
			pod.Labels[v1alpha1.LabelSeed] = "true"
			f.put(pod)
		})

		start := time.Now()
		err := loser.MarkSeed(t.Context(), Binder{Client: fake.NewSimpleClientset(loser.pod)}, nil)
		if waited := time.Since(start); err != nil || waited != time.Second || loser.role != notSeed {
			t.Errorf("role %d after %v with error %v, want no seed once its peer is bound", loser.role, waited, err)
		}
	})
}

func TestOnlyMembersThatAreWritingHoldUpAnother(t *testing.T) {
	for awaitDisks, want := range map[bool]time.Duration{false: admissionLength, true: 0} {
		synctest.Test(t, func(t *testing.T) {
			f := withSeeds(t, `null`)
			for i := range bindsPerPolicy {
				pod := f.Pod(fmt.Sprint("x", i))
				if awaitDisks {
					f.index.Load(index.Objects{Claims: []corev1.PersistentVolumeClaim{{ObjectMeta: f.Meta(pod.Name)}}})
					pod = f.Pod(pod.Name, pod.Name)
				}
				f.timePreFlight(f.reserve(pod))
			}
			if got := f.timePreFlight(f.reserve(f.Pod("y"))); got != want {
				t.Errorf("beside members that await disks (%t), it waited %v, want %v", awaitDisks, got, want)
			}
		})
	}
}

func withSeeds(t *testing.T, seeds string) *fixture {
	return newFixture(t, `{"stableNames": true, "groups": [{"name": "a"}], "seeds": `+seeds+`}`)
}

func TestABacklogIsPlacedWithoutAPlanForEachPod(t *testing.T) {
	f := withSeeds(t, "null")
	seed := f.Bound(f.Pod("seed"), "n1", "a")
	seed.Labels[v1alpha1.LabelSeed] = "true"
	f.put(f.withReadiness(seed, corev1.ConditionTrue))
	f.index.Load(index.Objects{Policies: []*policies.Stored{f.Policy(
		`{"groups": [{"name": "a"}], "seeds": {"mode": "AtBind", "perGroup": 1, "unreadySeconds": 60}}`,
		`{"seedSlots": [{"name": "seed", "uid": "`+string(seed.UID)+`"}]}`)}})
	pods := []*corev1.Pod{f.add("w"), f.add("x"), f.add("y"), f.add("z")}
	for _, pod := range pods[:3] {
		if f.reserve(pod).AsksForSeed() {
			t.Fatalf("%s may be marked beside a healthy seed", pod.Name)
		}
		f.put(f.Bound(pod, "n1", "a"))
	}
	if n := f.index.Recomputations(); n != 1 {
		t.Errorf("three pods took %d plans", n)
	}

	// No plan has seen this.
	f.put(f.withReadiness(seed, corev1.ConditionFalse))
	if answer, err := f.seeder.Ask(f.reserve(pods[3]).reservation); err != nil || answer.Step == nil {
		t.Errorf("a seed that has long been unready was taken to fill its group, with error %v", err)
	}
}
