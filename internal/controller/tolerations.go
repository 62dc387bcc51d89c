package controller

import (
	"context"
	"fmt"
	"time"

	"bulkhead.dev/bulkhead/internal/index"
)

// syncTolerations adds nodePlacement's tolerations to the members that await a
// node, if their profile allows the keys. A gated pod gets them with its group.
func (c *Controller) syncTolerations(ctx context.Context, key index.Key) (time.Duration, error) {
	view := c.index().View(key)
	if view == nil || view.Plan == nil || len(view.Plan.Tolerations) == 0 {
		return 0, nil
	}
	var writes batch
	for _, m := range view.Plan.Members {
		if !m.Pending() || m.Pod.Gated {
			continue
		}
		missing := view.Plan.MissingTolerations(m.Pod.Pod)
		if len(missing) == 0 || c.index().Profile(m.Pod.Pod).Refusal(missing) != "" {
			continue
		}
		writes.add(func() error {
			if err := c.writer().Tolerate(ctx, m.Pod.Pod, missing); err != nil {
				return fmt.Errorf("adding tolerations to pod %q: %w", m.Name, err)
			}
			return nil
		})
	}
	return 0, writes.send()
}
