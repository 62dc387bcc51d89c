package checker_test

import (
	"fmt"
	"strings"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"

	"bulkhead.dev/bulkhead/pkg/apis/v1alpha1"
	"bulkhead.dev/bulkhead/test/chaos/checker"
	"bulkhead.dev/bulkhead/test/cluster"
)

// history writes a made-up history. The pods db-N are a StatefulSet's, with
// local disks, and any other name is REPLICASET-N. A node's zone is its first letter.
type history struct {
	events []checker.Event
	policy *v1alpha1.IsolationPolicy
	pods   cluster.Pods
	claims map[string]*corev1.PersistentVolumeClaim
}

func newHistory(mode v1alpha1.SeedMode) *history {
	h := &history{pods: cluster.Pods{}, claims: map[string]*corev1.PersistentVolumeClaim{}}
	h.policy = &v1alpha1.IsolationPolicy{ObjectMeta: metav1.ObjectMeta{Name: "db"}}
	h.edit(func(spec *v1alpha1.IsolationPolicySpec) {
		spec.Groups = []v1alpha1.Group{{Name: "r1", NumInstances: 2}, {Name: "r2", NumInstances: 2, Zones: []v1alpha1.Name{"a"}}}
		spec.Isolation.TopologyKey = corev1.LabelHostname
		spec.Seeds = &v1alpha1.Seeds{Mode: mode, PerGroup: 1, UnreadySeconds: 60}
	})
	for _, name := range []string{"a1", "a2", "b1"} {
		h.node(name, false)
	}
	h.scale(9)
	return h
}

func (h *history) add(object runtime.Object, deleted bool) {
	h.events = append(h.events, checker.Event{Object: object.DeepCopyObject().(metav1.Object), Deleted: deleted, Revision: int64(len(h.events) + 1)})
}

// edit changes the policy, and has the scheduler report on the change.
func (h *history) edit(change func(*v1alpha1.IsolationPolicySpec)) {
	change(&h.policy.Spec)
	h.policy.Generation++
	h.policy.Status.ObservedGeneration++
	h.add(h.policy, false)
}

func (h *history) node(name string, cordoned bool) {
	labels := map[string]string{corev1.LabelHostname: name, corev1.LabelTopologyZone: name[:1]}
	h.add(&corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: name, Labels: labels}, Spec: corev1.NodeSpec{Unschedulable: cordoned}}, false)
}

func (h *history) scale(replicas int32) {
	h.add(&appsv1.StatefulSet{ObjectMeta: metav1.ObjectMeta{Name: "db"}, Spec: appsv1.StatefulSetSpec{Replicas: &replicas}}, false)
}

func (h *history) create(name string) {
	owner, _, _ := strings.Cut(name, "-")
	pod := cluster.Workload{Name: name, Policy: "db"}.Pod()
	pod.UID = types.UID(fmt.Sprint(len(h.events)))
	pod.OwnerReferences = []metav1.OwnerReference{{Kind: "ReplicaSet", Name: owner, UID: types.UID(owner), Controller: new(true)}}
	if owner == "db" {
		pod.OwnerReferences[0].Kind = "StatefulSet"
		pod.Spec.Volumes = []corev1.Volume{{VolumeSource: corev1.VolumeSource{
			PersistentVolumeClaim: &corev1.PersistentVolumeClaimVolumeSource{ClaimName: name},
		}}}
	}
	h.pods[name] = pod
	h.add(pod, false)
}

func (h *history) change(name string, changes ...func(*corev1.Pod)) {
	for _, change := range changes {
		change(h.pods[name])
	}
	h.add(h.pods[name], false)
}

// bind creates a pod unless it exists, provisions its disk, and binds it.
func (h *history) bind(name, group, node string, changes ...func(*corev1.Pod)) {
	if h.pods[name] == nil {
		h.create(name)
	}
	if claimed := len(h.pods[name].Spec.Volumes) > 0; claimed && h.claims[name] == nil {
		h.provision(name, group, node)
	}
	pod := h.pods[name]
	pod.Spec.NodeName = node
	pod.Labels[v1alpha1.LabelGroup], pod.Labels[corev1.LabelTopologyZone] = group, node[:1]
	h.change(name, changes...)
}

func (h *history) provision(name, group, node string) {
	h.claims[name] = &corev1.PersistentVolumeClaim{
		ObjectMeta: metav1.ObjectMeta{Name: name, Annotations: map[string]string{
			"volume.kubernetes.io/selected-node": node, v1alpha1.AnnotationGroup: group,
		}},
		Spec: corev1.PersistentVolumeClaimSpec{StorageClassName: new(cluster.LocalClass), VolumeName: name},
	}
	h.add(h.claims[name], false)
}

// run binds a pod, turns it Ready, and records that on its claim.
func (h *history) run(name, group, node string, changes ...func(*corev1.Pod)) {
	h.bind(name, group, node, changes...)
	h.change(name, ready)
	if claim := h.claims[name]; claim != nil {
		claim.Annotations[v1alpha1.AnnotationWasReady] = string(v1alpha1.WasReadyTrue)
		h.add(claim, false)
	}
}

func (h *history) remove(name string) {
	h.add(h.pods[name], true)
	delete(h.pods, name)
}

func (h *history) wipe(name string) {
	h.remove(name)
	h.add(h.claims[name], true)
	delete(h.claims, name)
}

func seed(pod *corev1.Pod)        { pod.Labels[v1alpha1.LabelSeed] = "true" }
func terminating(pod *corev1.Pod) { pod.DeletionTimestamp = new(metav1.NewTime(time.Unix(1, 0))) }
func unready(pod *corev1.Pod)     { pod.Status.Conditions = nil }

func ready(pod *corev1.Pod) {
	pod.Status.Conditions = []corev1.PodCondition{{Type: corev1.PodReady, Status: corev1.ConditionTrue}}
}

func waiting(pod *corev1.Pod) {
	pod.Status.Conditions = []corev1.PodCondition{{Type: corev1.PodScheduled, Status: corev1.ConditionFalse, Message: "full"}}
}

func label(key, value string) func(*corev1.Pod) {
	return func(pod *corev1.Pod) { pod.Labels[key] = value }
}
