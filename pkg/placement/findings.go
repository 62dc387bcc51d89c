package placement

import (
	"fmt"
	"maps"
	"slices"
)

// SharedDomains describes each domain that members of several groups are in
// or are tied to.
func (p *Plan) SharedDomains() []string {
	if !p.Isolating() {
		return nil
	}
	var shared []string
	for domain, tenants := range p.tenants {
		if !slices.ContainsFunc(tenants, func(m *Member) bool { return m.holder() != tenants[0].holder() }) {
			continue
		}
		var who []string
		for _, m := range tenants {
			who = append(who, m.Name+" of "+m.holder())
		}
		shared = append(shared, fmt.Sprintf("%s=%s has %s", p.topologyKey, p.domains.values[domain], List(who)))
	}
	slices.Sort(shared)
	return shared
}

// OverCapacity describes each group that has more members than numInstances.
func (p *Plan) OverCapacity() []string {
	t := p.tally()
	var over []string
	for _, g := range p.Groups {
		if n := t.others("", g.Name); g.Cap > 0 && n > g.Cap {
			over = append(over, fmt.Sprintf("group %q has %d members and numInstances %d", g.Name, n, g.Cap))
		}
	}
	return over
}

// Uneven describes each workload that moving one member would make more even.
// Pinned members are where their users want them, and are left out.
func (p *Plan) Uneven() []string {
	t := p.tally()
	samples := map[Workload]*Member{}
	for _, m := range p.Members {
		if m.Wanted && (m.pin == "" || m.Pod != nil && m.Pod.Assigned != "") && len(p.offer(m)) > 0 {
			samples[m.Workload] = m
		}
	}
	var uneven []string
	for _, workload := range slices.Sorted(maps.Keys(samples)) {
		m, counts := samples[workload], t.counts[workload]
		least := t.emptiest(m, p.offer(m), true)
		if least == nil {
			continue
		}
		var sizes []string
		even := true
		for _, g := range p.offer(m) {
			sizes = append(sizes, fmt.Sprintf("%s: %d", g.Name, counts[g.Name]))
			even = even && (counts[g.Name]-1)*least.weight() <= counts[least.Name]*g.weight()
		}
		if !even {
			uneven = append(uneven, fmt.Sprintf("%s has %s", workload, List(sizes)))
		}
	}
	return uneven
}
