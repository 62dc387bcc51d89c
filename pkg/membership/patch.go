package membership

import (
	"context"
	"encoding/json"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes"

	"bulkhead.dev/bulkhead/pkg/apis/v1alpha1"
	"bulkhead.dev/bulkhead/pkg/placement"
)

// podLabels are labels to write. A nil value removes the label.
type podLabels map[string]*string

// labelsFor returns a member's labels, the seed mark aside.
func labelsFor(layout *placement.Layout, group, node string) podLabels {
	labels := podLabels{v1alpha1.LabelPolicy: &layout.Policy.Name, v1alpha1.LabelGroup: &group}
	for _, key := range []string{corev1.LabelTopologyZone, corev1.LabelTopologyRegion} {
		labels[key] = nil
		if n := layout.Nodes.Get(node); n != nil {
			if value := placement.NodeValue(n, key); value != "" {
				labels[key] = &value
			}
		}
	}
	return labels
}

func seedValue(marked bool) *string {
	if marked {
		return new("true")
	}
	return nil
}

// mergePatch is a JSON merge patch of a pod or a claim.
type mergePatch struct {
	Metadata patchMetadata `json:"metadata"`
	Spec     *unboundSpec  `json:"spec,omitempty"`
}

type patchMetadata struct {
	// UID fails the patch if the name has been reused, and ResourceVersion,
	// if set, fails it if the object has changed at all.
	UID             types.UID         `json:"uid"`
	ResourceVersion string            `json:"resourceVersion,omitempty"`
	Labels          podLabels         `json:"labels,omitempty"`
	Annotations     map[string]string `json:"annotations,omitempty"`
}

// unboundSpec patches a pod that must still be unbound.
type unboundSpec struct {
	// NodeName is always null, which the API server allows only if the pod has
	// no node. A running pod is thus never relabelled by a late attempt.
	NodeName *string `json:"nodeName"`

	NodeSelector    map[string]string          `json:"nodeSelector,omitempty"`
	Affinity        *corev1.Affinity           `json:"affinity,omitempty"`
	Tolerations     []corev1.Toleration        `json:"tolerations,omitempty"`
	SchedulingGates []corev1.PodSchedulingGate `json:"schedulingGates,omitzero"`
}

// unchanged returns the precondition that the object is as it was read.
func unchanged(object metav1.Object) patchMetadata {
	return patchMetadata{UID: object.GetUID(), ResourceVersion: object.GetResourceVersion()}
}

func (x *Index) patchPod(ctx context.Context, client kubernetes.Interface, namespace, name string, patch mergePatch) (*corev1.Pod, error) {
	body, err := json.Marshal(patch)
	if err != nil {
		return nil, err
	}
	pod, err := client.CoreV1().Pods(namespace).Patch(ctx, name, types.MergePatchType, body, metav1.PatchOptions{})
	if err != nil {
		return nil, err
	}
	x.observePod(pod)
	return pod, nil
}

// Tolerate appends tolerations to an unbound pod.
func (x *Index) Tolerate(ctx context.Context, client kubernetes.Interface, pod *corev1.Pod, tolerations []corev1.Toleration) error {
	patch := mergePatch{Metadata: unchanged(pod), Spec: &unboundSpec{Tolerations: slices.Concat(pod.Spec.Tolerations, tolerations)}}
	_, err := x.patchPod(ctx, client, pod.Namespace, pod.Name, patch)
	return err
}

// Ungate writes a pod that Plan.Ungate returned, in one update.
func (x *Index) Ungate(ctx context.Context, client kubernetes.Interface, pod *corev1.Pod) error {
	patch := mergePatch{Metadata: unchanged(pod), Spec: &unboundSpec{
		NodeSelector: pod.Spec.NodeSelector, Affinity: pod.Spec.Affinity, Tolerations: pod.Spec.Tolerations,
		SchedulingGates: append([]corev1.PodSchedulingGate{}, pod.Spec.SchedulingGates...),
	}}
	patch.Metadata.Labels = podLabels{v1alpha1.LabelRequestedGroup: new(pod.Labels[v1alpha1.LabelRequestedGroup])}
	patch.Metadata.Annotations = map[string]string{v1alpha1.AnnotationAssigned: pod.Annotations[v1alpha1.AnnotationAssigned]}
	_, err := x.patchPod(ctx, client, pod.Namespace, pod.Name, patch)
	return err
}
