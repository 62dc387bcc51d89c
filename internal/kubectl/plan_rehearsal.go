package kubectl

import (
	"cmp"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"bulkhead.dev/bulkhead/internal/facts"
	"bulkhead.dev/bulkhead/internal/health"
	"bulkhead.dev/bulkhead/internal/placement"
	"bulkhead.dev/bulkhead/pkg/apis/v1alpha1"
)

// rehearsal plays the scheduler for one policy. It places each member that
// has no node, one after another, and then tries a restart of each that runs.
type rehearsal struct {
	*world
	schedulers health.Schedulers
	// adopting names the StatefulSets whose templates have yet to be edited.
	adopting []string

	in placement.Input
	// scaledAway names the members whose pods are about to go.
	scaledAway map[string]bool
	// admitted holds, by StatefulSet, the schedulerName that admission is seen to give its pods.
	admitted map[string]string
}

func (r *rehearsal) run(policy *v1alpha1.IsolationPolicy) *planReport {
	r.in, r.scaledAway = r.input(policy), map[string]bool{}
	present := placement.Compute(r.in)
	leaving := health.Leaving(present)
	r.admitted = r.admittedSchedulers(present)
	for _, m := range present.Members {
		r.scaledAway[m.Name] = !m.Wanted
		if m.Wanted && m.Pod == nil {
			r.in.Pods = r.withNextPod(m)
		}
	}

	first := r.compute()
	members := make([]memberPlan, len(first.Members))
	for i, m := range first.Members {
		members[i] = memberPlan{Name: m.Name, Group: cmp.Or(m.Group, m.Recorded), Node: m.Node, Fits: m.Fits}
		switch {
		case leaving[m.Name] != "":
			members[i].Outcome, members[i].Reason = outcomeStranded, leaving[m.Name]
		case !m.Wanted:
			members[i].Outcome = outcomeUnwanted
		case !m.Bound():
			r.place(&members[i], m)
		}
	}
	last := r.compute()
	for i, m := range first.Members {
		if m.Wanted && m.Bound() && leaving[m.Name] == "" {
			r.restart(&members[i], m)
		}
	}
	report := newPlanReport(last, members)
	report.Warnings = slices.Concat(r.schedulerWarnings(last), report.Warnings, r.warnings(last, r.schedulers))
	report.Moves = r.eveningMoves()
	return report
}

// usualScheduler is the name that Bulkhead is installed with.
const usualScheduler = "bulkhead"

func (r *rehearsal) admittedSchedulers(plan *placement.Plan) map[string]string {
	admitted, samples := map[string]string{}, health.Samples(plan)
	for _, set := range plan.StatefulSets {
		sample := samples[facts.StatefulSetWorkload(set.Name)]
		if sample != nil && r.schedulers.Fault(&set.Spec.Template.Spec) != "" && r.schedulers.Fault(&sample.Spec) == "" {
			admitted[set.Name] = sample.Spec.SchedulerName
		}
	}
	return admitted
}

// schedulerWarnings covers the cases that choose lets pass.
func (r *rehearsal) schedulerWarnings(plan *placement.Plan) (warnings []string) {
	for _, set := range plan.StatefulSets {
		spec := &set.Spec.Template.Spec
		switch fault := r.schedulers.Fault(spec); {
		case r.admitted[set.Name] != "":
			warnings = append(warnings, fmt.Sprintf("this assumes that admission goes on giving the pods of StatefulSet %s the schedulerName %q",
				set.Name, r.admitted[set.Name]))
		case fault != "" && slices.Contains(r.adopting, set.Name):
			warnings = append(warnings, fmt.Sprintf("StatefulSet %s needs more than the label: %s", set.Name, fault))
		case len(r.schedulers) == 0 && spec.SchedulerName != usualScheduler:
			warnings = append(warnings, fmt.Sprintf(
				"StatefulSet %s has the schedulerName %q, and not %s: unless Bulkhead runs under that name, its pods get no group",
				set.Name, cmp.Or(spec.SchedulerName, corev1.DefaultSchedulerName), usualScheduler))
		}
	}
	return warnings
}

