package placement

import "slices"

// demand is the free domains that some alike members of one group need.
type demand struct {
	group *Group
	// sample stands for the members, which share a workload and a reach.
	sample  *Member
	members int
	// nodes holds the nodes that the members may use.
	nodes set

	need int
	// usable holds free domains with room. It is complete unless plenty is true.
	usable []int
	seats  int
	// plenty is true if no placement can leave the demand unmet.
	plenty bool
	// next is the domain at which the search for usable ones resumes.
	next int
}

// starving returns the free domains that the member, joining g, must leave to
// other groups, or nil if there are none.
func (p *Plan) starving(m *Member, g *Group, room Room) set {
	if len(p.rivals(g)) == 0 || m.volumes.domain >= 0 {
		return nil
	}
	s := &survey{Plan: p, member: m, group: g, room: room}
	everyone := func(*Member) bool { return true }
	returning := func(other *Member) bool { return other.Settled }

	refused, own := s.refused(everyone, true)
	if !m.Settled {
		// A new member never displaces one that has data.
		protected, _ := s.refused(returning, false)
		return union(refused, protected)
	}
	if refused != nil && own.need > 0 && !own.plenty && !slices.ContainsFunc(own.usable, func(d int) bool { return !refused.has(d) }) {
		// Nor does a member with data wait for new ones.
		refused, _ = s.refused(returning, false)
	}
	return refused
}

func union(a, b set) set {
	if a == nil {
		return b
	}
	for i := range b {
		a[i] |= b[i]
	}
	return a
}

// survey weighs one member's placement against the needs of the rest.
type survey struct {
	*Plan
	member *Member
	group  *Group
	room   Room
}

// refused matches the needs of the members that count to the free domains. It
// returns the domains whose loss would leave more groups without a first
// domain or more needs unmet, and the demand that the member is part of.
func (s *survey) refused(counts func(*Member) bool, emptyGroups bool) (set, *demand) {
	demands, own := s.demands(counts, emptyGroups)
	total := 1
	for _, d := range demands {
		s.size(d)
		total += d.need
	}
	scarce := false
	for _, d := range demands {
		if d.need == 0 {
			continue
		}
		// The margin allows for the needs below being revised upwards.
		s.search(d, func() bool { return len(d.usable) >= 2*total })
		if !d.plenty {
			scarce = true
			if d.seats > 0 {
				d.need = (d.members*len(d.usable) + d.seats - 1) / d.seats
			}
		}
	}
	if !scarce {
		return nil, own
	}

	first, all := newMatching(len(s.domains.values)), newMatching(len(s.domains.values))
	var ownFirst, ownNeed []int
	for _, g := range s.Groups {
		var usable []int
		plenty := false
		for _, d := range demands {
			if d.group.Name != g.Name || d.need == 0 {
				continue
			}
			if d.plenty {
				plenty = true
				continue
			}
			usable = append(usable, d.usable...)
			need := d.need
			if d == own {
				ownNeed = d.usable
				need--
			}
			for ; need > 0 && all.add(d.usable); need-- {
			}
		}
		switch {
		case plenty || len(s.held[g.Name]) > 0:
		case g.Name == s.group.Name && own != nil:
			ownFirst = usable
		default:
			first.add(usable)
		}
	}
	return union(first.essential(ownFirst), all.essential(ownNeed)), own
}

// demands sorts the members that have no domain yet into demands.
func (s *survey) demands(counts func(*Member) bool, emptyGroups bool) (demands []*demand, own *demand) {
	type key struct {
		group, reach string
		workload     Workload
	}
	byKey := map[key]*demand{}
	needy := map[string]bool{}
	for _, m := range s.Members {
		group := m.Group
		if m == s.member {
			group = s.group.Name
		}
		if !m.Wanted || group == "" || m.Wait != "" || m.Node != "" || m.volumes.domain >= 0 || !counts(m) {
			continue
		}
		k := key{group, m.volumes.key, m.Workload}
		d := byKey[k]
		if d == nil {
			d = &demand{group: s.Layout.group(group), sample: m}
			byKey[k], needy[group] = d, true
			demands = append(demands, d)
		}
		d.members++
		// A pod's shape is truer than its template's.
		if m == s.member || d.sample.Pod == nil && m.Pod != nil {
			d.sample = m
		}
		if m == s.member {
			own = d
		}
	}
	for _, g := range s.Groups {
		if emptyGroups && !needy[g.Name] && len(s.held[g.Name]) == 0 {
			shape := s.member.shape
			if s.member.set != nil {
				shape = s.member.set.shape
			}
			demands = append(demands, &demand{group: g, sample: &Member{shape: shape}, members: 1})
		}
	}
	return demands, own
}

// size seats what it can of a demand in the group's own domains, and works
// out how many free domains the rest need.
func (s *survey) size(d *demand) {
	d.nodes = d.group.cover.and(s.admitting(d.sample.shape)).andNot(s.maintenance)
	if reach := d.sample.volumes.reach; reach != nil {
		d.nodes = d.nodes.and(reach)
	}
	for _, domain := range s.held[d.group.Name] {
		if d.members -= s.seatsIn(domain, d); d.members <= 0 {
			return
		}
	}
	s.search(d, func() bool { return d.seats >= d.members })
	d.need = max(len(d.usable), 1)
}

// search adds free domains with room to a demand until there are enough.
func (s *survey) search(d *demand, enough func() bool) {
	for ; d.next < len(s.domains.values) && !enough(); d.next++ {
		if !d.group.domains.has(d.next) || len(s.tenants[d.next]) > 0 {
			continue
		}
		if seats := s.seatsIn(d.next, d); seats > 0 {
			d.usable, d.seats = append(d.usable, d.next), d.seats+seats
		}
	}
	d.plenty = enough()
}

func (s *survey) seatsIn(domain int, d *demand) int {
	shape, seats := d.sample.shape, 0
	for _, i := range s.domains.nodes[domain] {
		if !d.nodes.has(i) {
			continue
		}
		node := s.Nodes.list[i].Name
		room := s.room(node, shape)
		if shape.exclusive {
			room = min(room, 1)
		}
		for _, other := range s.tenants[domain] {
			// An absent member that is tied here will want its seat back.
			awaited := other.Node == "" && other.Wanted && other.volumes.reach.has(i)
			if awaited || shape.exclusive && other.Node == node && other.Family == d.sample.Family {
				room--
			}
		}
		seats += max(room, 0)
	}
	return seats
}
