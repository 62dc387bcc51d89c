package kubectl

import (
	"context"
	"errors"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"bulkhead.dev/bulkhead/internal/forecast"
	"bulkhead.dev/bulkhead/internal/health"
	"bulkhead.dev/bulkhead/internal/policies"
	"bulkhead.dev/bulkhead/pkg/apis/v1alpha1"
)

func (c *client) readWorld(ctx context.Context, namespace string) (*forecast.World, error) {
	all := metav1.ListOptions{}
	nodes, err := c.CoreV1().Nodes().List(ctx, all)
	if err != nil {
		return nil, err
	}
	// A plan is of most use before Bulkhead is installed.
	stored, err := c.listPolicies(ctx, namespace)
	if err != nil && !errors.Is(err, errNotInstalled) {
		return nil, err
	}
	sets, setsErr := c.AppsV1().StatefulSets(namespace).List(ctx, all)
	pods, podsErr := c.CoreV1().Pods(namespace).List(ctx, all)
	claims, claimsErr := c.CoreV1().PersistentVolumeClaims(namespace).List(ctx, all)
	// Last, so that every claim's volume is among them.
	volumes, volumesErr := c.CoreV1().PersistentVolumes().List(ctx, all)
	if err := errors.Join(setsErr, podsErr, claimsErr, volumesErr); err != nil {
		return nil, err
	}
	w := &forecast.World{
		Policies: stored, Nodes: nodes.Items, Volumes: volumes.Items, StatefulSets: sets.Items, Pods: pods.Items, Claims: claims.Items,
	}
	if budgets, err := c.PolicyV1().PodDisruptionBudgets(namespace).List(ctx, all); err == nil {
		w.Budgets = budgets.Items
	} else if !apierrors.IsForbidden(err) {
		return nil, err
	}
	return w, c.readDiskSupply(ctx, w)
}

// hasMutatingPolicy reports whether the chart's is installed, as far as the user may see.
func (c *client) hasMutatingPolicy(ctx context.Context) (bool, error) {
	_, err := c.AdmissionregistrationV1().MutatingAdmissionPolicyBindings().Get(ctx, v1alpha1.MutatingPolicy, metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		return false, nil
	}
	return err == nil, unlessForbidden(err)
}

// schedulers returns the names that Bulkhead runs as, if any policy that the
// user can see has been reported on.
func (c *client) schedulers(ctx context.Context, w *forecast.World) (health.Schedulers, error) {
	namesIn := func(stored []*policies.Stored) health.Schedulers {
		for _, policy := range stored {
			if len(policy.Status.SchedulerNames) > 0 {
				return policy.Status.SchedulerNames
			}
		}
		return nil
	}
	if names := namesIn(w.Policies); names != nil {
		return names, nil
	}
	stored, err := c.listPolicies(ctx, metav1.NamespaceAll)
	if errors.Is(err, errNotInstalled) {
		return nil, nil
	}
	return namesIn(stored), unlessForbidden(err)
}

// readDiskSupply adds what says where claims can get new volumes. Without the
// right to list it, a plan takes every node to have disks to give.
func (c *client) readDiskSupply(ctx context.Context, w *forecast.World) error {
	storage, all := c.StorageV1(), metav1.ListOptions{}
	classes, err := storage.StorageClasses().List(ctx, all)
	if err != nil {
		return unlessForbidden(err)
	}
	w.Classes = classes.Items
	drivers, driversErr := storage.CSIDrivers().List(ctx, all)
	capacities, capacitiesErr := storage.CSIStorageCapacities(metav1.NamespaceAll).List(ctx, all)
	if apierrors.IsForbidden(driversErr) || apierrors.IsForbidden(capacitiesErr) {
		return nil
	}
	if err := errors.Join(driversErr, capacitiesErr); err != nil {
		return err
	}
	w.Drivers, w.Capacities = drivers.Items, capacities.Items
	return nil
}
