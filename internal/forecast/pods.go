package forecast

import (
	"cmp"
	"maps"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"bulkhead.dev/bulkhead/internal/facts"
	"bulkhead.dev/bulkhead/internal/placement"
)

// withNextPod returns the pods, with the member's replaced by the one that its
// controller would make next.
func (r *rehearsal) withNextPod(m *placement.Member) []*facts.Pod {
	var next *corev1.Pod
	setName, stateful := m.Workload.StatefulSet()
	switch set := r.statefulSet(setName); {
	case stateful && set != nil:
		next = r.podOfSet(set, m.Name)
		next.Spec.SchedulerName = cmp.Or(r.admitted[set.Name], next.Spec.SchedulerName)
	case m.Pod != nil:
		next = m.Pod.DeepCopy()
		next.Spec.NodeName, next.DeletionTimestamp, next.Status = "", nil, corev1.PodStatus{}
	default:
		return r.in.Pods
	}
	next.UID = types.UID("next " + m.Name)
	others := slices.DeleteFunc(slices.Clone(r.in.Pods), func(pod *facts.Pod) bool { return pod.Name == m.Name })
	return append(others, facts.PodOf(next, r.in.Layout.Policy.Name))
}

// podOfSet builds a pod, and makes its claims on paper, as the StatefulSet controller does.
func (r *rehearsal) podOfSet(set *appsv1.StatefulSet, name string) *corev1.Pod {
	pod := &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{
			Name: name, Labels: maps.Clone(set.Spec.Template.Labels), Annotations: set.Spec.Template.Annotations,
			OwnerReferences: []metav1.OwnerReference{*metav1.NewControllerRef(set, appsv1.SchemeGroupVersion.WithKind("StatefulSet"))},
		},
		Spec: *set.Spec.Template.Spec.DeepCopy(),
	}
	metav1.SetMetaDataLabel(&pod.ObjectMeta, appsv1.StatefulSetPodNameLabel, name)
	for _, template := range set.Spec.VolumeClaimTemplates {
		// Charts list a volume for a claim template to replace.
		pod.Spec.Volumes = slices.DeleteFunc(pod.Spec.Volumes, func(v corev1.Volume) bool { return v.Name == template.Name })
		claim := template.Name + "-" + name
		if r.in.Claims[claim] == nil {
			made := template
			made.Name = claim
			r.in.Claims[claim] = facts.ClaimOf(&made)
		}
		pod.Spec.Volumes = append(pod.Spec.Volumes, corev1.Volume{Name: template.Name, VolumeSource: corev1.VolumeSource{
			PersistentVolumeClaim: &corev1.PersistentVolumeClaimVolumeSource{ClaimName: claim},
		}})
	}
	return pod
}
