package disruption

import (
	"slices"

	"bulkhead.dev/bulkhead/internal/facts"
	"bulkhead.dev/bulkhead/pkg/apis/v1alpha1"
)

// Holds says why a budget admits nothing even if nobody is counted.
type Holds struct{ Annotation, Command, Check, Rollout, SharedHosts, Split bool }

// stopDrains is false for the holds that only have drains wait for a pass.
func (h Holds) stopDrains() bool { return h.Annotation || h.Command || h.Check || h.Rollout }

func (t *turn) holds() Holds {
	return Holds{Annotation: t.annotated.Waits(), Command: t.commanded.Waits(), Check: t.checks.fail(), Rollout: t.rolloutHold.Waits(), SharedHosts: t.shares, Split: t.split}
}

// onlyByPasses reports whether the budget never comes to rest, though nothing stops a drain or a rollout.
func (t *turn) onlyByPasses() bool { return t.shares || t.split }

// held is false for a batch that can get no passes, and so needs the budget at rest.
func (t *turn) held() bool {
	return t.holds() != Holds{} && (!t.byLabel || !slices.ContainsFunc(t.members, func(m *member) bool { return m.inBatch }))
}

// readHold finds the annotation on the policy, or on the pod of a member or a guest.
func (t *turn) readHold() facts.Wait {
	const format = "%s has the annotation %s, which stops drains and rollouts until it is removed: %.200q"
	if reason, held := t.Owner.Annotations[v1alpha1.AnnotationHold]; held {
		return facts.Because(facts.WaitHold, format, "the policy", v1alpha1.AnnotationHold, reason)
	}
	for i := range t.Members {
		if m := &t.Members[i]; m.Enrolled {
			if reason, held := m.Pod.Annotations[v1alpha1.AnnotationHold]; held {
				return facts.Because(facts.WaitHold, format, "pod "+m.Name, v1alpha1.AnnotationHold, reason)
			}
		}
	}
	return facts.Wait{}
}

// holdOutdated keeps drains from the outdated members that the rollout itself may not
// replace yet, because a pod that is made again gets the newest revision.
func (r *rollouts) holdOutdated() {
	hold, keeps := r.whyOutdatedStay()
	for _, u := range r.updates {
		for _, m := range u.members {
			// Only a pause stops mending, and a drain is the one way to mend a member on a cordoned node.
			mendable := !r.spec.Paused && (m.lost() || r.ailsOnFormerRevision(u, m))
			if hold.Waits() && m.outdated && m.placed() && keeps(m) && !mendable {
				m.kept, r.rolloutHold = true, hold
			}
		}
	}
}

func (r *rollouts) whyOutdatedStay() (hold facts.Wait, keeps func(*member) bool) {
	only := "an evicted pod would come back updated, so only nodes whose members are all updated can be drained"
	if r.byLabel {
		only = "an evicted pod would come back updated, so no member can be evicted"
	}
	all := func(*member) bool { return true }
	tried := slices.IndexFunc(r.updates, (*update).trying)
	switch request := r.request(); {
	case r.spec.Paused:
		return facts.Because(facts.WaitPaused, "the rollout is paused, and %s: resume the rollout, or undo the change", only), all
	case tried >= 0:
		return facts.Because(facts.WaitCanary, "the canary, %s, has yet to pass, and %s", r.updates[tried].status.Canary, only), all
	case request != nil && request.After != v1alpha1.StopCheck && (request.After == v1alpha1.StopCanary || r.step == nil):
		return facts.Because(facts.WaitApproval, "the rollout awaits approval, and %s: approve it, or undo the change", only), all
	case r.confined():
		return facts.Because(facts.WaitApproval, "the rollout is approved only as far as %s; elsewhere %s", r.step, only),
			r.unapproved
	}
	return facts.Wait{}, nil
}

// whyHeld says which hold keeps a member that wants a pass from getting one.
func (t *turn) whyHeld(m *member) facts.Wait {
	switch {
	case t.annotated.Waits():
		return t.annotated
	case t.commanded.Waits() && !t.finishesForCommand(m):
		return t.commanded
	case t.checks.forbid(m.group) && !m.down() && !m.recovering && !m.waived:
		return facts.Because(facts.WaitCheck, "%s", t.checks.failure.what)
	case t.rolloutHold.Waits() && !m.inBatch && (m.kept || !m.outdated) && t.keeps(m):
		return t.rolloutHold
	}
	return facts.Wait{}
}

// keeps reports whether the rollout's hold covers a member's node.
func (t *turn) keeps(m *member) bool {
	return slices.ContainsFunc(t.members, func(other *member) bool { return other.kept && other.Node == m.Node }) &&
		!slices.ContainsFunc(t.counted, func(gone *member) bool { return t.hasLeft(gone, m) })
}

// hasLeft reports whether a member has left another's node, and so may be unable to run until its drain ends.
func (t *turn) hasLeft(gone, m *member) bool {
	if !gone.Served || gone.placed() && !gone.evicted {
		return false
	}
	return gone.lastNode == m.Node || gone.lastNode == "" && gone.group == m.group && t.Placement.AwaitsMaintenance(gone.Name)
}
