package capacity

import "bulkhead.dev/bulkhead/internal/bitset"

// need is met by any one of its domains. It may be added to a matching several times.
type need struct {
	domains []int
	// spent counts the leading domains that are known to be matched.
	spent int
	// visited is the last search that reached the need.
	visited int
}

// matching is a maximum bipartite matching of needs to domains, grown one need at a time.
type matching struct {
	// holder holds, by domain, the need that has it, or nil.
	holder []*need
	needs  []*need
	// search numbers the searches. One that fails changes nothing, so the next
	// keeps its number and skips the same dead ends.
	search int
}

func newMatching(domains int) *matching { return &matching{holder: make([]*need, domains), search: 1} }

// add asks for count of the domains, and moves earlier needs to make way.
func (m *matching) add(domains []int, count int) {
	n := &need{domains: domains}
	m.needs = append(m.needs, n)
	for count > 0 && m.augment(n) {
		m.search++
		count--
	}
}

func (m *matching) augment(n *need) bool {
	for ; n.spent < len(n.domains); n.spent++ {
		if domain := n.domains[n.spent]; m.holder[domain] == nil {
			m.holder[domain] = n
			return true
		}
	}
	n.visited = m.search
	for _, domain := range n.domains {
		if other := m.holder[domain]; other.visited != m.search && m.augment(other) {
			m.holder[domain] = n
			return true
		}
	}
	return false
}

// essential returns the domains that every maximum matching uses. Taking one
// leaves a need unmet.
//
// own holds the domains, if any, in which the taker meets a need of its own.
// If that need cannot be met beside the others, meeting it makes up for the
// one that goes unmet, so none of its domains is essential.
func (m *matching) essential(own []int) bitset.Set {
	essential := bitset.New(len(m.holder))
	for domain, n := range m.holder {
		if n != nil {
			essential.Add(domain)
		}
	}
	movable := map[*need]bool{}
	for changed := true; changed; {
		changed = false
		for _, n := range m.needs {
			if movable[n] || essential.HasAll(n.domains) {
				continue
			}
			movable[n], changed = true, true
			for _, domain := range n.domains {
				if m.holder[domain] == n {
					essential.Remove(domain)
				}
			}
		}
	}
	if essential.HasAll(own) {
		for _, domain := range own {
			essential.Remove(domain)
		}
	}
	return essential
}
