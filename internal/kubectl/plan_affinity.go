package kubectl

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"bulkhead.dev/bulkhead/internal/facts"
	"bulkhead.dev/bulkhead/internal/index"
)

// nodeLabel is one label of a node.
type nodeLabel struct{ key, value string }

// shunned returns the labels of the nodes that a pod's required anti-affinity
// rules out. Many charts have one, to keep their pods a host apart. A term that
// looks at other namespaces, or that admission completes, is left out.
func (r *rehearsal) shunned(pod *facts.Pod) map[nodeLabel]bool {
	if pod.Spec.Affinity == nil || pod.Spec.Affinity.PodAntiAffinity == nil {
		return nil
	}
	shunned := map[nodeLabel]bool{}
	for _, term := range pod.Spec.Affinity.PodAntiAffinity.RequiredDuringSchedulingIgnoredDuringExecution {
		selector, err := metav1.LabelSelectorAsSelector(term.LabelSelector)
		ownNamespace := len(term.Namespaces) == 0 && term.NamespaceSelector == nil || slices.Contains(term.Namespaces, r.in.Layout.Policy.Namespace)
		if err != nil || !ownNamespace || len(term.MatchLabelKeys)+len(term.MismatchLabelKeys) > 0 {
			continue
		}
		shun := func(other *corev1.Pod, nodeName string) {
			node := r.in.Layout.Nodes.Get(nodeName)
			if node == nil || other.Name == pod.Name || !selector.Matches(labels.Set(other.Labels)) {
				return
			}
			if value, has := node.Labels[term.TopologyKey]; has {
				shunned[nodeLabel{term.TopologyKey, value}] = true
			}
		}
		for i := range r.Pods {
			if other := &r.Pods[i]; !index.Finished(other) && other.DeletionTimestamp == nil && !r.scaledAway[other.Name] {
				shun(other, other.Spec.NodeName)
			}
		}
		for _, other := range r.in.Pods {
			shun(other.Pod, r.in.Reserved[other.UID].Node)
		}
	}
	return shunned
}
