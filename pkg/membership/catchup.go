package membership

import (
	"context"
	"fmt"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/klog/v2"

	"bulkhead.dev/bulkhead/pkg/apis/v1alpha1"
)

const (
	catchUpPoll = 10 * time.Millisecond
	// catchUpPatience bounds the wait for one version, which a relist may skip.
	catchUpPatience = 10 * time.Second
)

// CatchUp returns once the index holds everything that an earlier leader
// wrote. It fails only if the context ends.
func (x *Index) CatchUp(ctx context.Context) error {
	for _, synced := range x.synced {
		if err := wait.PollUntilContextCancel(ctx, catchUpPoll, true, func(context.Context) (bool, error) { return synced(), nil }); err != nil {
			return err
		}
	}
	for resource, options := range map[schema.GroupVersionResource]metav1.ListOptions{
		v1alpha1.Resource():                    {},
		setResource():                          {},
		coreResource("persistentvolumeclaims"): {},
		coreResource("persistentvolumes"):      {},
		// The scheduler's informer never shows a finished pod.
		coreResource("pods"): {LabelSelector: v1alpha1.LabelPolicy, FieldSelector: "status.phase!=Succeeded,status.phase!=Failed"},
	} {
		err := wait.PollUntilContextCancel(ctx, time.Second/4, true, func(ctx context.Context) (bool, error) {
			err := x.catchUp(ctx, resource, options)
			if err != nil {
				klog.FromContext(ctx).Error(err, "Cannot catch up with the API server yet", "resource", resource.Resource)
			}
			return err == nil, nil
		})
		if err != nil {
			return err
		}
	}
	return nil
}

func (x *Index) catchUp(ctx context.Context, resource schema.GroupVersionResource, options metav1.ListOptions) error {
	list, err := x.metadata.Resource(resource).List(ctx, options)
	if err != nil || len(list.Items) == 0 {
		return err
	}
	// The list's own version may belong to no event that a handler will get.
	var latest string
	for i := range list.Items {
		if version := list.Items[i].ResourceVersion; newer(version, latest) {
			latest = version
		}
	}
	err = wait.PollUntilContextTimeout(ctx, catchUpPoll, catchUpPatience, true, func(context.Context) (bool, error) {
		x.mu.Lock()
		defer x.mu.Unlock()
		return !newer(latest, x.seen[resource]), nil
	})
	if err != nil {
		return fmt.Errorf("waiting for the informer to reach version %s: %w", latest, err)
	}
	return nil
}
