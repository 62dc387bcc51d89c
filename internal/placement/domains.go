package placement

import (
	"slices"

	"bulkhead.dev/bulkhead/internal/bitset"
)

// soleDomain returns the domain that holds all of the nodes, or -1.
func (p *Plan) soleDomain(nodes bitset.Set) int {
	domain := -1
	for i := range nodes.All() {
		if domain >= 0 && p.domains.Of[i] != domain || p.domains.Of[i] < 0 {
			return -1
		}
		domain = p.domains.Of[i]
	}
	return domain
}

func (p *Plan) domainOf(node string) int {
	if i, ok := p.Nodes.Index[node]; ok {
		return p.domains.Of[i]
	}
	return -1
}

// home returns the domain that the member is in or is tied to, or -1.
func (p *Plan) home(m *Member) int {
	switch {
	case m.Node != "":
		return p.domainOf(m.Node)
	case m.Guest && m.volumes.reach != nil:
		// A backup's pod mounts a member's claim, and has to join that member's group.
		return p.soleDomain(m.volumes.reach.Nodes)
	}
	return m.volumes.domain
}

// occupy has a member with a group hold its domain.
func (p *Plan) occupy(m *Member) {
	domain, group := m.volumes.domain, m.effectiveGroup()
	if m.Node != "" {
		at, known := p.Nodes.Index[m.Node]
		if !known {
			return
		}
		m.nodeIndex, domain = at, p.domains.Of[at]
	}
	if domain < 0 || group == "" {
		return
	}
	if m.Guest {
		m.domain, p.placedGuests = domain, append(p.placedGuests, m)
		return
	}
	occupants := p.occupantsOf(domain)
	if occupants == nil {
		occupants = p.arenas.occupants.take(1, len(p.Members))[:0]
	}
	if !slices.ContainsFunc(occupants, func(other *Member) bool { return other.effectiveGroup() == group }) {
		p.groupDomains[group] = append(p.groupDomains[group], domain)
	}
	m.domain, p.occupants[domain] = domain, append(occupants, m)
	p.occupied.Add(domain)
}

// occupantsOf spares the map a lookup for each free domain.
func (p *Plan) occupantsOf(domain int) []*Member {
	if domain < 0 || !p.occupied.Has(domain) {
		return nil
	}
	return p.occupants[domain]
}

// effectiveGroup is the group on whose behalf the member holds a domain.
func (m *Member) effectiveGroup() string {
	if m.Group != "" {
		return m.Group
	}
	return m.Recorded
}
