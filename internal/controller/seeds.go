package controller

import (
	"context"
	"time"

	"bulkhead.dev/bulkhead/internal/index"
)

// syncSeeds marks and unmarks running members.
func (c *Controller) syncSeeds(ctx context.Context, key index.Key) (time.Duration, error) {
	return c.core().Seeder().Sync(ctx, c.writer(), key, c.Reporter.SeedChanged)
}
