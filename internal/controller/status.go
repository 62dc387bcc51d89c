package controller

import (
	"context"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"bulkhead.dev/bulkhead/internal/health"
	"bulkhead.dev/bulkhead/internal/index"
	"bulkhead.dev/bulkhead/internal/placement"
	"bulkhead.dev/bulkhead/pkg/apis/v1alpha1"
)

// syncStatus sets a policy's metrics, and stores its conditions and counts.
func (c *Controller) syncStatus(ctx context.Context, key index.Key) (time.Duration, error) {
	view := c.index().View(key)
	if view == nil || view.Policy == nil {
		c.statusPacer.release(key)
	}
	if view == nil {
		c.Reporter.forget(key)
		return 0, nil
	}
	c.Reporter.measure(key, c.assess(view))
	if view.Policy == nil {
		return 0, nil
	}
	if held := c.statusPacer.hold(key, allowedLag(view, c.index().SchedulerNames()), time.Now()); held > 0 {
		return held, nil
	}
	var policy *v1alpha1.IsolationPolicy
	var conditions []metav1.Condition
	err := c.writer().StoreStatus(ctx, key, func(view *index.View, status *v1alpha1.IsolationPolicyStatus) {
		report := c.assess(view)
		policy, conditions = view.Policy, report.Conditions
		status.ObservedGeneration, status.Conditions = policy.Generation, slices.Clone(status.Conditions)
		status.WantedMembers, status.ReadyMembers = new(int32(report.Wanted)), new(int32(report.Ready))
		status.SchedulerNames = c.index().SchedulerNames()
		for _, condition := range conditions {
			condition.ObservedGeneration = policy.Generation
			meta.SetStatusCondition(&status.Conditions, condition)
		}
		setDisruptionStatus(view, status)
	})
	if err == nil {
		c.statusPacer.release(key)
		c.Reporter.announceHealth(policy, conditions)
	}
	return 0, err
}

func (c *Controller) assess(view *index.View) *health.Report {
	x := c.index()
	return health.Assess(health.Input{
		Policy: view.Policy, Plan: view.Plan, Problem: view.Problem, Unplanned: view.Unplanned, SeedsBlocked: view.SeedsBlocked,
		Failures: view.Failures, Schedulers: x.SchedulerNames(),
		TolerationRefusal: func(pod *corev1.Pod, missing []corev1.Toleration) string { return x.Profile(pod).Refusal(missing) },
		Facts: func() (placement.Input, bool) {
			facts, problem := x.Input(view.Key)
			return facts, problem == ""
		},
	})
}
