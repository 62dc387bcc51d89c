package controller

import (
	"context"
	"time"

	"bulkhead.dev/bulkhead/internal/index"
)

// syncExpiry drops the roster entries of members that have gone for good. The
// status loop stores the result.
func (c *Controller) syncExpiry(_ context.Context, key index.Key) (time.Duration, error) {
	return c.index().ExpireEntries(key), nil
}
