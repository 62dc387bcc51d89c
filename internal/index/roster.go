package index

import (
	"slices"
	"time"

	"bulkhead.dev/bulkhead/internal/facts"
	"bulkhead.dev/bulkhead/internal/placement"
	"bulkhead.dev/bulkhead/pkg/apis/v1alpha1"
)

// forgetAfter is how long an entry outlives its pod and claims, so that a
// member whose disk is being replaced comes back to its group.
const forgetAfter = 5 * time.Minute

// hasStored reports whether the stored roster is known to have the member in the group.
func (p *policy) hasStored(name, group string) bool {
	entry, ok := p.storedEntries[name]
	return !p.uncertain && ok && entry.Group == group
}

// hasRecorded reports whether a reserved member's group would outlive its pod
// and this leader. An unsettled entry does only while a StatefulSet wants it.
func (p *policy) hasRecorded(r *Reservation) bool {
	if !p.hasStored(r.Pod.Name, r.Group) {
		return !r.lasting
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

// ExpireEntries drops the entries whose pod and claims have been gone for some
// minutes. It returns how long to wait for the next one, or 0.
func (x *Index) ExpireEntries(key Key) (next time.Duration) {
	x.lock()
	defer x.unlock()
	p := x.lookup(key)
	if !x.plannable(p) {
		return 0
	}
	now, goneSince, expired := x.clock.Now(), map[string]time.Time{}, map[string]bool{}
	for _, m := range x.deal(p).Members {
		if !m.Gone() {
			continue
		}
		since, known := p.goneSince[m.Name]
		if !known {
			since = now
		}
		left := forgetAfter - now.Sub(since)
		if left <= 0 {
			expired[m.Name] = true
			continue
		}
		goneSince[m.Name] = since
		if next == 0 || left < next {
			next = left
		}
	}
	p.goneSince = goneSince
	if len(expired) > 0 {
		p.roster = slices.DeleteFunc(slices.Clone(p.roster), func(entry v1alpha1.Member) bool { return expired[entry.Name] })
		x.invalidatePlacement(p)
	}
	return next
}
