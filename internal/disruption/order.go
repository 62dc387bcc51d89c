package disruption

import (
	"cmp"
	"slices"

	"bulkhead.dev/bulkhead/internal/facts"
	"bulkhead.dev/bulkhead/pkg/apis/v1alpha1"
)

// stepOf returns a member's group, and its stage by the labels that it has now. Of
// several entries that match, the latest counts.
func (r *rollouts) stepOf(m *member) v1alpha1.RolloutStep {
	last := r.spec.Last
	if seeds := r.Owner.Spec.Seeds; len(last) == 0 && seeds != nil && len(seeds.Selector) > 0 {
		last = []v1alpha1.Selector{v1alpha1.Selector(seeds.Selector)}
	}
	labels := m.Set.Spec.Template.Labels
	if m.Pod != nil {
		labels = m.Pod.Labels
	}
	step := v1alpha1.RolloutStep{Group: m.Group}
	for i, entry := range last {
		if entry.Selects(labels) {
			step.Stage = int32(i + 1)
		}
	}
	return step
}

// findStage gives each member its step, and notes the outdated ones of the earliest stage that has any.
func (r *rollouts) findStage() {
	for _, u := range r.updates {
		for _, m := range u.members {
			switch m.step = r.stepOf(m); {
			case !m.outdated:
			case len(r.due) == 0 || m.step.Stage < r.due[0].step.Stage:
				r.due = []*member{m}
			case r.isDue(m):
				r.due = append(r.due, m)
			}
		}
	}
	slices.SortStableFunc(r.due, func(a, b *member) int { return cmp.Compare(b.Ordinal, a.Ordinal) })
}

// isDue reports whether an outdated member's stage has come.
func (r *rollouts) isDue(m *member) bool { return m.step.Stage == r.due[0].step.Stage }

// resumeStep takes up the stored step. With none, it is that of a canary which no
// batch chose, or of an updated member if the policy has no record of its set.
func (r *rollouts) resumeStep() {
	for _, u := range r.updates {
		if r.outdatedMembers() == 0 {
			u.status.Step = nil
		}
		r.step = cmp.Or(r.step, u.status.Step)
	}
	for _, u := range r.updates {
		updated := slices.IndexFunc(u.members, (*member).updated)
		switch {
		case r.step != nil || r.outdatedMembers() == 0:
		case u.trying():
			r.enter(u, u.canary().step)
		case u.stored.UpdateRevision == "" && u.status.Outdated > 0 && updated >= 0:
			r.enter(u, u.members[updated].step)
		}
	}
}

// enter keeps the step with one set, so that it is forgotten when that set's revision changes.
func (r *rollouts) enter(u *update, step v1alpha1.RolloutStep) {
	for _, other := range r.updates {
		other.status.Step = nil
	}
	u.status.Step, r.step = &step, &step
}

// firstOf returns the member that goes next: one of the step that is under way,
// or else the highest ordinal.
func (r *rollouts) firstOf(members []*member) *member {
	return members[max(slices.IndexFunc(members, func(m *member) bool { return r.step != nil && m.step == *r.step }), 0)]
}

// nextBatch returns the canary, or as much of one set's members in one group as the
// limit allows. It is empty if no member that is due could come back.
func (r *rollouts) nextBatch() []*member {
	able := filter(r.due, func(m *member) bool { return m.State == facts.Up && !r.spare(m) })
	if len(able) == 0 {
		return nil
	}
	first := r.firstOf(able)
	rest := filter(able, func(m *member) bool { return m.group == first.group && m.Set == first.Set })
	size := r.limit(first.group)
	if u := r.updateOf(first); !u.proven() || u.set.Ordered() {
		size = 1
	}
	seeds, others := filter(rest, (*member).seed), filter(rest, func(m *member) bool { return !m.seed() })
	seedElsewhere := slices.ContainsFunc(r.members, func(m *member) bool { return m.group != first.group && m.State == facts.Up && m.seed() })
	if len(others) == 0 || len(rest) <= size && seedElsewhere {
		// Last, so that no mark is handed to a member of the same batch.
		others = append(others, seeds...)
	}
	return r.nodes.batchOf(others, size)
}
