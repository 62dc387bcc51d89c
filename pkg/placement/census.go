package placement

import (
	"cmp"
	"slices"

	"bulkhead.dev/bulkhead/pkg/apis/v1alpha1"
)

// census finds the members: the policy's pods, the ordinals that their
// StatefulSets want, and whoever the roster or a claim remembers.
func (p *Plan) census(in *Input) {
	policy := p.Policy.Name
	size := max(len(in.Pods), len(in.Roster))
	p.byName = make(map[string]*Member, size)
	p.Members = make([]*Member, 0, size)

	families := map[Workload]bool{}
	last := Ownerless
	for _, pod := range in.Pods {
		if pod.Policy == policy && pod.Family != last && pod.Family != Ownerless {
			families[pod.Family], last = true, pod.Family
		}
	}
	sets := map[Workload]*StatefulSet{}
	for _, s := range in.StatefulSets {
		if s.Policy == policy || families[s.workload] {
			sets[s.workload], families[s.workload] = s, true
		}
	}

	// elsewhere holds the names that belong to another policy's pods.
	elsewhere := map[string]bool{}
	for _, pod := range in.Pods {
		switch {
		case pod.Policy == policy, pod.Policy == "" && sets[pod.Workload] != nil:
			p.addPod(pod, sets[pod.Workload])
		case families[pod.Family]:
			elsewhere[pod.Name] = true
			p.Bystanders = append(p.Bystanders, pod)
		}
	}
	for _, s := range sets {
		if s.Policy == policy || s.Policy == "" {
			p.addOrdinals(s, elsewhere)
		}
	}

	for i := range in.Roster {
		entry := &in.Roster[i]
		m := p.byName[entry.Name]
		// A leader may have died before it stored that a bind had settled the
		// entry, so recall must see the disks of one that was scaled away.
		if m == nil && (entry.Settled || sets[Workload(entry.Workload)] != nil && !elsewhere[entry.Name]) {
			m = p.addAbsent(entry.Name, Workload(entry.Workload), sets)
		}
		if m != nil {
			// An entry outlives stableNames being turned off.
			m.entry, m.Lasting, m.listed = entry, true, true
		}
	}
	for _, claim := range in.Recorded {
		record := &claim.Record
		if record.Member == "" || elsewhere[record.Member] {
			continue
		}
		m := p.byName[record.Member]
		if m == nil {
			m = p.addAbsent(record.Member, record.Workload, sets)
		}
		if m.Pod == nil && !slices.ContainsFunc(m.refs, func(ref claimRef) bool { return ref.name == claim.Name }) {
			m.refs = append(slices.Clip(m.refs), claimRef{name: claim.Name, templated: true, leftover: m.set != nil})
			// The claims come in any order, and messages that name them must not.
			slices.SortFunc(m.refs, func(a, b claimRef) int { return cmp.Compare(a.name, b.name) })
		}
	}

	sortMembers(p.Members)
	p.list()
}

// add makes a member, which the caller fills in.
func (p *Plan) add(name string, workload Workload, ordinal int) *Member {
	m := &p.spare.members.take(1, cap(p.Members)-len(p.Members))[0]
	m.Name, m.Workload, m.Family = name, workload, workload
	m.ordinal, m.at, m.domain = ordinal, -1, -1
	p.byName[name] = m
	p.Members = append(p.Members, m)
	return m
}

func (p *Plan) addPod(pod *Pod, s *StatefulSet) {
	_, stateful := pod.Workload.StatefulSet()
	_, deployed := pod.Family.Deployment()
	m := p.add(pod.Name, pod.Workload, pod.ordinal)
	m.Family, m.Pod, m.Enrolled, m.Node = pod.Family, pod, pod.Policy != "", pod.Spec.NodeName
	m.Lasting = stateful || p.Policy.Spec.StableNames && !deployed
	m.set, m.shape, m.pin, m.refs = s, pod.Shape, pod.Pin, pod.claims
	switch {
	case s != nil:
		// A pod may be seen before the scale-up that made it.
		m.Wanted = m.ordinal >= s.first && m.ordinal < s.end || m.Pending()
	case stateful:
		m.Wanted = !pod.Terminating()
	default:
		m.Wanted = m.Lasting || !pod.Terminating()
	}
}

// addOrdinals adds a StatefulSet's absent members.
func (p *Plan) addOrdinals(s *StatefulSet, elsewhere map[string]bool) {
	for i, slot := range s.slots {
		if p.byName[slot.name] == nil && !elsewhere[slot.name] {
			m := p.add(slot.name, s.workload, s.first+i)
			m.Lasting, m.Wanted = true, true
			m.set, m.shape, m.pin, m.refs = s, s.shape, s.pin, slot.claims
		}
	}
}

// addAbsent adds a member that only a record speaks of.
func (p *Plan) addAbsent(name string, workload Workload, sets map[Workload]*StatefulSet) *Member {
	workload = cmp.Or(workload, Ownerless)
	_, stateful := workload.StatefulSet()
	m := p.add(name, workload, ordinalIn(workload, name))
	// Nothing says whether another operator wants its pod back, so assume it does.
	m.Lasting, m.Wanted, m.shape = true, !stateful, &Shape{}
	if s := sets[workload]; s != nil && m.ordinal >= 0 {
		m.set, m.shape, m.refs = s, s.shape, s.slot(m.ordinal).claims
	}
	return m
}

// sortMembers first puts each member where its ordinal says. That is the whole
// job for a lone StatefulSet, and the sort then only confirms it.
func sortMembers(members []*Member) {
	for i := range members {
		for at := members[i].ordinal; at >= 0 && at < len(members) && members[at].ordinal != at; at = members[i].ordinal {
			members[i], members[at] = members[at], members[i]
		}
	}
	slices.SortFunc(members, memberOrder)
}

func memberOrder(a, b *Member) int {
	if a.Workload != b.Workload {
		return cmp.Compare(a.Workload, b.Workload)
	}
	if a.ordinal != b.ordinal {
		return cmp.Compare(a.ordinal, b.ordinal)
	}
	if a.Lasting != b.Lasting {
		if a.Lasting {
			return -1
		}
		return 1
	}
	if !a.Lasting {
		if order := a.Pod.CreationTimestamp.Compare(b.Pod.CreationTimestamp.Time); order != 0 {
			return order
		}
	}
	// By length first, so that db-9 comes before db-10.
	return cmp.Or(cmp.Compare(len(a.Name), len(b.Name)), cmp.Compare(a.Name, b.Name))
}

// list gives the roster's spare room to the lasting members that lack an
// entry: first to those that run, then to those that are wanted.
func (p *Plan) list() {
	room := v1alpha1.MaxLastingMembers
	for _, m := range p.Members {
		if m.listed {
			room--
		}
	}
	for _, deserves := range []func(*Member) bool{
		(*Member).Running,
		func(m *Member) bool { return m.Wanted },
		func(*Member) bool { return true },
	} {
		for _, m := range p.Members {
			if room > 0 && m.Lasting && !m.listed && deserves(m) {
				m.listed = true
				room--
			}
		}
	}
}
