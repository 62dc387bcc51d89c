package placement

import (
	"fmt"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"bulkhead.dev/bulkhead/internal/bitset"
	"bulkhead.dev/bulkhead/internal/facts"
	"bulkhead.dev/bulkhead/pkg/apis/v1alpha1"
)

// Ungate returns the member's pod with its group, the policy's nodePlacement
// and the labels of maintenance written where the stock filters read them, and GateAssign
// lifted. If the pod must stay gated, it says why.
func (p *Plan) Ungate(m *Member) (pod *corev1.Pod, wait string) {
	if wait := p.whyUnplaceable(m); wait != "" {
		return nil, wait
	}
	if claim := m.volumes.immediate; claim != "" {
		// The group is fixed with the gate, and the volume may be made anywhere.
		return nil, fmt.Sprintf("claim %q has no volume yet, and its storage class does not wait for the pod", claim)
	}
	g := p.group(m.Group)
	pod = m.Pod.DeepCopy()
	for _, key := range slices.Sorted(maps.Keys(p.selector)) {
		if own, ok := pod.Spec.NodeSelector[key]; ok && own != p.selector[key] {
			return nil, fmt.Sprintf("the pod's nodeSelector and nodePlacement.nodeSelector disagree on %s", key)
		}
		pod.Spec.NodeSelector = with(pod.Spec.NodeSelector, key, p.selector[key])
	}
	if missing := p.MissingTolerations(pod); len(missing) > 0 {
		pod.Annotations = with(pod.Annotations, v1alpha1.AnnotationTolerated, facts.ToleratedKeys(pod, missing))
		pod.Spec.Tolerations = append(pod.Spec.Tolerations, missing...)
	}
	require(&pod.Spec, p.requirements(g))
	if p.HeedsMaintenance(&m.Member) {
		require(&pod.Spec, p.outOfMaintenance())
	}
	pod.Labels = with(pod.Labels, v1alpha1.LabelRequestedGroup, g.Name)
	pod.Annotations = with(pod.Annotations, v1alpha1.AnnotationAssigned, g.digest())
	pod.Spec.SchedulingGates = slices.DeleteFunc(pod.Spec.SchedulingGates, func(gate corev1.PodSchedulingGate) bool {
		return gate.Name == v1alpha1.GateAssign
	})
	return pod, ""
}

func with(values map[string]string, key, value string) map[string]string {
	if values == nil {
		values = map[string]string{}
	}
	values[key] = value
	return values
}

// MissingTolerations returns the policy's tolerations that the pod lacks.
func (l *Layout) MissingTolerations(pod *corev1.Pod) []corev1.Toleration {
	var missing []corev1.Toleration
	for _, want := range l.Tolerations {
		same := func(have corev1.Toleration) bool { return have.MatchToleration(&want) }
		if !slices.ContainsFunc(pod.Spec.Tolerations, same) && !slices.ContainsFunc(missing, same) {
			missing = append(missing, want)
		}
	}
	return missing
}

// requirements words a group's terms for the stock filter, which knows no fallback.
func (l *Layout) requirements(g *Group) []corev1.NodeSelectorRequirement {
	var requirements []corev1.NodeSelectorRequirement
	for _, t := range g.terms {
		requirements = append(requirements,
			corev1.NodeSelectorRequirement{Key: l.keyOnNodes(g, t.Key), Operator: corev1.NodeSelectorOpIn, Values: t.Values})
	}
	return requirements
}

// outOfMaintenance words the labels of maintenance. An autoscaler would otherwise see room on such a node, and add none.
func (l *Layout) outOfMaintenance() (requirements []corev1.NodeSelectorRequirement) {
	exclude := func(key, value string) {
		requirements = append(requirements, corev1.NodeSelectorRequirement{Key: key, Operator: corev1.NodeSelectorOpNotIn, Values: []string{value}})
	}
	exclude(v1alpha1.LabelMaintenance, "true")
	labels := l.Policy.Spec.MaintenanceLabels
	for _, key := range slices.Sorted(maps.Keys(labels)) {
		if !facts.ReservedLabel(key) {
			exclude(key, string(labels[key]))
		}
	}
	return requirements
}

// keyOnNodes chooses between a standard label and its beta twin. New nodes get
// the standard one, so the beta one is named only if the group's nodes have no
// other, or if the policy names it and they all have it.
func (l *Layout) keyOnNodes(g *Group, key string) string {
	standard := facts.StandardKey(key)
	beta, twinned := facts.BetaKey(standard)
	if !twinned || g.cover.Empty() {
		return standard
	}
	having := func(key string) bitset.Set {
		return l.Nodes.Where("has "+key, func(node *corev1.Node) bool { return node.Labels[key] != "" })
	}
	if !g.cover.Meets(having(standard)) || key == beta && having(beta).Contains(g.cover) {
		return beta
	}
	return standard
}

// require appends to every term of the required node affinity, since terms are ORed.
func require(spec *corev1.PodSpec, requirements []corev1.NodeSelectorRequirement) {
	if len(requirements) == 0 {
		return
	}
	if required := facts.RequiredAffinity(spec); required != nil {
		for i := range required.NodeSelectorTerms {
			// An empty term matches no node, and must go on doing so.
			if t := &required.NodeSelectorTerms[i]; len(t.MatchExpressions)+len(t.MatchFields) > 0 {
				t.MatchExpressions = append(t.MatchExpressions, requirements...)
			}
		}
		return
	}
	if spec.Affinity == nil {
		spec.Affinity = &corev1.Affinity{}
	}
	if spec.Affinity.NodeAffinity == nil {
		spec.Affinity.NodeAffinity = &corev1.NodeAffinity{}
	}
	spec.Affinity.NodeAffinity.RequiredDuringSchedulingIgnoredDuringExecution = &corev1.NodeSelector{
		NodeSelectorTerms: []corev1.NodeSelectorTerm{{MatchExpressions: requirements}},
	}
}
