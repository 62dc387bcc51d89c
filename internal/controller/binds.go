package controller

import (
	"context"
	"time"

	"bulkhead.dev/bulkhead/internal/index"
)

// syncFailedBinds frees the places of binds that failed and did not commit.
func (c *Controller) syncFailedBinds(ctx context.Context, key index.Key) (time.Duration, error) {
	return c.core().Attempts().ConfirmFailedBinds(ctx, c.Client, key)
}
