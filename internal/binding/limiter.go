package binding

import (
	"context"
	"time"

	"bulkhead.dev/bulkhead/internal/index"
	"bulkhead.dev/bulkhead/internal/keyedsem"
)

// The most binds that may be under way. The total keeps a backlog within the
// streams of one HTTP/2 connection: past them the client dials a connection
// for every request, and the Lease's renewal drowns with the rest. The other
// two keep a neighbour's bind from queueing behind that backlog.
const (
	bindsPerPolicy    = 12
	bindsPerNamespace = 24
	bindsInTotal      = 64
)

// admissionLength is how long a bind counts towards the limits, so that binds that
// hang cannot use them up.
const admissionLength = 2 * time.Second

// bindLimiter holds binding cycles back. The framework starts one for every
// pod, however many are under way.
type bindLimiter struct {
	levels []limitLevel
}

type limitLevel struct {
	permits *keyedsem.Semaphores[index.Key]
	keyOf   func(policy index.Key) index.Key
}

func newBindLimiter() *bindLimiter {
	return &bindLimiter{levels: []limitLevel{
		{keyedsem.New[index.Key](bindsPerPolicy), func(policy index.Key) index.Key { return policy }},
		{keyedsem.New[index.Key](bindsPerNamespace), func(policy index.Key) index.Key { return index.Key{Namespace: policy.Namespace} }},
		{keyedsem.New[index.Key](bindsInTotal), func(index.Key) index.Key { return index.Key{} }},
	}}
}

// admit waits for a place, which lasts until end is called, over is closed, or
// admissionLength has passed.
func (l *bindLimiter) admit(ctx context.Context, policy index.Key, over <-chan struct{}) (end func(), err error) {
	var releases []func()
	releaseAll := func() {
		for _, release := range releases {
			release()
		}
	}
	for _, level := range l.levels {
		release, err := level.permits.Acquire(ctx, level.keyOf(policy))
		if err != nil {
			releaseAll()
			return nil, err
		}
		releases = append(releases, release)
	}
	place, end := context.WithTimeout(context.WithoutCancel(ctx), admissionLength)
	go func() {
		defer releaseAll()
		select {
		case <-place.Done():
		case <-over:
		}
	}()
	return end, nil
}
