package controller

import (
	"context"
	"time"

	"bulkhead.dev/bulkhead/internal/index"
)

// syncCosts keeps the deletion costs of a policy's Deployment pods.
func (c *Controller) syncCosts(ctx context.Context, key index.Key) (time.Duration, error) {
	var writes batch
	for _, change := range c.index().DraftCosts(key) {
		writes.add(func() error { return c.writer().WriteCost(ctx, change) })
	}
	return 0, writes.send()
}
