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

func (t *tally) add(m *Member, group string, n int) {
	if !m.Wanted || group == "" {
		return
	}
	counts := t.counts[m.Workload]
	if counts == nil {
		counts = map[string]int{}
		t.counts[m.Workload] = counts
		t.families[m.Family] = append(t.families[m.Family], m.Workload)
	}
	counts[group] += n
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

func (t *tally) hasRoom(m *Member, g *Group) bool {
	return g.Cap == 0 || t.counts[m.Workload][g.Name]+t.others(m.Family, g.Name) < g.Cap
}

// emptiest returns the group with the fewest of the member's workload per
// weight, then the fewest of other workloads, then the first. It returns nil
// if there is none.
func (t *tally) emptiest(m *Member, groups []*Group, needRoom bool) *Group {
	var best *Group
	own := t.counts[m.Workload]
	for _, g := range groups {
		if needRoom && !t.hasRoom(m, g) {
			continue
		}
		if best == nil {
			best = g
			continue
		}
		order := own[g.Name]*best.weight() - own[best.Name]*g.weight()
		if order == 0 && len(t.families) > 0 {
			order = t.others(m.Family, g.Name)*best.weight() - t.others(m.Family, best.Name)*g.weight()
		}
		if order < 0 {
			best = g
		}
	}
	return best
}

// unevenness is the sum that emptiest minimises one member at a time.
func (t *tally) unevenness(w Workload, weight func(group string) int) float64 {
	sum := 0.0
	for group, n := range t.counts[w] {
		sum += float64(n*(n-1)) / float64(2*weight(group))
	}
	return sum
}
