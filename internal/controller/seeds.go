package controller

import (
	"context"
	"time"

	"bulkhead.dev/bulkhead/internal/index"
)

// syncSeeds marks and unmarks running members.
func (c *Controller) syncSeeds(ctx context.Context, key index.Key) (time.Duration, error) {
	decision, err := c.Seeder.Sync(ctx, c.writer(), key, c.Reporter.SeedChanged)
	if before, _ := c.seedsBlocked.Get(key); before != decision.Blocked {
		c.seedsBlocked.Forget(key)
		if decision.Blocked != "" {
			c.seedsBlocked.Set(key, decision.Blocked)
		}
		c.Index.Announce(key, index.FindingsChanged)
	}
	return until(decision.Recheck), err
}
