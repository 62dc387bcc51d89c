package placement

import (
	"slices"

	"bulkhead.dev/bulkhead/internal/bitset"
)

// spread is how a group's other members lie over the domains and nodes.
type spread struct {
	// belowShare is true while the group holds less than its fair share of the domains.
	belowShare       bool
	inDomain, onNode map[int]int
	// ownGuests and otherGuests hold the domains that guests are in, by whether they are of the group.
	ownGuests, otherGuests map[int]bool
}

func (p *Plan) spreadOf(m *Member, g *Group) *spread {
	held := len(p.groupDomains[g.Name])
	s := &spread{belowShare: true, inDomain: make(map[int]int, held), onNode: make(map[int]int, held)}
	for _, other := range p.Members {
		if other == m || other.effectiveGroup() != g.Name || other.Guest && !m.Guest {
			continue
		}
		if other.domain >= 0 {
			s.inDomain[other.domain]++
		}
		if other.nodeIndex >= 0 {
			s.onNode[other.nodeIndex]++
		}
	}
	if !slices.ContainsFunc(p.Groups, func(other *Group) bool { return p.compete(g, other) }) {
		return s
	}
	s.belowShare = !m.Guest && p.belowShare(m, g)
	s.ownGuests, s.otherGuests = map[int]bool{}, map[int]bool{}
	for _, guest := range p.placedGuests {
		if guest.effectiveGroup() == g.Name {
			s.ownGuests[guest.domain] = true
		} else {
			s.otherGuests[guest.domain] = true
		}
	}
	return s
}

// Cost ranks the nodes that Check allows. Lower is better: the member's own
// group, then the others by priority; then a domain with no guest of another
// group; then a free domain up to the group's fair share, and a held one beyond
// it; then the fewest members in the domain; then one that the group's guests
// are in; then the fewest members on the node.
func (o *Options) Cost(node string) int64 {
	const countBits, most = 16, 1<<16 - 1
	index := o.Plan.Nodes.IndexOf(node)
	c := o.choiceOn(index)
	if c == nil {
		return 1 << 60
	}
	s, domain := c.spread(), o.Plan.domains.Of[index]
	inDomain := s.inDomain[domain]
	cost := int64(c.rank)
	cost = cost<<1 | bit(s.otherGuests[domain])
	cost = cost<<1 | bit(s.belowShare == (inDomain > 0))
	cost = cost<<countBits | int64(min(inDomain, most))
	cost = cost<<1 | bit(!s.ownGuests[domain])
	return cost<<countBits | int64(min(s.onNode[index], most))
}

func bit(set bool) int64 {
	if set {
		return 1
	}
	return 0
}

func trueFirst(a, b bool) int { return int(bit(b) - bit(a)) }

// belowShare reports whether the group holds fewer of the domains that m could
// use than its weight entitles it to among the groups that it overlaps.
func (p *Plan) belowShare(m *Member, g *Group) bool {
	weights := g.weight()
	for _, other := range p.Groups {
		if p.compete(g, other) {
			weights += other.weight()
		}
	}
	nodes := g.cover.And(p.usableBy(m.shape))
	for node, seats := range p.diskSeats(m.volumes.needs) {
		// A held domain whose disks are all in use is still part of someone's share.
		if domain := p.domains.Of[node]; seats == 0 && domain >= 0 && !p.occupied.Has(domain) {
			nodes.Remove(node)
		}
	}
	usable := p.domains.Parts(nodes)
	if p.heldOf(usable, g) >= max(1, usable.Count()*g.weight()/weights) {
		return false
	}
	draining := m.returning() && p.maintenance.And(g.cover).Meets(p.allowedFor(m.shape))
	return !draining || p.mayWidenInADrain(g, usable)
}

// heldOf counts those of some domains that a group holds.
func (p *Plan) heldOf(domains bitset.Set, g *Group) (held int) {
	for _, domain := range p.groupDomains[g.Name] {
		if domains.Has(domain) {
			held++
		}
	}
	return held
}

// mayWidenInADrain allows for a pool that is replaced one cordon at a time. Its
// old domains still look usable and swell the fair share, so the first group to
// move would take the new domains of the last. A group gets wider than another
// only if that leaves a free domain for each one that is held.
func (p *Plan) mayWidenInADrain(g *Group, usable bitset.Set) bool {
	members := make(map[string]int, len(p.Groups))
	for _, m := range p.Members {
		if m.Wanted && !m.Guest {
			members[m.effectiveGroup()]++
		}
	}
	own := p.heldOf(usable, g)
	spare, narrowest := usable.AndNot(p.occupied).Count()-own, true
	for _, other := range p.Groups {
		if !p.compete(g, other) {
			continue
		}
		held := p.heldOf(usable, other)
		spare -= max(held, 1)
		// A group with a domain for each member could be no wider.
		if held > 0 && held < members[other.Name] && own*other.weight() >= held*g.weight() {
			narrowest = false
		}
	}
	return narrowest || spare > 0
}

// compete reports whether one group can take a domain from another.
func (l *Layout) compete(a, b *Group) bool {
	return l.Isolating() && a.Name != b.Name && a.domains.Meets(b.domains)
}
