package checker

import (
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"bulkhead.dev/bulkhead/pkg/apis/v1alpha1"
	"bulkhead.dev/bulkhead/test/cluster"
)

// A budget at rest guards by readiness alone until the scheduler closes it. So these
// rules judge only what the scheduler does: each time that it opens a budget, or takes a pod.

// spell is the revision since which something has been true without a break, or zero.
type spell int64

func (s *spell) note(holds bool, revision int64) {
	if !holds {
		*s = 0
	} else if *s == 0 {
		*s = spell(revision)
	}
}

func (s spell) covers(revision int64) bool { return s != 0 && int64(s) <= revision }

func hasHold(object metav1.Object) bool {
	_, held := object.GetAnnotations()[v1alpha1.AnnotationHold]
	return held
}

// holder names what has held a policy since a revision, as any scheduler must have known, or returns "".
func (p *policy) holder(since int64) string {
	if p.held.covers(since) {
		return "the policy"
	}
	for _, pod := range p.pods {
		if pod.held.covers(since) {
			return pod.Name
		}
	}
	return ""
}

func (r *replay) checkPods(policy *policy) (pods []*otherPod) {
	for _, other := range r.others {
		if policy.spec().Disruption.IsCheck(other.Labels) {
			pods = append(pods, other)
		}
	}
	return pods
}

// failingCheck names a check's pod that has been unready since a revision, or returns "".
func (r *replay) failingCheck(policy *policy, since int64) string {
	for _, check := range r.checkPods(policy) {
		if check.unready.covers(since) {
			return check.Name
		}
	}
	return ""
}

// checkOpening judges a write of a budget. Its writer read the pods after the version that it replaced.
func (r *replay) checkOpening(policy *policy, replaced *budget) {
	known, now := replaced.stored.revision, policy.budget
	if now.atRest() && !replaced.atRest() {
		if holder := policy.holder(known); holder != "" {
			r.violate(HoldIgnored, now, "opens while %s has a hold", holder)
		} else if check := r.failingCheck(policy, known); check != "" {
			r.violate(CheckIgnored, now, "opens while %s fails", check)
		} else if member := r.unsettled(policy, known); member != "" {
			r.violate(TooSoon, now, "opens though %s", member)
		}
	}
	for name, m := range policy.members {
		// A member that is retired leaves the list too.
		if p := m.pod; m.served && p != nil && policy.pods[p.UID] != nil && isUp(p.Pod) && p.readySince < known && replaced.selects(policy, name) && !now.selects(policy, name) {
			r.checkLeave(policy, p, known, "gets a pass")
		}
	}
}

func (r *replay) noteHolds(policy *policy) {
	if policy.holder(r.revision) != "" {
		r.report.Seen[Holds]++
	}
	if r.failingCheck(policy, r.revision) != "" {
		r.report.Seen[FailedChecks]++
	}
}

// checkLeave judges the scheduler's leave for a Ready member to go, given after a revision.
// A failing check is to be expected in a group whose turn has begun.
func (r *replay) checkLeave(policy *policy, p *pod, known int64, what string) {
	if holder := policy.holder(known); holder != "" {
		r.violate(HoldIgnored, p, "%s while %s has a hold", what, holder)
	} else if check := r.failingCheck(policy, known); check != "" && !policy.mayHaveTurn(p) {
		r.violate(CheckIgnored, p, "%s while %s fails, and its group has lost nobody", what, check)
	}
}

// mayHaveTurn reports whether a pod's group has lacked a member since the budget last came to rest, before that pod goes.
func (p *policy) mayHaveTurn(leaver *pod) bool {
	for _, m := range p.members {
		if (m.group == groupOf(leaver.Pod) || len(m.mayMoveTo) > 0) && (m.downSince != 0 && m != leaver.member || m.lacked > p.rested) {
			return true
		}
	}
	return false
}

// unsettled describes a member whose pod has been Ready for too short a time, or returns "".
func (r *replay) unsettled(policy *policy, known int64) string {
	var lag int32
	for _, check := range r.checkPods(policy) {
		probe := check.Spec.Containers[0].ReadinessProbe
		lag = max(lag, probe.PeriodSeconds*probe.FailureThreshold+probe.TimeoutSeconds)
	}
	for name, m := range policy.members {
		if p := m.pod; m.served && p != nil && p.created < known && !p.firstReady.IsZero() && policy.budget.selects(policy, name) {
			wait := time.Duration(max(lag, m.set.minReadySeconds)) * time.Second
			if ready := WrittenAt(policy.budget).Sub(p.firstReady); ready < wait {
				return fmt.Sprintf("%s has been Ready for %s of %s", name, ready, wait)
			}
		}
	}
	return ""
}

// otherPod is one that names no policy.
type otherPod struct {
	*corev1.Pod
	unready spell
}

func (o *otherPod) update(now *corev1.Pod, revision int64) {
	o.Pod = now
	o.unready.note(!cluster.IsReady(now) && now.Status.Phase == corev1.PodRunning, revision)
}
