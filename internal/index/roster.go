package index

import (
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"

	"bulkhead.dev/bulkhead/internal/facts"
	"bulkhead.dev/bulkhead/internal/placement"
	"bulkhead.dev/bulkhead/pkg/apis/v1alpha1"
)

// hasStored reports whether the stored roster is known to have the member in the group.
func (p *policy) hasStored(name, group string) bool {
	entry, ok := p.storedEntries[name]
	return !p.uncertain && ok && entry.Group == group
}

// hasRecorded reports whether a reserved member's group would outlive its pod
// and this leader. An unsettled entry does only while a StatefulSet wants it.
func (p *policy) hasRecorded(r *Reservation) bool {
	if !p.hasStored(r.Pod.Name, r.Group) {
		return !r.Member.Lasting
	}
	entry := p.storedEntries[r.Pod.Name]
	_, stateful := facts.Workload(entry.Workload).StatefulSet()
	return stateful || entry.Settled
}

// settle fixes a lasting member's entry in memory. The next write stores it.
func (p *policy) settle(m *placement.Member, group string) {
	if !m.Lasting {
		return
	}
	entry := m.ReservedEntry(group)
	switch i := slices.IndexFunc(p.roster, func(e v1alpha1.Member) bool { return e.Name == m.Name }); {
	case i < 0:
		p.roster = append(slices.Clip(p.roster), entry)
	case p.roster[i] != entry:
		p.roster = slices.Clone(p.roster)
		p.roster[i] = entry
	}
}

// Forget drops those of some members' entries that nothing else remembers. The next write stores that.
func (x *Index) Forget(key Key, members sets.Set[string]) {
	x.lock()
	defer x.unlock()
	p := x.lookup(key)
	if !x.plannable(p) {
		return
	}
	plan := x.deal(p)
	forgotten := func(name string) bool {
		return members.Has(name) && plan.Member(name) != nil && plan.Member(name).Forgettable()
	}
	p.roster = slices.DeleteFunc(slices.Clone(p.roster), func(entry v1alpha1.Member) bool { return forgotten(entry.Name) })
	maps.DeleteFunc(p.served, func(name string, _ v1alpha1.Member) bool { return forgotten(name) })
	x.invalidatePlacement(p, RosterChanged)
}
