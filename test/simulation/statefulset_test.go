package simulation

import (
	"fmt"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"bulkhead.dev/bulkhead/internal/index"
	"bulkhead.dev/bulkhead/pkg/apis/v1alpha1"
)

func (w *world) makeSet() {
	w.set = &appsv1.StatefulSet{ObjectMeta: w.meta("db")}
	w.set.Spec.UpdateStrategy.Type, w.set.Spec.MinReadySeconds = appsv1.OnDeleteStatefulSetStrategyType, int32(w.minReady/time.Second)
	if !w.ordered {
		w.set.Spec.PodManagementPolicy = appsv1.ParallelPodManagement
	}
	if w.disks != "" {
		w.set.Spec.VolumeClaimTemplates = []corev1.PersistentVolumeClaim{{ObjectMeta: metav1.ObjectMeta{Name: "data"}}}
	}
	w.applySet()
	w.setOwners()
}

// applySet gives the StatefulSet, if there is one, the spec that the user wants.
func (w *world) applySet() {
	w.editSet(func(set *appsv1.StatefulSet) {
		set.Generation++
		set.Spec.Replicas, set.Spec.Template.Labels = new(int32(w.replicas)), map[string]string{v1alpha1.LabelPolicy: w.template.policy}
	})
}

func (w *world) editSet(edit func(*appsv1.StatefulSet)) {
	if w.set != nil {
		w.set = w.set.DeepCopy()
		edit(w.set)
		w.load(index.Objects{StatefulSets: []appsv1.StatefulSet{*w.set}})
	}
}

func (w *world) owners() []metav1.OwnerReference {
	if w.set == nil {
		return nil
	}
	return []metav1.OwnerReference{*metav1.NewControllerRef(w.set, appsv1.SchemeGroupVersion.WithKind("StatefulSet"))}
}

func (w *world) setOwners() {
	for p := range w.eachPod() {
		w.editPod(p, func(pod *corev1.Pod) { pod.OwnerReferences = w.owners() })
	}
}

// runStatefulSet is the StatefulSet controller under OnDelete.
func (w *world) runStatefulSet() {
	if w.set == nil {
		return
	}
	if w.set.Status.ObservedGeneration != w.set.Generation {
		w.editSet(func(set *appsv1.StatefulSet) {
			set.Status.ObservedGeneration, set.Status.UpdateRevision = set.Generation, w.template.revision
		})
	}
	for ordinal := range w.replicas {
		if w.pods[ordinal] == nil {
			w.makePod(ordinal)
		}
		if w.ordered && !w.pods[ordinal].up() {
			break
		}
	}
	for ordinal := w.replicas; ordinal < maxReplicas; ordinal++ {
		if p := w.pods[ordinal]; p != nil && p.DeletionTimestamp == nil {
			w.terminate(p, byScaleIn)
		}
	}
}

func (w *world) makePod(ordinal int) {
	name := fmt.Sprint("db-", ordinal)
	p := &pod{Pod: &corev1.Pod{ObjectMeta: w.meta(name)}, ordinal: ordinal, template: w.template}
	p.OwnerReferences, p.Status.Phase = w.owners(), corev1.PodPending
	p.Labels = map[string]string{
		v1alpha1.LabelPolicy: w.template.policy, appsv1.StatefulSetPodNameLabel: name, appsv1.StatefulSetRevisionLabel: w.template.revision,
	}
	if w.disks != "" {
		source := corev1.VolumeSource{PersistentVolumeClaim: &corev1.PersistentVolumeClaimVolumeSource{ClaimName: "data-" + name}}
		p.Spec.Volumes = []corev1.Volume{{Name: "data", VolumeSource: source}}
	}
	if w.disks != "" && w.claims[ordinal] == nil {
		w.claims[ordinal] = &corev1.PersistentVolumeClaim{ObjectMeta: w.meta("data-" + name)}
		w.editClaim(ordinal, func(*corev1.PersistentVolumeClaim) {})
	}
	m := &w.members[ordinal]
	if m.served && m.had != w.template {
		m.upgradedTo = w.template
	}
	w.pods[ordinal], m.had = p, w.template
	w.editPod(p, func(*corev1.Pod) {})
}

func (w *world) editClaim(ordinal int, edit func(*corev1.PersistentVolumeClaim)) {
	claim := w.claims[ordinal].DeepCopy()
	claim.ResourceVersion, w.claims[ordinal] = w.NextVersion(), claim
	edit(claim)
	w.load(index.Objects{Claims: []corev1.PersistentVolumeClaim{*claim}})
}

// provision gives a member's claim a volume where its pod is about to run.
func (w *world) provision(ordinal int, node *corev1.Node) {
	claim := w.claims[ordinal]
	if claim == nil || claim.Spec.VolumeName != "" {
		return
	}
	key := map[string]string{"local": corev1.LabelHostname, "zonal": w.zoneKey()}[w.disks]
	term := corev1.NodeSelectorTerm{MatchExpressions: []corev1.NodeSelectorRequirement{
		{Key: key, Operator: corev1.NodeSelectorOpIn, Values: []string{node.Labels[key]}},
	}}
	volume := &corev1.PersistentVolume{ObjectMeta: w.meta("pvc-" + string(claim.UID))}
	volume.Spec.NodeAffinity = &corev1.VolumeNodeAffinity{Required: &corev1.NodeSelector{NodeSelectorTerms: []corev1.NodeSelectorTerm{term}}}
	volume.Spec.ClaimRef = &corev1.ObjectReference{Namespace: w.namespace, Name: claim.Name, UID: claim.UID}
	w.volumes[ordinal] = volume
	w.load(index.Objects{Volumes: []corev1.PersistentVolume{*volume}})
	w.editClaim(ordinal, func(claim *corev1.PersistentVolumeClaim) {
		claim.Spec.VolumeName, claim.Status.Phase = volume.Name, corev1.ClaimBound
	})
}
