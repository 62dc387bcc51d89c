package chaos_test

import (
	"context"
	"testing"
	"time"

	"bulkhead.dev/bulkhead/test/cluster"
)

// watchdog bounds a wait by progress, and not by the amount of work. Its zero value is ready to poll.
type watchdog struct {
	deadline time.Time
	least    map[string]int
}

// note extends the wait if less of some work is left than ever before, so work that goes in circles does not.
func (d *watchdog) note(work string, left int) {
	if d.least == nil {
		d.least = map[string]int{}
	}
	if least, known := d.least[work]; !known || left < least {
		d.least[work] = left
		d.extendFrom(time.Now())
	}
}

func (d *watchdog) extendFrom(start time.Time) {
	if end := start.Add(cluster.Patience); end.After(d.deadline) {
		d.deadline = end
	}
}

func (d *watchdog) poll(ctx context.Context, check func(context.Context) error) error {
	for d.extendFrom(time.Now()); ; {
		err := cluster.Poll(ctx, time.Until(d.deadline), check)
		if err == nil || time.Until(d.deadline) < time.Second || ctx.Err() != nil {
			return err
		}
	}
}

func TestOnlyProgressExtendsTheWait(t *testing.T) {
	var d watchdog
	for i, step := range []struct {
		left    int
		extends bool
	}{{3, true}, {3, false}, {4, false}, {3, false}, {2, true}} {
		d.deadline = time.Time{}
		if d.note("work", step.left); d.deadline.IsZero() == step.extends {
			t.Errorf("step %d: the deadline is %v", i, d.deadline)
		}
	}
}
