package controller

import (
	"context"
	"fmt"

	appsv1 "k8s.io/api/apps/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	"bulkhead.dev/bulkhead/pkg/apis/v1alpha1"
	"bulkhead.dev/bulkhead/pkg/membership"
	"bulkhead.dev/bulkhead/pkg/placement"
)

// createDefault makes a missing policy from the profile's defaultPolicy, if it
// is the default policy of a member's workload, and reports whether it exists now.
func (c *Controller) createDefault(ctx context.Context, view *membership.View) (bool, error) {
	for _, pod := range view.Unplanned {
		spec := c.Index.Profile(pod.Pod).DefaultPolicy
		if spec == nil || pod.Terminating() || membership.DefaultName(pod.Family) != view.Key.Name {
			continue
		}
		owner, err := c.liveOwner(ctx, pod)
		if apierrors.IsNotFound(err) || err == nil && owner == nil {
			continue
		}
		if err == nil {
			err = c.createPolicy(ctx, view.Key, spec, owner)
		}
		if err != nil {
			return false, fmt.Errorf("creating the default policy: %w", err)
		}
		return true, nil
	}
	return false, nil
}

// liveOwner returns the pod's StatefulSet or Deployment, or nil if it is being
// deleted. The cache could show one whose policy was just collected.
func (c *Controller) liveOwner(ctx context.Context, pod *placement.Pod) (*metav1.OwnerReference, error) {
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

func (c *Controller) createPolicy(ctx context.Context, key membership.Key, spec *v1alpha1.IsolationPolicySpec, owner *metav1.OwnerReference) error {
	body, err := runtime.DefaultUnstructuredConverter.ToUnstructured(&v1alpha1.IsolationPolicy{
		TypeMeta:   metav1.TypeMeta{APIVersion: v1alpha1.GroupVersion().String(), Kind: v1alpha1.Kind},
		ObjectMeta: metav1.ObjectMeta{Namespace: key.Namespace, Name: key.Name, OwnerReferences: []metav1.OwnerReference{*owner}},
		Spec:       *spec,
	})
	if err != nil {
		return err
	}
	_, err = c.Dynamic.Resource(v1alpha1.Resource()).Namespace(key.Namespace).Create(ctx, &unstructured.Unstructured{Object: body}, metav1.CreateOptions{})
	if apierrors.IsAlreadyExists(err) {
		return nil
	}
	return err
}
