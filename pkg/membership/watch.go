package membership

import (
	"context"
	"errors"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/resourceversion"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/informers"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/tools/cache"

	"bulkhead.dev/bulkhead/pkg/apis/v1alpha1"
)

func coreResource(name string) schema.GroupVersionResource {
	return corev1.SchemeGroupVersion.WithResource(name)
}

func setResource() schema.GroupVersionResource {
	return appsv1.SchemeGroupVersion.WithResource("statefulsets")
}

func (x *Index) watch(factory informers.SharedInformerFactory) error {
	policies := factory.InformerFor(&v1alpha1.IsolationPolicy{}, x.newPolicyInformer)
	core := factory.Core().V1()
	return errors.Join(
		// Each policy is decoded alone, so that a bad one cannot fail the list.
		policies.SetTransform(func(obj any) (any, error) {
			if raw, ok := obj.(*unstructured.Unstructured); ok {
				return decodePolicy(raw), nil
			}
			return obj, nil
		}),
		handle(x, policies, v1alpha1.Resource(), x.putPolicy, x.dropPolicy),
		handle(x, core.Pods().Informer(), coreResource("pods"), x.putPod, x.dropPod),
		handle(x, core.Nodes().Informer(), coreResource("nodes"), x.putNode, x.dropNode),
		handle(x, core.PersistentVolumeClaims().Informer(), coreResource("persistentvolumeclaims"), x.putClaim, x.dropClaim),
		handle(x, core.PersistentVolumes().Informer(), coreResource("persistentvolumes"), x.putVolume, x.dropVolume),
		handle(x, factory.Apps().V1().StatefulSets().Informer(), setResource(), x.putSet, x.dropSet),
	)
}

func (x *Index) newPolicyInformer(kubernetes.Interface, time.Duration) cache.SharedIndexInformer {
	source := &cache.ListWatch{
		ListWithContextFunc: func(ctx context.Context, options metav1.ListOptions) (runtime.Object, error) {
			return x.policyClient.List(ctx, options)
		},
		WatchFuncWithContext: func(ctx context.Context, options metav1.ListOptions) (watch.Interface, error) {
			return x.policyClient.Watch(ctx, options)
		},
	}
	return cache.NewSharedIndexInformerWithOptions(source, &unstructured.Unstructured{},
		cache.SharedIndexInformerOptions{ObjectDescription: v1alpha1.Resource().String()})
}

// handle feeds an informer's events to put and drop, under the lock.
func handle[T metav1.Object](x *Index, informer cache.SharedIndexInformer, resource schema.GroupVersionResource, put, drop func(T)) error {
	apply := func(change func(T), obj any) {
		if tombstone, ok := obj.(cache.DeletedFinalStateUnknown); ok {
			obj = tombstone.Obj
		}
		object, ok := obj.(T)
		if !ok {
			return
		}
		x.mu.Lock()
		defer x.mu.Unlock()
		change(object)
		if version := object.GetResourceVersion(); newer(version, x.seen[resource]) {
			x.seen[resource] = version
		}
	}
	registration, err := informer.AddEventHandler(cache.ResourceEventHandlerFuncs{
		AddFunc:    func(obj any) { apply(put, obj) },
		UpdateFunc: func(_, obj any) { apply(put, obj) },
		DeleteFunc: func(obj any) { apply(drop, obj) },
	})
	if err != nil {
		return err
	}
	x.synced = append(x.synced, registration.HasSynced)
	return nil
}

// newer orders two resource versions of one resource. The index applies the
// responses to its own writes, so an informer's event may be old news.
func newer(version, than string) bool {
	order, err := resourceversion.CompareResourceVersion(version, than)
	return order > 0 || err != nil && version != than
}
