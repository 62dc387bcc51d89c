package checker

import (
	"slices"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"bulkhead.dev/bulkhead/pkg/apis/v1alpha1"
	"bulkhead.dev/bulkhead/test/cluster"
)

// This file follows StatefulSets and policies, and what their members keep when one is made again.

func (r *replay) onStatefulSet(now *appsv1.StatefulSet, deleted bool) {
	set := r.sets[now.Name]
	if set == nil {
		set = &statefulSet{revisions: map[string]*revision{}, members: map[string]*member{}}
		r.sets[now.Name] = set
	}
	// A set that leaves its pods behind still wants them.
	set.orphaned = slices.Contains(now.Finalizers, metav1.FinalizerOrphanDependents) || set.orphaned && deleted
	set.replicas, set.minReadySeconds, set.deleted = int(*now.Spec.Replicas), now.Spec.MinReadySeconds, deleted && !set.orphaned
	if update := now.Status.UpdateRevision; update != set.update && update != "" {
		set.update, set.updateSince = update, r.revision
		if set.revisions[update] == nil {
			set.revisions[update] = &revision{since: r.revision}
		}
	}
	policy := now.Spec.Template.Labels[v1alpha1.LabelPolicy]
	if set.orphaned || policy != set.policy {
		set.policy = policy
		set.startOver(r.revision)
	}
	if !set.deleted {
		r.checkScaleIn(set, now)
	}
	for _, m := range set.members {
		if !m.isWanted() {
			m.scaleAway(r.revision)
		}
	}
}

// startOver forgets what only a policy's status knew of a set.
func (s *statefulSet) startOver(revision int64) {
	s.recordedSince = revision
	if s.orphaned {
		s.minReadySeconds = 0
	}
	for _, m := range s.members {
		m.neededSince = time.Time{}
	}
}

// onPolicy keeps a deleted policy too, for the pods that outlive it.
func (r *replay) onPolicy(now *v1alpha1.IsolationPolicy) {
	p := r.policies[now.Name]
	if p == nil || p.generations[0].UID != now.UID {
		p = r.newPolicy(now, p)
	}
	// The scheduler reads a policy from a cache, and only a write of the status shows that it has caught up.
	p.held.note(hasHold(now) && (p.held != 0 || !equality.Semantic.DeepEqual(p.status, now.Status)), r.revision)
	p.observed, p.status = now.Status.ObservedGeneration, now.Status
	if p.generations[len(p.generations)-1].Generation != now.Generation {
		p.generations = append(p.generations, now)
	}
	sizes := map[string]int{}
	for _, entry := range now.Status.Members {
		sizes[entry.Group]++
		p.largest[entry.Group] = max(p.largest[entry.Group], sizes[entry.Group])
		if m := p.members[entry.Name]; m != nil {
			m.unlisted, m.history = m.unlisted && !entry.Settled, entry.History
		}
	}
	r.noteBatches(p, now.Status.Rollouts)
	r.noteOperation(p, now)
	p.noteNeeded(now)
	r.noteHolds(p)
}

// newPolicy starts afresh. Of an earlier policy of that name, only what pods and claims record is left.
func (r *replay) newPolicy(first *v1alpha1.IsolationPolicy, earlier *policy) *policy {
	p := &policy{
		generations: []*v1alpha1.IsolationPolicy{first}, created: r.revision,
		pods: map[types.UID]*pod{}, members: map[string]*member{}, vacated: map[string]int64{}, largest: map[string]int{},
	}
	r.policies[first.Name] = p
	for _, c := range r.claims {
		if c.policyName() == first.Name && c.hasData() {
			c.broughtData = true
		}
	}
	if earlier == nil {
		return p
	}
	p.pods, p.members, p.vacated, p.largest, p.budget = earlier.pods, earlier.members, earlier.vacated, earlier.largest, earlier.budget
	// Its pods, passes and budget may rest on any of its specs.
	for _, version := range earlier.generations {
		former := *version
		former.UID, former.Generation = first.UID, 0
		p.generations = slices.Insert(p.generations, len(p.generations)-1, &former)
	}
	if p.budget != nil {
		p.budget.stored.generation = 0
	}
	for _, pod := range p.pods {
		if pod.since = 0; pod.admission != nil {
			pod.admission.generation = 0
		}
	}
	for _, m := range p.members {
		if m.unlisted = true; m.pass != nil {
			m.pass.generation = 0
		}
		m.set.startOver(r.revision)
		r.forgetUnrecorded(m)
	}
	return p
}

// forgetUnrecorded drops what no roster has of a member, if its pod and its claim do not have it either.
func (r *replay) forgetUnrecorded(m *member) {
	if !m.unlisted {
		return
	}
	c := r.claims[m.claim]
	if (m.pod == nil || !cluster.IsBound(m.pod.Pod)) && (c == nil || c.Annotations[v1alpha1.AnnotationGroup] == "") {
		m.group = ""
	}
	if !c.hasRecordedData() && m.downSince != 0 {
		m.served, m.evicted = false, false
	}
}
