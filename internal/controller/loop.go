package controller

import (
	"context"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"k8s.io/client-go/util/workqueue"
	"k8s.io/klog/v2"

	"bulkhead.dev/bulkhead/internal/apiwriter"
	"bulkhead.dev/bulkhead/internal/index"
	"bulkhead.dev/bulkhead/internal/keyedsem"
)

const (
	// syncsPerNamespace is a loop's only limit. A fixed pool of workers could
	// be used up by one namespace whose webhook hangs.
	syncsPerNamespace = 4
	syncTimeout       = 40 * time.Second
	// racesBeforeError is how many races in a row a sync may lose. More means
	// that the index is wrong, or that another writer is fighting it.
	racesBeforeError = 5
)

// loop syncs one concern of each policy that changes.
type loop struct {
	name string
	// delay is how long after a change the sync runs.
	delay   time.Duration
	wakesOn index.Change
	// spacing, if it is set, returns the least time from one sync of a policy to its next.
	spacing func(index.Key) time.Duration
	// sync returns how long to wait before a sync that no change will bring, or 0.
	sync func(context.Context, index.Key) (time.Duration, error)

	queue  workqueue.TypedRateLimitingInterface[index.Key]
	errors prometheus.Counter
}

// start runs the loop until the context ends.
func (l *loop) start(ctx context.Context, running *sync.WaitGroup, errors prometheus.Counter) {
	backOff := workqueue.NewTypedItemExponentialFailureRateLimiter[index.Key](50*time.Millisecond, 10*time.Second)
	l.queue = workqueue.NewTypedRateLimitingQueueWithConfig(backOff,
		workqueue.TypedRateLimitingQueueConfig[index.Key]{Name: "bulkhead_" + l.name})
	l.errors = errors
	context.AfterFunc(ctx, l.queue.ShutDown)

	namespaces := keyedsem.New[string](syncsPerNamespace)
	running.Go(func() {
		for {
			// The queue hands a policy out only once at a time.
			key, shutDown := l.queue.Get()
			if shutDown {
				return
			}
			running.Go(func() {
				defer l.queue.Done(key)
				if release, err := namespaces.Acquire(ctx, key.Namespace); err == nil {
					next := l.process(ctx, key)
					// A sync that has writes left over goes on.
					if release(); next != atOnce {
						l.rest(ctx, key)
					}
				}
			})
		}
	})
}

func (l *loop) rest(ctx context.Context, key index.Key) {
	if l.spacing == nil {
		return
	}
	select {
	case <-ctx.Done():
	case <-time.After(l.spacing(key)):
	}
}

func (l *loop) process(ctx context.Context, key index.Key) (next time.Duration) {
	syncCtx, cancel := context.WithTimeout(ctx, syncTimeout)
	defer cancel()
	next, err := l.sync(syncCtx, key)
	if next > 0 {
		l.queue.AddAfter(key, next)
	}
	switch {
	case err == nil || ctx.Err() != nil:
		l.queue.Forget(key)
		return next
	case apiwriter.IsStale(err) && l.queue.NumRequeues(key) < racesBeforeError:
		klog.FromContext(ctx).V(4).Info("Sync lost a race with another change", "loop", l.name, "policy", key, "err", err)
	default:
		klog.FromContext(ctx).Error(err, "Cannot sync policy", "loop", l.name, "policy", key)
		l.errors.Inc()
	}
	l.queue.AddRateLimited(key)
	return next
}

// until returns what a sync returns in order to run again at a moment, which may be zero for never.
func until(moment time.Time) time.Duration {
	if moment.IsZero() {
		return 0
	}
	return max(time.Until(moment), time.Millisecond)
}
