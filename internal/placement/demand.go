package placement

import (
	"cmp"
	"slices"

	"bulkhead.dev/bulkhead/internal/bitset"
	"bulkhead.dev/bulkhead/internal/facts"
)

// demand is the free domains that some alike members of one group need.
type demand struct {
	group *Group
	pool  *pool
	// family is the family whose pods repel these members, or -1.
	family int
	// members counts those that have no seat yet.
	members int
	// guest is true for a guest, and for a new member in a check of returning
	// ones. It may share the others' domains, but has no need of its own.
	guest bool

	// need counts the free domains that the members need.
	need int
	// hosts are the group's demands whose domains have seats to spare for this one.
	hosts []*demand

	// usable holds the pool's first domains: all of them, unless plenty is true.
	usable []int
	// total sums the seats of the usable domains, if they are scarce.
	total int
	// plenty is true if no placement can leave the demand unmet.
	plenty bool
}

// seats returns the seats that the demand can use in its i-th usable domain.
func (d *demand) seats(i int) int { return min(d.pool.seats[i], max(d.members, 1)) }

// least returns the seats of the smallest usable domain.
func (d *demand) least() int { return min(d.pool.least[len(d.usable)-1], max(d.members, 1)) }

// uneven reports whether the usable domains of a scarce demand differ in seats.
func (d *demand) uneven() bool { return d.total != d.least()*len(d.usable) }

// demandKey is equal for members that need the same, even of different workloads.
type demandKey struct {
	poolKey
	family int
	guest  bool
}

// collectDemands sorts the members that need a seat into demands, and sizes them.
func (s *starvationCheck) collectDemands() {
	s.byGroup, s.housed = make(map[string][]*demand, len(s.Groups)), make(map[string]bool, len(s.Groups))
	byKey := map[demandKey]*demand{}
	for i := range s.workloads {
		s.collectFrom(&s.workloads[i], byKey)
	}
	for _, g := range s.Groups {
		if s.needsAnyDomain(g) {
			s.byGroup[g.Name] = append(s.byGroup[g.Name], s.firstDemand(g))
		}
		s.size(s.byGroup[g.Name])
		s.demands = append(s.demands, s.byGroup[g.Name]...)
	}
}

// needsAnyDomain is true for a group that has no usable domain, and no member that asks for one.
func (s *starvationCheck) needsAnyDomain(g *Group) bool {
	if s.returningOnly || s.housed[g.Name] || s.downOnly && len(s.groupDomains[g.Name]) > 0 {
		return false
	}
	return !slices.ContainsFunc(s.byGroup[g.Name], func(d *demand) bool { return !d.guest && d.pool.size > 0 })
}

// firstDemand stands for a member of g that is like the one being placed.
func (s *starvationCheck) firstDemand(g *Group) *demand {
	shape, needs := s.member.shape, s.member.volumes.needs
	if s.member.Set != nil {
		shape = s.member.Set.Shape
	}
	key := poolKey{group: g.Name, needs: needs.key(), selects: shape.Key, weighs: shape.Size}
	return &demand{group: g, pool: s.pool(key, g, shape, nil, needs), family: -1, members: 1}
}

func (s *starvationCheck) collectFrom(w *workloadMembers, byKey map[demandKey]*demand) {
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
		if m.domain >= 0 && !s.housed[g.Name] {
			s.housed[g.Name] = stays || slices.ContainsFunc(s.domains.Nodes[m.domain], func(node int) bool {
				return usable.Has(node) && g.cover.Has(node)
			})
		}
		if !stays && s.asksForSeat(m) {
			s.addDemand(m, g, shape, byKey)
		}
	}
}

// asksForSeat reports whether the check counts a member that has no node that it could stay on.
func (s *starvationCheck) asksForSeat(m *Member) bool {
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

func (s *starvationCheck) addDemand(m *Member, g *Group, shape *facts.Shape, byKey map[demandKey]*demand) {
	key, reach := s.demandKeyOf(m, g, shape)
	key.guest = m.Guest || s.returningOnly && !m.returning()
	d := byKey[key]
	if d == nil {
		pool := s.pool(key.poolKey, g, shape, reach, m.volumes.needs)
		if m.Bound() && pool.size == 0 {
			// Its local disk leaves it nothing to do but wait for its node.
			return
		}
		d = &demand{group: g, pool: pool, family: key.family, guest: key.guest}
		byKey[key], s.byGroup[g.Name] = d, append(s.byGroup[g.Name], d)
	}
	d.members++
	if m == s.member {
		s.own = d
	}
}

// waitingShape returns the shape of one of the workload's waiting pods, or nil.
func (w *workloadMembers) waitingShape() *facts.Shape {
	for _, m := range w.members {
		if m.Node == "" && m.Pending() && !m.ungated() {
			return m.shape
		}
	}
	return nil
}

// nextShape returns the shape of the pod that will next need a node for the
// member. Admission adds to a template, so a waiting sibling's shape is truer.
func (m *Member) nextShape(waiting *facts.Shape) *facts.Shape {
	switch {
	case m.Pod == nil:
		return cmp.Or(waiting, m.shape)
	case m.Set != nil && m.Bound():
		return cmp.Or(waiting, m.Set.Shape)
	}
	return m.shape
}

// size works out how many free domains each of one group's demands needs.
// They share seats, so the hardest to please go first. The member's own goes
// last among equals, so that it is the one to ask for a domain that they need.
func (s *starvationCheck) size(demands []*demand) {
	slices.SortStableFunc(demands, func(a, b *demand) int {
		return cmp.Or(trueFirst(!a.guest, !b.guest), cmp.Compare(a.pool.size, b.pool.size),
			trueFirst(a.pool.exclusive, b.pool.exclusive), trueFirst(a != s.own, b != s.own))
	})
	trial := newTrialPacking(s.capacity, len(demands))
	for i, d := range demands {
		trial.last = i == len(demands)-1
		trial.fit(d)
	}
}

func trueFirst(a, b bool) int {
	switch {
	case a == b:
		return 0
	case a:
		return -1
	}
	return 1
}

// findDomains finds each demand more domains than all of them together could
// use up, and reports whether any demand has fewer.
func (s *starvationCheck) findDomains() (scarce bool) {
	for enough := 0; ; {
		// The member's own placement takes one.
		most := 1
		for _, d := range s.demands {
			if d.need > 0 && len(d.usable) > 0 {
				most += ceilDiv(d.members, d.least())
			}
		}
		if most <= enough {
			break
		}
		enough = most
		for _, d := range s.demands {
			if d.need > 0 || d == s.own {
				d.plenty = s.extend(d, enough)
			}
		}
	}
	for _, d := range s.demands {
		if d.need == 0 || d.plenty || len(d.usable) == 0 {
			continue
		}
		for i := range d.usable {
			d.total += d.seats(i)
		}
		// Nothing says which domains it will get, so take their average size.
		scarce, d.need = true, ceilDiv(d.members*len(d.usable), d.total)
	}
	return scarce
}

func ceilDiv(a, b int) int { return (a + b - 1) / b }

// extend adds free domains with seats to a demand, and reports whether it has that many.
func (c *capacity) extend(d *demand, enough int) bool {
	found := max(c.search(d.pool, enough), len(d.usable))
	d.usable = d.pool.domains[:found]
	return found >= enough
}
