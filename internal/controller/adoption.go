package controller

import (
	"context"
	"fmt"
	"time"

	"k8s.io/klog/v2"

	"bulkhead.dev/bulkhead/internal/index"
	"bulkhead.dev/bulkhead/internal/placement"
)

// syncAdoption labels the running members that have no group label: pods that
// joined the policy while they ran, and pods whose Binding's labels were dropped.
func (c *Controller) syncAdoption(ctx context.Context, key index.Key) (time.Duration, error) {
	unlabelled := func(m *placement.Member) bool { return m.Enrolled && m.Bound() && m.Pod.Group == "" }
	plan, members, err := c.storedMembers(ctx, key, unlabelled)
	if err != nil {
		return 0, err
	}
	var writes batch
	for _, m := range members {
		writes.add(func() error { return c.adopt(ctx, plan, m) })
	}
	return 0, writes.send()
}

func (c *Controller) adopt(ctx context.Context, plan *placement.Plan, m *placement.Member) error {
	repaired, err := c.core().Attempts().LabelRunning(ctx, c.Client, plan, m)
	if err != nil {
		return fmt.Errorf("adopting pod %q: %w", m.Name, err)
	}
	if logger := klog.FromContext(ctx).V(4); logger.Enabled() {
		logger.Info("Adopted a running pod", "pod", klog.KObj(m.Pod), "group", m.Group, "reason", plan.WhyGroup(m))
	}
	c.Reporter.adopted(m, repaired)
	return nil
}
