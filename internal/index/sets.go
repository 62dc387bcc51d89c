package index

import (
	appsv1 "k8s.io/api/apps/v1"

	"bulkhead.dev/bulkhead/internal/facts"
)

// setEntry is one generation of a StatefulSet.
type setEntry struct {
	set    *appsv1.StatefulSet
	cached *facts.StatefulSet
}

func (e *setEntry) facts() *facts.StatefulSet {
	if e.cached == nil {
		e.cached = facts.StatefulSetOf(e.set)
	}
	return e.cached
}

func (x *Index) putSet(set *appsv1.StatefulSet) {
	e := x.ensureNamespace(set.Namespace).sets[set.Name]
	// The revision tells the health of a policy which pods were made from this template.
	if e != nil && e.set.UID == set.UID && e.set.Generation == set.Generation && e.set.Status.UpdateRevision == set.Status.UpdateRevision &&
		e.set.DeletionTimestamp.Equal(set.DeletionTimestamp) {
		x.setStatusChanged(e, set)
		return
	}
	x.replaceSet(set, &setEntry{set: set})
}

func (x *Index) dropSet(set *appsv1.StatefulSet) { x.replaceSet(set, nil) }

func (x *Index) replaceSet(set *appsv1.StatefulSet, next *setEntry) {
	ns := x.ensureNamespace(set.Namespace)
	var left *policy
	if old := ns.sets[set.Name]; old != nil {
		left = ns.policies[policyLabel(old.set.Spec.Template.Labels)]
	}
	delete(ns.sets, set.Name)
	if left != nil {
		delete(left.sets, set.Name)
	}
	if next != nil {
		ns.sets[set.Name] = next
		if name := policyLabel(set.Spec.Template.Labels); name != "" {
			ns.ensurePolicy(name).sets[set.Name] = next
		}
	}
	family := facts.StatefulSetWorkload(set.Name)
	for _, p := range ns.policies {
		if p == left || p.families[family] || p.sets[set.Name] != nil {
			x.invalidatePlacement(p)
		}
	}
	x.prune(ns, left)
}
