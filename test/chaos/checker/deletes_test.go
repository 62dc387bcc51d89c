package checker_test

import (
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"

	"bulkhead.dev/bulkhead/pkg/apis/v1alpha1"
	"bulkhead.dev/bulkhead/test/chaos/checker"
)

func TestDeletes(t *testing.T) {
	unreadyFor := func(length time.Duration) func(*history) {
		return guarded(2, func(h *history) {
			h.update("v2")
			h.turn("db-0", false)
			h.wait(length)
			h.terminate("db-0")
		})
	}
	judge(t, v1alpha1.SeedAfterReady, []story{
		{"a Ready pod is deleted", checker.DirectDelete, guarded(2, func(h *history) { h.terminate("db-0") })},
		{"a Ready pod is deleted by force", checker.DirectDelete, guarded(2, func(h *history) { h.vanish("db-0") })},
		{"an outdated pod is deleted for a blip", checker.BlipDeleted, unreadyFor(checker.FailAfter - time.Second)},
		{"it is deleted once it has Failed", "", unreadyFor(checker.FailAfter)},
		{"an outdated pod that never was Ready is deleted", "", guarded(2, func(h *history) {
			h.remove("db-0")
			h.bind("db-0", "r1", "a1")
			h.update("v2")
			h.terminate("db-0")
		})},
		{"one that is up to date is", checker.NeedlessDelete, guarded(2, func(h *history) {
			h.remove("db-0")
			h.create("db-0")
			h.vanish("db-0")
		})},
		{"one is deleted under a pause", checker.NeedlessDelete, guarded(2, func(h *history) {
			h.edit(func(spec *v1alpha1.IsolationPolicySpec) { spec.Rollout.Paused = true })
			h.remove("db-0")
			h.create("db-0")
			h.update("v2")
			h.vanish("db-0")
		})},
		{"one is deleted under a hold", checker.HoldIgnored, guarded(2, func(h *history) {
			h.change("db-1", annotate(v1alpha1.AnnotationHold))
			h.remove("db-0")
			h.create("db-0")
			h.update("v2")
			h.vanish("db-0")
		})},
		{"pods are scaled away and preempted", "", guarded(2, func(h *history) {
			h.scale(5)
			h.vanish("db-5")
			h.change("db-0", disrupted(corev1.PodReasonPreemptionByScheduler))
			h.vanish("db-0")
		})},
	})
}
