package checker

import (
	"cmp"
	"maps"

	corev1 "k8s.io/api/core/v1"

	"bulkhead.dev/bulkhead/pkg/apis/v1alpha1"
	"bulkhead.dev/bulkhead/test/cluster"
)

// onPod hands each change of a pod to the rules that judge it.
func (r *replay) onPod(now *corev1.Pod, deleted bool) {
	if disk := r.claims[claimOf(now)]; disk != nil && disk.volume != nil && cluster.IsReady(now) {
		disk.volume.filled = true
	}
	policy := r.policies[now.Labels[v1alpha1.LabelPolicy]]
	if policy == nil {
		r.onOtherPod(now, deleted)
		return
	}
	r.report.Seen[PodVersions]++
	p := policy.pods[now.UID]
	if deleted || now.Status.Phase == corev1.PodFailed {
		if p != nil {
			r.endPod(policy, p, now)
		}
		return
	}
	if p == nil {
		p = r.newPod(policy, now)
	}
	before := p.Pod
	p.Pod = now
	p.held.note(hasHold(now), r.revision)
	policy.noteCommand(p)
	switch {
	// The labels of an unbound pod mean nothing.
	case !cluster.IsBound(now):
		r.checkUngating(policy, p, before)
		r.checkJoinWait(p, before)
		return
	case !cluster.IsBound(before):
		r.report.Seen[Binds]++
		r.checkBind(policy, p)
		r.checkMarkedAtBind(policy, p)
		r.checkJoin(policy, p)
	case p.toAdopt:
		r.checkAdoption(policy, p)
	case groupOf(before) != groupOf(now):
		r.violate(GroupChanged, p, "went from %q to %q while it ran", groupOf(before), groupOf(now))
	}
	r.trackSeed(policy, p, before)
	r.trackAvailability(policy, p, before)
}

func (r *replay) onOtherPod(now *corev1.Pod, deleted bool) {
	if r.others[now.UID] == nil {
		r.others[now.UID] = &otherPod{}
	}
	r.others[now.UID].update(now, r.revision)
	if disk := r.claims[claimOf(now)]; disk != nil {
		disk.usedOutside = true
	}
	if !deleted {
		return
	}
	delete(r.others, now.UID)
	if disruptionOf(now) == corev1.PodReasonPreemptionByScheduler {
		r.report.Seen[Displacings]++
	}
}

func (r *replay) newPod(policy *policy, first *corev1.Pod) *pod {
	p := &pod{Pod: &corev1.Pod{}, created: r.revision, seenAfter: r.revision, since: policy.observed}
	policy.pods[first.UID] = p
	if earlier := r.others[first.UID]; earlier != nil {
		p.Pod, p.toAdopt = earlier.Pod, cluster.IsBound(earlier.Pod)
		delete(r.others, first.UID)
	} else {
		r.noteTime(first.CreationTimestamp.Time)
	}
	p.hadRecordedData = r.claims[claimOf(first)].hasRecordedData()
	if name, ordinal, ok := ordinalOf(first); ok {
		set := r.sets[name]
		if set.members[first.Name] == nil {
			set.members[first.Name] = &member{set: set, ordinal: ordinal, claim: claimOf(first)}
		} else if policy.members[first.Name] == nil {
			r.report.Seen[Swaps]++
		}
		// A set's members concern every policy that its pods are split between.
		for _, other := range r.policies {
			if other == policy || other.hasPodOf(set) {
				maps.Copy(other.members, set.members)
			}
		}
		p.member = set.members[first.Name]
		p.member.pod, p.seenAfter = p, cmp.Or(p.member.podEnded, r.revision)
		if !p.member.isWanted() {
			p.member.scaleAway(r.revision)
		}
		p.hadRecordedData = p.hadRecordedData && !p.member.mayBeRetired(r.claims[claimOf(first)])
	}
	return p
}

func (p *policy) hasPodOf(set *statefulSet) bool {
	for _, pod := range p.pods {
		if pod.member != nil && pod.member.set == set {
			return true
		}
	}
	return false
}

func (r *replay) endPod(policy *policy, p *pod, last *corev1.Pod) {
	delete(policy.pods, p.UID)
	if cluster.IsBound(last) {
		policy.vacated[groupOf(last)] = r.revision
	}
	if disruptionOf(last) == corev1.PodReasonPreemptionByScheduler {
		r.report.Seen[Preemptions]++
	}
	m := p.member
	if m == nil {
		return
	}
	if isUp(p.Pod) {
		m.downSince = r.revision
		p.noteEndurance(p.Pod, latest(last))
	}
	if p.DeletionTimestamp == nil && last.Status.Phase != corev1.PodFailed {
		r.checkRemoval(policy, p)
	}
	m.pod, m.podEnded = nil, r.revision
	r.forgetUnrecorded(m)
}

// trackAvailability notes when a bound member goes down or comes up, and judges why it went.
func (r *replay) trackAvailability(policy *policy, p *pod, before *corev1.Pod) {
	m := p.member
	if m == nil {
		return
	}
	if p.retired() {
		m.leave(r.revision)
		m.shed = true
	} else if !m.serving && m.isWanted() && p.DeletionTimestamp == nil && !p.toAdopt {
		m.serving, m.downSince = true, r.revision
	}
	if isUp(p.Pod) {
		r.noteUp(policy, p, before)
		return
	}
	if isUp(before) {
		m.downSince = r.revision
		p.noteEndurance(before, latest(p.Pod))
	}
	if p.DeletionTimestamp != nil && before.DeletionTimestamp == nil {
		r.checkRemoval(policy, p)
	}
	r.forgetUnrecorded(m)
}

func (r *replay) noteUp(policy *policy, p *pod, before *corev1.Pod) {
	m := p.member
	m.downSince, m.evicted, m.served = 0, false, m.serving
	if !isUp(before) {
		p.readySince, m.lacked = r.revision, r.revision
		p.firstReady = cmp.Or(p.firstReady, changedAt(p.Pod, corev1.PodReady))
	} else if disruptionOf(before) == "" && disruptionOf(p.Pod) == reasonEvicted {
		p.condemned = true
	}
	if policy.operation == nil && m.mayMoveTo.Has(m.group) && !p.ailed {
		m.mayMoveTo = nil
	}
	if template := m.set.revisions[revisionOf(p.Pod)]; template != nil {
		template.proven = true
	}
}

// checkRemoval judges the deletion of a member's pod. An eviction first puts a
// condition on the pod, but that alone proves nothing: it stays if the pod was
// unready and changed before the delete, or if the client has died.
func (r *replay) checkRemoval(policy *policy, p *pod) {
	byTest := r.removedByTest[p.UID]
	if p.commanded != nil && p.commanded.revision < policy.rested {
		p.commanded = nil
	}
	if p.commanded != nil && cluster.IsReady(p.Pod) {
		r.checkCommand(policy, p)
	}
	if !cluster.IsReady(p.Pod) || byTest == Deleted || disruptionOf(p.Pod) != reasonEvicted || byTest != Evicted && !p.condemned && p.batch == nil {
		r.checkDelete(policy, p)
		return
	}
	r.checkEviction(policy, p)
	r.checkRoll(policy, p)
	p.member.evicted = p.member.serving
}
