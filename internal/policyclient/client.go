// Package policyclient is the typed client for policies. It sits on the
// dynamic client because a generated one fails a whole list over one policy
// that it cannot decode.
package policyclient

import (
	"context"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/tools/cache"

	"bulkhead.dev/bulkhead/internal/policies"
	"bulkhead.dev/bulkhead/pkg/apis/v1alpha1"
)

// Client reads and writes policies.
type Client struct {
	resource dynamic.NamespaceableResourceInterface
}

// New returns a client with the connection and rate limit of another.
func New(client dynamic.Interface) *Client {
	return &Client{resource: client.Resource(v1alpha1.Resource())}
}

// List returns the policies of a namespace, or of all.
func (c *Client) List(ctx context.Context, namespace string) ([]*policies.Stored, error) {
	list, err := c.resource.Namespace(namespace).List(ctx, metav1.ListOptions{})
	if err != nil {
		return nil, err
	}
	stored := make([]*policies.Stored, len(list.Items))
	for i := range list.Items {
		stored[i] = policies.Decode(&list.Items[i])
	}
	return stored, nil
}

// Get returns one policy.
func (c *Client) Get(ctx context.Context, key types.NamespacedName) (*policies.Stored, error) {
	return decode(c.resource.Namespace(key.Namespace).Get(ctx, key.Name, metav1.GetOptions{}))
}

// Create creates a policy.
func (c *Client) Create(ctx context.Context, policy *v1alpha1.IsolationPolicy) (*policies.Stored, error) {
	raw, err := encode(policy)
	if err != nil {
		return nil, err
	}
	return decode(c.resource.Namespace(policy.Namespace).Create(ctx, raw, metav1.CreateOptions{}))
}

// UpdateStatus replaces a policy's status.
func (c *Client) UpdateStatus(ctx context.Context, policy *v1alpha1.IsolationPolicy) (*policies.Stored, error) {
	raw, err := encode(policy)
	if err != nil {
		return nil, err
	}
	return decode(c.resource.Namespace(policy.Namespace).UpdateStatus(ctx, raw, metav1.UpdateOptions{}))
}

// Patch applies a JSON merge patch.
func (c *Client) Patch(ctx context.Context, key types.NamespacedName, patch []byte, options metav1.PatchOptions) (*policies.Stored, error) {
	return decode(c.resource.Namespace(key.Namespace).Patch(ctx, key.Name, types.MergePatchType, patch, options))
}

// NewInformer returns an informer whose objects are *policies.Stored.
func (c *Client) NewInformer() (cache.SharedIndexInformer, error) {
	source := &cache.ListWatch{
		ListWithContextFunc: func(ctx context.Context, options metav1.ListOptions) (runtime.Object, error) {
			return c.resource.List(ctx, options)
		},
		WatchFuncWithContext: func(ctx context.Context, options metav1.ListOptions) (watch.Interface, error) {
			return c.resource.Watch(ctx, options)
		},
	}
	informer := cache.NewSharedIndexInformerWithOptions(source, &unstructured.Unstructured{},
		cache.SharedIndexInformerOptions{ObjectDescription: v1alpha1.Resource().String()})
	return informer, informer.SetTransform(func(obj any) (any, error) {
		if raw, ok := obj.(*unstructured.Unstructured); ok {
			return policies.Decode(raw), nil
		}
		return obj, nil
	})
}

func encode(policy *v1alpha1.IsolationPolicy) (*unstructured.Unstructured, error) {
	fields, err := runtime.DefaultUnstructuredConverter.ToUnstructured(policy)
	if err != nil {
		return nil, err
	}
	raw := &unstructured.Unstructured{Object: fields}
	raw.SetGroupVersionKind(v1alpha1.GroupVersion().WithKind(v1alpha1.Kind))
	return raw, nil
}

func decode(raw *unstructured.Unstructured, err error) (*policies.Stored, error) {
	if err != nil {
		return nil, err
	}
	return policies.Decode(raw), nil
}
