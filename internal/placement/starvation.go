package placement

import (
	"slices"

	"bulkhead.dev/bulkhead/internal/bitset"
)

// starving returns the free domains that the member, joining g, must leave to
// other groups, or nil if domains are plentiful.
//
// A group keeps every domain that it enters, so one careless placement can leave
// another group nowhere to go. The check first sorts into demands the members
// that have no node, or have one that their next pod could not take, and seats
// them on paper in the domains that their groups hold. Whoever is left over
// needs free domains, and a group that holds no usable one needs one in any
// case. If every demand can use more free domains than all of them need
// together, nothing is refused. Otherwise the needs are matched to the free
// domains, and the member is refused each domain that every maximum matching
// uses, unless taking it meets a need of its own group. First domains are matched
// by themselves too, since they matter most. Where domains differ in seats, a
// bounded search replaces the matching. Last, the check is repeated for fewer
// members, so that returning ones win any shortage, and first those that are down.
func (p *Plan) starving(m *Member, g *Group, capacity *capacity) bitset.Set {
	if m.volumes.domain >= 0 || !slices.ContainsFunc(p.Groups, func(other *Group) bool { return p.compete(g, other) }) {
		return nil
	}
	everyone := &starvationCheck{capacity: capacity, member: m, group: g}
	refused := everyone.refused()
	if refused == nil || m.Guest {
		return refused
	}
	narrower := &starvationCheck{capacity: capacity, member: m, group: g}
	switch {
	case m.Lasting && !m.returning():
		// A new member never displaces one that has data.
		narrower.returningOnly = true
		return refused.Or(narrower.refused())
	case everyone.strands(refused):
		// Nor does a member with data wait for new ones. And one that is down
		// waits for none that still runs, or a drain could never go on.
		narrower.returningOnly, narrower.downOnly = m.returning(), true
		return narrower.refused()
	}
	return refused
}

// returning is also true for an imported member, whose assignment settles only at its bind.
func (m *Member) returning() bool { return m.Settled || m.volumes.provisioned }

// starvationCheck weighs one member's placement against the needs of the rest.
type starvationCheck struct {
	*capacity
	member *Member
	group  *Group
	// returningOnly leaves out the needs of new members and empty groups.
	returningOnly bool
	// downOnly leaves out the needs of members that still run.
	downOnly bool

	demands []*demand
	byGroup map[string][]*demand
	// housed is true for the groups that hold a usable domain.
	housed map[string]bool
	// own is the demand that the member is part of, if it is wanted.
	own *demand
}

// refused matches the needs to the free domains. It returns the domains whose
// loss would leave more groups without a first domain or more needs unmet, or
// nil if domains are plentiful.
func (s *starvationCheck) refused() bitset.Set {
	s.collectDemands()
	if !s.findDomains() {
		return nil
	}
	if refused, exact := s.unseatingDomains(); exact {
		return refused
	}
	refused := s.firstDomains().Or(s.neededDomains())
	if wider := refused.Or(s.largeDomains()); !s.strands(wider) {
		return wider
	}
	return refused
}

// strands reports whether the refusals leave the member without a seat.
func (s *starvationCheck) strands(refused bitset.Set) bool {
	own := s.own
	return own != nil && (own.members > 0 || len(own.hosts) > 0) && !own.plenty && refused.HasAll(own.usable)
}

// firstDomains returns the domains that the groups which hold none cannot spare.
func (s *starvationCheck) firstDomains() bitset.Set {
	first := newMatching(len(s.domains.Values))
	var own []int
	for _, g := range s.Groups {
		var usable []int
		safe := s.housed[g.Name]
		for _, d := range s.byGroup[g.Name] {
			if d.need > 0 && !safe {
				usable, safe = append(usable, d.usable...), d.plenty
			}
		}
		switch {
		case safe:
		case g.Name == s.group.Name:
			own = usable
		default:
			first.add(usable, 1)
		}
	}
	return first.essential(own)
}

// neededDomains returns the domains whose loss would leave more needs unmet.
func (s *starvationCheck) neededDomains() bitset.Set {
	match := func(met *demand) *matching {
		all := newMatching(len(s.domains.Values))
		for _, d := range s.demands {
			switch {
			case d.plenty || d.need == 0:
			case d == met:
				all.add(d.usable, d.need-1)
			default:
				all.add(d.usable, d.need)
			}
		}
		return all
	}
	refused := match(nil).essential(nil)
	if s.own == nil {
		return refused
	}
	// By taking a domain, the member meets its own need or one that it shares in.
	for _, d := range append([]*demand{s.own}, s.own.hosts...) {
		if d.need == 0 || d.plenty {
			continue
		}
		essential := match(d).essential(d.usable)
		for _, domain := range d.usable {
			if !essential.Has(domain) {
				refused.Remove(domain)
			}
		}
	}
	return refused
}

// largeDomains returns the domains without whose seats another group would
// run short. A matching cannot see them, since it takes all domains as equal.
func (s *starvationCheck) largeDomains() bitset.Set {
	large := bitset.New(len(s.domains.Values))
	for _, d := range s.demands {
		if d.group.Name == s.group.Name || len(d.usable) == 0 || d.plenty || d.need == 0 || d.total < d.members || !d.uneven() {
			continue
		}
		for i, domain := range d.usable {
			if d.total-d.seats(i) < d.members {
				large.Add(domain)
			}
		}
	}
	return large
}
