package kubectl

import (
	"context"
	"errors"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"bulkhead.dev/bulkhead/internal/facts"
)

// readDiskSupply adds what says where claims can get new volumes. Without the
// right to list it, a plan takes every node to have disks to give.
func (c *client) readDiskSupply(ctx context.Context, w *world) error {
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

// ensureClaim makes a claim from its template on paper, as the StatefulSet controller would.
func (r *rehearsal) ensureClaim(name string, template corev1.PersistentVolumeClaim) {
	if r.in.Claims[name] == nil {
		template.Name = name
		r.in.Claims[name] = facts.ClaimOf(&template)
	}
}
