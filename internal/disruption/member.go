package disruption

import (
	"cmp"
	"slices"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation"

	"bulkhead.dev/bulkhead/internal/facts"
	"bulkhead.dev/bulkhead/pkg/apis/v1alpha1"
)

// member is a facts.Member, with what one decision has found out about it.
type member struct {
	*facts.Member
	group    group
	draining bool
	// evicted is true if the budget has admitted an eviction that has yet to show on the pod.
	evicted bool
	absence
	// recovering is true if it is Up, and waits for a check to pass or, if that is not zero, for settlesAt.
	recovering bool
	settlesAt  time.Time
	// released is true if an eviction that no budget saw may be in flight. If it has
	// a stored pass, or is cooling, overdue is true once that has lasted its time.
	released, overdue bool
	cooledAt          time.Time
	// joining is true for a New member that is about to be bound, and for one that is Up
	// until the roster says that it has served. Were it evicted before that, the
	// next leader would take it for New, and let another group go.
	joining bool
	// shed is true if a scale-in took it while the database needed it, and it still counts
	// for that. shedUntil is zero while it has a pod, and once only a check is awaited.
	shed      bool
	shedUntil time.Time

	// broken is true if a rollout would delete its pod.
	broken bool
	// outdated is true if a rollout has yet to replace its pod, and kept if no drain may do that meanwhile.
	outdated, kept bool
	step           v1alpha1.RolloutStep
	// inBatch is true if a rollout is about to evict it, recorded if the stored
	// status says so, and waived if that was approved in spite of a check.
	inBatch, recorded, waived bool

	pass    bool
	verdict Verdict
}

// group is a named group, or else one member that has none.
type group struct{ name, member string }

func (g group) String() string {
	if g.name == "" {
		return g.member + ", which has no group"
	}
	return "group " + g.name
}

func (g group) key() string { return cmp.Or(g.name, g.member) }

func (m *member) down() bool { return m.State.Down() || m.evicted }

// counted members keep the budget from coming to rest.
func (m *member) counted() bool { return m.down() || m.recovering || m.released || m.joining || m.shed }

// lacking reports whether the database may be short of a member that it had.
func (m *member) lacking() bool { return m.Served && m.down() || m.lapsed || m.shed }

func (m *member) settling() bool { return !m.settlesAt.IsZero() }

func (m *member) seed() bool { return m.Enrolled && m.Pod.Seed() }

// holdsTurn is false for a counted member that has yet to serve.
func (m *member) holdsTurn() bool { return m.Served && !m.joining || m.shed }

// placed reports whether the member has a pod that has a node and is not being deleted.
func (m *member) placed() bool { return m.Bound() && !m.Pod.Terminating() }

// guarded reports whether the budget decides the pod's eviction. Kubernetes evicts any other at once.
func (m *member) guarded() bool {
	return m.Enrolled && m.placed() && m.State != facts.Retired && m.Pod.Status.Phase != corev1.PodPending
}

// lost reports whether the member is not expected back in its present pod.
func (m *member) lost() bool { return m.State == facts.Failed || m.broken }

// lostItsPod is false for a member that is only unready.
func (m *member) lostItsPod() bool {
	return m.Served && m.down() && (m.evicted || !m.placed() || !m.Pod.MayHaveBeenReady())
}

// outside reports whether the member belongs with the policy's others, and runs where its budget cannot select it.
func (m *member) outside() bool { return !m.Enrolled && m.Wanted && m.placed() }

// yields reports whether this policy must admit no eviction for a pod that runs
// outside it. Two budgets share no lock, so of the policies that a StatefulSet's
// pods are split between, one gives passes: the first by name that they are leaving.
func (m *member) yields(policy string) bool {
	if !m.outside() {
		return false
	}
	other, next := m.Pod.Policy, ""
	if m.Set != nil {
		next = m.Set.Policy
	}
	return other == "" || other != next && (next == policy || other < policy)
}

// placeless reports whether another operator's member has neither pod nor claim.
func (m *member) placeless() bool {
	_, stateful := m.Workload.StatefulSet()
	return !stateful && m.Pod == nil && !m.Wanted
}

func listable(name string) bool { return len(validation.IsValidLabelValue(name)) == 0 }

// nameable reports whether the member's pod has, or will have, its name as a label.
func nameable(m *facts.Member, key string) bool {
	if !m.Enrolled || key == v1alpha1.LabelMember && m.Lasting && !m.Bound() {
		return listable(m.Name)
	}
	return m.Pod.Labels[key] == m.Name
}

// nameKeys returns the labels that may hold the names of a policy's members, the best first.
func nameKeys(policy *v1alpha1.IsolationPolicy) []string {
	if policy.Spec.StableNames {
		return []string{v1alpha1.LabelMember, appsv1.StatefulSetPodNameLabel}
	}
	return []string{appsv1.StatefulSetPodNameLabel}
}

// nameKey returns a label that holds the name of every member, or "" if there is none.
func nameKey(policy *v1alpha1.IsolationPolicy, members []facts.Member) string {
	namesAll := func(key string) bool {
		for i := range members {
			if m := &members[i]; !m.Dispensable() && !nameable(m, key) {
				return false
			}
		}
		return true
	}
	keys := nameKeys(policy)
	if at := slices.IndexFunc(keys, namesAll); at >= 0 {
		return keys[at]
	}
	return ""
}

func filter(members []*member, keep func(*member) bool) (kept []*member) {
	for _, m := range members {
		if keep(m) {
			kept = append(kept, m)
		}
	}
	return kept
}

func names(members []*member) []string {
	var all []string
	for _, m := range members {
		all = append(all, m.Name)
	}
	return all
}

// soleGroup returns the group of some members, if they have exactly one.
func soleGroup(members []*member) (group, bool) {
	if len(members) == 0 || slices.ContainsFunc(members, func(m *member) bool { return m.group != members[0].group }) {
		return group{}, false
	}
	return members[0].group, true
}
