package controller

import (
	"cmp"
	"context"
	"time"

	policyv1 "k8s.io/api/policy/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/client-go/util/retry"
	"k8s.io/client-go/util/workqueue"
	"k8s.io/klog/v2"

	"bulkhead.dev/bulkhead/internal/apiwriter"
	"bulkhead.dev/bulkhead/internal/disruption"
	"bulkhead.dev/bulkhead/internal/index"
)

const (
	// stepDownTimeout bounds how long a leader that is told to stop keeps its Lease.
	stepDownTimeout = 4 * time.Second
	stepDownWorkers = 8
)

// syncPasses ends the passes that have become unsafe. That is always right, so it reads
// nothing live. As a loop of its own, it waits only behind the end of other passes.
func (c *Controller) syncPasses(ctx context.Context, key index.Key) (time.Duration, error) {
	if policy, budget := c.Index.Budget(key); policy == nil || len(disruption.Passes(disruption.Owner{IsolationPolicy: policy.IsolationPolicy}, budget)) == 0 {
		return 0, nil
	}
	s := c.decideCached(key)
	if s == nil {
		return 0, nil
	}
	return until(s.Recheck), withdrawUnsafe(ctx, c.Writer.Using(c.PassClient), s)
}

func withdrawUnsafe(ctx context.Context, writer *apiwriter.Writer, s *step) error {
	if len(s.Withdraw) == 0 {
		return nil
	}
	return withdraw(ctx, writer, s.owner, s.budget, func(*policyv1.PodDisruptionBudget) []string { return s.Withdraw })
}

// withdraw ends some members' passes in one request, unless stored is out of date.
// It only adds names to the budget, so the bind gate need not know.
func withdraw(ctx context.Context, writer *apiwriter.Writer, owner disruption.Owner, stored *policyv1.PodDisruptionBudget,
	members func(*policyv1.PodDisruptionBudget) []string) error {
	return retry.RetryOnConflict(retry.DefaultRetry, func() (readErr error) {
		next := disruption.Withdraw(owner, stored, members(stored))
		if next == nil {
			return nil
		}
		_, err := writer.WriteBudget(ctx, next)
		if apierrors.IsConflict(err) {
			stored, readErr = writer.ReadBudget(ctx, index.Key{Namespace: owner.Namespace, Name: owner.Name})
		}
		return cmp.Or(readErr, err)
	})
}

// withdrawAllPasses is a leader's last act. With no leader, nobody would end a
// pass when a member of another group fails.
func (c *Controller) withdrawAllPasses(ctx context.Context) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), stepDownTimeout)
	defer cancel()
	keys := c.Index.Keys()
	workqueue.ParallelizeUntil(ctx, stepDownWorkers, len(keys), func(i int) {
		if err := c.withdrawAllOf(ctx, keys[i]); err != nil {
			klog.FromContext(ctx).Error(err, "Cannot withdraw a budget's passes before stopping", "policy", keys[i])
		}
	})
}

func (c *Controller) withdrawAllOf(ctx context.Context, key index.Key) error {
	policy, budget := c.Index.Budget(key)
	if policy == nil {
		return nil
	}
	owner, unsure := c.Attempts.Gate.Owner(policy)
	passes := func(stored *policyv1.PodDisruptionBudget) []string { return disruption.Passes(owner, stored) }
	if !unsure && len(passes(budget)) == 0 {
		return nil
	}
	return withdraw(ctx, c.Writer.Using(c.PassClient), owner, budget, passes)
}
