package index

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"bulkhead.dev/bulkhead/internal/budget"
	"bulkhead.dev/bulkhead/internal/facts"
	"bulkhead.dev/bulkhead/internal/placement"
	"bulkhead.dev/bulkhead/pkg/apis/v1alpha1"
)

// View is one policy at one moment. It is immutable.
type View struct {
	Key Key
	// Policy is nil if it does not exist.
	Policy *v1alpha1.IsolationPolicy
	// Plan is nil if the policy is missing or cannot be read, and on a standby.
	// Problem then says so, and Unplanned holds its members.
	Plan      *placement.Plan
	Problem   string
	Unplanned []*facts.Pod
	// SeedsBlocked says why no member can safely be a seed, as of the last decision.
	SeedsBlocked string
	// Budget is the last report on the policy's PodDisruptionBudget, or nil.
	Budget *budget.Report
	// Failures describes the writes that keep failing.
	Failures []string
}

// View returns the current view of a policy, or nil if nothing names it. It
// only reads: a new member's group in it is what a deal would give now.
func (x *Index) View(key Key) *View {
	x.lock()
	defer x.unlock()
	if p := x.lookup(key); p != nil {
		return x.view(p)
	}
	return nil
}

// Deal is View, but it keeps the groups that new members have in the view, so
// that later plans start from them.
func (x *Index) Deal(key Key) *View {
	x.lock()
	defer x.unlock()
	p := x.lookup(key)
	if p == nil {
		return nil
	}
	if x.plannable(p) {
		x.deal(p)
	}
	return x.view(p)
}

// Input returns the facts that a policy's plan would be computed from, or why
// it can have none. The caller may change the result.
func (x *Index) Input(key Key) (in placement.Input, problem string) {
	x.lock()
	defer x.unlock()
	p := x.lookup(key)
	if !x.plannable(p) {
		return in, x.whyNoPlan(key)
	}
	in, _ = x.gather(p)
	in.Claims, in.Volumes, in.Prebound = maps.Clone(in.Claims), maps.Clone(in.Volumes), maps.Clone(in.Prebound)
	in.Promised = maps.Clone(in.Promised)
	return in, ""
}

func (x *Index) view(p *policy) *View {
	v := &View{Key: p.key, SeedsBlocked: p.seedsBlocked, Budget: p.guard.report, Failures: p.failureMessages()}
	if p.stored != nil {
		v.Policy = p.stored.IsolationPolicy
	}
	if x.plannable(p) {
		v.Plan = x.currentPlan(p)
		return v
	}
	v.Problem = x.whyNoPlan(p.key)
	for _, e := range p.pods {
		v.Unplanned = append(v.Unplanned, e.facts())
	}
	slices.SortFunc(v.Unplanned, func(a, b *facts.Pod) int { return cmp.Compare(a.Name, b.Name) })
	return v
}

// plannable reports whether a policy, which may be nil, can have a plan. The
// other methods of this file need it to be true.
func (x *Index) plannable(p *policy) bool {
	return !x.standingBy && p != nil && p.stored != nil && p.stored.Invalid == nil
}

func (x *Index) whyNoPlan(key Key) string {
	switch p := x.lookup(key); {
	case x.standingBy:
		return "the scheduler has not caught up with the API server yet; its log says why"
	case p != nil && p.stored == nil && len(p.failures) > 0:
		return strings.Join(p.failureMessages(), "; ")
	case p == nil || p.stored == nil:
		return fmt.Sprintf("no such %s in namespace %q", v1alpha1.Kind, key.Namespace)
	default:
		return "it cannot be read: " + p.stored.Invalid.Error()
	}
}

// currentLayout lays a policy over the nodes as they are now.
func (x *Index) currentLayout(p *policy) *placement.Layout {
	if nodes := x.currentNodes(); p.layout == nil || p.layout.Nodes != nodes {
		p.layout = placement.NewLayout(p.stored.IsolationPolicy, nodes)
	}
	return p.layout
}

