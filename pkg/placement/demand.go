package placement

import (
	"cmp"
	"slices"
)

// demand is the free domains that some alike members of one group need.
type demand struct {
	group *Group
	// sample stands for the members, which share a workload and a reach.
	sample *Member
	// members counts those that have no seat yet.
	members int
	// nodes holds the nodes that the members may use.
	nodes set
	// guest is true for a new member in a survey of returning ones. It may
	// share their domains, but has no need of its own.
	guest bool

	need int
	// hosts are the group's demands whose domains have seats to spare for this one.
	hosts []*demand

	// usable holds free domains with room. It is complete unless plenty is true.
	usable []int
	// seats holds the seats of each usable domain, and total and least sum them up.
	seats        []int
	total, least int
	// plenty is true if no placement can leave the demand unmet.
	plenty bool
	// next is the domain at which the search for usable ones resumes.
	next int
}

// gather sorts the members that have no domain yet into demands, and sizes them.
func (s *survey) gather() {
	type key struct {
		reach    string
		workload Workload
		guest    bool
	}
	type groupDemands struct {
		byKey map[key]*demand
		list  []*demand
	}
	groups := make(map[string]*groupDemands, len(s.Groups))
	for _, g := range s.Groups {
		groups[g.Name] = &groupDemands{byKey: map[key]*demand{}}
	}
	for _, m := range s.Members {
		name, guest := m.Group, s.returningOnly && !m.returning()
		if m == s.member {
			name = s.group.Name
		}
		if !m.Wanted || name == "" || m.Wait != "" || m.Node != "" || m.volumes.domain >= 0 || guest && m != s.member {
			continue
		}
		of, k := groups[name], key{m.volumes.key, m.Workload, guest}
		d := of.byKey[k]
		if d == nil {
			d = &demand{group: s.Layout.group(name), sample: m, guest: guest}
			of.byKey[k], of.list = d, append(of.list, d)
		}
		d.members++
		// A pod's shape is truer than its template's.
		if m == s.member || d.sample.Pod == nil && m.Pod != nil {
			d.sample = m
		}
		if m == s.member {
			s.own = d
		}
	}
	for _, g := range s.Groups {
		demands := groups[g.Name].list
		if !s.returningOnly && len(demands) == 0 && len(s.held[g.Name]) == 0 {
			shape := s.member.shape
			if s.member.set != nil {
				shape = s.member.set.shape
			}
			demands = []*demand{{group: g, sample: &Member{shape: shape}, members: 1}}
		}
		s.size(demands)
		s.demands = append(s.demands, demands...)
	}
}

// size works out how many free domains each of one group's demands needs.
// They share seats, so the hardest to please go first. The member's own goes
// last among equals, so that it is the one to ask for a domain that they need.
func (s *survey) size(demands []*demand) {
	for _, d := range demands {
		d.nodes = d.group.cover.and(s.admitting(d.sample.shape)).andNot(s.maintenance)
		if reach := d.sample.volumes.reach; reach != nil {
			d.nodes = d.nodes.and(reach)
		}
	}
	slices.SortStableFunc(demands, func(a, b *demand) int {
		return cmp.Or(trueFirst(!a.guest, !b.guest), cmp.Compare(a.nodes.count(), b.nodes.count()),
			trueFirst(a.sample.shape.exclusive, b.sample.shape.exclusive), trueFirst(a != s.own, b != s.own))
	})
	trial := &seating{survey: s, used: map[int]float64{}, taken: map[familySeat]bool{}, opener: map[int]*demand{}}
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

// explore finds each demand more domains than all of them together could use
// up, and reports whether any demand has fewer.
func (s *survey) explore() (scarce bool) {
	for enough := 0; ; {
		// The member's own placement takes one.
		most := 1
		for _, d := range s.demands {
			if d.need > 0 && len(d.usable) > 0 {
				most += ceilDiv(d.members, d.least)
			}
		}
		if most <= enough {
			break
		}
		enough = most
		for _, d := range s.demands {
			if d.need > 0 || d == s.own {
				d.plenty = s.search(d, enough)
			}
		}
	}
	for _, d := range s.demands {
		if d.need > 0 && !d.plenty && len(d.usable) > 0 {
			// Nothing says which domains it will get, so take their average size.
			scarce, d.need = true, ceilDiv(d.members*len(d.usable), d.total)
		}
	}
	return scarce
}

func ceilDiv(a, b int) int { return (a + b - 1) / b }

// search adds free domains with room to a demand, and reports whether it has that many.
func (s *survey) search(d *demand, enough int) bool {
	untouched := seating{survey: s, last: true}
	for ; d.next < len(s.domains.values) && len(d.usable) < enough; d.next++ {
		if !d.group.domains.has(d.next) || s.occupied.has(d.next) {
			continue
		}
		if seats := untouched.seat(d.next, d, max(d.members, 1)); seats > 0 {
			d.usable, d.seats = append(d.usable, d.next), append(d.seats, seats)
			d.total, d.least = d.total+seats, min(cmp.Or(d.least, seats), seats)
		}
	}
	return len(d.usable) >= enough
}
