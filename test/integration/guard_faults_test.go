package integration

import (
	"fmt"
	"net/http"
	"slices"
	"testing"
	"time"

	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"bulkhead.dev/bulkhead/internal/disruption"
	"bulkhead.dev/bulkhead/pkg/apis/v1alpha1"
	"bulkhead.dev/bulkhead/test/cluster"
)

func TestTheBudgetHoldsInEachStateWithoutTheScheduler(t *testing.T) {
	e := alone(t)
	scheduler := e.startReplica()
	zones := e.guard(spec{Disruption: upTo("100%")}, members(6))
	nodes := slices.Concat(zones["a"], zones["b"], zones["c"])

	// At rest.
	scheduler.Kill()
	e.cordon(true, nodes...)
	e.Must(same("answers", e.raceEvictions(), map[int]int{http.StatusCreated: 1, http.StatusTooManyRequests: 5}))
	e.waitState(6, 5, 5)
	e.wantEvictable()

	// Open.
	scheduler = e.startReplica()
	open := listed(e.waitState(5, 5, 4))
	scheduler.Kill()
	pass := slices.DeleteFunc(e.Pods().Names(), func(name string) bool { return slices.Contains(open, name) })
	e.wantEvictable(pass...)
	e.mustEvict(pass...)
	e.wantEvictable()

	// Cooling. The members come back, but nobody is there to say that they have cooled.
	scheduler = e.startReplica()
	e.waitState(6, 6, 4)
	e.Cluster.Kubelet.ManualReadiness(e.Namespace, true)
	e.cordon(false, nodes...)
	e.WaitBound(6)
	scheduler.Kill()
	e.Cluster.Kubelet.ManualReadiness(e.Namespace, false)
	e.waitState(6, 6, 6)
	e.wantEvictable()

	e.startReplica()
	e.waitAtRest(6)
	e.wantOneGroupAtATime(6, 2)
}

func TestALeaderWithdrawsItsPassesAndTheNextVoidsItsWrites(t *testing.T) {
	e := alone(t)
	leader := e.startLeader()
	zones := e.guard(spec{Disruption: upTo("100%")}, members(6))
	first := e.waitAtRest(6)

	// Nothing has changed, so only a write that is meant to void others can follow.
	leader.Stop()
	leader = e.startLeader()
	e.waitBudget(func(pdb *policyv1.PodDisruptionBudget) error {
		const key = v1alpha1.AnnotationWriter
		return same("the same writer", pdb.Annotations[key] == first.Annotations[key], false)
	})

	e.cordon(true, zones["a"]...)
	e.mustEvict("db-0")
	e.waitState(5, 5, 4)
	leader.Stop()
	e.waitState(6, 6, 5)
	e.wantEvictable()

	// A scheduler with no Lease does the same.
	only := e.startReplica()
	e.waitState(5, 5, 4)
	only.Stop()
	e.waitState(6, 6, 5)
}

func TestADelayedGrantDoesNotOpenASecondGroup(t *testing.T) {
	e := parallel(t)
	zones := e.guard(spec{Disruption: upTo("100%")}, members(6))
	recorder, err := cluster.Record[*policyv1.PodDisruptionBudget](t.Context(),
		e.Cluster.Client.PolicyV1().PodDisruptionBudgets(e.Namespace))
	e.Must(err)
	e.AddNodes(1, cluster.Node{Zone: "a"})
	e.Cluster.Kubelet.ManualReadiness(e.Namespace, true)
	e.cordon(true, zones["a"][0], zones["b"][0])

	// The pass for db-3 is on its way while group a recovers and group b is taken down.
	delayed := e.inject(shared.proxy, cluster.Rule{Verb: "update", Resource: budgets, Action: cluster.Hold})
	before := e.Pods()
	e.mustEvict("db-0")
	e.waitHits(delayed, 1)
	e.waitReplaced(before, "db-0")
	e.SetReady(true, "db-0")
	e.mustEvict("db-1")
	delayed.Release()

	e.waitState(5, 5, 4)
	e.wantEvictable("db-4")
	versions, err := recorder.Versions(t.Context())
	e.Must(err)
	for _, version := range versions {
		if !slices.Contains(listed(version.Object), "db-3") {
			t.Fatalf("db-3 had a pass at revision %d", version.Revision)
		}
	}
}

