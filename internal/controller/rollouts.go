package controller

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/klog/v2"

	"bulkhead.dev/bulkhead/internal/apiwriter"
	"bulkhead.dev/bulkhead/internal/budget"
	"bulkhead.dev/bulkhead/internal/index"
	"bulkhead.dev/bulkhead/internal/rollout"
	"bulkhead.dev/bulkhead/pkg/apis/v1alpha1"
)

// evictAgainAfter follows a 429. One from the budget brings a sync sooner, when
// the budget changes, but one from a busy API server does not.
const evictAgainAfter = 5 * time.Second

// rolloutMemory is what the rollout loop remembers of a policy.
type rolloutMemory struct {
	timers *budgetTimers
	// failure is why the last sync could not evict or delete a pod, or nil.
	failure error
}

// syncRollouts updates a policy's OnDelete StatefulSets. It makes no request
// unless the cached objects show a change.
func (c *Controller) syncRollouts(ctx context.Context, key index.Key) (time.Duration, error) {
	view := c.index().Disruption(key)
	memory, known := c.rollouts.get(key)
	switch {
	case view == nil || view.Policy.Spec.Rollout == nil || view.Policy.Spec.Disruption == nil:
		if known {
			c.rollouts.forget(key)
			c.Reporter.forgetRollouts(key)
		}
		return 0, nil
	case !known:
		memory = &rolloutMemory{timers: newBudgetTimers(c.TimerSpeedup)}
		c.rollouts.set(key, memory)
	}

	guard := memory.timers.decideCached(view)
	step := decideRollout(view, view.Cached, guard)
	if len(step.Evict)+len(step.Delete) > 0 || !equality.Semantic.DeepEqual(step.Status, view.Policy.Status.Rollouts) {
		live, err := c.writer().ReadWorkloads(ctx, key)
		if err != nil {
			return 0, err
		}
		step = decideRollout(view, live, guard)
	}
	if memory.failure != nil {
		step.RolledOut = rollout.Blocked(step.RolledOut, memory.failure)
	}
	c.Reporter.measureRollouts(key, view.Policy.Spec.Rollout.Paused, step)
	if err := c.storeRollouts(ctx, key, view, step); err != nil {
		return 0, err
	}

	refused, err := c.takeDown(ctx, key, step)
	memory.failure = nil
	if !apiwriter.IsStale(err) {
		memory.failure = err
	}
	if refused {
		return evictAgainAfter, err
	}
	return memory.timers.realTime(step.RecheckAfter), err
}

// decideRollout leaves out the evictions that the budget would refuse.
func decideRollout(view *index.DisruptionView, workloads index.Workloads, guard budget.Decision) rollout.Decision {
	in := view.RolloutInput(workloads)
	in.BudgetInForce, in.BudgetAtRestFor, in.Now = guard.InForce, guard.AtRestFor, time.Now()
	step := rollout.Decide(in)
	if len(step.Evict) > 0 {
		allowance := budget.AllowanceOf(view.Budget)
		step.Evict = slices.DeleteFunc(step.Evict, func(m rollout.Member) bool { return !allowance.Take(m.Name, m.State) })
	}
	return step
}

// storeRollouts writes the batch and its verdict together. It fails if the spec
// has changed since the decision, which may have paused the rollout.
func (c *Controller) storeRollouts(ctx context.Context, key index.Key, decided *index.DisruptionView, step rollout.Decision) error {
	var stale error
	step.RolledOut.ObservedGeneration = decided.Policy.Generation
	err := c.writer().StoreStatus(ctx, key, func(view *index.View, status *v1alpha1.IsolationPolicyStatus) {
		if view.Policy.UID != decided.Policy.UID || view.Policy.Generation != decided.Policy.Generation {
			stale = index.ErrStale
			return
		}
		status.Rollouts, status.Conditions = step.Status, slices.Clone(status.Conditions)
		meta.SetStatusCondition(&status.Conditions, step.RolledOut)
	})
	if err != nil || stale != nil {
		return errors.Join(err, stale)
	}
	c.Reporter.announce(decided.Policy.IsolationPolicy, decided.Policy.Status.Conditions, step.RolledOut)
	return nil
}

// takeDown evicts and deletes a step's pods, and reports whether an eviction met a 429.
func (c *Controller) takeDown(ctx context.Context, key index.Key, step rollout.Decision) (refused bool, err error) {
	var writes batch
	for _, m := range step.Delete {
		writes.add(func() error {
			if err := c.writer().DeleteAbandoned(ctx, key.Namespace, m); err != nil {
				return fmt.Errorf("deleting pod %q: %w", m.Name, err)
			}
			klog.FromContext(ctx).V(2).Info("Deleted a pod of an abandoned revision", "policy", key, "pod", m.Name)
			c.Reporter.abandonedDeleted(key, m)
			return nil
		})
	}
	for _, m := range step.Evict {
		writes.add(func() error {
			switch err := c.writer().Evict(ctx, key.Namespace, m); {
			case apierrors.IsTooManyRequests(err):
				refused = true
			case err != nil:
				return fmt.Errorf("evicting pod %q: %w", m.Name, err)
			default:
				klog.FromContext(ctx).V(2).Info("Evicted an outdated pod", "policy", key, "pod", m.Name, "group", m.Group)
				c.Reporter.evicted(key, m)
			}
			return nil
		})
	}
	err = writes.send()
	return refused, err
}
