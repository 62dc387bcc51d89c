package checker_test

import (
	"fmt"
	"slices"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"bulkhead.dev/bulkhead/pkg/apis/v1alpha1"
	"bulkhead.dev/bulkhead/test/chaos/checker"
)

const evictionReason = "EvictionByEvictionAPI"

// guard runs six members under a budget at rest: the even ones in r1, the odd ones in r2.
func (h *history) guard(maxUnavailable int32) {
	h.edit(func(spec *v1alpha1.IsolationPolicySpec) {
		spec.Groups[0].NumInstances, spec.Groups[1].NumInstances = 0, 0
		spec.Disruption = &v1alpha1.Disruption{MaxUnavailable: new(intstr.FromInt32(maxUnavailable))}
		spec.Rollout = &v1alpha1.Rollout{}
	})
	for ordinal := range 6 {
		h.start(ordinal)
		if ordinal == 0 {
			h.change("db-0", seed)
		}
	}
	h.budget = &policyv1.PodDisruptionBudget{ObjectMeta: metav1.ObjectMeta{
		OwnerReferences: []metav1.OwnerReference{{Name: "db", Controller: new(true)}},
	}}
	h.writeBudget(5)
}

// start runs a member of guard's.
func (h *history) start(ordinal int) {
	h.run(fmt.Sprint("db-", ordinal), fmt.Sprint("r", 1+ordinal%2), fmt.Sprint("a", 1+ordinal%2))
}

// writeBudget lists the members of guard's, but for some.
func (h *history) writeBudget(minAvailable int32, leftOut ...string) {
	names := slices.DeleteFunc([]string{"db-0", "db-1", "db-2", "db-3", "db-4", "db-5"},
		func(name string) bool { return slices.Contains(leftOut, name) })
	h.budget.Generation++
	h.budget.Spec.MinAvailable = new(intstr.FromInt32(minAvailable))
	h.budget.Spec.Selector = &metav1.LabelSelector{MatchExpressions: []metav1.LabelSelectorRequirement{
		{Key: appsv1.StatefulSetPodNameLabel, Operator: metav1.LabelSelectorOpIn, Values: names},
	}}
	h.add(h.budget, false)
}

// fail turns a pod unready, and has the disruption controller see it.
func (h *history) fail(name string) {
	h.change(name, unready)
	h.add(h.budget, false)
}

// evict is the Eviction API, which counts a pod in the budget if that selects it.
func (h *history) evict(name string) {
	counted := slices.Contains(h.budget.Spec.Selector.MatchExpressions[0].Values, name)
	if counted {
		h.budget.Status.DisruptedPods = map[string]metav1.Time{name: {}}
		h.add(h.budget, false)
	}
	h.change(name, disrupted(evictionReason))
	h.terminate(name)
	h.vanish(name)
	h.budget.Status.DisruptedPods = nil
	h.add(h.budget, false)
}

// drain is an eviction by the test.
func (h *history) drain(name string) {
	h.removedByTest[h.pods[name].UID] = checker.Evicted
	h.evict(name)
}

func guarded(maxUnavailable int32, tell func(*history)) func(*history) {
	return func(h *history) {
		h.guard(maxUnavailable)
		tell(h)
	}
}

