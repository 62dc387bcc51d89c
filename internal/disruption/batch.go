package disruption

import (
	"slices"

	"bulkhead.dev/bulkhead/internal/facts"
	"bulkhead.dev/bulkhead/pkg/apis/v1alpha1"
)

// continueBatch takes up what is left of the stored batch, and reports whether
// anything is. The batch ends as soon as anything goes wrong beside it, and
// whatever follows must pass the tests for a new one.
func (r *rollouts) continueBatch() bool {
	for _, u := range r.updates {
		batch := filter(u.members, u.inStoredBatch)
		if len(batch) == 0 {
			continue
		}
		hinders := func(m *member) bool {
			ailing := m.State == facts.Faltering || m.State == facts.Failed
			return m.down() && (ailing || m.group != batch[0].group || !u.proven() && m != batch[0])
		}
		mayGo := func(m *member) bool {
			return (u.proven() || m.Name == u.stored.Canary) && (m.down() || !r.spare(m))
		}
		if batch = filter(batch, mayGo); len(batch) > 0 && !slices.ContainsFunc(r.counted, hinders) {
			r.setBatch(u, batch)
			return true
		}
	}
	return false
}

func (r *rollouts) setBatch(u *update, batch []*member) {
	r.batch, r.batchOf = batch, u
	if !u.proven() {
		u.status.Canary = batch[0].Name
	}
	for _, m := range batch {
		m.inBatch = true
		u.status.Batch = append(u.status.Batch, v1alpha1.BatchMember{Name: m.Name, UID: m.Pod.UID})
	}
}

// beginBatch chooses a batch if one can start, and otherwise says why not.
func (r *rollouts) beginBatch() facts.Wait {
	if wait := r.whyNoBatch(); wait.Waits() {
		return wait
	}
	for _, u := range r.updates {
		batch := r.nextBatch(u)
		if len(batch) == 0 {
			continue
		}
		// A drain in the batch's own group waits too, if the batch takes the whole limit.
		drainWaits := slices.ContainsFunc(r.members, func(m *member) bool { return m.draining && !slices.Contains(batch, m) })
		if drainWaits && !r.lasted(r.memory.atRestSince, DrainTime) {
			return facts.Because(facts.WaitDrain, "giving way to a drain")
		}
		r.setBatch(u, batch)
		return facts.Wait{}
	}
	if spared := filter(r.members, (*member).spared); len(spared) > 0 {
		return spared[0].verdict.Wait
	}
	unready := filter(r.members, func(m *member) bool { return m.State == facts.New && m.Wanted })
	if len(unready) > 0 {
		return facts.Because(facts.WaitRecovery, "waiting for %s to be placed", some(unready))
	}
	return facts.Because(facts.WaitBatch, "no member can be replaced now")
}

func (r *rollouts) whyNoBatch() facts.Wait {
	down := filter(r.counted, func(m *member) bool { return m.down() || m.joining })
	recovering := filter(r.counted, func(m *member) bool { return m.recovering })
	watched := slices.IndexFunc(r.updates, func(u *update) bool { return u.canary() != nil })
	switch spared := filter(down, (*member).spared); {
	case len(spared) > 0:
		return spared[0].verdict.Wait
	case len(down) > 0:
		return facts.Because(facts.WaitRecovery, "waiting for %s to be Ready%s", some(down), r.advice())
	case len(recovering) > 0:
		return facts.Because(facts.WaitRecovery, "waiting for %s to be Ready for minReadySeconds", some(recovering))
	case watched >= 0:
		return facts.Because(facts.WaitCanary, "the canary, %s, must stay Ready for %.0f seconds", r.updates[watched].status.Canary, r.canaryTime().Seconds())
	case !r.inForce():
		return facts.Because(facts.WaitBudget, "none is evicted until the budget is in force: see the Guarded condition")
	case !r.admitsOne():
		return facts.Because(facts.WaitTurn, "waiting for the budget to come to rest")
	}
	return facts.Wait{}
}

// advice blames the update revision only for a member that has had time to start on it.
func (r *rollouts) advice() string {
	for _, u := range r.updates {
		for _, m := range u.members {
			if m.down() && m.Served && u.updated(m) && !u.proven() && r.lasted(m.Pod.Seen.ReadyChanged, facts.FailAfter) {
				return ": if the new revision is at fault, fix it or undo it"
			}
		}
	}
	return ""
}

// nextBatch chooses among a set's members while none is counted: the canary, or
// as much of one group as the limit allows, its seeds last.
func (r *rollouts) nextBatch(u *update) []*member {
	outdated := filter(u.members, func(m *member) bool { return u.outdated(m) && m.State == facts.Up && !r.spare(m) })
	if len(outdated) == 0 {
		return nil
	}
	begun := map[group]bool{}
	for _, m := range u.members {
		begun[m.group] = begun[m.group] || u.updated(m) && m.Served
	}
	first := outdated[max(slices.IndexFunc(outdated, func(m *member) bool { return begun[m.group] }), 0)]
	batch := filter(outdated, func(m *member) bool { return m.group == first.group })
	if others := filter(batch, func(m *member) bool { return !m.Pod.Seed() }); len(others) > 0 {
		batch = others
	}
	if !u.proven() || u.set.Ordered() {
		return batch[:1]
	}
	return batch[:min(len(batch), r.limit(first.group))]
}
