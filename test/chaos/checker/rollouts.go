package checker

import (
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"

	"bulkhead.dev/bulkhead/pkg/apis/v1alpha1"
)

// batch is a pod's entry in a policy's status.rollouts.
type batch struct {
	// target is the revision that the pod's replacement should run.
	target string
	// stored is when the pod was first listed for it.
	stored int64
	// undo is true if target is the last revision that every member ran.
	undo bool
}

func revisionOf(pod *corev1.Pod) string { return pod.Labels[appsv1.ControllerRevisionHashLabelKey] }

func rolls(spec *v1alpha1.IsolationPolicySpec) bool {
	return spec.Rollout != nil && !spec.Rollout.Paused
}

func (r *replay) noteBatches(policy *policy, rollouts []v1alpha1.RolloutStatus) {
	for _, rollout := range rollouts {
		for _, entry := range rollout.Batch {
			if p := policy.pods[entry.UID]; p != nil && (p.batch == nil || p.batch.target != rollout.UpdateRevision) {
				p.batch = &batch{rollout.UpdateRevision, r.revision, rollout.UpdateRevision == rollout.StableRevision}
			}
		}
	}
}

// checkRoll judges the eviction of a Ready pod, if the scheduler asked for it.
func (r *replay) checkRoll(policy *policy, p *pod) {
	m := p.member
	m.rolledTo = ""
	if r.removedByTest[p.UID] != "" {
		return
	}
	r.report.Seen[Rolls]++
	switch {
	case !policy.mayHave(p, rolls):
		r.violate(NeedlessEviction, p, "is evicted, and rollouts have been paused or off for all of its life")
		return
	case p.batch == nil:
		r.violate(NeedlessEviction, p, "is evicted, and no batch has listed it")
		return
	case p.batch.target == revisionOf(p.Pod) || m.set.revisions[p.batch.target] == nil:
		r.violate(NeedlessEviction, p, "is evicted, and is not outdated by %s", p.batch.target)
		return
	}
	r.checkLeave(policy, p, p.batch.stored, "is rolled")
	// Members that are down make a batch of their own, and may recover before their turn.
	if p.readySince < m.set.revisions[p.batch.target].since {
		r.checkCanary(policy, p)
	}
	if p.batch.target == m.set.update && p.readySince < m.set.updateSince && m.set.updateSince < p.batch.stored {
		r.checkGroupOrder(policy, p)
	}
	if m.serving {
		m.rolledTo, m.rolledAt = p.batch.target, r.revision
	}
}

// noteEndurance notes on its revision if a version of the pod has been Ready for canaryTime by some moment.
func (p *pod) noteEndurance(version *corev1.Pod, by time.Time) {
	if template := p.member.set.revisions[revisionOf(version)]; template != nil && isUp(version) {
		template.endured = template.endured || by.Sub(changedAt(version, corev1.PodReady)) >= canaryTime
	}
}

// checkCanary lets a revision cost one member, until a pod has stayed Ready on it.
func (r *replay) checkCanary(policy *policy, p *pod) {
	set, target := p.member.set, p.batch.target
	for _, other := range policy.pods {
		if other.member != nil {
			other.noteEndurance(other.Pod, latest(p.Pod))
		}
	}
	// A member that a check keeps from recovering may follow a canary that only runs.
	patient := !p.batch.undo && target == set.update && !set.revisions[target].endured && (len(r.checkPods(policy)) == 0 || p.member.lacked < policy.rested)
	for name, other := range policy.members {
		switch {
		case other.rolledTo != target:
		case other.evicted && !set.revisions[target].proven:
			r.violate(PastCanary, p, "is evicted while the canary %s is down, and no pod has been Ready on %s", name, target)
			return
		case patient && other.rolledAt > max(set.updateSince, set.recordedSince) && other.pod != nil && revisionOf(other.pod.Pod) == target:
			r.violate(PastCanary, p, "is evicted after the canary %s, and no pod has stayed Ready on %s", name, target)
			return
		}
	}
}

// checkGroupOrder keeps a rollout from starting on a group while it has another
// half done. A pod that is replaced for any other cause also starts its group.
func (r *replay) checkGroupOrder(policy *policy, p *pod) {
	set, group := p.member.set, groupOf(p.Pod)
	begun, unfinished := map[string]bool{}, map[string]string{}
	for name, m := range policy.members {
		switch {
		case m.set != set:
		case m.group == group && (m.pod == nil || m.pod.created > set.updateSince || revisionOf(m.pod.Pod) == set.update):
			return
		case m.pod == nil || m.pod.scaledAway || !m.serving:
		case revisionOf(m.pod.Pod) != set.update:
			mayBeSpared := r.nodes[m.pod.Spec.NodeName].closed() || m.pod.nodeClosedUntil > set.updateSince
			if m.pod.created < set.updateSince && !mayBeSpared {
				unfinished[m.group] = name
			}
		case m.rolledTo == set.update && m.rolledAt > set.recordedSince && m.pod.created > set.updateSince && m.pod.readySince != 0 && m.pod.readySince < p.batch.stored:
			begun[m.group] = true
		}
	}
	for other, name := range unfinished {
		if begun[other] {
			r.violate(GroupUnfinished, p, "of %s is evicted while %s of %s is still outdated", group, name, other)
			return
		}
	}
}
