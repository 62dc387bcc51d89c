package membership

import (
	"cmp"
	"slices"

	"bulkhead.dev/bulkhead/pkg/apis/v1alpha1"
	"bulkhead.dev/bulkhead/pkg/placement"
)

// View is one policy at one moment. It is immutable.
type View struct {
	Key Key
	// Policy is nil if it does not exist.
	Policy *v1alpha1.IsolationPolicy
	// Plan is nil if the policy is missing or cannot be read. Problem then
	// says so, and Unplanned holds its members.
	Plan      *placement.Plan
	Problem   string
	Unplanned []*placement.Pod
	// SeedsBlocked says why no member can safely be a seed, as of the last SyncSeeds.
	SeedsBlocked string
}

// View returns the current view of a policy, or nil if nothing names it.
func (x *Index) View(key Key) *View {
	x.mu.Lock()
	defer x.mu.Unlock()
	if p := x.lookup(key); p != nil {
		return x.view(p)
	}
	return nil
}

func (x *Index) view(p *policy) *View {
	v := &View{Key: p.key, SeedsBlocked: p.seedsBlocked}
	if p.stored != nil {
		v.Policy = p.stored.IsolationPolicy
	}
	if p.usable() {
		v.Plan = x.currentPlan(p)
		return v
	}
	v.Problem = p.problem()
	for _, e := range p.pods {
		v.Unplanned = append(v.Unplanned, e.facts())
	}
	slices.SortFunc(v.Unplanned, func(a, b *placement.Pod) int { return cmp.Compare(a.Name, b.Name) })
	return v
}
