// Package testobjects builds the objects that unit tests feed to an index, for
// orders of events and spans of time that a real cluster cannot be made to show.
package testobjects

import (
	"strconv"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"

	"bulkhead.dev/bulkhead/internal/policies"
	"bulkhead.dev/bulkhead/pkg/apis/v1alpha1"
)

// The namespace of every object, and the name of the policy.
const (
	Namespace  = "ns"
	PolicyName = "db"
)

// Builder gives each object a higher resource version than the last.
type Builder struct {
	T       testing.TB
	version int
}

// NextVersion returns a resource version that no object has yet.
func (b *Builder) NextVersion() string {
	b.version++
	return strconv.Itoa(b.version)
}

// Meta returns the metadata of a new object.
func (b *Builder) Meta(name string) metav1.ObjectMeta {
	version := b.NextVersion()
	return metav1.ObjectMeta{Namespace: Namespace, Name: name, UID: types.UID("uid-" + version), ResourceVersion: version}
}

// Node returns a node with only a hostname.
func Node(name string) *corev1.Node {
	return &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: name, Labels: map[string]string{corev1.LabelHostname: name}}}
}

// RawPolicy returns a new generation of the policy, from the JSON of its spec and status.
func (b *Builder) RawPolicy(spec, status string) *unstructured.Unstructured {
	b.T.Helper()
	raw := &unstructured.Unstructured{}
	if err := raw.UnmarshalJSON([]byte(`{"kind": "Any", "spec": ` + spec + `, "status": ` + status + `}`)); err != nil {
		b.T.Fatal(err)
	}
	raw.SetGroupVersionKind(v1alpha1.GroupVersion().WithKind(v1alpha1.Kind))
	raw.SetNamespace(Namespace)
	raw.SetName(PolicyName)
	raw.SetUID("policy")
	raw.SetResourceVersion(b.NextVersion())
	raw.SetGeneration(int64(b.version))
	return raw
}

// Policy is RawPolicy, decoded.
func (b *Builder) Policy(spec, status string) *policies.Stored {
	b.T.Helper()
	return policies.Decode(b.RawPolicy(spec, status))
}

// Pod returns an unbound member that has no owner and mounts these claims.
func (b *Builder) Pod(name string, claims ...string) *corev1.Pod {
	pod := &corev1.Pod{ObjectMeta: b.Meta(name)}
	pod.Labels = map[string]string{v1alpha1.LabelPolicy: PolicyName}
	for _, claim := range claims {
		pod.Spec.Volumes = append(pod.Spec.Volumes, corev1.Volume{Name: claim, VolumeSource: corev1.VolumeSource{
			PersistentVolumeClaim: &corev1.PersistentVolumeClaimVolumeSource{ClaimName: claim},
		}})
	}
	return pod
}

// Edited returns the next version of a pod.
func (b *Builder) Edited(pod *corev1.Pod, edit func(*corev1.Pod)) *corev1.Pod {
	pod = pod.DeepCopy()
	pod.ResourceVersion = b.NextVersion()
	edit(pod)
	return pod
}

// Bound returns the next version of a pod, on a node and in a group, which may be empty.
func (b *Builder) Bound(pod *corev1.Pod, node, group string) *corev1.Pod {
	return b.Edited(pod, func(pod *corev1.Pod) {
		pod.Spec.NodeName = node
		if group != "" {
			pod.Labels[v1alpha1.LabelGroup] = group
		}
	})
}
