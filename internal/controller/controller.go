// Package controller does the leader's work outside the scheduling cycle. Each
// concern is a loop with a file and a queue of its own, so that a hand-over
// never waits behind claim annotations.
package controller

import (
	"context"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/util/workqueue"
	"k8s.io/klog/v2"

	"bulkhead.dev/bulkhead/internal/apiwriter"
	"bulkhead.dev/bulkhead/internal/core"
	"bulkhead.dev/bulkhead/internal/index"
)

// gatherFor turns a burst of changes to a policy into one sync of each loop.
const gatherFor = 50 * time.Millisecond

// Controller keeps every policy of an index in order.
type Controller struct {
	Core *core.Core
	// Client must have a rate limit of its own, or repairs would slow binds.
	Client   kubernetes.Interface
	Reporter *Reporter
	// Activate sends waiting pods back to the scheduling queue.
	Activate func(klog.Logger, map[string]*corev1.Pod)
	// TimerSpeedup has the timers of budgets and rollouts run so many times
	// faster. It is for tests: above 1, evictions can take two groups down.
	TimerSpeedup int

	statusPacer pacer
	wakePauses  byPolicy[time.Time]
	resyncs     byPolicy[time.Time]

	budgetTimers byPolicy[*budgetTimers]
	rollouts     byPolicy[*rolloutMemory]
}

func (c *Controller) core() *core.Core          { return c.Core }
func (c *Controller) index() *index.Index       { return c.core().Index() }
func (c *Controller) writer() *apiwriter.Writer { return c.core().Writer(c.Client) }

// loops that have the same delay run together, and so share one plan.
func (c *Controller) loops() []*loop {
	const soon, later = 100 * time.Millisecond, time.Second
	return []*loop{
		{name: "seeds", sync: c.reporting("seeds", c.syncSeeds)},
		{name: "members", sync: c.syncRoster},
		{name: "budget", urgent: true, sync: c.syncBudget},
		{name: "adoption", delay: soon, sync: c.reporting("adoption", c.syncAdoption)},
		{name: "gates", delay: soon, sync: c.reporting("gates", c.syncGates)},
		{name: "tolerations", delay: soon, sync: c.reporting("tolerations", c.syncTolerations)},
		{name: "defaults", delay: soon, sync: c.reporting("defaults", c.syncDefault)},
		{name: "binds", delay: soon, sync: c.syncFailedBinds},
		{name: "claims", delay: soon, sync: c.reporting("claims", c.syncRecords)},
		{name: "costs", delay: soon, sync: c.reporting("costs", c.syncCosts)},
		{name: "wake", delay: soon, sync: c.syncWaiting},
		{name: "status", delay: later, sync: c.syncStatus},
		{name: "rollouts", delay: later, sync: c.syncRollouts},
		{name: "expiry", delay: later, sync: c.syncExpiry},
		{name: "resync", delay: later, sync: c.syncResync},
	}
}

// Run works until the context ends, and then withdraws every budget's passes.
// Only the leader may call it.
func (c *Controller) Run(ctx context.Context) {
	var running sync.WaitGroup
	defer c.withdrawAllPasses(ctx)
	defer running.Wait()
	loops := c.loops()
	for _, l := range loops {
		l.start(ctx, &running, c.Reporter.syncErrors.WithLabelValues(l.name))
	}

	// The index calls under its lock, so it feeds one queue and not each loop's.
	changed := workqueue.NewTypedDelayingQueueWithConfig(workqueue.TypedDelayingQueueConfig[index.Key]{Name: "bulkhead_changes"})
	context.AfterFunc(ctx, changed.ShutDown)
	c.index().OnChange(func(key index.Key) { changed.AddAfter(key, gatherFor) })
	for _, key := range c.index().Keys() {
		changed.Add(key)
	}
	rounds := spacer{}
	for {
		key, shutDown := changed.Get()
		if shutDown {
			return
		}
		wait := rounds.wait(key, c.index().Size(key), time.Now())
		for _, l := range loops {
			if l.urgent {
				l.queue.AddAfter(key, l.delay)
			} else {
				l.queue.AddAfter(key, l.delay+wait)
			}
		}
		changed.Done(key)
	}
}
