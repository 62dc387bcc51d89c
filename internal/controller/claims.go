package controller

import (
	"context"
	"time"

	"bulkhead.dev/bulkhead/internal/index"
)

// syncRecords writes each member's group and readiness onto its claims, where
// they outlive the policy.
func (c *Controller) syncRecords(ctx context.Context, key index.Key) (time.Duration, error) {
	var writes batch
	for _, record := range c.index().DraftRecords(key) {
		writes.add(func() error { return c.writer().WriteRecord(ctx, record) })
	}
	return 0, writes.send()
}
