package controller

import (
	"context"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"

	"bulkhead.dev/bulkhead/internal/index"
)

// resyncAfter is the least time between two resyncs of a policy. The most is
// half as much again, so that policies spread out.
const resyncAfter = 3 * time.Minute

// syncResync has each policy planned afresh now and then, so that a change
// that the index failed to notice heals. It makes no request.
func (c *Controller) syncResync(_ context.Context, key index.Key) (time.Duration, error) {
	due, scheduled := c.resyncs.get(key)
	if left := time.Until(due); left > 0 {
		return left, nil
	}
	if scheduled && !c.index().Resync(key) {
		c.resyncs.forget(key)
		return 0, nil
	}
	next := wait.Jitter(resyncAfter, 0.5)
	c.resyncs.set(key, time.Now().Add(next))
	return next, nil
}
