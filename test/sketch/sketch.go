// Package sketch builds the database db in few words, for the tests of what the
// kubectl plugin foresees and prints.
package sketch

import (
	"strconv"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	utilyaml "k8s.io/apimachinery/pkg/util/yaml"
	"sigs.k8s.io/yaml"

	"bulkhead.dev/bulkhead/internal/index"
	"bulkhead.dev/bulkhead/internal/policies"
	"bulkhead.dev/bulkhead/pkg/apis/v1alpha1"
)

// Policy returns the policy ns/db, given its spec and status as YAML.
func Policy(t *testing.T, document string) *v1alpha1.IsolationPolicy {
	t.Helper()
	policy := &v1alpha1.IsolationPolicy{ObjectMeta: metav1.ObjectMeta{Namespace: "ns", Name: "db"}}
	if err := yaml.UnmarshalStrict([]byte(document), policy); err != nil {
		t.Fatal(err)
	}
	return policy
}

// Stored is Policy as the API server would return it, even if it cannot be read.
func Stored(t *testing.T, document string) []*policies.Stored {
	t.Helper()
	raw := &unstructured.Unstructured{}
	if err := utilyaml.Unmarshal([]byte(document), &raw.Object); err != nil {
		t.Fatal(err)
	}
	raw.SetNamespace("ns")
	if raw.GetName() == "" {
		raw.SetName("db")
	}
	return []*policies.Stored{policies.Decode(raw)}
}

// Nodes returns nodes whose zone is the first letter of their name.
func Nodes(names ...string) (list []corev1.Node) {
	for _, name := range names {
		list = append(list, corev1.Node{ObjectMeta: metav1.ObjectMeta{
			Name: name, Labels: map[string]string{corev1.LabelHostname: name, corev1.LabelTopologyZone: name[:1]},
		}})
	}
	return list
}

// Set returns the StatefulSet db.
func Set(replicas int32) appsv1.StatefulSet {
	set := appsv1.StatefulSet{ObjectMeta: metav1.ObjectMeta{Namespace: "ns", Name: "db"}}
	set.Spec.Replicas = &replicas
	set.Spec.Template.Labels = map[string]string{v1alpha1.LabelPolicy: "db"}
	set.Spec.Template.Spec.SchedulerName = "bulkhead"
	set.Spec.VolumeClaimTemplates = []corev1.PersistentVolumeClaim{{ObjectMeta: metav1.ObjectMeta{Name: "data"}}}
	return set
}

// PodEdit changes a pod.
type PodEdit func(*corev1.Pod)

// Pod returns an unbound member of the StatefulSet and policy db.
func Pod(ordinal int, edits ...PodEdit) corev1.Pod {
	name := "db-" + strconv.Itoa(ordinal)
	p := corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{
			Namespace: "ns", Name: name, UID: types.UID(name), Labels: map[string]string{v1alpha1.LabelPolicy: "db"},
			OwnerReferences: []metav1.OwnerReference{{APIVersion: "apps/v1", Kind: "StatefulSet", Name: "db", Controller: new(true)}},
		},
		Spec: corev1.PodSpec{SchedulerName: "bulkhead"},
	}
	for _, edit := range edits {
		edit(&p)
	}
	return p
}

// Running makes a pod Ready on a node, and in a group unless that is empty.
func Running(node, group string) PodEdit {
	return func(p *corev1.Pod) {
		p.Spec.NodeName, p.Labels[corev1.LabelTopologyZone] = node, node[:1]
		p.Status.Conditions = []corev1.PodCondition{{Type: corev1.PodReady, Status: corev1.ConditionTrue}}
		if group != "" {
			p.Labels[v1alpha1.LabelGroup] = group
		}
	}
}

// Waiting gives a pod the scheduler's reason for leaving it unbound.
func Waiting(message string) PodEdit {
	return func(p *corev1.Pod) {
		p.Status.Conditions = []corev1.PodCondition{{Type: corev1.PodScheduled, Status: corev1.ConditionFalse, Message: message}}
	}
}

// Deployed gives a pod to the Deployment db.
func Deployed(p *corev1.Pod) {
	p.Labels[appsv1.DefaultDeploymentUniqueLabelKey] = "v1"
	p.OwnerReferences[0].Kind, p.OwnerReferences[0].Name = "ReplicaSet", "db-v1"
}

// Seed marks a pod as a seed.
func Seed(p *corev1.Pod) { p.Labels[v1alpha1.LabelSeed] = "true" }

// Unready undoes the readiness of Running.
func Unready(p *corev1.Pod) { p.Status.Conditions = nil }

// Unlabelled takes a pod out of the policy.
func Unlabelled(p *corev1.Pod) { delete(p.Labels, v1alpha1.LabelPolicy) }

// Terminating has a pod being deleted.
func Terminating(p *corev1.Pod) { p.DeletionTimestamp = &metav1.Time{} }

// Failed puts a pod in that phase.
func Failed(p *corev1.Pod) { p.Status.Phase = corev1.PodFailed }

// AddDisks gives the first members a disk each, in these zones.
func AddDisks(w *index.Objects, zones ...string) {
	for i, zone := range zones {
		name := "data-db-" + strconv.Itoa(i)
		w.Claims = append(w.Claims, corev1.PersistentVolumeClaim{
			ObjectMeta: metav1.ObjectMeta{Namespace: "ns", Name: name, UID: "uid"}, Spec: corev1.PersistentVolumeClaimSpec{VolumeName: name},
		})
		term := corev1.NodeSelectorTerm{MatchExpressions: []corev1.NodeSelectorRequirement{
			{Key: corev1.LabelTopologyZone, Operator: corev1.NodeSelectorOpIn, Values: []string{zone}},
		}}
		w.Volumes = append(w.Volumes, corev1.PersistentVolume{ObjectMeta: metav1.ObjectMeta{Name: name}, Spec: corev1.PersistentVolumeSpec{
			NodeAffinity: &corev1.VolumeNodeAffinity{Required: &corev1.NodeSelector{NodeSelectorTerms: []corev1.NodeSelectorTerm{term}}},
		}})
	}
}
