package checker_test

import (
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"bulkhead.dev/bulkhead/pkg/apis/v1alpha1"
	"bulkhead.dev/bulkhead/test/chaos/checker"
	"bulkhead.dev/bulkhead/test/cluster"
)

// hold annotates the policy. Only a later status shows that the scheduler knows.
func (h *history) hold() {
	metav1.SetMetaDataAnnotation(&h.policy.ObjectMeta, v1alpha1.AnnotationHold, "repair")
	h.add(h.policy, false)
}

// check gives the policy a check whose result may be two seconds old, and a pod that has passed for long.
func (h *history) check() {
	h.edit(func(spec *v1alpha1.IsolationPolicySpec) {
		spec.Disruption.Checks = []v1alpha1.Selector{{cluster.LabelApp: "check"}}
	})
	pod := cluster.Workload{Name: "check"}.Pod()
	pod.UID, pod.Status.Phase = "check", corev1.PodRunning
	pod.Spec.Containers[0].ReadinessProbe = &corev1.Probe{PeriodSeconds: 1, FailureThreshold: 1, TimeoutSeconds: 1}
	h.pods["check"] = pod
	h.change("check", ready)
}

// restart has a member lose its pod, the budget close, and the next pod turn Ready now.
func (h *history) restart(name, group, node string) {
	h.drain(name)
	h.writeBudget(6)
	h.bind(name, group, node)
	h.turn(name, true)
	h.add(h.budget, false)
}

func TestHolds(t *testing.T) {
	held := func(h *history) {
		h.hold()
		h.edit(func(*v1alpha1.IsolationPolicySpec) {})
		h.writeBudget(6)
	}
	judge(t, v1alpha1.SeedAfterReady, []story{
		{"a held budget opens", checker.HoldIgnored, guarded(1, func(h *history) {
			held(h)
			h.writeBudget(5)
		})},
		{"it gives a pass", checker.HoldIgnored, guarded(1, func(h *history) {
			held(h)
			h.writeBudget(5, "db-2")
		})},
		{"it opens once the hold is gone", "", guarded(1, func(h *history) {
			held(h)
			h.policy.Annotations = nil
			h.add(h.policy, false)
			h.writeBudget(5)
		})},
		{"the scheduler has yet to see the hold", "", guarded(1, func(h *history) {
			h.hold()
			h.writeBudget(6)
			h.writeBudget(5)
		})},
		{"a pod's hold is ignored", checker.HoldIgnored, guarded(1, func(h *history) {
			h.change("db-3", annotate(v1alpha1.AnnotationHold))
			h.writeBudget(6)
			h.writeBudget(5)
		})},
		{"a rollout begins under a hold", checker.HoldIgnored, guarded(1, func(h *history) {
			h.hold()
			h.update("v2")
			h.batch("db-0")
			h.evict("db-0")
		})},
	})
}

func TestChecks(t *testing.T) {
	checked := func(tell func(*history)) func(*history) {
		return guarded(2, func(h *history) {
			h.check()
			h.writeBudget(6)
			h.writeBudget(5)
			tell(h)
		})
	}
	judge(t, v1alpha1.SeedAfterReady, []story{
		{"a turn ends while a check fails", checker.CheckIgnored, checked(func(h *history) {
			h.change("check", unready)
			h.restart("db-0", "r1", "a1")
			h.wait(time.Minute)
			h.writeBudget(5)
		})},
		{"the check fails just as it ends", "", checked(func(h *history) {
			h.restart("db-0", "r1", "a1")
			h.wait(time.Minute)
			h.change("check", unready)
			h.writeBudget(5)
		})},
		{"a turn begins while it fails", checker.CheckIgnored, checked(func(h *history) {
			h.change("check", unready)
			h.writeBudget(6)
			h.writeBudget(5, "db-2")
		})},
		{"a rollout begins while it fails", checker.CheckIgnored, checked(func(h *history) {
			h.change("check", unready)
			h.update("v2")
			h.batch("db-0")
			h.evict("db-0")
		})},
		{"a turn goes on while it fails", "", checked(func(h *history) {
			h.drain("db-0")
			h.change("check", unready)
			h.writeBudget(6)
			h.writeBudget(5, "db-2")
		})},
		{"a turn ends on an old result", checker.TooSoon, checked(func(h *history) {
			h.restart("db-0", "r1", "a1")
			h.wait(time.Second)
			h.writeBudget(5)
		})},
		{"it ends on a fresh one", "", checked(func(h *history) {
			h.restart("db-0", "r1", "a1")
			h.wait(2 * time.Second)
			h.writeBudget(5)
		})},
		{"it ends before minReadySeconds", checker.TooSoon, checked(func(h *history) {
			h.set.Spec.MinReadySeconds = 30
			h.add(h.set, false)
			h.restart("db-0", "r1", "a1")
			h.wait(29 * time.Second)
			h.writeBudget(5)
		})},
	})
}
