package capacity

import (
	"slices"

	"bulkhead.dev/bulkhead/internal/bitset"
)

// Group is one group's part in a starvation check.
type Group struct {
	// Held lists its domains, and Housed is true if one of them is usable.
	Held    []int
	Housed  bool
	Demands []*Demand
}

// starvationCheck weighs one member's placement against the needs of the rest.
type starvationCheck struct {
	*Counter
	groups  []*Group
	joined  *Group
	demands []*Demand
	own     *Demand
}

// Starving returns the free domains that a member must leave to other groups,
// or nil if domains are plentiful, and whether that leaves it without a seat.
// The member joins one of the groups, and is part of the demand own, if of any.
//
// A group keeps every domain that it enters, so one careless placement can leave
// another group nowhere to go. The demands are first seated on paper in the
// domains that their groups hold, and whoever is left over needs free domains.
// If every demand can use more of those than all of them need together, nothing
// is refused. Otherwise the needs are matched to the free domains, and the member
// is refused each domain that every maximum matching uses, unless taking it meets
// a need of its own group. First domains are matched by themselves too, since they
// matter most. Where domains differ in seats, a bounded search replaces the matching.
func (c *Counter) Starving(groups []*Group, joined *Group, own *Demand) (refused bitset.Set, stranded bool) {
	s := &starvationCheck{Counter: c, groups: groups, joined: joined, own: own}
	for _, g := range groups {
		c.pack(g, own)
		s.demands = append(s.demands, g.Demands...)
	}
	if !s.findDomains() {
		return nil, false
	}
	refused = s.refused()
	return refused, s.strands(refused)
}

// findDomains finds each demand more domains than all of them together could
// use up, and reports whether any demand has fewer.
func (s *starvationCheck) findDomains() (scarce bool) {
	for enough := 0; ; {
		// The member's own placement takes one.
		most := 1
		for _, d := range s.demands {
			if d.need > 0 && len(d.usable) > 0 {
				most += ceilDiv(d.Count, d.least())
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
		if !d.scarce() {
			continue
		}
		for i := range d.usable {
			d.total += d.seats(i)
		}
		// Nothing says which domains it will get, so take their average size.
		scarce, d.need = true, ceilDiv(d.Count*len(d.usable), d.total)
	}
	return scarce
}

func ceilDiv(a, b int) int { return (a + b - 1) / b }

// refused returns the domains whose loss would leave more groups without a first domain, or more needs unmet.
func (s *starvationCheck) refused() bitset.Set {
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
	return own != nil && (own.Count > 0 || len(own.lenders) > 0) && !own.plenty && refused.HasAll(own.usable)
}

// firstDomains returns the domains that the groups which hold none cannot spare.
func (s *starvationCheck) firstDomains() bitset.Set {
	first := newMatching(len(s.in.Domains.Values))
	var own []int
	for _, g := range s.groups {
		var usable []int
		safe := g.Housed
		for _, d := range g.Demands {
			if d.need > 0 && !safe {
				usable, safe = append(usable, d.usable...), d.plenty
			}
		}
		switch {
		case safe:
		case g == s.joined:
			own = usable
		default:
			first.add(usable, 1)
		}
	}
	return first.essential(own)
}

// neededDomains returns the domains whose loss would leave more needs unmet.
func (s *starvationCheck) neededDomains() bitset.Set {
	match := func(met *Demand) *matching {
		all := newMatching(len(s.in.Domains.Values))
		for _, d := range s.demands {
			if d.scarce() {
				all.add(d.usable, d.need-bit(d == met))
			}
		}
		return all
	}
	refused := match(nil).essential(nil)
	if s.own == nil {
		return refused
	}
	// By taking a domain, the member meets its own need or one that it shares in.
	for _, d := range append([]*Demand{s.own}, s.own.lenders...) {
		if !d.scarce() {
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
	large := bitset.New(len(s.in.Domains.Values))
	for _, d := range s.demands {
		if !d.scarce() || d.total < d.Count || !d.uneven() || slices.Contains(s.joined.Demands, d) {
			continue
		}
		for i, domain := range d.usable {
			if d.total-d.seats(i) < d.Count {
				large.Add(domain)
			}
		}
	}
	return large
}
