package controller

import (
	"context"
	"errors"
	"fmt"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/util/retry"
	"k8s.io/client-go/util/workqueue"
	"k8s.io/klog/v2"

	"bulkhead.dev/bulkhead/internal/apiwriter"
	"bulkhead.dev/bulkhead/internal/budget"
	"bulkhead.dev/bulkhead/internal/index"
)

// syncBudget keeps a policy's PodDisruptionBudget. It makes no request unless
// the cached objects call for a write.
func (c *Controller) syncBudget(ctx context.Context, key index.Key) (time.Duration, error) {
	view := c.index().Disruption(key)
	if view == nil || view.Policy.Spec.Disruption == nil {
		return 0, c.dropBudget(ctx, key, view)
	}
	timers, known := c.budgetTimers.get(key)
	if !known {
		timers = newBudgetTimers(c.TimerSpeedup)
		c.budgetTimers.set(key, timers)
	}
	cached := timers.decideCached(view)
	if cached.Write == nil {
		c.reportBudget(key, view, cached.Report)
		return timers.realTime(cached.RecheckAfter), nil
	}
	// A second group is down. To end passes is always safe, so it waits for no
	// list. The write brings another sync, and a failure is met again below.
	if cached.Status.Group == "" && len(budget.Passes(view.Owner, view.Budget)) > 0 {
		wrote, err := c.withdrawPasses(ctx, key, view)
		if wrote || apiwriter.IsStale(err) {
			return 0, err
		}
	}

	decision, err := c.reconcileBudget(ctx, key, view, timers)
	switch {
	case err == nil:
		c.reportBudget(key, view, decision.Report)
		return timers.realTime(decision.RecheckAfter), nil
	case !apiwriter.IsStale(err) && !errors.Is(err, context.Canceled):
		c.reportBudget(key, view, cached.NotWritten(view.Owner, view.Budget, err))
	}
	return 0, fmt.Errorf("keeping PodDisruptionBudget %s: %w", budget.Name(key.Name), err)
}

// reconcileBudget decides on live objects, in the order that package budget asks for.
func (c *Controller) reconcileBudget(ctx context.Context, key index.Key, view *index.DisruptionView,
	timers *budgetTimers) (decision budget.Decision, err error) {
	stored, err := c.writer().ReadBudget(ctx, key)
	if err != nil {
		return decision, err
	}
	seen := timers.observe(view.Owner, stored)
	live, err := c.writer().ReadWorkloads(ctx, key)
	if err != nil {
		return decision, err
	}
	decision = budget.Decide(seen, view.BudgetMembers(live), view.Budgets)
	if decision.Write == nil {
		return decision, nil
	}
	err = c.writer().WriteBudget(ctx, view.Policy, stored, decision.Write)
	if err == nil {
		klog.FromContext(ctx).V(4).Info("Wrote a budget", "policy", key, "minAvailable", decision.Write.Spec.MinAvailable,
			"group", decision.Status.Group, "down", decision.Status.Down, "passes", decision.Status.Passes)
	}
	return decision, err
}

func (c *Controller) reportBudget(key index.Key, view *index.DisruptionView, report budget.Report) {
	if set := view.BypassingSet(); set != "" {
		report = report.Bypassed(set)
	}
	report.Guarded.ObservedGeneration, report.Drainable.ObservedGeneration = view.Policy.Generation, view.Policy.Generation
	before := view.Policy.Status.Conditions
	if last := c.index().NoteBudgetReport(view.Policy, &report); last != nil {
		before = []metav1.Condition{last.Guarded, last.Drainable}
	}
	c.Reporter.announce(view.Policy.IsolationPolicy, before, report.Guarded)
	// The same cause is told once.
	if report.Drainable.Reason != report.Guarded.Reason {
		c.Reporter.announce(view.Policy.IsolationPolicy, before, report.Drainable)
	}
	c.Reporter.measureBudget(key, report)
}

// dropBudget deletes the budget of a policy that no longer asks for one. view is
// nil for a policy that is gone, whose budget the garbage collector deletes, and
// for one that cannot be read, whose budget stays as it is.
func (c *Controller) dropBudget(ctx context.Context, key index.Key, view *index.DisruptionView) error {
	if _, known := c.budgetTimers.get(key); known {
		c.budgetTimers.forget(key)
		c.Reporter.forgetBudget(key)
	}
	if view == nil {
		return nil
	}
	c.index().NoteBudgetReport(view.Policy, nil)
	if !budget.Controls(view.Owner, view.Budget) {
		return nil
	}
	return c.writer().DeleteBudget(ctx, view.Budget)
}

func (c *Controller) withdrawPasses(ctx context.Context, key index.Key, view *index.DisruptionView) (wrote bool, err error) {
	stored, err := c.writer().ReadBudget(ctx, key)
	next := budget.WithdrawPasses(view.Owner, stored)
	if err != nil || next == nil {
		return false, err
	}
	if err := c.writer().WriteBudget(ctx, view.Policy, stored, next); err != nil {
		return false, err
	}
	klog.FromContext(ctx).V(4).Info("Withdrew a budget's passes", "policy", key)
	return true, nil
}

const (
	// stepDownTimeout bounds how long a leader that is told to stop keeps its Lease.
	stepDownTimeout = 4 * time.Second
	stepDownWorkers = 8
)

// withdrawAllPasses is a leader's last act. With no leader, nobody would end a
// pass when a member of another group fails.
func (c *Controller) withdrawAllPasses(ctx context.Context) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), stepDownTimeout)
	defer cancel()
	keys := c.index().MayHavePasses()
	workqueue.ParallelizeUntil(ctx, stepDownWorkers, len(keys), func(i int) {
		view := c.index().Disruption(keys[i])
		if view == nil {
			return
		}
		err := retry.RetryOnConflict(retry.DefaultRetry, func() error {
			_, err := c.withdrawPasses(ctx, keys[i], view)
			return err
		})
		if err != nil {
			klog.FromContext(ctx).Error(err, "Cannot withdraw a budget's passes before stopping", "policy", keys[i])
		}
	})
}
