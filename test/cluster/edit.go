package cluster

import (
	"context"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Editable is the part of a typed client that [Edit] and [EditStatus] use.
type Editable[T metav1.Object] interface {
	Get(context.Context, string, metav1.GetOptions) (T, error)
	Update(context.Context, T, metav1.UpdateOptions) (T, error)
	UpdateStatus(context.Context, T, metav1.UpdateOptions) (T, error)
}

// Edit reads, changes and writes an object, and starts again on a conflict.
func Edit[T metav1.Object](ctx context.Context, client Editable[T], name string, change func(T)) error {
	return edit(ctx, client, name, change, client.Update)
}

// EditStatus is [Edit] for the status subresource.
func EditStatus[T metav1.Object](ctx context.Context, client Editable[T], name string, change func(T)) error {
	return edit(ctx, client, name, change, client.UpdateStatus)
}

func edit[T metav1.Object](ctx context.Context, client Editable[T], name string, change func(T),
	write func(context.Context, T, metav1.UpdateOptions) (T, error)) error {
	return Poll(ctx, Patience, func(ctx context.Context) error {
		object, err := client.Get(ctx, name, metav1.GetOptions{})
		if err == nil {
			change(object)
			_, err = write(ctx, object, metav1.UpdateOptions{})
		}
		if err != nil && !apierrors.IsConflict(err) {
			return Permanent(err)
		}
		return err
	})
}
