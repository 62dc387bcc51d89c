package apiwriter

import (
	"context"
	"encoding/json"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
)

// AnnotatePod writes annotations to a pod. An empty value removes one. It fails if
// the pod has changed, because someone else's value must not be overwritten unseen.
func (w *Writer) AnnotatePod(ctx context.Context, pod *corev1.Pod, annotations map[string]string) error {
	patch := mergePatch{Metadata: ifUnchanged(pod)}
	patch.Metadata.Annotations = setOrRemove(annotations)
	if _, err := w.patchPod(ctx, pod, patch); err != nil {
		return fmt.Errorf("annotating pod %q: %w", pod.Name, err)
	}
	return nil
}

// AnnotateClaim is AnnotatePod for a claim.
func (w *Writer) AnnotateClaim(ctx context.Context, claim *corev1.PersistentVolumeClaim, annotations map[string]string) error {
	ctx, cancel := withDeadline(ctx)
	defer cancel()
	// A user's own annotation outranks the roster, so it must not be overwritten unseen.
	patch := mergePatch{Metadata: ifUnchanged(claim)}
	patch.Metadata.Annotations = setOrRemove(annotations)
	body, err := json.Marshal(patch)
	if err != nil {
		return err
	}
	claims := w.client.CoreV1().PersistentVolumeClaims(claim.Namespace)
	written, err := claims.Patch(ctx, claim.Name, types.MergePatchType, body, metav1.PatchOptions{})
	switch {
	case err == nil:
		w.index.ObserveClaim(claim, written)
		return nil
	case apierrors.IsConflict(err):
		_, _ = w.RefreshClaim(ctx, claim) // The conflict is the error to report.
	}
	return fmt.Errorf("annotating claim %q: %w", claim.Name, err)
}

// RefreshClaim returns the live claim of that name, and hands it to the index.
func (w *Writer) RefreshClaim(ctx context.Context, claim *corev1.PersistentVolumeClaim) (*corev1.PersistentVolumeClaim, error) {
	ctx, cancel := withDeadline(ctx)
	defer cancel()
	live, err := w.client.CoreV1().PersistentVolumeClaims(claim.Namespace).Get(ctx, claim.Name, metav1.GetOptions{})
	if err != nil {
		return nil, err
	}
	w.index.ObserveClaim(claim, live)
	return live, nil
}
