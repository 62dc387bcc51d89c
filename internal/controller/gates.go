package controller

import (
	"context"
	"fmt"

	"k8s.io/klog/v2"

	"bulkhead.dev/bulkhead/internal/facts"
	"bulkhead.dev/bulkhead/internal/index"
	"bulkhead.dev/bulkhead/internal/placement"
)

// ungate lifts the gate of a member that has its group, or says why the gate stays.
func (c *Controller) ungate(ctx context.Context, snapshot *index.Snapshot, m *placement.Member, writes *batch) {
	key, plan := snapshot.Key, snapshot.Plan
	pod, wait := plan.Ungate(m)
	if wait == "" {
		wait = c.Index.Profile(pod).Refusal(plan.MissingTolerations(m.Pod.Pod))
	}
	if wait != "" {
		c.explainGate(ctx, m.Pod, index.Explain(key, wait), writes)
		return
	}
	writes.add(func() error {
		if err := c.writer().Ungate(ctx, pod); err != nil {
			return fmt.Errorf("lifting the gate of pod %q: %w", m.Name, err)
		}
		if logger := klog.FromContext(ctx).V(4); logger.Enabled() {
			logger.Info("Lifted a gate", "pod", klog.KObj(pod), "group", m.Group, "reason", plan.WhyGroup(m))
		}
		return nil
	})
}

// explainGate says why a pod stays gated. It is never tried, so the scheduler
// gives it no condition.
func (c *Controller) explainGate(ctx context.Context, pod *facts.Pod, message string, writes *batch) {
	if pod.Unscheduled() == message {
		return
	}
	writes.add(func() error {
		if err := c.writer().ExplainGate(ctx, pod.Pod, message); err != nil {
			return fmt.Errorf("explaining the gate of pod %q: %w", pod.Name, err)
		}
		return nil
	})
}
