package checker

import (
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/apimachinery/pkg/util/validation"

	"bulkhead.dev/bulkhead/pkg/apis/v1alpha1"
	"bulkhead.dev/bulkhead/test/cluster"
)

// reasonEvicted is in the condition that the Eviction API puts on a pod just before it deletes it.
const reasonEvicted = "EvictionByEvictionAPI"

// budget is a version of a policy's PodDisruptionBudget.
type budget struct {
	*policyv1.PodDisruptionBudget
	// stored is what a scheduler that read this version knew at least.
	stored permit
}

// permit is what the authority for an eviction had to know.
type permit struct {
	// revision is the last of which it knew the failures.
	revision int64
	// generation is the oldest spec that it may have followed.
	generation int64
}

// pass is a budget's leaving a name off its list.
type pass struct {
	permit
	// downPod is the member's pod, if it was down when the first such budget was written.
	downPod *pod
	// early is true for one that any limit allows: a held budget gave it with nobody down, or its member had yet to recover.
	early bool
}

func (b *budget) selects(policy *policy, name string) bool {
	if b == nil {
		return false
	}
	selector, err := metav1.LabelSelectorAsSelector(b.Spec.Selector)
	podLabels := labels.Set{v1alpha1.LabelPolicy: policy.name(), appsv1.StatefulSetPodNameLabel: name}
	return err == nil && selector.Matches(podLabels)
}

// atRest reports whether a budget lets Kubernetes admit an eviction.
func (b *budget) atRest() bool {
	names := b.Spec.Selector.MatchExpressions[0].Values
	return b.Spec.MinAvailable.IntValue() < len(names) && len(validation.IsDNS1123Subdomain(names[0])) == 0
}

func (r *replay) onBudget(now *policyv1.PodDisruptionBudget, deleted bool) {
	owner := metav1.GetControllerOf(now)
	if owner == nil || r.policies[owner.Name] == nil {
		return
	}
	policy := r.policies[owner.Name]
	before := policy.budget
	policy.budget = &budget{now, permit{r.revision, policy.observed}}
	if deleted {
		policy.budget = nil
	}
	if deleted || before == nil {
		return
	}
	r.noteHolds(policy)
	if before.Generation != now.Generation {
		r.checkOpening(policy, before)
		policy.notePasses(before)
		if policy.budget.atRest() && !before.atRest() {
			policy.rested = before.stored.revision
		}
	}
	for name := range now.Status.DisruptedPods {
		_, known := before.Status.DisruptedPods[name]
		if m := policy.members[name]; !known && m != nil && m.pod != nil {
			m.pod.admission = r.admit(policy)
		}
	}
}

// notePasses finds the members that a write has taken, or kept, off the list.
// The writer read the pods after the version that it replaced.
func (p *policy) notePasses(replaced *budget) {
	for name, m := range p.members {
		switch {
		case m.pod != nil && p.pods[m.pod.UID] == nil:
			// Its pod is another policy's.
		case p.budget.selects(p, name):
			// An eviction on the last pass may still be in flight.
		case (m.serving || m.pod != nil) && (m.pass != nil || replaced.selects(p, name)):
			next := &pass{permit: replaced.stored}
			if m.downSince != 0 || m.pod != nil && m.pod.readySince > next.revision {
				next.downPod = m.pod
			} else if !replaced.selects(p, name) {
				next.downPod = m.pass.downPod
			}
			recovering := m.lacked > p.rested && !replaced.atRest() && p.hasWaits(m)
			next.early = recovering || p.wasWholeAt(next.revision) && p.mayBeHeld(replaced) || !replaced.selects(p, name) && m.pass.early
			m.pass = next
		default:
			m.pass = nil
		}
	}
}

// hasWaits reports whether a member that is Ready again may have to wait before it has recovered.
func (p *policy) hasWaits(m *member) bool {
	return m.set.minReadySeconds > 0 || p.spec().Disruption != nil && len(p.spec().Disruption.Checks) > 0
}

// mayBeHeld reports whether a budget wanted every member, or the write that replaced it may have followed a pause.
func (p *policy) mayBeHeld(b *budget) bool {
	held := !b.atRest()
	for spec := range p.specsSince(b.stored.generation) {
		held = held || spec.Rollout != nil && spec.Rollout.Paused
	}
	return held
}

func (p *policy) wasWholeAt(revision int64) bool {
	for _, m := range p.members {
		if m.serving && m.served && m.downSince != 0 && m.downSince <= revision {
			return false
		}
	}
	return true
}

// admit describes an eviction that the budget has just counted. If the list and
// minAvailable do not allow it, the disruption controller had yet to see a
// failure. No budget can prevent that, so it answers for no failure.
func (r *replay) admit(policy *policy) *permit {
	up := 0
	for _, p := range policy.pods {
		if isUp(p.Pod) && policy.budget.selects(policy, p.Name) {
			up++
		}
	}
	if up <= policy.budget.Spec.MinAvailable.IntValue() {
		return &permit{generation: policy.observed}
	}
	return &permit{r.revision, policy.observed}
}

// checkEviction judges the eviction of a Ready pod. It must reckon with every
// member that an eviction took down, and with each failure that its permit knew of.
func (r *replay) checkEviction(policy *policy, p *pod) {
	// The budget of a policy that is made again may go with the old one.
	if policy.spec().Disruption == nil || policy.budget == nil || p.member.set.deleted || p.retired() {
		return
	}
	r.report.Seen[Evictions]++
	group, permit, onPass := groupOf(p.Pod), &permit{r.revision, policy.observed}, false
	if pass := p.member.pass; p.admission != nil {
		permit = p.admission
	} else if pass != nil && (pass.downPod == p || pass.early || policy.maxUnavailable(group, &pass.permit) > 1) {
		permit, onPass = &pass.permit, true
		r.report.Seen[PassesUsed]++
	}
	if onPass && p.member.pass.downPod == p && p.readySince > permit.revision {
		// It recovered while it had a pass.
		r.report.Seen[Exceptions]++
		return
	}

	var same, other []string
	for name, m := range policy.members {
		switch {
		case m == p.member || !m.serving || m.downSince == 0:
		case !m.served && (onPass || m.pod == nil || !cluster.IsBound(m.pod.Pod)):
			// One that has never served keeps a turn from beginning while it has a node, and ends none.
		case !m.evicted && m.downSince > permit.revision:
			if onPass && m.group != group {
				r.report.Seen[Exceptions]++
			}
		case m.group == group:
			same = append(same, name)
		default:
			other = append(other, name)
		}
	}
	slices.Sort(same)
	slices.Sort(other)
	if limit := policy.maxUnavailable(group, permit); len(other) > 0 {
		r.violate(TwoGroupsDown, p, "of %s is evicted while %v are down", group, other)
	} else if len(same) >= limit {
		r.violate(TooManyDown, p, "is evicted while %v are down, and %s may lose %d", same, group, limit)
	}
}

// maxUnavailable returns the highest limit that a permit may have followed.
func (p *policy) maxUnavailable(group string, permit *permit) int {
	highest := 1
	for spec := range p.specsSince(permit.generation) {
		if spec.Disruption != nil {
			// The CRD admits only what parses, and anything else is zero.
			limit, _ := intstr.GetScaledValueFromIntOrPercent(spec.Disruption.MaxUnavailable, p.largest[group], false)
			highest = max(highest, limit)
		}
	}
	return highest
}
