package membership

import (
	"context"
	"encoding/json"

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

// mergePatch is a JSON merge patch of an object's labels or annotations.
type mergePatch struct {
	Metadata patchMetadata `json:"metadata"`
	Spec     *stillUnbound `json:"spec,omitempty"`
}

type patchMetadata struct {
	// UID fails the patch if the name has been reused, and ResourceVersion,
	// if set, fails it if the object has changed at all.
	UID             types.UID         `json:"uid"`
	ResourceVersion string            `json:"resourceVersion,omitempty"`
	Labels          podLabels         `json:"labels,omitempty"`
	Annotations     map[string]string `json:"annotations,omitempty"`
}

// stillUnbound clears the node name, which the API server allows only if the
// pod has none. A running pod is thus never relabelled by a late attempt.
type stillUnbound struct {
	NodeName *string `json:"nodeName"`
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
	x.ObservePod(pod)
	return pod, nil
}
