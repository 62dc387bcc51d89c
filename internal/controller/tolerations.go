package controller

import (
	"context"
	"fmt"

	"bulkhead.dev/bulkhead/internal/placement"
)

// tolerate adds nodePlacement's tolerations to a member that awaits a node, if
// its profile allows the keys. A gated pod gets them with its group.
func (c *Controller) tolerate(ctx context.Context, plan *placement.Plan, m *placement.Member, writes *batch) {
	missing := plan.MissingTolerations(m.Pod.Pod)
	if len(missing) == 0 || c.Index.Profile(m.Pod.Pod).Refusal(missing) != "" {
		return
	}
	writes.add(func() error {
		if err := c.writer().Tolerate(ctx, m.Pod.Pod, missing); err != nil {
			return fmt.Errorf("adding tolerations to pod %q: %w", m.Name, err)
		}
		return nil
	})
}
