// Package controller does the leader's work outside the scheduling cycle:
// seed hand-over, adoption, gates, tolerations, claim annotations and status.
//
// The package is not a stable API.
package controller

import (
	"context"
	"errors"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/util/workqueue"
	"k8s.io/klog/v2"

	"bulkhead.dev/bulkhead/pkg/membership"
)

const (
	workersPerLoop = 4
	// writesPerSync and syncTimeout keep a huge or stuck policy from holding a
	// worker. Each write brings another sync.
	writesPerSync = 50
	syncTimeout   = 20 * time.Second
)

// Controller keeps every policy of an index in order.
type Controller struct {
	Index *membership.Index
	// Client must have a rate limit of its own, or repairs would slow binds.
	Client   kubernetes.Interface
	Dynamic  dynamic.Interface
	Reporter *Reporter
	// Activate sends waiting pods back to the scheduling queue.
	Activate func(klog.Logger, map[string]*corev1.Pod)

	pacer pacer
}

// loop syncs one concern of each policy that changes. Concerns have separate
// loops so that a hand-over never queues behind claim annotations.
type loop struct {
	name string
	// delay gathers a burst of changes into one sync.
	delay time.Duration
	// sync returns how long to wait before a sync that no change will bring, or 0.
	sync  func(context.Context, membership.Key) (time.Duration, error)
	queue workqueue.TypedRateLimitingInterface[membership.Key]
}

// Run works until the context ends. Only the leader may call it.
func (c *Controller) Run(ctx context.Context) {
	waker := &waker{index: c.Index, activate: c.Activate, resting: map[membership.Key]time.Time{}}
	loops := []*loop{
		{name: "seeds", delay: 50 * time.Millisecond, sync: c.syncSeeds},
		{name: "members", delay: 100 * time.Millisecond, sync: c.syncMembers},
		{name: "claims", delay: 100 * time.Millisecond, sync: c.syncRecords},
		{name: "wake", delay: 200 * time.Millisecond, sync: waker.sync},
		{name: "status", delay: time.Second, sync: c.syncStatus},
	}
	var workers sync.WaitGroup
	for _, l := range loops {
		l.queue = workqueue.NewTypedRateLimitingQueue(
			workqueue.NewTypedItemExponentialFailureRateLimiter[membership.Key](50*time.Millisecond, 10*time.Second))
		context.AfterFunc(ctx, l.queue.ShutDown)
		// A series that starts at zero lets rate() see the first failure.
		c.Reporter.syncErrors.WithLabelValues(l.name)
		for range workersPerLoop {
			workers.Go(func() {
				for c.work(ctx, l) {
				}
			})
		}
	}
	enqueue := func(key membership.Key) {
		for _, l := range loops {
			l.queue.AddAfter(key, l.delay)
		}
	}
	c.Index.Listen(enqueue)
	for _, key := range c.Index.Keys() {
		enqueue(key)
	}
	workers.Wait()
}

func (c *Controller) work(ctx context.Context, l *loop) bool {
	key, shutdown := l.queue.Get()
	if shutdown {
		return false
	}
	defer l.queue.Done(key)
	syncCtx, cancel := context.WithTimeout(ctx, syncTimeout)
	defer cancel()

	next, err := l.sync(syncCtx, key)
	if next > 0 {
		l.queue.AddAfter(key, next)
	}
	switch {
	case err == nil || ctx.Err() != nil:
		l.queue.Forget(key)
		return true
	case overtaken(err):
		klog.FromContext(ctx).V(4).Info("Sync was overtaken by a change", "loop", l.name, "policy", key, "err", err)
	default:
		klog.FromContext(ctx).Error(err, "Cannot sync policy", "loop", l.name, "policy", key)
		c.Reporter.syncErrors.WithLabelValues(l.name).Inc()
	}
	l.queue.AddRateLimited(key)
	return true
}

// overtaken reports whether an error comes of racing another writer.
func overtaken(err error) bool {
	return errors.Is(err, membership.ErrStale) || apierrors.IsConflict(err) || apierrors.IsNotFound(err)
}

// batch makes up to writesPerSync writes. One that fails stops no other.
type batch struct {
	done int
	errs []error
}

func (b *batch) do(write func() error) {
	if b.done >= writesPerSync {
		return
	}
	if err := write(); err != nil {
		b.errs = append(b.errs, err)
	} else {
		b.done++
	}
}

// err prefers a real failure to a lost race.
func (b *batch) err() error {
	var last error
	for _, last = range b.errs {
		if !overtaken(last) {
			break
		}
	}
	return last
}

func (c *Controller) syncSeeds(ctx context.Context, key membership.Key) (time.Duration, error) {
	if view := c.Index.View(key); view == nil {
		return 0, nil
	}
	return c.Index.SyncSeeds(ctx, c.Client, key, c.Reporter.SeedChanged)
}

func (c *Controller) syncRecords(ctx context.Context, key membership.Key) (time.Duration, error) {
	var writes batch
	for _, record := range c.Index.MissingRecords(key) {
		writes.do(func() error { return c.Index.WriteRecord(ctx, c.Client, record) })
	}
	return 0, writes.err()
}
