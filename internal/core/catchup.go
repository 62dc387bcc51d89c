package core

import (
	"context"
	"fmt"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/klog/v2"

	"bulkhead.dev/bulkhead/internal/index"
	"bulkhead.dev/bulkhead/pkg/apis/v1alpha1"
)

const (
	catchUpPoll  = 20 * time.Millisecond
	catchUpRetry = 500 * time.Millisecond
	// catchUpPatience bounds the wait for one version, which a relist may skip.
	catchUpPatience = 10 * time.Second
)

// CatchUp returns once the index holds everything that an earlier leader
// wrote, and leads. It fails only if the context ends.
func (c *Core) CatchUp(ctx context.Context) error {
	synced := func(context.Context) (bool, error) { return c.Index.HasSynced(), nil }
	if err := wait.PollUntilContextCancel(ctx, catchUpPoll, true, synced); err != nil {
		return err
	}
	inCore := corev1.SchemeGroupVersion.WithResource
	for resource, options := range map[schema.GroupVersionResource]metav1.ListOptions{
		v1alpha1.Resource(): {},
		appsv1.SchemeGroupVersion.WithResource("statefulsets"):           {},
		policyv1.SchemeGroupVersion.WithResource("poddisruptionbudgets"): {},
		inCore("persistentvolumeclaims"):                                 {},
		inCore("persistentvolumes"):                                      {},
		// The scheduler's informer never shows a finished pod.
		inCore("pods"): {LabelSelector: v1alpha1.LabelPolicy, FieldSelector: index.Unfinished},
	} {
		err := wait.PollUntilContextCancel(ctx, catchUpRetry, true, func(ctx context.Context) (bool, error) {
			err := c.catchUpWith(ctx, resource, options)
			if err != nil {
				klog.FromContext(ctx).Error(err, "Cannot catch up with the API server yet", "resource", resource.Resource)
			}
			return err == nil, nil
		})
		if err != nil {
			return err
		}
	}
	c.Index.Lead()
	return nil
}

func (c *Core) catchUpWith(ctx context.Context, resource schema.GroupVersionResource, options metav1.ListOptions) error {
	list, err := c.metadata.Resource(resource).List(ctx, options)
	if apierrors.IsNotFound(err) && resource == v1alpha1.Resource() {
		// The CRD is gone, and every policy with it.
		return nil
	}
	if err != nil {
		return err
	}
	// The list's own version may belong to no event that a handler will get.
	versions := make([]string, len(list.Items))
	for i := range list.Items {
		versions[i] = list.Items[i].ResourceVersion
	}
	seen := func(context.Context) (bool, error) { return c.Index.HasSeen(resource, versions), nil }
	if err := wait.PollUntilContextTimeout(ctx, catchUpPoll, catchUpPatience, true, seen); err != nil {
		return fmt.Errorf("waiting for the informer to reach version %s: %w", list.ResourceVersion, err)
	}
	return nil
}