// An eviction that has met no budget can still delete its pod seconds later. No
// client can stall one at that point, so a dry run and a delete play its two halves.
func TestAnEvictionInFlightOutlivesItsPassSafely(t *testing.T) {
	e := parallel(t)
	zones := e.guard(spec{Disruption: upTo("100%")}, members(6))
	e.Cluster.Kubelet.ManualReadiness(e.Namespace, true)
	e.cordon(true, zones["a"]...)
	before := e.Pods()
	e.mustEvict("db-0")
	e.waitState(5, 5, 4)
	e.wantEvictable("db-3")

	// The pass ends, and every member is Ready.
	start := time.Now()
	e.cordon(false, zones["a"]...)
	e.waitReplaced(before, "db-0")
	e.SetReady(true, "db-0")
	e.waitBudget(func(pdb *policyv1.PodDisruptionBudget) error {
		return same("Ready members", pdb.Status.CurrentHealthy, 6)
	})

	// A slow machine can only make this wait longer, and so can fail no right scheduler.
	e.Eventually(func() error { return same("evicting db-1", e.evict("db-1", metav1.DryRunAll), http.StatusCreated) })
	if waited := time.Since(start); waited < disruption.CoolingTime/timerSpeedup {
		t.Fatalf("another group could go %s after the pass ended", waited)
	}

	// The same again, but now the delete lands while the name cools.
	e.cordon(true, zones["a"]...)
	before = e.Pods()
	e.mustEvict("db-0")
	e.waitState(5, 5, 4)
	e.wantEvictable("db-3")
	e.cordon(false, zones["a"]...)
	e.waitReplaced(before, "db-0")
	e.waitBudget(func(pdb *policyv1.PodDisruptionBudget) error { return same("listed names", len(listed(pdb)), 6) })
	e.restart("db-3")
	e.SetReady(true, "db-0")
	e.WaitCondition(db, v1alpha1.ConditionDrainable, metav1.ConditionFalse, "wait for db-3:")
	e.wantEvictable()
	e.SetReady(true, "db-3")
	e.waitAtRest(6)
	e.wantOneGroupAtATime(6, 2)
}

func TestAScaleDownMakesNothingEvictable(t *testing.T) {
	for _, refused := range []bool{false, true} {
		t.Run(fmt.Sprint("writes refused=", refused), func(t *testing.T) {
			e := parallel(t)
			e.guard(spec{Disruption: upTo("100%")}, members(6))
			e.SetReady(false, "db-0")
			e.waitState(6, 6, 5)
			names := int32(3)
			if refused {
				e.inject(shared.proxy, cluster.Rule{Resource: budgets, Action: cluster.Fail})
				names = 6
			}
			e.scaleAndWait(3)
			e.waitState(names, names, 2)
			e.wantEvictable()
		})
	}
}

func TestNewMembersWaitForTheBudgetAndReturningOnesDoNot(t *testing.T) {
	for _, code := range []int{http.StatusForbidden, http.StatusInternalServerError} {
		t.Run(http.StatusText(code), func(t *testing.T) {
			e := parallel(t)
			e.guard(spec{Disruption: upTo("100%")}, members(6))
			refusal := e.inject(shared.proxy, cluster.Rule{Resource: budgets, Action: cluster.Fail, Code: code})
			e.Scale(db, 9)
			for _, name := range []string{"db-6", "db-7", "db-8"} {
				e.WaitPending(name, "PodDisruptionBudget "+dbBudget, "Guarded")
			}
			e.WaitCondition(db, v1alpha1.ConditionGuarded, metav1.ConditionFalse, v1alpha1.ReasonBudgetNotWritten)
			e.Must(same("bound pods", len(e.restart("db-0").Where(cluster.IsBound)), 6))

			refusal.Release()
			e.WaitReady(9)
			e.waitAtRest(9)
			e.WaitCondition(db, v1alpha1.ConditionGuarded, metav1.ConditionTrue)
		})
	}
}

func TestANamespaceWhoseBudgetWritesHangDelaysNoOther(t *testing.T) {
	e, stuck := parallel(t), newEnv(t, shared.Cluster)
	// More policies than a namespace may sync at once, and more binds than may be under way.
	stuck.AddZones(1, "a")
	for i := range 6 {
		name := fmt.Sprint("p", i)
		stuck.CreatePolicy(name, spec{Disruption: upTo("1")})
		stuck.WaitCondition(name, v1alpha1.ConditionGuarded, metav1.ConditionTrue)
	}
	hanging := stuck.inject(shared.proxy, cluster.Rule{Resource: budgets, Action: cluster.Hold})
	for i := range 6 {
		name := fmt.Sprint("p", i)
		stuck.CreateStatefulSet(cluster.Workload{Name: name, Policy: name, Replicas: 12})
	}
	stuck.waitHits(hanging, 4)

	e.guard(rolling(nil), onDelete(members(3)))
	e.setImage(nextImage)
	e.waitRolledOut(3, nextImage)
	stuck.WaitPending("p0-0", "PodDisruptionBudget bulkhead-p0")
	e.Must(same("bound pods beside the hanging writes", len(stuck.Pods().Where(cluster.IsBound)), 0))
}
