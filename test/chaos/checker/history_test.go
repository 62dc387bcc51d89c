package checker_test

import (
	"fmt"
	"strings"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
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
	events        []checker.Event
	removedByTest map[types.UID]checker.Removal
	// now is when objects are written.
	now time.Time

	policy *v1alpha1.IsolationPolicy
	set    *appsv1.StatefulSet
	budget *policyv1.PodDisruptionBudget
	pods   cluster.Pods
	claims map[string]*corev1.PersistentVolumeClaim
}

func newHistory(mode v1alpha1.SeedMode) *history {
	h := &history{
		removedByTest: map[types.UID]checker.Removal{}, now: time.Unix(100, 0),
		pods: cluster.Pods{}, claims: map[string]*corev1.PersistentVolumeClaim{},
	}
	h.policy = &v1alpha1.IsolationPolicy{ObjectMeta: metav1.ObjectMeta{Name: "db"}}
	h.set = &appsv1.StatefulSet{ObjectMeta: metav1.ObjectMeta{Name: "db"}, Status: appsv1.StatefulSetStatus{UpdateRevision: "v1"}}
	h.set.Spec.Template.Labels = map[string]string{v1alpha1.LabelPolicy: "db"}
	h.edit(func(spec *v1alpha1.IsolationPolicySpec) {
		spec.Groups = []v1alpha1.Group{{Name: "r1", NumInstances: 2}, {Name: "r2", NumInstances: 2, Zones: []v1alpha1.Name{"a"}}}
		spec.Isolation.TopologyKey = corev1.LabelHostname
		spec.Seeds = &v1alpha1.Seeds{Mode: mode, PerGroup: 1, UnreadySeconds: 60}
	})
	for _, name := range []string{"a1", "a2", "b1"} {
		h.node(name, corev1.NodeSpec{})
	}
	h.scale(9)
	return h
}

func (h *history) add(object runtime.Object, deleted bool) {
	version := object.DeepCopyObject().(metav1.Object)
	version.SetManagedFields([]metav1.ManagedFieldsEntry{{Time: new(metav1.NewTime(h.now))}})
	h.events = append(h.events, checker.Event{Object: version, Deleted: deleted, Revision: int64(len(h.events) + 1)})
}

func (h *history) wait(length time.Duration) { h.now = h.now.Add(length) }

// turn changes a pod's readiness now. One that ready changes has been so for ever.
func (h *history) turn(name string, ready bool) {
	h.change(name, func(pod *corev1.Pod) {
		cluster.SetReadyCondition(pod, ready)
		pod.Status.Conditions[len(pod.Status.Conditions)-1].LastTransitionTime = metav1.NewTime(h.now)
	})
}

func (h *history) terminate(name string) {
	h.change(name, terminating, func(pod *corev1.Pod) { pod.DeletionTimestamp.Time = h.now })
}

// edit changes the policy, and has the scheduler report on the change.
func (h *history) edit(change func(*v1alpha1.IsolationPolicySpec)) {
	change(&h.policy.Spec)
	h.policy.Generation++
	h.policy.Status.ObservedGeneration++
	h.add(h.policy, false)
}

func (h *history) node(name string, spec corev1.NodeSpec) {
	labels := map[string]string{corev1.LabelHostname: name, corev1.LabelTopologyZone: name[:1]}
	h.add(&corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: name, Labels: labels}, Spec: spec}, false)
}

func (h *history) scale(replicas int32) {
	h.set.Spec.Replicas = &replicas
	h.add(h.set, false)
}

// scaleThrough shrinks the StatefulSet until a pod has gone, and grows it again.
func (h *history) scaleThrough(replicas int32, gone string) {
	before := *h.set.Spec.Replicas
	h.scale(replicas)
	h.vanish(gone)
	h.scale(before)
}

