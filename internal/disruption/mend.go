package disruption

import (
	"slices"

	"bulkhead.dev/bulkhead/internal/facts"
)

func (r *rollouts) mendAll() {
	for _, u := range r.updates {
		r.mend(u)
	}
}

// mend replaces a set's outdated pods that are of no use as they are. No budget
// would let them go while others are down, so these are deleted directly.
func (r *rollouts) mend(u *update) {
	var broken []*member
	for _, m := range u.members {
		if !m.outdated || m.Pod.Terminating() || m.State == facts.Up || r.leavesToCommand(u, m) {
			continue
		}
		why := r.whyBroken(u, m)
		switch m.broken = why != ""; {
		case why == "", (m.Served || m.Bound()) && r.spare(m):
		case !m.Served:
			r.delete(m, why)
		default:
			broken = append(broken, m)
		}
	}
	for _, m := range r.mayReplace(u, broken) {
		r.delete(m, r.whyBroken(u, m))
	}
}

// leavesToCommand is true of a command's member while its data leaves it, or comes back on a revision that is known to work.
func (r *rollouts) leavesToCommand(u *update, m *member) bool {
	switch op := r.Operation; {
	case op.Step().Member != m.Name:
		return false
	case op.Stage == facts.StageReturn:
		return m.Pod.Revision == u.status.StableRevision
	case op.Stage == facts.StageTurn && m.Served && !op.Force:
		// It may be what fails the check that its own turn waits for.
		return !r.checks.fail() || r.whyNotItsTurn(m, group{name: op.Step().From}) == ""
	}
	return true
}

// whyBroken returns "" for an outdated member that may be back in a moment.
func (r *rollouts) whyBroken(u *update, m *member) string {
	switch {
	case !m.Served:
		return "it has never been Ready"
	case m.State == facts.Failed:
		return "it has Failed"
	case m.State == facts.Gone:
		return "it has no node"
	case m.State != facts.Starting:
	case m.Pod.Revision != u.status.StableRevision:
		return "it is starting on a revision that was given up"
	case r.onlyDownGroup(m.group) && r.lasted(m.Pod.Seen.ReadyChanged, facts.FailAfter):
		return "it does not turn Ready, and only its group is down"
	}
	return ""
}

func (r *rollouts) onlyDownGroup(g group) bool {
	return !slices.ContainsFunc(r.counted, func(m *member) bool { return m.down() && m.Served && m.group != g })
}

// mayReplace returns those of a set's broken members that may go now. Under a
// revision that has yet to prove itself, one goes as the canary. The database may
// need the others before that one can be Ready, so it only has to keep running.
func (r *rollouts) mayReplace(u *update, broken []*member) []*member {
	canary := u.canary()
	if len(broken) == 0 || u.proven() || r.canaryHasRun(u) {
		return broken
	}
	// An ordered set makes no pod while a lower ordinal is down. In any other, the
	// canary must not wait long for a drain, which may be waiting for the fix.
	next, replaceCanary := broken[0], canary == nil
	if u.set.Ordered() {
		replaceCanary = replaceCanary || canary.Pod == nil && next.Ordinal < canary.Ordinal
	} else if at := slices.IndexFunc(broken, r.canRun); at >= 0 {
		next, replaceCanary = broken[at], replaceCanary || !r.canRun(canary) && r.lasted(canary.Pod.Seen.ReadyChanged, facts.FailAfter)
	}
	if replaceCanary {
		u.status.Canary = next.Name
	}
	for _, m := range broken {
		m.wait(facts.WaitCanary, "the canary, %s, must first run for %.0f seconds", u.status.Canary, r.canaryTime().Seconds())
	}
	if u.status.Canary == next.Name && u.recorded() {
		return []*member{next}
	}
	return nil
}

// beginFix makes a batch of a set's outdated members that are Up, and that a check
// keeps from recovering. It reports whether there is one. They are counted already,
// and so get passes, if theirs is the only group. They follow a canary as broken members do.
func (r *rollouts) beginFix(u *update) bool {
	if !r.checks.fail() || !r.hasGroup || r.byLabel || slices.ContainsFunc(r.counted, (*member).down) {
		return false
	}
	stopped := r.request() != nil || slices.ContainsFunc(r.updates, func(other *update) bool { return other != u && other.trying() })
	ailing := filter(u.members, func(m *member) bool {
		if !m.outdated || !m.lapsed {
			return false
		}
		// One on the stable revision may only be catching up, so it goes only in its turn.
		inTurn := !stopped && r.isDue(m) && !r.unapproved(m)
		suspect := r.ailsOnFormerRevision(u, m) || inTurn && r.lasted(m.Pod.Seen.ReadyChanged, facts.FailAfter)
		return suspect && !r.spare(m)
	})
	switch {
	case len(ailing) == 0, u.canary() != nil && !r.canaryHasRun(u):
		return false
	case u.canary() == nil && !u.proven(), u.set.Ordered():
		ailing = ailing[len(ailing)-1:]
	}
	r.setBatch(u, ailing, false)
	return true
}

// ailsOnFormerRevision reports whether a failing check keeps an outdated member from recovering on a revision that was given up.
func (r *rollouts) ailsOnFormerRevision(u *update, m *member) bool {
	return m.outdated && m.lapsed && !m.down() && r.checks.fail() && m.Pod.Revision != u.status.StableRevision
}

func (r *rollouts) canRun(m *member) bool { return !r.Placement.AwaitsMaintenance(m.Name) }

func (r *rollouts) delete(m *member, why string) {
	m.verdict = Verdict{Leave: "it is outdated, and " + why}
	r.deletions = append(r.deletions, Deletion{Pod: m.Pod, Why: why})
}
