package index

import (
	"maps"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"

	"bulkhead.dev/bulkhead/internal/budget"
	"bulkhead.dev/bulkhead/internal/facts"
	"bulkhead.dev/bulkhead/internal/placement"
	"bulkhead.dev/bulkhead/internal/policies"
	"bulkhead.dev/bulkhead/internal/seeds"
)

// Workloads is a policy's pods, finished ones aside, and the StatefulSets of its namespace.
type Workloads struct {
	Pods []*corev1.Pod
	Sets []*appsv1.StatefulSet
}

// DisruptionView is what a policy's budget and rollouts rest on. It is
// immutable. Without spec.disruption it has only its first three fields.
type DisruptionView struct {
	Policy *policies.Stored
	Owner  budget.Policy
	// Budget is the one that has the name of the policy's, or nil.
	Budget *policyv1.PodDisruptionBudget
	// Budgets are all of the namespace's.
	Budgets []*policyv1.PodDisruptionBudget
	// Cached may tell that there is something to do, but is too old to act on.
	Cached Workloads

	plan *placement.Plan
	// volumes holds those of each member's own claims.
	volumes     map[string][]*facts.Volume
	batch       sets.Set[types.UID]
	handingOver sets.Set[types.UID]
}

// Disruption returns the current view, or nil if the policy has no plan.
func (x *Index) Disruption(key Key) *DisruptionView {
	x.lock()
	defer x.unlock()
	p := x.lookup(key)
	if !x.plannable(p) {
		return nil
	}
	v := &DisruptionView{Policy: p.stored, Owner: x.budgetOwner(p), Budget: p.budget()}
	if !p.guarded() {
		return v
	}
	v.Budgets = slices.Collect(maps.Values(p.ns.budgets))
	for _, e := range p.pods {
		v.Cached.Pods = append(v.Cached.Pods, e.pod)
	}
	for _, e := range p.ns.sets {
		v.Cached.Sets = append(v.Cached.Sets, e.set)
	}
	v.plan, v.batch, v.volumes = x.deal(p), p.rolloutBatch(), map[string][]*facts.Volume{}
	for _, m := range v.plan.Members {
		for _, claim := range m.Claims {
			if volume := x.volumes[claim.Spec.VolumeName]; volume != nil {
				v.volumes[m.Name] = append(v.volumes[m.Name], volume)
			}
		}
	}
	if p.stored.Spec.Seeds != nil {
		v.handingOver = handingOver(x.decideSeeds(p, nil))
	}
	return v
}

// rolloutBatch returns the pods that a rollout is about to evict.
func (p *policy) rolloutBatch() sets.Set[types.UID] {
	if spec := p.stored.Spec.Rollout; spec == nil || spec.Paused {
		return nil
	}
	batch := sets.New[types.UID]()
	for _, status := range p.stored.Status.Rollouts {
		for _, member := range status.Batch {
			batch.Insert(member.UID)
		}
	}
	return batch
}

// handingOver returns the seeds that are about to leave, and whose successors
// have yet to be marked or who have yet to lose their own mark.
func handingOver(step *SeedStep) sets.Set[types.UID] {
	unmarked, gaining := sets.New[types.UID](), sets.New[string]()
	for _, change := range step.Unmark {
		unmarked.Insert(change.UID)
	}
	for _, change := range step.Mark {
		if change.Reason == seeds.ReasonReady || change.Reason == seeds.ReasonFreeSlot {
			gaining.Insert(change.Group)
		}
	}
	leaving := sets.New[types.UID]()
	for _, m := range step.Input.Members {
		if m.Marked && (m.Rolling || m.Maintenance) && (unmarked.Has(m.UID) || gaining.Has(m.Group)) {
			leaving.Insert(m.UID)
		}
	}
	return leaving
}

// setStatusChanged takes in a version of a StatefulSet that has the same spec and revision.
// No plan reads the rest of its status, but a rollout does.
func (x *Index) setStatusChanged(e *setEntry, set *appsv1.StatefulSet) {
	if e.set.Status.ObservedGeneration == set.Status.ObservedGeneration {
		return
	}
	e.set = set
	for _, p := range x.namespaces[set.Namespace].policies {
		if p.guarded() && (p.sets[set.Name] != nil || p.families[facts.StatefulSetWorkload(set.Name)]) {
			x.onChange(p.key)
		}
	}
}