func (h *history) create(name string, changes ...func(*corev1.Pod)) {
	owner, _, _ := strings.Cut(name, "-")
	pod := cluster.Workload{Name: name, Policy: "db"}.Pod()
	pod.UID, pod.CreationTimestamp = types.UID(fmt.Sprint(len(h.events))), metav1.NewTime(h.now)
	pod.OwnerReferences = []metav1.OwnerReference{{Kind: "ReplicaSet", Name: owner, UID: types.UID(owner), Controller: new(true)}}
	if owner == "db" {
		pod.OwnerReferences[0].Kind = "StatefulSet"
		pod.Labels[appsv1.ControllerRevisionHashLabelKey] = h.set.Status.UpdateRevision
		pod.Spec.Volumes = []corev1.Volume{{VolumeSource: corev1.VolumeSource{
			PersistentVolumeClaim: &corev1.PersistentVolumeClaimVolumeSource{ClaimName: name},
		}}}
	}
	h.pods[name] = pod
	h.change(name, changes...)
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

// provision gives a member a new volume, and a claim unless it has one.
func (h *history) provision(name, group, node string) {
	if h.claims[name] == nil {
		h.claim(name, "", map[string]string{v1alpha1.AnnotationGroup: group})
	}
	volume := &corev1.PersistentVolume{ObjectMeta: metav1.ObjectMeta{Name: fmt.Sprint("pv", len(h.events))}}
	volume.UID, volume.Spec.NodeAffinity = types.UID(volume.Name), cluster.VolumeAffinity(corev1.LabelHostname, node)
	h.add(volume, false)
	h.claims[name].Spec.VolumeName = volume.Name
	h.add(h.claims[name], false)
}

func (h *history) claim(name, volume string, annotations map[string]string) {
	h.claims[name] = &corev1.PersistentVolumeClaim{
		ObjectMeta: metav1.ObjectMeta{Name: name, UID: types.UID(fmt.Sprint(len(h.events))), Labels: map[string]string{cluster.LabelApp: "db"}, Annotations: annotations},
		Spec:       corev1.PersistentVolumeClaimSpec{StorageClassName: new(cluster.LocalClass), VolumeName: volume},
	}
	h.add(h.claims[name], false)
}

// restore replaces a member's claim with one that has its annotations, and a new volume.
func (h *history) restore(name, node string) {
	old := h.claims[name]
	h.wipe(name)
	h.claim(name, "", old.Annotations)
	h.provision(name, "", node)
}

// reattach replaces a member's claim with a bare one for the same volume.
func (h *history) reattach(name string) {
	old := h.claims[name]
	h.wipe(name)
	h.claim(name, old.Spec.VolumeName, map[string]string{})
}

// recreatePolicy replaces the policy with one that has no status.
func (h *history) recreatePolicy() {
	h.add(h.policy, true)
	h.policy.UID, h.policy.Generation, h.policy.Status = "again", 1, v1alpha1.IsolationPolicyStatus{}
	h.add(h.policy, false)
}

// run binds a pod, turns it Ready, and records that on its claim.
func (h *history) run(name, group, node string, changes ...func(*corev1.Pod)) {
	h.bind(name, group, node, changes...)
	h.change(name, ready)
	if claim := h.claims[name]; claim != nil {
		claim.Annotations[v1alpha1.AnnotationWasReady] = string(v1alpha1.WasReadyTrue)
		claim.Annotations[v1alpha1.AnnotationReadyVolume] = claim.Spec.VolumeName
		h.add(claim, false)
	}
}

func (h *history) remove(name string) {
	h.removedByTest[h.pods[name].UID] = checker.Deleted
	h.vanish(name)
}

// vanish ends a pod that the test did not delete.
func (h *history) vanish(name string) {
	h.add(h.pods[name], true)
	delete(h.pods, name)
}

func (h *history) wipe(name string) {
	h.remove(name)
	h.removedByTest[h.claims[name].UID] = checker.Deleted
	h.add(h.claims[name], true)
	delete(h.claims, name)
}

func seed(pod *corev1.Pod)    { pod.Labels[v1alpha1.LabelSeed] = "true" }
func unready(pod *corev1.Pod) { pod.Status.Conditions = nil }

func terminating(pod *corev1.Pod) {
	pod.DeletionTimestamp, pod.DeletionGracePeriodSeconds = new(metav1.NewTime(time.Unix(1, 0))), new(int64(0))
}

func annotate(key string) func(*corev1.Pod) {
	return func(pod *corev1.Pod) { metav1.SetMetaDataAnnotation(&pod.ObjectMeta, key, "true") }
}

func ready(pod *corev1.Pod) {
	pod.Status.Conditions = []corev1.PodCondition{{Type: corev1.PodReady, Status: corev1.ConditionTrue}}
}

func waiting(why string) func(*corev1.Pod) {
	return func(pod *corev1.Pod) {
		pod.Status.Conditions = []corev1.PodCondition{{Type: corev1.PodScheduled, Status: corev1.ConditionFalse, Message: why}}
	}
}

func disrupted(reason string) func(*corev1.Pod) {
	return func(pod *corev1.Pod) {
		pod.Status.Conditions = append(pod.Status.Conditions,
			corev1.PodCondition{Type: corev1.DisruptionTarget, Status: corev1.ConditionTrue, Reason: reason})
	}
}

func label(key, value string) func(*corev1.Pod) {
	return func(pod *corev1.Pod) { pod.Labels[key] = value }
}
