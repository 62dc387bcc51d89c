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
		batch := r.storedBatch(u)
		if len(batch) == 0 {
			continue
		}
		hinders := func(m *member) bool {
			ailing := m.State == facts.Faltering || m.State == facts.Failed
			return m.down() && (ailing || !u.proven() && m != batch[0]) || (m.down() || m.lapsed || m.shed) && m.group != batch[0].group
		}
		mayGo := func(m *member) bool {
			tried := u.proven() || m.Name == u.stored.Canary || m.lapsed && r.canaryHasRun(u)
			inOrder := m.lapsed || r.isDue(m) && (u.stored.ChecksWaived || !r.checks.forbid(m.group) && r.request() == nil)
			return tried && inOrder && (m.down() || !r.spare(m))
		}
		if batch = filter(batch, mayGo); len(batch) > 0 && !slices.ContainsFunc(r.counted, hinders) {
			r.setBatch(u, batch, u.stored.ChecksWaived)
			return true
		}
	}
	return false
}

func (r *rollouts) setBatch(u *update, batch []*member, waived bool) {
	r.batch, r.batchOf, u.status.ChecksWaived = batch, u, waived
	if !u.proven() && u.canary() == nil {
		u.status.Canary = batch[0].Name
	}
	for _, m := range batch {
		m.inBatch, m.waived, m.recorded = true, waived, u.inStoredBatch(m)
		u.status.Batch = append(u.status.Batch, v1alpha1.BatchMember{Name: m.Name, UID: m.Pod.UID})
	}
}

// beginBatch chooses a batch if one can start, and otherwise says why not.
func (r *rollouts) beginBatch() facts.Wait {
	if wait := r.whyUnsettled(); wait.Waits() {
		return wait
	}
	batch := r.nextBatch()
	if r.onlyChecksRemain() && len(batch) > 0 {
		r.ask(r.updateOf(batch[0]), v1alpha1.StopCheck, batch[0].step)
	}
	// An approval is for the step that it named.
	waived := r.checks.waived && r.request() == r.granted()
	if r.checks.fail() && !waived {
		return r.awaitChecks()
	}
	// A step whose members are all spared needs approval too, for a drain to take them.
	first := r.firstOf(r.due)
	if len(batch) > 0 {
		first = batch[0]
	}
	// So does one that another policy's member waits for. No other drain may end before that.
	if awaited := filter(r.members, r.keepsNeighbourDown); len(awaited) > 0 && !waived && r.unapproved(r.firstOf(awaited)) {
		first = r.firstOf(awaited)
	}
	u := r.updateOf(first)
	if !waived && r.unapproved(first) {
		r.ask(u, v1alpha1.StopGroup, first.step)
		return r.awaitApproval(u.status.Approval)
	}
	if len(batch) == 0 {
		return r.whyNobodyGoes()
	}
	if wait := r.awaitBudget(batch); wait.Waits() {
		return wait
	}
	if waived {
		r.approved, u.status.Approval = u.status.Approval, nil
	}
	r.enter(u, first.step)
	r.setBatch(u, batch, waived)
	return facts.Wait{}
}

// awaitEnd says what a rollout that has no outdated member still waits for.
func (r *rollouts) awaitEnd() facts.Wait {
	if wait := r.whyUnsettled(); wait.Waits() {
		return wait
	}
	if r.checks.fail() {
		return r.awaitChecks()
	}
	return r.whyNobodyGoes()
}

// whyUnsettled says what must end before any batch, whatever the checks say.
func (r *rollouts) whyUnsettled() facts.Wait {
	down := filter(r.counted, func(m *member) bool { return m.down() || m.joining })
	settling := filter(r.counted, (*member).settling)
	watched := slices.IndexFunc(r.updates, func(u *update) bool { return u.canary() != nil && !u.watched })
	switch spared := filter(down, (*member).spared); {
	case r.request() != nil:
		return r.awaitApproval(r.request())
	case len(spared) > 0:
		return spared[0].verdict.Wait
	case len(down) > 0:
		return facts.Because(facts.WaitRecovery, "waiting for %s to be Ready: %s%s", some(down), r.doing(down), r.advice(r.faulty))
	case len(settling) > 0:
		return facts.Because(facts.WaitRecovery, "%s", r.describeSettling(settling))
	case watched >= 0:
		return r.awaitCanary(r.updates[watched])
	}
	return facts.Wait{}
}

// awaitBudget says why a batch that is next cannot have its turn yet.
func (r *rollouts) awaitBudget(batch []*member) facts.Wait {
	// A drain in the batch's own group waits too, if the batch takes the whole limit.
	draining := filter(r.members, func(m *member) bool { return m.draining && !slices.Contains(batch, m) })
	awaited := slices.IndexFunc(draining, func(m *member) bool { return r.awaitedOn(m.Node) })
	switch byPasses := r.checks.fail() || r.confined(); {
	case !r.inForce():
		return notInForce()
	case len(r.counted) > 0:
		return facts.Because(facts.WaitTurn, "%s", r.describeCooling())
	case r.checks.waived:
		// A waiver is used at once or not at all.
	case r.onlyByPasses() && r.memory.offered:
		// A node whose pass lay unused is only cordoned.
	case r.shares && awaited >= 0:
		return facts.Because(facts.WaitDrain, "giving way to the drain of node %s, which another policy waits for", draining[awaited].Node)
	case r.yieldsToNeighbour(batch):
		return facts.Because(facts.WaitDrain, "giving way to another policy on the same hosts until %s", facts.Clock(r.end(r.memory.yieldingSince, DrainTime)))
	case byPasses:
	case !r.onlyByPasses() && !r.admitsOne():
		return facts.Because(facts.WaitTurn, "waiting a moment for Kubernetes to observe the budget")
	case len(draining) > 0 && !r.lasted(r.memory.atRestSince, DrainTime):
		return facts.Because(facts.WaitDrain, "giving way to a drain until %s", facts.Clock(r.end(r.memory.atRestSince, DrainTime)))
	}
	return facts.Wait{}
}

func (r *rollouts) whyNobodyGoes() facts.Wait {
	if spared := filter(r.members, (*member).spared); len(spared) > 0 {
		return spared[0].verdict.Wait
	}
	if unplaced := filter(r.members, func(m *member) bool { return m.State == facts.New && m.Wanted }); len(unplaced) > 0 {
		return facts.Because(facts.WaitRecovery, "waiting for %s to be placed: see the Placed condition", some(unplaced))
	}
	return facts.Because(facts.WaitBatch, "no member can be replaced now")
}
