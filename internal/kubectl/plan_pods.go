package kubectl

import (
	"cmp"
	"maps"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	schedulinghelpers "k8s.io/component-helpers/scheduling/corev1"
	"k8s.io/component-helpers/scheduling/corev1/nodeaffinity"
	"k8s.io/klog/v2"

	"bulkhead.dev/bulkhead/internal/facts"
	"bulkhead.dev/bulkhead/internal/placement"
)

// This file plays the parts of Kubernetes: its controllers and its stock filters.

// stockFilters returns the checks that placement leaves to the stock plugins,
// as far as one namespace's pods can decide them.
func (r *rehearsal) stockFilters(pod *facts.Pod, extra []corev1.Toleration) func(*corev1.Node) (refusal string) {
	if pod == nil {
		return func(*corev1.Node) string { return "" }
	}
	affinity := nodeaffinity.GetRequiredNodeAffinity(pod.Pod)
	tolerations := slices.Concat(pod.Spec.Tolerations, extra)
	shunned := r.shunned(pod)
	repels := func(taint *corev1.Taint) bool { return taint.Effect != corev1.TaintEffectPreferNoSchedule }
	return func(node *corev1.Node) string {
		if match, _ := affinity.Match(node); !match {
			return "node(s) do not match the pod's node selector or affinity"
		}
		if taint, found := schedulinghelpers.FindMatchingUntoleratedTaint(klog.Logger{}, node.Spec.Taints, tolerations, repels, true); found {
			return "node(s) have the taint " + taint.Key
		}
		for key, value := range node.Labels {
			if shunned[nodeLabel{key, value}] {
				return "node(s) break the pod's anti-affinity"
			}
		}
		return ""
	}
}

// withNextPod returns the pods, with the member's replaced by the one that its
// controller would make next.
func (r *rehearsal) withNextPod(m *placement.Member) []*facts.Pod {
	var next *corev1.Pod
	setName, stateful := m.Workload.StatefulSet()
	switch set := named(r.StatefulSets, setName); {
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

// podOfSet builds a pod as the StatefulSet controller does.
func (r *rehearsal) podOfSet(set *appsv1.StatefulSet, name string) *corev1.Pod {
	pod := &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{
			Name: name, Labels: maps.Clone(set.Spec.Template.Labels),
			OwnerReferences: []metav1.OwnerReference{*metav1.NewControllerRef(set, appsv1.SchemeGroupVersion.WithKind("StatefulSet"))},
		},
		Spec: *set.Spec.Template.Spec.DeepCopy(),
	}
	for _, template := range set.Spec.VolumeClaimTemplates {
		// Charts list a volume for a claim template to replace.
		pod.Spec.Volumes = slices.DeleteFunc(pod.Spec.Volumes, func(v corev1.Volume) bool { return v.Name == template.Name })
		claim := template.Name + "-" + name
		r.ensureClaim(claim, template)
		pod.Spec.Volumes = append(pod.Spec.Volumes, corev1.Volume{Name: template.Name, VolumeSource: corev1.VolumeSource{
			PersistentVolumeClaim: &corev1.PersistentVolumeClaimVolumeSource{ClaimName: claim},
		}})
	}
	return pod
}
