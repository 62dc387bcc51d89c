package checker_test

import (
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"

	"bulkhead.dev/bulkhead/pkg/apis/v1alpha1"
	"bulkhead.dev/bulkhead/test/chaos/checker"
)

func (h *history) update(revision string) {
	h.set.Status.UpdateRevision = revision
	h.add(h.set, false)
}

// batch stores a rollout's batch.
func (h *history) batch(names ...string) {
	status := v1alpha1.RolloutStatus{StatefulSet: "db", UpdateRevision: h.set.Status.UpdateRevision}
	for _, name := range names {
		status.Batch = append(status.Batch, v1alpha1.BatchMember{Name: name, UID: h.pods[name].UID})
	}
	h.policy.Status.Rollouts = []v1alpha1.RolloutStatus{status}
	h.add(h.policy, false)
}

// roll stores a batch and evicts it, the first by the budget and the rest on passes.
func (h *history) roll(names ...string) {
	h.batch(names...)
	h.evict(names[0])
	h.writeBudget(int32(7-len(names)), names[1:]...)
	for _, name := range names[1:] {
		h.evict(name)
	}
	h.writeBudget(5)
}

func TestRollouts(t *testing.T) {
	canary := func(h *history) {
		h.update("v2")
		h.roll("db-0")
		h.start(0)
	}
	judge(t, v1alpha1.SeedAfterReady, []story{
		{"a canary, then group by group", "", guarded(2, func(h *history) {
			canary(h)
			h.roll("db-2", "db-4")
			h.start(2)
			h.start(4)
			h.roll("db-1", "db-3")
		})},
		{"there is no canary", checker.PastCanary, guarded(2, func(h *history) {
			h.update("v2")
			h.roll("db-0", "db-2")
		})},
		{"a bad revision goes past its canary", checker.PastCanary, guarded(2, func(h *history) {
			h.update("v2")
			h.roll("db-0")
			h.bind("db-0", "r1", "a1")
			h.batch("db-2")
			h.writeBudget(5, "db-2")
			h.evict("db-2")
		})},
		{"a revision that fails soon after it is Ready does", checker.PastCanary, guarded(2, func(h *history) {
			h.update("v2")
			h.roll("db-0")
			h.bind("db-0", "r1", "a1")
			h.turn("db-0", true)
			h.wait(time.Second)
			h.roll("db-2")
		})},
		{"members that were down recover before their batch goes", "", guarded(2, func(h *history) {
			h.update("v2")
			for _, name := range []string{"db-0", "db-2"} {
				h.fail(name)
				h.change(name, ready)
			}
			h.roll("db-0", "db-2")
		})},
		{"the canary's group is left half done", checker.GroupUnfinished, guarded(2, func(h *history) {
			canary(h)
			h.roll("db-1")
		})},
		{"the rest of that group could not come back", "", guarded(2, func(h *history) {
			canary(h)
			h.node("a1", corev1.NodeSpec{Unschedulable: true})
			h.batch("db-1")
			h.node("a1", corev1.NodeSpec{})
			h.evict("db-1")
		})},
		{"a lost pod has started another group", "", guarded(2, func(h *history) {
			canary(h)
			h.remove("db-3")
			h.start(3)
			h.roll("db-1")
		})},
		{"a pod that is up to date is rolled", checker.NeedlessEviction, guarded(2, func(h *history) { h.roll("db-0") })},
		{"a pod is evicted before its batch is stored", checker.NeedlessEviction, guarded(2, func(h *history) {
			h.update("v2")
			h.evict("db-0")
		})},
		{"a paused rollout goes on", checker.NeedlessEviction, guarded(2, func(h *history) {
			h.edit(func(spec *v1alpha1.IsolationPolicySpec) { spec.Rollout.Paused = true })
			h.remove("db-0")
			h.start(0)
			canary(h)
		})},
	})
}
