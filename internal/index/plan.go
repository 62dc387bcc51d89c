package index

import (
	"fmt"
	"maps"
	"strings"
	"time"

	"bulkhead.dev/bulkhead/internal/placement"
	"bulkhead.dev/bulkhead/pkg/apis/v1alpha1"
)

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
	if p.plan != nil && !p.stale && (p.planExpires.IsZero() || x.clock.Now().Before(p.planExpires)) {
		return p.plan
	}
	start := time.Now()
	in, families := x.gather(p)
	p.plan, p.planRevision, p.stale = placement.Compute(in), p.revision, false
	p.families, p.claimNames, p.planExpires = families, nil, time.Time{}
	if since, unready := p.plan.UnreadySince(); unready {
		p.planExpires = since.Add(x.failAfter)
	}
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
		maps.DeleteFunc(p.served, func(name string, _ v1alpha1.Member) bool {
			m := plan.Member(name)
			return m != nil && m.Recorded != "" || !plan.Concerns(name)
		})
	}
	return plan
}
