package placement

import (
	"cmp"
	"slices"
)

// groupCounts counts the wanted members of each group. A family counts as its
// largest revision, so that a rollout's surge takes no extra place.
type groupCounts struct {
	plan *Plan
	// byWorkload and byFamily have a row for each workload and a column for
	// each group. A family uses the row of its first workload.
	byWorkload, byFamily []int32
	// total sums the families, by group, and guests those of guests instead.
	total, guests []int32
	// bySite is like byWorkload, but sums the groups of a site in the column that
	// siteOf gives them. Both are nil without survive.
	bySite []int32
	siteOf []int
}

// countMembers counts the members that have a group.
func (p *Plan) countMembers() *groupCounts {
	cells := len(p.workloads) * len(p.numbered)
	c := &groupCounts{
		plan: p, byWorkload: make([]int32, cells), byFamily: make([]int32, cells),
		total: make([]int32, len(p.numbered)), guests: make([]int32, len(p.numbered)),
	}
	if p.Policy.Spec.Survive != nil {
		c.bySite, c.siteOf = make([]int32, cells), p.siteColumns()
	}
	for _, m := range p.Members {
		if g := p.numbered[m.effectiveGroup()]; g != nil {
			c.add(m, g)
		}
	}
	return c
}

// siteColumns maps each group's id to that of one group of its site. A group
// that lies in no one site is a site by itself.
func (p *Plan) siteColumns() []int {
	columns, bySite := make([]int, len(p.numbered)), map[string]int{}
	for _, g := range p.numbered {
		if _, known := bySite[g.site]; !known || g.site == "" {
			bySite[g.site] = g.id
		}
		columns[g.id] = bySite[g.site]
	}
	return columns
}

func (c *groupCounts) clone() *groupCounts {
	return &groupCounts{
		plan: c.plan, byWorkload: slices.Clone(c.byWorkload), byFamily: slices.Clone(c.byFamily),
		total: slices.Clone(c.total), guests: slices.Clone(c.guests), bySite: slices.Clone(c.bySite), siteOf: c.siteOf,
	}
}

func (c *groupCounts) siteCell(workload int, g *Group) int {
	return workload*len(c.total) + c.siteOf[g.id]
}

// totalsOf returns the sums that a member counts in.
func (c *groupCounts) totalsOf(m *Member) []int32 {
	if m.Guest {
		return c.guests
	}
	return c.total
}

func (c *groupCounts) cell(workload int, g *Group) int { return workload*len(c.total) + g.id }

func (c *groupCounts) add(m *Member, g *Group) {
	if m.Wanted {
		c.set(m.workloadID, g, int(c.byWorkload[c.cell(m.workloadID, g)])+1)
	}
}

func (c *groupCounts) set(workload int, g *Group, count int) {
	workloads := c.plan.workloads
	family := workloads[workload].family
	own, ofFamily := &c.byWorkload[c.cell(workload, g)], &c.byFamily[c.cell(family, g)]
	largest := max(*ofFamily, int32(count))
	if *own == *ofFamily && int32(count) < *own {
		largest = int32(count)
		_, deployed := workloads[workload].members[0].Family.Deployment()
		for other := family; deployed && other < len(workloads); other++ {
			if other != workload && workloads[other].family == family {
				largest = max(largest, c.byWorkload[c.cell(other, g)])
			}
		}
	}
	c.totalsOf(workloads[workload].members[0])[g.id] += largest - *ofFamily
	if c.bySite != nil {
		c.bySite[c.siteCell(workload, g)] += int32(count) - *own
	}
	*own, *ofFamily = int32(count), largest
}

// groupLoad is a group as one workload sees it.
type groupLoad struct {
	*Group
	// own counts the workload's members, and others those of other families.
	own, others int
	// inSite counts the workload's members in the group's site, under survive.
	inSite int
}

func (c *groupCounts) load(m *Member, g *Group) groupLoad {
	ofFamily := c.byFamily[c.cell(c.plan.workloads[m.workloadID].family, g)]
	load := groupLoad{Group: g, own: int(c.byWorkload[c.cell(m.workloadID, g)]), others: int(c.totalsOf(m)[g.id] - ofFamily)}
	if c.bySite != nil {
		load.inSite = int(c.bySite[c.siteCell(m.workloadID, g)])
	}
	return load
}

func (l groupLoad) hasRoom() bool { return l.Cap == 0 || l.own+l.others < l.Cap }

// compareFill puts first the group of the higher priority or, that being equal,
// with fewer of the workload per weight.
func (l groupLoad) compareFill(other groupLoad) int {
	if l.Priority != other.Priority {
		return cmp.Compare(other.Priority, l.Priority)
	}
	return cmp.Compare(l.own*other.weight(), other.own*l.weight())
}

// compare breaks the ties of compareFill: by the workload's members in the
// group's site, then by the members of other workloads.
func (l groupLoad) compare(other groupLoad) int {
	if order := l.compareFill(other); order != 0 {
		return order
	}
	if l.inSite != other.inSite {
		return cmp.Compare(l.inSite, other.inSite)
	}
	return cmp.Compare(l.others*other.weight(), other.others*l.weight())
}

// emptiest returns the first of the emptiest groups, or nil if there is none.
func (c *groupCounts) emptiest(m *Member, groups []*Group, needRoom bool) *Group {
	var best groupLoad
	for _, g := range groups {
		if load := c.load(m, g); (!needRoom || load.hasRoom()) && (best.Group == nil || load.compare(best) < 0) {
			best = load
		}
	}
	return best.Group
}