// compute carries each result into the next, as the scheduler's index does.
func (r *rehearsal) compute() *placement.Plan {
	plan := placement.Compute(r.in)
	r.in.Roster, r.in.Dealt = plan.Roster(), plan.Dealt()
	return plan
}

func (r *rehearsal) place(result *memberPlan, m *placement.Member) {
	place, wait := r.choose(r.compute(), m.Name)
	switch {
	case wait != "" && hasPast(m):
		result.Outcome, result.Reason = outcomeStranded, wait
	case wait != "":
		result.Outcome, result.Reason = outcomeWaits, wait
	case m.Settled && m.Recorded != place.Group:
		result.Outcome, result.From = outcomeMoves, m.Recorded
	case hasPast(m):
		result.Outcome = outcomeReturns
	default:
		result.Outcome = outcomeJoins
	}
	if wait == "" {
		result.Group = place.Group
		if m.Pod != nil {
			r.in.Reserved[m.Pod.UID] = place
		}
	}
}

func hasPast(m *placement.Member) bool {
	return m.Settled || slices.ContainsFunc(m.Claims, (*facts.Claim).HasVolume)
}

func (r *rehearsal) restart(result *memberPlan, m *placement.Member) {
	if m.Guest && r.schedulers.Fault(&m.Pod.Spec) != "" {
		// Another scheduler will place its replacement, and a warning says so.
		result.Outcome = outcomeStays
		return
	}
	in := r.in
	in.Pods = r.withNextPod(m)
	place, wait := r.choose(placement.Compute(in), m.Name)
	if !m.Lasting {
		// Its replacement is a new member, which needs a place in any group.
		place.Group, wait = m.Group, cmp.Or(m.Wait, wait)
	}
	switch {
	case wait != "":
		result.Outcome, result.Reason = outcomeStranded, wait
	case m.Pod.Group != "" && m.Pod.Group != place.Group:
		result.Outcome, result.Group, result.From = outcomeMoves, place.Group, m.Pod.Group
	case m.Pod.Group != "":
		result.Outcome = outcomeStays
	case m.Wait != "":
		result.Outcome, result.Group, result.Reason = outcomeMoves, place.Group, m.Wait
	default:
		result.Outcome = outcomeAdopted
	}
}

// choose returns the best place for a member, or why it has none.
func (r *rehearsal) choose(plan *placement.Plan, name string) (best placement.Reservation, wait string) {
	m := plan.Member(name)
	if set, _ := m.Workload.StatefulSet(); m.Pod != nil && !m.Guest && !slices.Contains(r.adopting, set) {
		if fault := r.schedulers.Fault(&m.Pod.Spec); fault != "" {
			return best, "Bulkhead would not schedule it: " + fault
		}
	}
	// Without every pod in the cluster there is no telling how full a node is.
	options, wait := plan.Options(m, func(string, *facts.Shape) int { return v1alpha1.MaxLastingMembers })
	if wait != "" {
		return best, wait
	}
	stock := r.stockFilters(m.Pod, plan.Tolerations)
	var lowest int64
	var refusals []string
	for i := range r.Nodes {
		node := &r.Nodes[i]
		group, refusal := options.Check(node.Name)
		if refusal == "" {
			refusal = stock(node)
		}
		if refusal == "" && plan.LacksDisks(m, node.Name) {
			refusal = "node(s) have no disk to give"
		}
		if refusal != "" {
			refusals = append(refusals, refusal)
		} else if cost := options.Cost(node.Name); best.Node == "" || cost < lowest {
			best, lowest = placement.Reservation{Group: group, Node: node.Name}, cost
		}
	}
	if best.Node == "" {
		slices.Sort(refusals)
		return best, fmt.Sprintf("group %q has no node for it: %s", m.Group, facts.List(slices.Compact(refusals)))
	}
	return best, ""
}
