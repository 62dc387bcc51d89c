package health

import (
	"bulkhead.dev/bulkhead/internal/facts"
	"bulkhead.dev/bulkhead/internal/placement"
	"bulkhead.dev/bulkhead/pkg/apis/v1alpha1"
)

// maxListedSeeds is the schema's bound on one group's seeds in the status.
const maxListedSeeds = 128

// Groups counts each group's nodes, members and seeds, for the status.
func Groups(plan *placement.Plan) []v1alpha1.GroupStatus {
	groups := make([]v1alpha1.GroupStatus, min(len(plan.Groups), v1alpha1.MaxGroups))
	byName := make(map[string]*v1alpha1.GroupStatus, len(groups))
	for i := range groups {
		groups[i] = v1alpha1.GroupStatus{Name: plan.Groups[i].Name, Nodes: int32(plan.Groups[i].Nodes())}
		byName[groups[i].Name] = &groups[i]
	}
	for _, m := range plan.Members {
		if g := byName[m.Recorded]; g != nil && m.Lasting && m.Settled {
			g.Settled++
		}
		g := byName[m.Group]
		if g == nil || !m.Wanted && !m.Bound() {
			continue
		}
		g.Members++
		if m.State == facts.Up {
			g.Ready++
		}
		if m.Enrolled && m.Bound() && m.Pod.Seed() && len(g.Seeds) < maxListedSeeds {
			g.Seeds = append(g.Seeds, m.Name)
		}
	}
	return groups
}

// down leaves out the members that are still joining, which hold no data yet, and
// those of a database that was stopped on purpose.
func down(plan *placement.Plan) map[string]int {
	counts := map[string]int{}
	for _, m := range plan.Members {
		if m.Wanted && m.Settled && m.Served && m.State.Down() && !m.Guest {
			counts[m.Recorded]++
		}
	}
	return counts
}
