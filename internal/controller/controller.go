// Package controller does the leader's work outside the scheduling cycle. Each
// loop has a queue of its own, so that a hand-over never waits behind claim
// annotations, and is woken only by the kinds of change that concern it.
package controller

import (
	"context"
	"slices"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/klog/v2"

	"bulkhead.dev/bulkhead/internal/apiwriter"
	"bulkhead.dev/bulkhead/internal/core"
	"bulkhead.dev/bulkhead/internal/disruption"
	"bulkhead.dev/bulkhead/internal/index"
	"bulkhead.dev/bulkhead/pkg/apis/v1alpha1"
)

// Controller keeps every policy of an index in order.
type Controller struct {
	*core.Core
	// Client must have a rate limit of its own, or repairs would slow binds.
	Client kubernetes.Interface
	// PassClient must have another, because the end of a pass must not wait for repairs.
	PassClient kubernetes.Interface
	Reporter   *Reporter
	// Lease is nil without leader election.
	Lease *v1alpha1.LeaseReference
	// Activate sends waiting pods back to the scheduling queue.
	Activate func(klog.Logger, map[string]*corev1.Pod)

	// guards and seedsBlocked are what two loops have found, for the status.
	guards       index.ByPolicy[guard]
	seedsBlocked index.ByPolicy[string]

	hosts       disruption.Hosts
	statusPacer pacer
	upkeeps     index.ByPolicy[upkeep]
	wakePauses  index.ByPolicy[time.Time]
}

func (c *Controller) writer() *apiwriter.Writer { return c.Writer.Using(c.Client) }

// How long after a change a loop runs. That turns a burst into one sync, and
// loops that have the same delay share one plan.
const (
	atOnce = 50 * time.Millisecond
	soon   = 150 * time.Millisecond
	later  = time.Second
)

// spacingPerPod spaces a busy policy's syncs by its size. Each looks at every
// member, so the cost of a pod would otherwise grow with that size.
const spacingPerPod = 500 * time.Microsecond

func (c *Controller) spacing(key index.Key) time.Duration {
	return time.Duration(min(c.Index.CountPods(key), v1alpha1.MaxLastingMembers)) * spacingPerPod
}

// spacingInTurn is zero unless a late sync is safe: passes are out, so the budget is closed, and no scale-in is allowed.
func (c *Controller) spacingInTurn(key index.Key) time.Duration {
	g, _ := c.guards.Get(key)
	if status := g.report.Status; len(status.Passes) == 0 || slices.ContainsFunc(status.Floors, func(f v1alpha1.Floor) bool { return len(f.Spare) > 0 }) {
		return 0
	}
	return c.spacing(key)
}

func (c *Controller) loops() []*loop {
	const members = index.PlanChanged | index.PodStatusChanged | index.StatusChanged
	const budgets = members | index.BudgetsChanged | index.ChecksChanged | index.NeighboursChanged
	return []*loop{
		// It goes first and has no spacing, because it must keep up with evictions.
		{name: "passes", delay: atOnce / 2, wakesOn: budgets, sync: c.syncPasses},
		{name: "disruption", delay: atOnce, spacing: c.spacingInTurn, wakesOn: budgets, sync: c.syncDisruption},
		{name: "hosts", delay: atOnce, spacing: c.spacing, wakesOn: index.PlanChanged | index.PodStatusChanged, sync: c.syncHosts},
		{name: "seeds", delay: atOnce, spacing: c.spacing, wakesOn: members, sync: c.reporting("seeds", c.syncSeeds)},
		{name: "members", delay: atOnce, spacing: c.spacing, wakesOn: index.PlanChanged, sync: c.reporting("members", c.syncMembers)},
		{name: "records", delay: soon, spacing: c.spacing, wakesOn: members &^ index.NodesChanged, sync: c.reporting("records", c.syncRecords)},
		{name: "wake", delay: soon, wakesOn: members | index.AttemptFailed, sync: c.syncWaiting},
		{name: "binds", delay: soon, wakesOn: index.AttemptFailed, sync: c.syncFailedBinds},
		{name: "status", delay: later, wakesOn: members | index.FindingsChanged, sync: c.syncStatus},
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
	changes := newInbox()
	c.Index.OnChange(changes.add)
	for _, key := range c.Index.Keys() {
		// Before any decision, which would otherwise open a budget that a neighbour holds.
		c.trackHosts(key)
		changes.add(key, index.Everything)
	}
	for ctx.Err() == nil {
		for key, change := range changes.take(ctx) {
			for _, l := range loops {
				if change&l.wakesOn != 0 {
					l.queue.AddAfter(key, l.delay)
				}
			}
		}
	}
}

// syncFailedBinds frees the places of binds that failed and did not commit.
func (c *Controller) syncFailedBinds(ctx context.Context, key index.Key) (time.Duration, error) {
	return c.Attempts.ConfirmFailedBinds(ctx, c.Client, key)
}
