package index

import (
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"bulkhead.dev/bulkhead/internal/facts"
)

func (x *Index) putNode(node *corev1.Node) {
	if old := x.nodes[node.Name]; old == nil || !facts.SameNode(old, node) {
		x.nodes[node.Name] = facts.TrimNode(node)
		x.nodesChanged()
	}
}

func (x *Index) dropNode(node *corev1.Node) {
	delete(x.nodes, node.Name)
	x.nodesChanged()
}

func (x *Index) nodesChanged() {
	// With no view, every plan is outdated already.
	if x.nodeView != nil {
		x.nodeView = nil
		x.invalidateAll(NodesChanged)
	}
}

func (x *Index) currentNodes() *facts.Nodes {
	if x.nodeView == nil {
		x.nodeView = facts.NewNodes(slices.Collect(maps.Values(x.nodes)))
	}
	return x.nodeView
}
