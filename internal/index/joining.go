package index

import (
	"slices"
	"strings"

	"bulkhead.dev/bulkhead/internal/joining"
	"bulkhead.dev/bulkhead/internal/placement"
	"bulkhead.dev/bulkhead/internal/policies"
	"bulkhead.dev/bulkhead/internal/seeds"
	"bulkhead.dev/bulkhead/pkg/apis/v1alpha1"
)

// joinWaits caches who waits for a turn to join, and what that was worked out from.
type joinWaits struct {
	plan   *placement.Plan
	stored *policies.Stored
	byName map[string]string
}

func oneAtATime(plan *placement.Plan) bool {
	return plan.Policy.Spec.Joining == v1alpha1.JoiningOneAtATime
}

// joinWait says why a member of a policy, which may be nil, must wait for its
// turn to join, or returns "". It rests only on objects and reservations, so a
// new leader finds the same joiner.
func (x *Index) joinWait(p *policy, name string) string {
	if !x.plannable(p) || p.stored.Spec.Joining != v1alpha1.JoiningOneAtATime {
		return ""
	}
	plan := x.deal(p)
	if p.joins.plan != plan || p.joins.stored != p.stored {
		p.joins = joinWaits{plan: plan, stored: p.stored, byName: joining.Waits(x.joiners(p, plan))}
	}
	return p.joins.byName[name]
}

// turnChanged reports whether a waiting pod's turn to join has come, gone or
// passed to another. A joiner that turns Ready changes no revision.
func (x *Index) turnChanged(p *policy, e *podEntry) bool {
	now := x.joinWait(p, e.pod.Name)
	return now != e.waiting.Wait && (now != "" || joining.IsWait(e.waiting.Wait))
}

func (x *Index) joiners(p *policy, plan *placement.Plan) (members []joining.Member, needsFounder bool) {
	// A chart's helper may have the policy's label, and be unready until the database is up.
	line := slices.DeleteFunc(slices.Clone(plan.Members), func(m *placement.Member) bool { return m.Guest })
	founded, best, storage := false, seeds.Empty, make([]seeds.Data, len(line))
	for i, m := range line {
		storage[i] = x.storageOf(p, m).Data()
		best = best.Best(storage[i])
	}
	for i, m := range line {
		// Storage that may hold data counts as holding it. Otherwise a cluster
		// that needs a quorum to be Ready could not restart after an import. A
		// volume from a pool does not: every new cluster on local disks has those.
		data := storage[i].Beside(best)
		member := joining.Member{Name: m.Name, Empty: data == seeds.Empty || storage[i] == seeds.Pooled}
		switch {
		case m.Bound() && m.Pod.Ready:
			member.State = joining.Ready
		case m.Bound():
			member.State = joining.Bound
		case m.Node != "":
			member.State = joining.Reserved
		case m.Pod == nil && !m.Wanted:
			continue
		default:
			member.Placeable = member.Empty && x.awaitsOnlyItsTurn(m, p.pods[m.Name])
		}
		founded = founded || member.State == joining.Ready || data >= seeds.Partial
		members = append(members, member)
	}
	if founded || plan.Policy.Spec.Seeds == nil {
		return members, false
	}
	return members, p.markFounders(plan, members)
}

// markFounders marks the members that would start a new cluster as its seed. It
// reports false if the order does not matter, as when any of them would.
func (p *policy) markFounders(plan *placement.Plan, members []joining.Member) (needed bool) {
	spec, founder := plan.Policy.Spec.Seeds, p.stored.Status.Founder
	for i, m := range members {
		members[i].MayFound = founder != nil && founder.Name == m.Name || slices.Contains(spec.Always, v1alpha1.PodName(m.Name))
		needed = needed || members[i].MayFound && afterReady(plan)
	}
	if needed || len(spec.Selector) == 0 || spec.Bootstrap == v1alpha1.BootstrapJoin {
		return needed
	}
	for i, m := range members {
		members[i].MayFound = m.MayFound || plan.TakesPartInSeeding(plan.Member(m.Name))
	}
	return true
}

// awaitsOnlyItsTurn goes by the pod's condition, because a stock plugin can
// refuse a pod before this one sees it. A reason that the plan has outdated does
// not count, or the order in which pods are retried would decide who joins first.
func (x *Index) awaitsOnlyItsTurn(m *placement.Member, e *podEntry) bool {
	if !m.Pending() || m.Wait != "" {
		return false
	}
	_, ours := x.profiles[m.Pod.Spec.SchedulerName]
	cause := m.Pod.Unscheduled()
	outdated := e.undealt != "" && strings.Contains(cause, e.undealt)
	return ours && (cause == "" || outdated || joining.IsWait(cause) || strings.Contains(cause, waitTolerations))
}
