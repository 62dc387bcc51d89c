package membership

import (
	"maps"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"

	"bulkhead.dev/bulkhead/pkg/apis/v1alpha1"
	"bulkhead.dev/bulkhead/pkg/placement"
)

func (x *Index) putNode(node *corev1.Node) {
	if old := x.nodes[node.Name]; old == nil || !placement.SameNode(old, node) {
		x.nodes[node.Name] = placement.TrimNode(node)
		x.nodesChanged()
	}
}

func (x *Index) dropNode(node *corev1.Node) {
	delete(x.nodes, node.Name)
	x.nodesChanged()
}

func (x *Index) nodesChanged() {
	// With no view, every plan is stale already and its listener has been told.
	if x.nodeView == nil {
		return
	}
	x.nodeView = nil
	for _, ns := range x.namespaces {
		for _, p := range ns.policies {
			x.revise(p)
		}
	}
}

func (x *Index) currentNodes() *placement.Nodes {
	if x.nodeView == nil {
		x.nodeView = placement.NewNodes(slices.Collect(maps.Values(x.nodes)))
	}
	return x.nodeView
}

// setEntry is one generation of a StatefulSet.
type setEntry struct {
	set    *appsv1.StatefulSet
	cached *placement.StatefulSet
}

func (e *setEntry) facts() *placement.StatefulSet {
	if e.cached == nil {
		e.cached = placement.StatefulSetOf(e.set)
	}
	return e.cached
}

func (x *Index) putSet(set *appsv1.StatefulSet) {
	if e := x.namespace(set.Namespace).sets[set.Name]; e != nil && e.set.UID == set.UID &&
		e.set.Generation == set.Generation && e.set.DeletionTimestamp.Equal(set.DeletionTimestamp) {
		return
	}
	x.replaceSet(set, &setEntry{set: set})
}

func (x *Index) dropSet(set *appsv1.StatefulSet) { x.replaceSet(set, nil) }

func (x *Index) replaceSet(set *appsv1.StatefulSet, next *setEntry) {
	ns := x.namespace(set.Namespace)
	var left *policy
	if old := ns.sets[set.Name]; old != nil {
		delete(ns.sets, set.Name)
		if left = ns.policies[old.set.Spec.Template.Labels[v1alpha1.LabelPolicy]]; left != nil {
			delete(left.sets, set.Name)
		}
	}
	if next != nil {
		ns.sets[set.Name] = next
		if name := set.Spec.Template.Labels[v1alpha1.LabelPolicy]; name != "" {
			ns.policy(name).sets[set.Name] = next
		}
	}
	family := placement.StatefulSetWorkload(set.Name)
	for _, p := range ns.policies {
		if p.families[family] || p.sets[set.Name] != nil {
			x.revise(p)
		}
	}
	x.tidy(ns, left)
}

func (x *Index) putClaim(claim *corev1.PersistentVolumeClaim) {
	if old := x.namespace(claim.Namespace).claims[claim.Name]; old == nil || newer(claim.ResourceVersion, old.ResourceVersion) {
		x.replaceClaim(claim, placement.ClaimOf(claim))
	}
}

func (x *Index) dropClaim(claim *corev1.PersistentVolumeClaim) { x.replaceClaim(claim, nil) }

// observeClaim is observePod for a claim.
func (x *Index) observeClaim(claim *corev1.PersistentVolumeClaim) {
	x.mu.Lock()
	defer x.mu.Unlock()
	if ns := x.namespaces[claim.Namespace]; ns != nil && ns.claims[claim.Name] != nil && ns.claims[claim.Name].UID == claim.UID {
		x.putClaim(claim)
	}
}

func (x *Index) replaceClaim(claim *corev1.PersistentVolumeClaim, next *placement.Claim) {
	ns := x.namespace(claim.Namespace)
	var left *policy
	if old := ns.claims[claim.Name]; old != nil {
		delete(ns.claims, claim.Name)
		if left = ns.policies[old.Record.Policy]; left != nil {
			delete(left.recorded, claim.Name)
			x.revise(left)
		}
	}
	if next != nil {
		ns.claims[claim.Name] = next
		if name := next.Record.Policy; name != "" {
			ns.policy(name).recorded[claim.Name] = next
		}
	}
	x.claimChanged(ns, claim.Name)
	x.tidy(ns, left)
}

func (x *Index) claimChanged(ns *namespace, name string) {
	for _, p := range ns.policies {
		if p.plan != nil && p.claimNames == nil {
			p.claimNames = p.plan.ClaimNames()
		}
		if p.claimNames[name] || p.recorded[name] != nil {
			x.revise(p)
		}
	}
}

func (x *Index) putVolume(volume *corev1.PersistentVolume) {
	x.replaceVolume(volume, placement.VolumeOf(volume))
}

func (x *Index) dropVolume(volume *corev1.PersistentVolume) { x.replaceVolume(volume, nil) }

func (x *Index) replaceVolume(volume *corev1.PersistentVolume, next *placement.Volume) {
	if old := x.volumes[volume.Name]; old != nil {
		delete(x.volumes, volume.Name)
		delete(x.prebound, old.Claim)
	}
	if next != nil {
		if x.volumes[volume.Name] = next; next.Claim != "" {
			x.prebound[next.Claim] = next
		}
	}
	if ref := volume.Spec.ClaimRef; ref != nil && x.namespaces[ref.Namespace] != nil {
		x.claimChanged(x.namespaces[ref.Namespace], ref.Name)
	}
}
