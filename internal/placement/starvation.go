package placement

import (
	"slices"

	"bulkhead.dev/bulkhead/internal/bitset"
	"bulkhead.dev/bulkhead/internal/capacity"
	"bulkhead.dev/bulkhead/internal/facts"
)

// starving returns the free domains that the member, joining g, must leave to
// other groups, or nil if domains are plentiful. In a shortage the check is
// repeated for fewer members, so that returning ones win, and first those that are down.
func (p *Plan) starving(m *Member, g *Group, counter *capacity.Counter) bitset.Set {
	if m.volumes.domain >= 0 || !slices.ContainsFunc(p.Groups, func(other *Group) bool { return p.compete(g, other) }) {
		return nil
	}
	who := census{member: m, group: p.numbered[g.Name]}
	refused, stranded := who.check(p.newDemands(counter))
	switch {
	case refused == nil || m.Guest:
	case m.Lasting && !m.returning():
		// A new member never displaces one that has data.
		who.returningOnly = true
		more, _ := who.check(p.newDemands(counter))
		refused.AddAll(more)
	case stranded:
		// Nor does a member with data wait for new ones. And one that is down
		// waits for none that still runs, or a drain could never go on.
		who.returningOnly, who.downOnly = m.returning(), true
		refused, _ = who.check(p.newDemands(counter))
	}
	return refused
}

// returning is also true for an imported member, whose assignment settles only at its bind.
func (m *Member) returning() bool { return m.Settled || m.volumes.provisioned }

// census sorts into demands the members that have no node, or have one that their next pod could not take.
type census struct {
	demands
	member *Member
	group  *Group
	// returningOnly leaves out the needs of new members and empty groups.
	returningOnly bool
	// downOnly leaves out the needs of members that still run.
	downOnly bool

	// parts holds the groups by id.
	parts []capacity.Group
	own   *capacity.Demand
}

func (s *census) check(fresh demands) (refused bitset.Set, stranded bool) {
	s.demands, s.parts, s.own = fresh, make([]capacity.Group, len(fresh.numbered)), nil
	for i := range s.workloads {
		s.collectFrom(&s.workloads[i])
	}
	groups := make([]*capacity.Group, len(s.Groups))
	for i, g := range s.Groups {
		part := &s.parts[g.id]
		groups[i], part.Held = part, s.groupDomains[g.Name]
		if s.needsAnyDomain(part) {
			part.Demands = append(part.Demands, s.firstDemand(g))
		}
	}
	return s.counter.Starving(groups, &s.parts[s.group.id], s.own)
}

// needsAnyDomain is true for a group that has no usable domain, and no member that asks for one.
func (s *census) needsAnyDomain(g *capacity.Group) bool {
	if s.returningOnly || g.Housed || s.downOnly && len(g.Held) > 0 {
		return false
	}
	return !slices.ContainsFunc(g.Demands, func(d *capacity.Demand) bool { return !d.Guest && d.Pool.Size > 0 })
}

// firstDemand stands for a member of g that is like the one being placed.
func (s *census) firstDemand(g *Group) *capacity.Demand {
	shape := s.member.shape
	if s.member.Set != nil {
		shape = s.member.Set.Shape
	}
	pods := s.podsLike(s.member, shape, capacity.NoFamily, 1)
	return &capacity.Demand{Pods: pods, Pool: s.counter.Pool(pods, g.cover.And(s.usableBy(shape)))}
}

func (s *census) collectFrom(w *workloadMembers) {
	waiting := w.waitingShape()
	var selects facts.ShapeKey
	var usable bitset.Set
	for _, m := range w.members {
		g := s.group
		if m != s.member {
			g = s.numbered[m.effectiveGroup()]
		}
		if g == nil || m.Guest && m != s.member {
			continue
		}
		shape := m.nextShape(waiting)
		if shape.Key != selects {
			selects, usable = shape.Key, s.usableBy(shape)
		}
		stays := m.nodeIndex >= 0 && usable.Has(m.nodeIndex) && g.cover.Has(m.nodeIndex)
		if part := &s.parts[g.id]; m.domain >= 0 && !part.Housed {
			part.Housed = stays || slices.ContainsFunc(s.domains.Nodes[m.domain], func(node int) bool {
				return usable.Has(node) && g.cover.Has(node)
			})
		}
		if !stays && s.asksForSeat(m) {
			s.addDemand(m, g, shape)
		}
	}
}

// asksForSeat reports whether the check counts a member that has no node that it could stay on.
func (s *census) asksForSeat(m *Member) bool {
	switch {
	case !m.Wanted || m.Wait != "" || m.volumes.domain >= 0:
		return false
	case m == s.member:
		return true
	case m.Bound():
		return !s.downOnly && (m.Lasting || !s.returningOnly)
	}
	return m.Group != "" && m.Node == "" && (m.returning() || !s.returningOnly)
}

func (s *census) addDemand(m *Member, g *Group, shape *facts.Shape) {
	d := s.of(m, g, shape, m.Guest || s.returningOnly && !m.returning(), false)
	if d.Count == 0 {
		if m.Bound() && d.Pool.Size == 0 {
			// Its local disk leaves it nothing to do but wait for its node.
			return
		}
		s.parts[g.id].Demands = append(s.parts[g.id].Demands, d)
	}
	if d.Count++; m == s.member {
		s.own = d
	}
}
