package controller

import (
	"context"
	"fmt"
	"time"

	"k8s.io/klog/v2"

	"bulkhead.dev/bulkhead/internal/facts"
	"bulkhead.dev/bulkhead/internal/index"
	"bulkhead.dev/bulkhead/internal/placement"
)

// syncGates lifts the gate of each member that has its group, and tells the
// others why theirs stays.
func (c *Controller) syncGates(ctx context.Context, key index.Key) (time.Duration, error) {
	gated := func(m *placement.Member) bool { return m.Pending() && m.Pod.Gated }
	plan, _, err := c.storedMembers(ctx, key, gated)
	if err != nil {
		return 0, err
	}
	var writes batch
	if plan != nil {
		for _, m := range plan.Members {
			if gated(m) {
				c.ungate(ctx, key, plan, m, &writes)
			}
		}
	} else if view := c.index().View(key); view != nil {
		for _, pod := range view.Unplanned {
			if pod.Gated && !pod.Terminating() {
				c.explainGate(ctx, pod, index.Explain(key, view.Problem), &writes)
			}
		}
	}
	return 0, writes.send()
}

func (c *Controller) ungate(ctx context.Context, key index.Key, plan *placement.Plan, m *placement.Member, writes *batch) {
	pod, wait := plan.Ungate(m)
	if wait == "" {
		wait = c.index().Profile(pod).Refusal(plan.MissingTolerations(m.Pod.Pod))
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
