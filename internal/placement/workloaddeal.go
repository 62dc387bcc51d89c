package placement

import (
	"cmp"
	"math"
	"slices"
)

// epsilon absorbs rounding in sums of fractions.
const epsilon = 1e-7

// workloadDeal deals the unconstrained members of one workload at a time.
type workloadDeal struct {
	counts  *groupCounts
	members []*Member
	// dealt is indexed like members, and holds nil where no group has room.
	dealt []*Group
	// groups holds every candidate group of the members, and loads their loads by id.
	groups []*Group
	loads  []groupLoad
}

// dealUnconstrained deals the members that nothing but the deal decides, which
// are ordered by workload.
func (p *Plan) dealUnconstrained(members []*Member) {
	if len(members) == 0 {
		return
	}
	d := &workloadDeal{counts: p.fixed.clone(), loads: make([]groupLoad, len(p.numbered))}
	dealt := make([]*Group, len(members))
	// Every workload's last deal stands while another workload is dealt.
	d.applyToEach(members, dealt, d.keepLastDeal)
	d.applyToEach(members, dealt, d.improve)
	for i, m := range members {
		m.movable = true
		switch {
		case dealt[i] != nil:
			m.Group, m.Recorded = dealt[i].Name, dealt[i].Name
		case i > 0 && dealt[i-1] == nil && m.candidates == members[i-1].candidates && m.Guest == members[i-1].Guest:
			m.Wait = members[i-1].Wait
		case p.tooFewGroups(m):
			m.Wait = p.whyTooFewGroups(m)
		case len(m.candidates.groups) > 0:
			m.Wait = whyFull(m.candidates.groups, true)
		default:
			m.Wait = p.whyNoGroup(m)
		}
	}
}

// applyToEach reads each workload's loads from the counts, runs a step, and
// writes them back.
func (d *workloadDeal) applyToEach(members []*Member, dealt []*Group, step func()) {
	for len(members) > 0 {
		n := 1
		for n < len(members) && members[n].workloadID == members[0].workloadID {
			n++
		}
		d.members, d.dealt = members[:n], dealt[:n]
		d.readLoads()
		step()
		for _, g := range d.groups {
			d.counts.set(members[0].workloadID, g, d.loads[g.id].own)
			d.loads[g.id] = groupLoad{}
		}
		members, dealt = members[n:], dealt[n:]
	}
}

func (d *workloadDeal) readLoads() {
	d.groups = d.groups[:0]
	for i, m := range d.members {
		if i > 0 && m.candidates == d.members[i-1].candidates {
			continue
		}
		for _, g := range m.candidates.groups {
			if d.loads[g.id].Group == nil {
				d.loads[g.id], d.groups = d.counts.load(m, g), append(d.groups, g)
			}
		}
	}
}

// move puts the i-th member in a group, or in none.
func (d *workloadDeal) move(i int, g *Group) {
	if old := d.dealt[i]; old != nil {
		d.count(old, -1)
	}
	d.dealt[i] = g
	if g != nil {
		d.count(g, 1)
	}
}

func (d *workloadDeal) count(g *Group, n int) {
	d.loads[g.id].own += n
	siteOf := d.counts.siteOf
	if siteOf == nil {
		return
	}
	for _, other := range d.groups {
		if siteOf[other.id] == siteOf[g.id] {
			d.loads[other.id].inSite += n
		}
	}
}

// keepLastDeal repeats the last deal where there is still room.
func (d *workloadDeal) keepLastDeal() {
	for i, m := range d.members {
		if g := named(m.candidates.groups, m.previous); g != nil && d.loads[g.id].hasRoom() && !d.counts.plan.tooFewGroups(m) {
			d.move(i, g)
		}
	}
}

// fill gives each member without a group the first of its emptiest ones.
func (d *workloadDeal) fill() {
	for i, m := range d.members {
		if d.dealt[i] != nil || d.counts.plan.tooFewGroups(m) {
			continue
		}
		var best groupLoad
		for _, g := range m.candidates.groups {
			if load := d.loads[g.id]; load.hasRoom() && (best.Group == nil || load.compare(best) < 0) {
				best = load
			}
		}
		d.move(i, best.Group)
	}
}

// improve completes the last deal, and replaces it if dealing afresh is better.
func (d *workloadDeal) improve() {
	d.fill()
	kept, keptCost := slices.Clone(d.dealt), d.cost()
	for i := range d.dealt {
		d.move(i, nil)
	}
	d.fill()
	better := d.cost().less(keptCost)
	for i := range kept {
		// If places are short the earlier member gets one, since an ordered
		// StatefulSet makes no later pod until it runs.
		if (kept[i] == nil) != (d.dealt[i] == nil) {
			better = kept[i] == nil
			break
		}
	}
	if !better {
		for i, g := range kept {
			d.move(i, g)
		}
	}
}

// dealCost holds the sums that fill minimises one member at a time, the weightiest first.
type dealCost struct {
	lowness    int64
	unevenness float64
	crowding   int
}

func (d *workloadDeal) cost() (c dealCost) {
	for _, g := range d.groups {
		load := d.loads[g.id]
		c.lowness -= int64(load.own) * int64(g.Priority)
		c.unevenness += float64(load.own*(load.own-1)) / float64(2*g.weight())
		c.crowding += load.own * load.inSite
	}
	return c
}

func (c dealCost) less(other dealCost) bool {
	if c.lowness == other.lowness && math.Abs(c.unevenness-other.unevenness) > epsilon {
		return c.unevenness < other.unevenness
	}
	return cmp.Or(cmp.Compare(c.lowness, other.lowness), cmp.Compare(c.crowding, other.crowding)) < 0
}
