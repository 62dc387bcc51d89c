package placement

import (
	corev1 "k8s.io/api/core/v1"

	"bulkhead.dev/bulkhead/internal/facts"
)

// Draining reports whether a pod may be made to leave its node: the node is in
// maintenance, or has a taint that would keep the pod off it.
func (l *Layout) Draining(pod *corev1.Pod) bool {
	node := l.Nodes.Get(pod.Spec.NodeName)
	shape := facts.Shape{Tolerations: pod.Spec.Tolerations}
	return node != nil &&
		(l.InMaintenance(node.Name) || !shape.Tolerates(node, nil, facts.IgnoreNone))
}
