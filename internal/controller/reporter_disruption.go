package controller

import (
	"slices"

	"github.com/prometheus/client_golang/prometheus"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"bulkhead.dev/bulkhead/internal/disruption"
	"bulkhead.dev/bulkhead/internal/facts"
	"bulkhead.dev/bulkhead/internal/index"
	"bulkhead.dev/bulkhead/pkg/apis/v1alpha1"
)

// disruptionMetrics have series only for the policies that set disruption or rollout.
type disruptionMetrics struct {
	down, passes, drainsBlocked, held, outdated, paused, awaitingApproval *prometheus.GaugeVec
	evictions                                                             *prometheus.CounterVec
}

func newDisruptionMetrics() disruptionMetrics {
	labels := []string{"namespace", "policy"}
	gauge := func(name, help string, more ...string) *prometheus.GaugeVec {
		return prometheus.NewGaugeVec(prometheus.GaugeOpts{Name: name, Help: help}, slices.Concat(labels, more))
	}
	return disruptionMetrics{
		down:             gauge("bulkhead_disruption_members_down", "Members that are absent, not Ready or being evicted, new ones with no node aside."),
		passes:           gauge("bulkhead_disruption_passes", "Members that may be evicted although others are down."),
		drainsBlocked:    gauge("bulkhead_drains_blocked", "Members on draining nodes that cannot be evicted now."),
		held:             gauge("bulkhead_disruption_held", "1 if a check, the hold annotation, a command, a rollout, another policy on the same hosts or a StatefulSet that is split between policies holds the budget, and 0 if not.", "cause"),
		outdated:         gauge("bulkhead_rollout_outdated_members", "Members that do not run their StatefulSet's update revision."),
		paused:           gauge("bulkhead_rollout_paused", "1 if the policy's rollout is paused, and 0 if not."),
		awaitingApproval: gauge("bulkhead_rollout_awaiting_approval", "1 if the rollout has stopped at spec.rollout.pauseAfter, and 0 if not."),
		evictions: prometheus.NewCounterVec(prometheus.CounterOpts{
			Name: "bulkhead_rollout_evictions_total", Help: "Pods that the policy's rollouts have evicted.",
		}, labels),
	}
}

func (m disruptionMetrics) collectors() []prometheus.Collector {
	return []prometheus.Collector{m.down, m.passes, m.drainsBlocked, m.held, m.outdated, m.paused, m.awaitingApproval, m.evictions}
}

func oneIf(yes bool) float64 {
	if yes {
		return 1
	}
	return 0
}

// guarded announces what a report changes, and sets its metrics.
func (r *Reporter) guarded(policy *v1alpha1.IsolationPolicy, before []metav1.Condition, report *disruption.Report) {
	key := index.Key{Namespace: policy.Namespace, Name: policy.Name}
	for _, c := range report.Conditions() {
		// The same cause is told once.
		if c.Type != v1alpha1.ConditionDrainable || c.Reason != report.Guarded.Reason {
			r.announce(policy, before, c)
		}
		r.measureCondition(key, c)
	}
	labels := policyLabels(key)
	r.disruption.down.With(labels).Set(float64(len(report.Status.Down)))
	r.disruption.passes.With(labels).Set(float64(len(report.Status.Passes)))
	r.disruption.drainsBlocked.With(labels).Set(float64(report.DrainsBlocked))
	for cause, held := range map[string]bool{
		"annotation": report.Holds.Annotation, "check": report.Holds.Check, "rollout": report.Holds.Rollout, "hosts": report.Holds.SharedHosts,
		"command": report.Holds.Command, "split": report.Holds.Split,
	} {
		r.disruption.held.WithLabelValues(key.Namespace, key.Name, cause).Set(oneIf(held))
	}
	if policy.Spec.Rollout == nil {
		r.forgetRollouts(key)
		return
	}
	outdated := 0.0
	for _, status := range report.Rollouts {
		outdated += float64(status.Outdated)
	}
	r.disruption.outdated.With(labels).Set(outdated)
	r.disruption.paused.With(labels).Set(oneIf(policy.Spec.Rollout.Paused))
	r.disruption.awaitingApproval.With(labels).Set(oneIf(report.RolledOut.Reason == v1alpha1.ReasonAwaitingApproval))
	// A counter that starts at 1 hides its first increase.
	r.disruption.evictions.With(labels)
}

func (r *Reporter) forgetGuard(key index.Key) {
	labels := policyLabels(key)
	r.disruption.down.Delete(labels)
	r.disruption.passes.Delete(labels)
	r.disruption.drainsBlocked.Delete(labels)
	r.disruption.held.DeletePartialMatch(labels)
	r.conditions.DeleteLabelValues(key.Namespace, key.Name, v1alpha1.ConditionGuarded)
	r.conditions.DeleteLabelValues(key.Namespace, key.Name, v1alpha1.ConditionDrainable)
	r.forgetRollouts(key)
}

func (r *Reporter) forgetRollouts(key index.Key) {
	labels := policyLabels(key)
	r.disruption.outdated.Delete(labels)
	r.disruption.paused.Delete(labels)
	r.disruption.awaitingApproval.Delete(labels)
	r.disruption.evictions.Delete(labels)
	r.conditions.DeleteLabelValues(key.Namespace, key.Name, v1alpha1.ConditionRolledOut)
}

func (r *Reporter) approved(policy *v1alpha1.IsolationPolicy, approval *v1alpha1.Approval) {
	kind, reason, note := corev1.EventTypeNormal, "RolloutApproved", "The rollout was approved to go on past its canary"
	switch approval.After {
	case v1alpha1.StopGroup:
		note = "The rollout was approved to go on to " + approval.Next.String()
	case v1alpha1.StopCheck:
		kind, reason, note = corev1.EventTypeWarning, "CheckWaived", "One batch of "+approval.Next.String()+" was approved in spite of a failing check"
	case v1alpha1.StopCanary:
	}
	r.events.Eventf(referenceTo(policy), nil, kind, reason, "Approve", "%s", note)
}

func (r *Reporter) evicted(key index.Key, pod *facts.Pod) {
	r.disruption.evictions.With(policyLabels(key)).Inc()
	r.events.Eventf(pod.Pod, nil, corev1.EventTypeNormal, "RolloutEvicted", "Evict",
		"Evicted by the rollout of policy %q, because revision %s is outdated", key.Name, pod.Revision)
}

func (r *Reporter) deleted(key index.Key, deletion disruption.Deletion) {
	r.events.Eventf(deletion.Pod.Pod, nil, corev1.EventTypeNormal, "RolloutDeleted", "Delete",
		"Deleted by the rollout of policy %q, because revision %s is outdated and %s", key.Name, deletion.Pod.Revision, deletion.Why)
}