// currentPlan returns an up-to-date plan, and changes nothing but caches.
func (x *Index) currentPlan(p *policy) *placement.Plan {
	if p.plan != nil && !p.stale {
		return p.plan
	}
	start := time.Now()
	in, families := x.gather(p)
	p.plan, p.planRevision, p.stale = placement.Compute(in), p.revision, false
	p.families, p.claimNames = families, nil
	x.recomputations++
	x.timings.Plan(time.Since(start))
	return p.plan
}

// deal returns an up-to-date plan, and keeps its groups.
func (x *Index) deal(p *policy) *placement.Plan {
	return x.keepDeal(p, x.currentPlan(p))
}

// dealForPlacement is deal for a caller that asks only where pods may go. It
// spares a backlog a new plan each time that an earlier pod is seen bound.
func (x *Index) dealForPlacement(p *policy) *placement.Plan {
	if p.plan != nil && p.planRevision == p.revision {
		return x.keepDeal(p, p.plan)
	}
	return x.deal(p)
}

func (x *Index) keepDeal(p *policy, plan *placement.Plan) *placement.Plan {
	if p.dealtPlan != plan {
		p.dealtPlan, p.roster, p.dealt = plan, plan.Roster(), plan.Dealt()
		x.noteReady(p, plan)
	}
	return plan
}

// gather collects a policy's facts, and returns the families that they came from.
func (x *Index) gather(p *policy) (placement.Input, map[facts.Workload]bool) {
	in := placement.Input{
		Layout: x.currentLayout(p), Claims: p.ns.claims,
		Volumes: x.volumes, Prebound: x.prebound, Promised: x.promised, Storage: x.supply.current(),
		Roster: p.roster, Dealt: p.dealt, Reserved: map[types.UID]placement.Reservation{},
		Pods:     make([]*facts.Pod, 0, len(p.pods)),
		Recorded: slices.AppendSeq(make([]*facts.Claim, 0, len(p.recorded)), maps.Values(p.recorded)),
	}
	members := make(map[facts.Workload]int, len(p.families))
	for _, e := range p.pods {
		in.Pods = append(in.Pods, e.facts())
		members[e.family]++
		if r := e.reservation; r != nil {
			in.Reserved[e.pod.UID] = r.Reservation
		}
	}
	families := make(map[facts.Workload]bool, len(members))
	for family := range members {
		families[family] = true
	}
	for name := range p.sets {
		families[facts.StatefulSetWorkload(name)] = true
	}
	owner := defaultFor(p.stored)
	if owner != "" {
		families[owner] = true
	}
	for family := range families {
		if pods := p.ns.families[family]; len(pods) > members[family] {
			for _, e := range pods {
				if e.policy != p.key.Name {
					in.Pods = append(in.Pods, e.facts())
				}
			}
		}
		if set := p.setOf(family, owner); set != nil {
			in.StatefulSets = append(in.StatefulSets, set)
		}
	}
	// A set whose template has left the policy may have no pod in it any more.
	var last facts.Workload
	for i := range p.roster {
		family := facts.Workload(p.roster[i].Workload)
		if family == last || families[family] {
			continue
		}
		last = family
		if set := p.setOf(family, owner); set != nil {
			in.StatefulSets, families[family] = append(in.StatefulSets, set), true
		}
	}
	return in, families
}

// setOf returns a family's StatefulSet, or nil. The owner of a default policy
// counts as naming it.
func (p *policy) setOf(family, owner facts.Workload) *facts.StatefulSet {
	name, ok := family.StatefulSet()
	if !ok || p.ns.sets[name] == nil {
		return nil
	}
	set := p.ns.sets[name].facts()
	if family != owner || set.Policy != "" {
		return set
	}
	implied := *set
	implied.Policy = p.key.Name
	return &implied
}
