package checker

import (
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	"bulkhead.dev/bulkhead/pkg/apis/v1alpha1"
)

// noticeTime is how long a scheduler may take to see a node's change. Timestamps
// are in whole seconds, so it is at least two.
const noticeTime = 3 * time.Second

type node struct {
	*corev1.Node
	// awaitsTime is true from the start of maintenance until maintenanceBy is set.
	awaitsTime bool
	// maintenanceBy is a time by which its maintenance had begun, or zero.
	maintenanceBy time.Time
}

func (n *node) zone() string { return n.Labels[corev1.LabelTopologyZone] }

// inMaintenance is also true of a node that is gone.
func (n *node) inMaintenance() bool {
	return n == nil || n.Spec.Unschedulable || n.Labels[v1alpha1.LabelMaintenance] == "true" ||
		slices.ContainsFunc(n.Spec.Taints, func(taint corev1.Taint) bool { return slices.Contains(DrainTaints(), taint.Key) })
}

// closed reports whether a member that lost its pod could not come back to the node.
func (n *node) closed() bool { return n.inMaintenance() || len(n.Spec.Taints) > 0 }

// DrainTaints returns the keys of the taints that Karpenter and Cluster Autoscaler put on a node before they drain it.
func DrainTaints() []string {
	return []string{"karpenter.sh/disrupted", "ToBeDeletedByClusterAutoscaler"}
}

func (r *replay) onNode(now *corev1.Node, deleted bool) {
	before, n := r.nodes[now.Name], &node{Node: now}
	r.nodes[now.Name] = n
	if before != nil && before.closed() {
		r.eachPodOn(now.Name, func(p *pod) { p.nodeClosedUntil = r.revision })
	}
	switch {
	case deleted:
		delete(r.nodes, now.Name)
	case !n.inMaintenance():
		return
	case before != nil && before.inMaintenance():
		n.awaitsTime, n.maintenanceBy = before.awaitsTime, before.maintenanceBy
	default:
		n.awaitsTime = true
	}
	r.eachPodOn(now.Name, func(p *pod) { p.ailed = true })
}

func (r *replay) eachPodOn(node string, do func(*pod)) {
	for _, policy := range r.policies {
		for _, p := range policy.pods {
			if p.Spec.NodeName == node {
				do(p)
			}
		}
	}
}

// noteTime dates the changes of nodes, which have no time of their own, by the
// first member to be created after them.
func (r *replay) noteTime(created time.Time) {
	for _, n := range r.nodes {
		if n.awaitsTime {
			n.awaitsTime, n.maintenanceBy = false, created
		}
	}
}

func (r *replay) checkMaintenance(p *pod, n *node) {
	if !n.maintenanceBy.IsZero() && p.CreationTimestamp.Sub(n.maintenanceBy) >= noticeTime {
		r.violate(InMaintenance, p, "is bound to %s, which was in maintenance before the pod was created", n.Name)
	}
}
