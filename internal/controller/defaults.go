package controller

import (
	"context"
	"fmt"

	appsv1 "k8s.io/api/apps/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"bulkhead.dev/bulkhead/internal/facts"
	"bulkhead.dev/bulkhead/internal/index"
	"bulkhead.dev/bulkhead/internal/policies"
	"bulkhead.dev/bulkhead/pkg/apis/v1alpha1"
)

// keepDefault makes a missing policy from the profile's defaultPolicy, if it is
// the default policy of a member's workload. Once a user has edited such a
// policy, it is no longer deleted with the workload.
func (c *Controller) keepDefault(ctx context.Context, snapshot *index.Snapshot, writes *batch) {
	if snapshot.Policy != nil {
		writes.add(func() error { return c.keepIfEdited(ctx, snapshot.Policy.IsolationPolicy) })
		return
	}
	for _, pod := range snapshot.Unplanned {
		spec := c.Index.Profile(pod.Pod).DefaultPolicy
		if spec == nil || pod.Terminating() || policies.DefaultName(pod.Family) != snapshot.Key.Name {
			continue
		}
		writes.add(func() error {
			if err := c.createDefault(ctx, snapshot.Key, pod, spec); err != nil {
				return fmt.Errorf("creating the default policy: %w", err)
			}
			return nil
		})
		// The name tells the workload, so every other pod would find the same.
		return
	}
}

func (c *Controller) keepIfEdited(ctx context.Context, policy *v1alpha1.IsolationPolicy) error {
	family := policies.DefaultOwner(policy)
	if family == "" || policy.Generation == 1 || policy.DeletionTimestamp != nil {
		return nil
	}
	if err := c.writer().Disown(ctx, policy, family); err != nil {
		return fmt.Errorf("making the edited default policy outlive its workload: %w", err)
	}
	return nil
}

func (c *Controller) createDefault(ctx context.Context, key index.Key, pod *facts.Pod, spec *v1alpha1.IsolationPolicySpec) error {
	owner, err := c.liveOwner(ctx, pod)
	switch {
	case apierrors.IsNotFound(err):
		return nil
	case owner == nil:
		return err
	}
	return c.writer().CreatePolicy(ctx, &v1alpha1.IsolationPolicy{
		ObjectMeta: metav1.ObjectMeta{
			Namespace: key.Namespace, Name: key.Name, OwnerReferences: []metav1.OwnerReference{*owner},
			// Deleting the workload with --cascade=orphan removes the owner.
			Annotations: map[string]string{v1alpha1.AnnotationDefaultFor: string(pod.Family)},
		},
		Spec: *spec,
	})
}

// liveOwner returns the pod's StatefulSet or Deployment, or nil if it is being
// deleted. The cache could show one whose policy was just collected.
func (c *Controller) liveOwner(ctx context.Context, pod *facts.Pod) (*metav1.OwnerReference, error) {
	// Blocking the owner's deletion would take a right on its finalizers.
	owner := &metav1.OwnerReference{APIVersion: appsv1.SchemeGroupVersion.String(), Controller: new(true)}
	var workload metav1.Object
	var err error
	if name, ok := pod.Family.StatefulSet(); ok {
		owner.Kind = "StatefulSet"
		workload, err = c.Client.AppsV1().StatefulSets(pod.Namespace).Get(ctx, name, metav1.GetOptions{})
	} else {
		name, _ = pod.Family.Deployment()
		owner.Kind = "Deployment"
		workload, err = c.Client.AppsV1().Deployments(pod.Namespace).Get(ctx, name, metav1.GetOptions{})
	}
	if err != nil || workload.GetDeletionTimestamp() != nil {
		return nil, err
	}
	owner.Name, owner.UID = workload.GetName(), workload.GetUID()
	return owner, nil
}
