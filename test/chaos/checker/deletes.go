package checker

import (
	corev1 "k8s.io/api/core/v1"

	"bulkhead.dev/bulkhead/test/cluster"
)

// checkDelete judges the first version that shows a member's pod as deleted, if that
// was no eviction. Under a rollout, only the scheduler is left once the other causes are ruled out.
func (r *replay) checkDelete(policy *policy, p *pod) {
	if policy.spec().Rollout == nil || r.removedByTest[p.UID] != "" || p.scaledAway || p.commanded != nil ||
		disruptionOf(p.Pod) != "" || cluster.IsBound(p.Pod) && r.nodes[p.Spec.NodeName] == nil {
		return
	}
	r.report.Seen[Mends]++
	switch set := p.member.set; {
	case cluster.IsReady(p.Pod):
		r.violate(DirectDelete, p, "was Ready, and is deleted without an eviction")
	case !policy.mayHave(p, rolls):
		r.violate(NeedlessDelete, p, "is deleted, and rollouts have been paused or off for all of its life")
	case revisionOf(p.Pod) == set.update && set.updateSince < p.created:
		r.violate(NeedlessDelete, p, "is deleted, and has never been outdated")
	case policy.holder(p.created) != "":
		r.violate(HoldIgnored, p, "is deleted, and %s has had a hold for all of its life", policy.holder(p.created))
	case p.readySince != 0 && p.DeletionTimestamp != nil:
		if unready := deletedAt(p.Pod).Sub(changedAt(p.Pod, corev1.PodReady)); unready < FailAfter && !p.mayBeTakenForStarting() {
			r.violate(BlipDeleted, p, "is deleted after only %s of being unready", unready)
		}
	}
}

// mayBeTakenForStarting is true if the pod turned unready in the second of its start.
// A scheduler that was not watching then cannot tell that it was ever Ready.
func (p *pod) mayBeTakenForStarting() bool {
	return p.Status.StartTime != nil && !changedAt(p.Pod, corev1.PodReady).After(p.Status.StartTime.Time)
}
