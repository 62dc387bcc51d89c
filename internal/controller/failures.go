package controller

import (
	"context"
	"fmt"
	"time"

	"bulkhead.dev/bulkhead/internal/apiwriter"
	"bulkhead.dev/bulkhead/internal/index"
)

const (
	// failuresBeforeReport keeps one hiccup of the API server out of the status.
	failuresBeforeReport = 3
	maxFailureLength     = 512
)

type syncFunc = func(context.Context, index.Key) (time.Duration, error)

// reporting has a sync's lasting failure shown to the policy's users, who
// cannot read the scheduler's log.
func (c *Controller) reporting(concern string, sync syncFunc) syncFunc {
	var inARow index.ByPolicy[int]
	return func(ctx context.Context, key index.Key) (time.Duration, error) {
		next, err := sync(ctx, key)
		switch n, _ := inARow.Get(key); {
		case err == nil && n > 0:
			inARow.Forget(key)
			c.Index.NoteFailure(key, concern, "")
		case err == nil || apiwriter.IsStale(err):
		case n+1 < failuresBeforeReport:
			inARow.Set(key, n+1)
		default:
			c.Index.NoteFailure(key, concern, fmt.Sprintf("%.*s", maxFailureLength, err))
		}
		return next, err
	}
}
