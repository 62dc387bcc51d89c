package cluster

import (
	"context"
	"errors"
	"fmt"
	"time"
)

type permanentError struct{ error }

// Permanent marks an error that [Poll] should return without trying again.
func Permanent(err error) error { return permanentError{err} }

// Poll calls check until it returns nil. When time runs out it returns the
// last error, which says what was still wrong.
func Poll(ctx context.Context, timeout time.Duration, check func(context.Context) error) error {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	start := time.Now()
	var last error
	for pause := 20 * time.Millisecond; ; pause = min(2*pause, 250*time.Millisecond) {
		err := check(ctx)
		if err == nil {
			return nil
		}
		if permanent, ok := errors.AsType[permanentError](err); ok {
			return permanent.error
		}
		// A check that the deadline cut short says less than the one before.
		if last == nil || ctx.Err() == nil {
			last = err
		}
		select {
		case <-ctx.Done():
			return fmt.Errorf("after %s: %w", time.Since(start).Round(time.Millisecond), last)
		case <-time.After(pause):
		}
	}
}
