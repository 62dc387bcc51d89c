package checker_test

import (
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"bulkhead.dev/bulkhead/pkg/apis/v1alpha1"
	"bulkhead.dev/bulkhead/test/chaos/checker"
)

func TestAMemberStaysDownWhateverIsMadeAgain(t *testing.T) {
	between := func(change func(*history)) func(*history) {
		return guarded(1, func(h *history) {
			h.drain("db-0")
			change(h)
			h.drain("db-1")
		})
	}
	swapped := func(h *history) {
		other := h.policy.DeepCopy()
		other.Name, other.UID = "other", "other"
		h.add(other, false)
		h.create("db-0", label(v1alpha1.LabelPolicy, other.Name))
		h.bind("db-0", "r1", "a1")
	}
	judge(t, v1alpha1.SeedAfterReady, []story{
		{"its policy", checker.TwoGroupsDown, between((*history).recreatePolicy)},
		{"its StatefulSet", checker.TwoGroupsDown, between(func(h *history) {
			h.set.Finalizers = []string{metav1.FinalizerOrphanDependents}
			h.add(h.set, false)
			h.set.Finalizers = nil
			h.add(h.set, true)
			h.add(h.set, false)
		})},
		{"its pod, under another policy", checker.TwoGroupsDown, between(swapped)},
		{"until that pod is Ready", "", between(func(h *history) {
			swapped(h)
			h.change("db-0", ready)
		})},
	})
}
