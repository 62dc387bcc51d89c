package placement

// matching is a maximum bipartite matching of needs to domains, grown one need
// at a time. A need is the list of domains that would meet it.
type matching struct {
	// holder holds, by domain, the need that has it, or nil.
	holder [][]int
}

func newMatching(domains int) *matching { return &matching{holder: make([][]int, domains)} }

// add meets one more need, moving others if it must, and reports whether it could.
func (m *matching) add(need []int) bool {
	return m.augment(need, newSet(len(m.holder)))
}

func (m *matching) augment(need []int, seen set) bool {
	for _, domain := range need {
		if m.holder[domain] == nil {
			m.holder[domain] = need
			return true
		}
	}
	// Marking them all first keeps alike needs from being searched in turn.
	var next []int
	for _, domain := range need {
		if !seen.has(domain) {
			seen.add(domain)
			next = append(next, domain)
		}
	}
	for _, domain := range next {
		if m.augment(m.holder[domain], seen) {
			m.holder[domain] = need
			return true
		}
	}
	return false
}

// essential returns the domains that every maximum matching uses, or nil if
// there are none. Taking one leaves a need unmet.
//
// own is the need, if any, that the taker would meet. If that need cannot be
// met beside the others, meeting it makes up for the one that goes unmet, so
// no domain is essential.
func (m *matching) essential(own []int) set {
	essential := newSet(len(m.holder))
	for domain, need := range m.holder {
		if need != nil {
			essential.add(domain)
		}
	}
	spare := func(need []int) bool {
		for _, domain := range need {
			if !essential.has(domain) {
				return true
			}
		}
		return false
	}
	for changed := true; changed; {
		changed = false
		for domain := range essential.all() {
			if spare(m.holder[domain]) {
				essential.remove(domain)
				changed = true
			}
		}
	}
	if essential.empty() || own != nil && !spare(own) {
		return nil
	}
	return essential
}