func TestEvictions(t *testing.T) {
	judge(t, v1alpha1.SeedAfterReady, []story{
		{"groups go in turn", "", guarded(1, func(h *history) {
			h.drain("db-0")
			h.start(0)
			h.drain("db-1")
		})},
		{"the budget admits a second group", checker.TwoGroupsDown, guarded(2, func(h *history) {
			h.drain("db-0")
			h.drain("db-1")
		})},
		{"an evicted member is back but not Ready", checker.TwoGroupsDown, guarded(2, func(h *history) {
			h.drain("db-0")
			h.bind("db-0", "r1", "a1")
			h.drain("db-1")
		})},
		{"the budget has room for a failure in another group", checker.TwoGroupsDown, guarded(2, func(h *history) {
			h.writeBudget(4)
			h.fail("db-0")
			h.drain("db-1")
		})},
		{"the budget drops an absent member", checker.TwoGroupsDown, guarded(2, func(h *history) {
			h.remove("db-0")
			h.writeBudget(4, "db-0")
			h.drain("db-1")
		})},
		{"the disruption controller has yet to see a failure", "", guarded(1, func(h *history) {
			h.change("db-0", unready)
			h.drain("db-1")
		})},
		{"a member that is down already is evicted", "", guarded(1, func(h *history) {
			h.drain("db-0")
			h.fail("db-1")
			h.drain("db-1")
		})},
		{"an eviction that failed leaves its condition on a member", "", guarded(1, func(h *history) {
			h.change("db-0", disrupted(evictionReason))
			h.drain("db-1")
			h.remove("db-0")
		})},
		{"that member is evicted after all", checker.TwoGroupsDown, guarded(1, func(h *history) {
			h.fail("db-0")
			h.change("db-0", ready, disrupted(evictionReason))
			h.drain("db-1")
			h.drain("db-0")
		})},
		{"an evicted member is scaled away", "", guarded(1, func(h *history) {
			h.drain("db-5")
			h.scale(5)
			h.writeBudget(4, "db-5")
			h.drain("db-0")
		})},
		{"a member that the budget never named is evicted", checker.TwoGroupsDown, guarded(2, func(h *history) {
			h.start(6)
			h.writeBudget(5)
			h.fail("db-1")
			h.drain("db-6")
		})},
		{"a group loses as many as it may", "", guarded(2, func(h *history) {
			h.drain("db-0")
			h.writeBudget(5, "db-2")
			h.drain("db-2")
		})},
		{"a group loses one more", checker.TooManyDown, guarded(2, func(h *history) {
			h.drain("db-0")
			h.writeBudget(4, "db-2", "db-4")
			h.drain("db-2")
			h.drain("db-4")
		})},
		{"a share is rounded down", checker.TooManyDown, guarded(1, func(h *history) {
			h.policy.Status.Members = []v1alpha1.Member{{Name: "db-0", Group: "r1"}, {Name: "db-2", Group: "r1"}, {Name: "db-4", Group: "r1"}}
			h.edit(func(spec *v1alpha1.IsolationPolicySpec) {
				spec.Disruption.MaxUnavailable = new(intstr.FromString("50%"))
			})
			h.drain("db-0")
			h.writeBudget(5, "db-2")
			h.drain("db-2")
		})},
	})
}

func TestTheExceptionForPasses(t *testing.T) {
	pass := func(h *history) {
		h.drain("db-0")
		h.writeBudget(5, "db-2")
	}
	judge(t, v1alpha1.SeedAfterReady, []story{
		{"another group fails once a pass is out", "", guarded(2, func(h *history) {
			pass(h)
			h.fail("db-1")
			h.drain("db-2")
		})},
		{"a pass is given after another group has failed", checker.TwoGroupsDown, guarded(2, func(h *history) {
			h.fail("db-1")
			h.writeBudget(5, "db-2")
			h.drain("db-2")
		})},
		{"a pass is renewed after another group has failed", checker.TwoGroupsDown, guarded(2, func(h *history) {
			pass(h)
			h.fail("db-1")
			h.writeBudget(5, "db-2")
			h.drain("db-2")
		})},
		{"another group is evicted once a pass is out", checker.TwoGroupsDown, guarded(2, func(h *history) {
			h.writeBudget(4, "db-2")
			h.drain("db-1")
			h.drain("db-2")
		})},
		{"an eviction in flight outlasts the cooling", checker.TwoGroupsDown, guarded(2, func(h *history) {
			h.writeBudget(5, "db-2")
			h.writeBudget(5)
			h.drain("db-1")
			h.removedByTest[h.pods["db-2"].UID] = checker.Evicted
			h.change("db-2", disrupted(evictionReason))
			h.change("db-2", terminating)
		})},
		{"a member that was down recovers while it has a pass", "", guarded(1, func(h *history) {
			h.fail("db-1")
			h.fail("db-2")
			h.writeBudget(5, "db-2")
			h.change("db-2", ready)
			h.drain("db-2")
		})},
		{"its pass is renewed once it is Ready", checker.TwoGroupsDown, guarded(1, func(h *history) {
			h.fail("db-1")
			h.fail("db-2")
			h.writeBudget(5, "db-2")
			h.change("db-2", ready)
			h.add(h.budget, false)
			h.writeBudget(5, "db-2")
			h.drain("db-2")
		})},
		{"a turn goes on while a new member of another group starts", "", guarded(2, func(h *history) {
			h.drain("db-1")
			h.scale(7)
			h.bind("db-6", "r1", "a1")
			h.writeBudget(5, "db-3")
			h.drain("db-3")
		})},
		{"a turn begins while it starts", checker.TwoGroupsDown, guarded(2, func(h *history) {
			h.scale(7)
			h.bind("db-6", "r1", "a1")
			h.writeBudget(5)
			h.drain("db-1")
		})},
		{"a held budget gives a pass at a limit of one", "", guarded(1, func(h *history) {
			h.writeBudget(6)
			h.writeBudget(5, "db-2")
			h.fail("db-1")
			h.drain("db-2")
		})},
		{"otherwise that limit has no passes for Ready members", checker.TwoGroupsDown, guarded(1, func(h *history) {
			h.writeBudget(5, "db-2")
			h.fail("db-1")
			h.drain("db-2")
		})},
	})
}
