package forecast

import (
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"bulkhead.dev/bulkhead/internal/facts"
	"bulkhead.dev/bulkhead/internal/index"
	"bulkhead.dev/bulkhead/internal/placement"
	"bulkhead.dev/bulkhead/pkg/apis/v1alpha1"
)

// choose returns the best place for a member, or why it has none.
func (r *rehearsal) choose(plan *placement.Plan, name string) (best placement.Reservation, wait string) {
	m := plan.Member(name)
	if set, _ := m.Workload.StatefulSet(); m.Pod != nil && !m.Guest && !slices.Contains(r.adopting, set) {
		if fault := r.schedulers.Fault(&m.Pod.Spec); fault != "" {
			return best, "Bulkhead would not schedule it: " + fault
		}
	}
	// Without every pod in the cluster there is no telling how full a node is.
	options, wait := plan.Options(m, func(string, *facts.Shape) int { return v1alpha1.MaxLastingMembers })
	if wait != "" {
		return best, wait
	}
	stock := r.stockFilters(m.Pod, plan.Tolerations)
	var lowest int64
	var refusals []string
	for i := range r.Nodes {
		node := &r.Nodes[i]
		group, refusal := options.Check(node.Name)
		if refusal == "" {
			refusal = stock(node)
		}
		if refusal == "" && plan.LacksDisks(m, node.Name) {
			refusal = "node(s) have no disk to give"
		}
		if refusal != "" {
			refusals = append(refusals, refusal)
		} else if cost := options.Cost(node.Name); best.Node == "" || cost < lowest {
			best, lowest = placement.Reservation{Group: group, Node: node.Name}, cost
		}
	}
	if best.Node == "" {
		slices.Sort(refusals)
		return best, fmt.Sprintf("group %q has no node for it: %s", m.Group, facts.List(slices.Compact(refusals)))
	}
	return best, ""
}

// stockFilters returns the checks that placement leaves to the stock plugins,
// as far as one namespace's pods can decide them.
func (r *rehearsal) stockFilters(pod *facts.Pod, extra []corev1.Toleration) func(*corev1.Node) (refusal string) {
	if pod == nil {
		return func(*corev1.Node) string { return "" }
	}
	shunned := r.shunned(pod)
	return func(node *corev1.Node) string {
		if !pod.Shape.Selects(node) {
			return "node(s) do not match the pod's node selector or affinity"
		}
		// One taint at a time, so that the refusal can name it.
		for i, taint := range node.Spec.Taints {
			if !pod.Shape.Tolerates(&corev1.Node{Spec: corev1.NodeSpec{Taints: node.Spec.Taints[i : i+1]}}, extra, facts.IgnoreNone) {
				return "node(s) have the taint " + taint.Key
			}
		}
		for key, value := range node.Labels {
			if shunned[nodeLabel{key, value}] {
				return "node(s) break the pod's anti-affinity"
			}
		}
		return ""
	}
}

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
