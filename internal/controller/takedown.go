package controller

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/klog/v2"

	"bulkhead.dev/bulkhead/internal/disruption"
	"bulkhead.dev/bulkhead/internal/facts"
	"bulkhead.dev/bulkhead/internal/index"
)

// takeDown deletes and evicts a step's pods. It looks again before each, because
// a batch takes time, and a member may fail or the rollout be paused meanwhile.
func (c *Controller) takeDown(ctx context.Context, s *step) (next time.Duration, err error) {
	key, logger := s.snapshot.Key, klog.FromContext(ctx).V(2)
	var writes batch
	for _, deletion := range s.Delete {
		writes.add(func() error {
			pod := deletion.Pod
			if !c.stillGoes(key, pod) {
				return nil
			}
			if err := c.writer().DeletePod(ctx, pod.Pod); err != nil {
				return fmt.Errorf("deleting pod %q: %w", pod.Name, err)
			}
			logger.Info("Deleted an outdated pod", "policy", key, "pod", pod.Name, "reason", deletion.Why)
			c.Reporter.deleted(key, deletion)
			return nil
		})
	}
	for _, pod := range s.Evict {
		writes.add(func() error {
			if !c.stillGoes(key, pod) {
				return nil
			}
			switch err := c.writer().Evict(ctx, pod.Pod); {
			case apierrors.IsTooManyRequests(err):
				next = evictAgainAfter
			case err != nil:
				return fmt.Errorf("evicting pod %q: %w", pod.Name, err)
			default:
				logger.Info("Evicted an outdated pod", "policy", key, "pod", pod.Name, "group", pod.Group)
				c.Reporter.evicted(key, pod)
			}
			return nil
		})
	}
	again, err := writes.send()
	return cmp.Or(again, next), err
}

// stillGoes asks the cache. If that is only behind, its next change brings another sync.
func (c *Controller) stillGoes(key index.Key, pod *facts.Pod) bool {
	now := c.decideCached(key)
	return now != nil && (slices.ContainsFunc(now.Evict, func(other *facts.Pod) bool { return other.UID == pod.UID }) ||
		slices.ContainsFunc(now.Delete, func(other disruption.Deletion) bool { return other.Pod.UID == pod.UID }))
}
