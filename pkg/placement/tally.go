package placement

import "maps"

// tally counts the wanted members of each group.
type tally struct {
	// counts holds each workload's members by group.
	counts map[Workload]map[string]int
	// families holds each family's workloads.
	families map[Workload][]Workload
}

func newTally() *tally {
	return &tally{counts: map[Workload]map[string]int{}, families: map[Workload][]Workload{}}
}

func (t *tally) clone() *tally {
	c := newTally()
	for family, workloads := range t.families {
		for _, w := range workloads {
			c.counts[w] = maps.Clone(t.counts[w])
			c.families[family] = append(c.families[family], w)
		}
	}
	return c
}

// tally counts the members that have a group.
func (p *Plan) tally() *tally {
	t := newTally()
	for _, m := range p.Members {
		t.add(m, m.holder())
	}
	return t
}

func (t *tally) add(m *Member, group string) {
	if m.Wanted && group != "" {
		t.of(m)[group]++
	}
}

// of returns the counts of the member's workload, for writing.
func (t *tally) of(m *Member) map[string]int {
	counts := t.counts[m.Workload]
	if counts == nil {
		counts = map[string]int{}
		t.counts[m.Workload] = counts
		t.families[m.Family] = append(t.families[m.Family], m.Workload)
	}
	return counts
}

// others counts the members of a group outside one family. A family counts as
// its largest revision, so a rollout's surge takes no extra place.
func (t *tally) others(except Workload, group string) int {
	total := 0
	for family, workloads := range t.families {
		if family == except {
			continue
		}
		largest := 0
		for _, w := range workloads {
			largest = max(largest, t.counts[w][group])
		}
		total += largest
	}
	return total
}

// pile is a group as one workload sees it.
type pile struct {
	*Group
	own, others int
}

func (t *tally) pile(m *Member, g *Group) pile {
	return pile{Group: g, own: t.counts[m.Workload][g.Name], others: t.others(m.Family, g.Name)}
}

func (p *pile) hasRoom() bool { return p.Cap == 0 || p.own+p.others < p.Cap }

// emptier reports whether the pile has fewer of the workload per weight or,
// that being equal, fewer of other workloads.
func (p *pile) emptier(than *pile) bool {
	if order := p.own*than.weight() - than.own*p.weight(); order != 0 {
		return order < 0
	}
	return p.others*than.weight() < than.others*p.weight()
}

func (t *tally) hasRoom(m *Member, g *Group) bool {
	p := t.pile(m, g)
	return p.hasRoom()
}

// emptiest returns the first of the emptiest groups, or nil if there is none.
func (t *tally) emptiest(m *Member, groups []*Group, needRoom bool) *Group {
	var best pile
	for _, g := range groups {
		if p := t.pile(m, g); (!needRoom || p.hasRoom()) && (best.Group == nil || p.emptier(&best)) {
			best = p
		}
	}
	return best.Group
}
