package controller

import (
	"context"
	"errors"
	"fmt"

	policyv1 "k8s.io/api/policy/v1"
	"k8s.io/klog/v2"

	"bulkhead.dev/bulkhead/internal/apiwriter"
	"bulkhead.dev/bulkhead/internal/disruption"
	"bulkhead.dev/bulkhead/internal/index"
)

func (c *Controller) writeBudget(ctx context.Context, owner disruption.Owner, stored, next *policyv1.PodDisruptionBudget) error {
	key := index.Key{Namespace: owner.Namespace, Name: owner.Name}
	err := c.Attempts.Gate.Write(key, stored, next, func() (bool, error) { return c.writer().WriteBudget(ctx, next) })
	if err == nil {
		klog.FromContext(ctx).V(4).Info("Wrote a budget", "policy", key, "minAvailable", next.Spec.MinAvailable, "passes", disruption.Passes(owner, next))
	}
	return err
}

// noteUnwritten tells of a cached step that could not be carried out.
func (c *Controller) noteUnwritten(ctx context.Context, cached *step, err error) error {
	if !apiwriter.IsStale(err) && !errors.Is(ctx.Err(), context.Canceled) {
		if cached.Write != nil {
			cached.Report.NotWritten(cached.owner, cached.budget, err)
		}
		if cached.Record {
			// Only live objects may advance the record.
			cached.Report.Rollouts, cached.Report.Operation = cached.owner.Status.Rollouts, cached.owner.Status.Operation
		}
		c.publish(ctx, cached, err)
	}
	return fmt.Errorf("keeping PodDisruptionBudget %s: %w", disruption.Name(cached.owner.Name), err)
}

// dropBudget deletes the budget of a policy that no longer asks for one. That of
// a policy that is gone is left to the garbage collector, and that of one that
// cannot be read stays as it is.
func (c *Controller) dropBudget(ctx context.Context, key index.Key) error {
	if _, known := c.guards.Get(key); known {
		c.guards.Forget(key)
		c.Reporter.forgetGuard(key)
	}
	c.Attempts.Gate.Forget(key)
	policy, budget := c.Index.Budget(key)
	unasked := policy != nil && policy.Invalid == nil && policy.Spec.Disruption == nil
	if !unasked || !disruption.Controls(disruption.Owner{IsolationPolicy: policy.IsolationPolicy}, budget) {
		return nil
	}
	return c.writer().DeleteBudget(ctx, budget)
}
