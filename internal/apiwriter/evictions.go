package apiwriter

import (
	"context"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Evict asks the Eviction API to delete a pod, and no later one of its name.
func (w *Writer) Evict(ctx context.Context, pod *corev1.Pod) error {
	ctx, cancel := withDeadline(ctx)
	defer cancel()
	eviction := &policyv1.Eviction{
		ObjectMeta:    metav1.ObjectMeta{Namespace: pod.Namespace, Name: pod.Name},
		DeleteOptions: &metav1.DeleteOptions{Preconditions: &metav1.Preconditions{UID: &pod.UID}},
	}
	// The typed client sends a refused eviction again after ten seconds, by
	// when the rollout may have been paused or undone.
	return w.client.CoreV1().RESTClient().Post().Namespace(pod.Namespace).Resource("pods").Name(pod.Name).
		SubResource("eviction").MaxRetries(0).Body(eviction).Do(ctx).Error()
}

// DeletePod deletes a pod past the budget, unless it has changed
// since it was read: it may have turned Ready.
func (w *Writer) DeletePod(ctx context.Context, pod *corev1.Pod) error {
	ctx, cancel := withDeadline(ctx)
	defer cancel()
	return w.client.CoreV1().Pods(pod.Namespace).Delete(ctx, pod.Name, metav1.DeleteOptions{
		Preconditions: &metav1.Preconditions{UID: &pod.UID, ResourceVersion: &pod.ResourceVersion},
	})
}
