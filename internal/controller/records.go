package controller

import (
	"context"
	"time"

	corev1 "k8s.io/api/core/v1"

	"bulkhead.dev/bulkhead/internal/index"
	"bulkhead.dev/bulkhead/internal/scalein"
)

// syncRecords annotates members' claims, where their groups and readiness outlive
// the policy, and keeps the deletion costs of its Deployments' pods.
func (c *Controller) syncRecords(ctx context.Context, key index.Key) (time.Duration, error) {
	snapshot := c.Index.Deal(key)
	if !snapshot.Planned() {
		return 0, nil
	}
	var writes batch
	podNamed := func(name string) *corev1.Pod { return c.Index.Pod(key.Namespace, name) }
	for _, record := range snapshot.Seeds(time.Now()).Records(podNamed) {
		writes.add(func() error {
			if record.Pod != nil {
				return c.writer().AnnotatePod(ctx, record.Pod, record.Annotations)
			}
			return c.writer().AnnotateClaim(ctx, record.Claim, record.Annotations)
		})
	}
	for _, change := range scalein.Changes(snapshot.Plan) {
		writes.add(func() error { return c.writer().AnnotatePod(ctx, change.Pod, change.Annotations) })
	}
	return writes.send()
}
