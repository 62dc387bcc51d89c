package index

import (
	"errors"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	storagev1 "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/informers"
	"k8s.io/client-go/tools/cache"

	"bulkhead.dev/bulkhead/pkg/apis/v1alpha1"
)

// Watch has informers feed the index. They must not have been started. The
// policy informer's objects are *policies.Stored.
func (x *Index) Watch(factory informers.SharedInformerFactory, policyInformer cache.SharedIndexInformer) error {
	core, inCore := factory.Core().V1(), corev1.SchemeGroupVersion.WithResource
	storage, inStorage := factory.Storage().V1(), storagev1.SchemeGroupVersion.WithResource
	x.podLister = core.Pods().Lister()
	return errors.Join(
		handle(x, policyInformer, v1alpha1.Resource(), x.putPolicy, x.dropPolicy),
		handle(x, core.Pods().Informer(), inCore("pods"), x.putPod, x.dropPod),
		handle(x, core.Nodes().Informer(), inCore("nodes"), always(x.putNode), x.dropNode),
		handle(x, core.PersistentVolumeClaims().Informer(), inCore("persistentvolumeclaims"), x.putClaim, x.dropClaim),
		handle(x, core.PersistentVolumes().Informer(), inCore("persistentvolumes"), always(x.putVolume), x.dropVolume),
		handle(x, factory.Apps().V1().StatefulSets().Informer(), appsv1.SchemeGroupVersion.WithResource("statefulsets"),
			always(x.putSet), x.dropSet),
		handle(x, storage.StorageClasses().Informer(), inStorage("storageclasses"), always(x.putClass), x.dropClass),
		handle(x, storage.CSIDrivers().Informer(), inStorage("csidrivers"), always(x.putDriver), x.dropDriver),
		handle(x, storage.CSIStorageCapacities().Informer(), inStorage("csistoragecapacities"), always(x.putCapacity), x.dropCapacity),
		handle(x, factory.Policy().V1().PodDisruptionBudgets().Informer(),
			policyv1.SchemeGroupVersion.WithResource("poddisruptionbudgets"), x.putBudget, x.dropBudget),
	)
}

// always adapts a kind that only its informer delivers, and so is never out of order.
func always[T metav1.Object](put func(T)) func(T, precedence) {
	return func(object T, _ precedence) { put(object) }
}

// handle feeds an informer's events to put and drop, under the lock.
func handle[T metav1.Object](x *Index, informer cache.SharedIndexInformer, resource schema.GroupVersionResource,
	put func(T, precedence), drop func(T)) error {
	apply := func(obj any, change func(T)) {
		if tombstone, ok := obj.(cache.DeletedFinalStateUnknown); ok {
			obj = tombstone.Obj
		}
		object, ok := obj.(T)
		if !ok {
			return
		}
		x.lock()
		defer x.unlock()
		change(object)
		if version := object.GetResourceVersion(); newer(version, x.seen[resource]) {
			x.seen[resource] = version
		}
	}
	registration, err := informer.AddEventHandler(cache.ResourceEventHandlerFuncs{
		AddFunc: func(obj any) { apply(obj, func(object T) { put(object, ifNewer) }) },
		UpdateFunc: func(old, obj any) {
			apply(obj, func(object T) { put(object, precedenceOfUpdate(old.(T), object)) })
		},
		DeleteFunc: func(obj any) { apply(obj, drop) },
	})
	if err != nil {
		return err
	}
	x.synced = append(x.synced, registration.HasSynced)
	return nil
}

// HasSynced reports whether the index holds each informer's first list.
func (x *Index) HasSynced() bool {
	return !slices.ContainsFunc(x.synced, func(synced cache.InformerSynced) bool { return !synced() })
}

// HasSeen reports whether a resource's informer has got as far as these versions.
func (x *Index) HasSeen(resource schema.GroupVersionResource, versions []string) bool {
	x.lock()
	seen := x.seen[resource]
	x.unlock()
	return !slices.ContainsFunc(versions, func(version string) bool { return newer(version, seen) })
}
