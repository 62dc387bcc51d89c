package placement

import (
	"cmp"
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"

	"bulkhead.dev/bulkhead/internal/facts"
	"bulkhead.dev/bulkhead/pkg/apis/v1alpha1"
)

// This file serves the pods of other operators, under stableNames. Such an operator
// may replace a member by one of a new name, and have a Job prepare its claim first.

// NameLabel returns the value of a bound member's v1alpha1.LabelMember, or "" if it must have none.
func (l *Layout) NameLabel(m *facts.Member) string {
	if !l.Policy.Spec.StableNames || !m.Lasting {
		return ""
	}
	return facts.LabelValue(m.Name)
}

// placeless reports whether another operator's member has neither pod nor claim, but for those that are being deleted.
func (m *Member) placeless() bool {
	if !m.Lasting || m.Set != nil || m.Pod != nil && !m.Pod.Terminating() {
		return false
	}
	_, stateful := m.Workload.StatefulSet()
	return !stateful && !slices.ContainsFunc(m.Claims, func(claim *facts.Claim) bool { return claim.DeletionTimestamp == nil })
}

// releasePlaces leaves the places of such members to their successors. One that returns still has its group.
func (p *Plan) releasePlaces() {
	for _, m := range p.Members {
		m.Wanted = m.Wanted && !m.placeless()
	}
}

// retireSucceeded retires one placeless member for each of its workload that
// has just turned Ready in its group for the first time.
func (p *Plan) retireSucceeded() {
	for _, w := range p.workloads {
		for _, m := range w.members {
			if m.Pod != nil || !m.Served || m.entry == nil || !m.placeless() {
				continue
			}
			at := slices.IndexFunc(w.members, func(next *Member) bool {
				isNew := next.entry != nil && next.entry.History == v1alpha1.HistoryNew
				return isNew && next.State == facts.Up && next.Pod.Group == m.entry.Group && !next.succeeds
			})
			if at >= 0 {
				m.State, m.Served, w.members[at].succeeds = facts.Retired, false, true
			}
		}
	}
}

// preparedClaim is a claim that a Job has left for a member.
type preparedClaim struct {
	facts.ClaimRecord
	// domain is the one that its volume is tied to, or -1.
	domain int
}

// findPreparers finds the Jobs' pods that mount a claim which is no member's yet, and the claims that earlier ones left.
func (p *Plan) findPreparers(r *volumeReader) {
	if !p.Policy.Spec.StableNames {
		return
	}
	owned := sets.New[*facts.Claim]()
	for _, m := range p.Members {
		owned.Insert(m.Claims...)
	}
	free := func(claim *facts.Claim) bool {
		return claim != nil && claim.Record.Member == "" && !claim.Shared && !owned.Has(claim) && claim.DeletionTimestamp == nil
	}
	for _, m := range p.Members {
		for _, ref := range m.refs {
			if claim := r.lookUp(ref, m); m.Guest && m.tenure() == facts.TenureTask && !ref.Ephemeral && free(claim) {
				m.prepares = append(m.prepares, claim)
			}
		}
	}
	for _, claim := range r.in.Recorded {
		if !claim.Record.Prepared() || !free(claim) {
			continue
		}
		left := preparedClaim{ClaimRecord: claim.Record, domain: -1}
		if reach, tie := p.reachOf(claim, r.volumeOf(claim), claim.SelectedNode); tie != untied {
			left.domain = r.soleDomainOf(reach)
		}
		p.prepared = append(p.prepared, left)
	}
}

// Prepares returns the claims that a Job's pod makes ready for a member that is yet to come.
func (m *Member) Prepares() []*facts.Claim { return m.prepares }

// passedGroup returns the group that comes with a claim which names no member yet, or "".
func (m *Member) passedGroup() string {
	for _, claim := range slices.Concat(m.prepares, m.Claims) {
		if claim.Record.Member == "" && claim.Record.Group != "" {
			return claim.Record.Group
		}
	}
	return ""
}

// dealPreparers gives each the group that its member would be dealt. A prepared claim
// counts as a member here alone, because it may be a backup's, and no member ever come.
func (p *Plan) dealPreparers(preparers []constrainedMember) {
	if len(preparers) == 0 {
		return
	}
	counts, awaited := p.countMembers(), map[facts.Workload]string{}
	for _, claim := range p.prepared {
		awaited[claim.Workload] = claim.Group
	}
	for _, m := range p.Members {
		if len(m.prepares) > 0 {
			awaited[m.Workload] = m.Group
		}
	}
	// Those that were dealt before keep their groups, so they go first.
	slices.SortStableFunc(preparers, func(a, b constrainedMember) int { return trueFirst(a.previous != "", b.previous != "") })
	for _, m := range preparers {
		groups := p.atHome(m.Member, m.groups)
		switch g := named(groups, m.previous); {
		case len(groups) == 0:
			m.Wait = p.whyNoGroup(m.Member)
		case m.volumes.reach == nil && m.pin == "" && p.tooFewGroups(m.Member):
			m.Wait = p.whyTooFewGroups(m.Member)
		case g != nil:
			m.Group = g.Name
		default:
			m.Group = counts.emptiestWith(awaited, groups).Name
		}
		m.Recorded, awaited[m.Workload] = m.Group, m.Group
		p.occupy(m.Member)
	}
}

// emptiestWith is emptiest for all lasting members together, and those that are awaited.
// A full group comes last, and is not ruled out: a guest waits for no member's place.
func (c *groupCounts) emptiestWith(awaited map[facts.Workload]string, groups []*Group) *Group {
	sizes := slices.Clone(c.total)
	for _, name := range awaited {
		if g := c.plan.numbered[name]; g != nil {
			sizes[g.id]++
		}
	}
	load := func(g *Group) groupLoad {
		l := groupLoad{Group: g, own: int(sizes[g.id]), others: int(c.total[g.id])}
		for id, site := range c.siteOf {
			if site == c.siteOf[g.id] {
				l.inSite += int(sizes[id])
			}
		}
		return l
	}
	hasRoom := func(g *Group, sizes []int32) bool { return g.Cap == 0 || int(sizes[g.id]) < g.Cap }
	return slices.MinFunc(groups, func(a, b *Group) int {
		return cmp.Or(trueFirst(hasRoom(a, c.total), hasRoom(b, c.total)), trueFirst(hasRoom(a, sizes), hasRoom(b, sizes)), load(a).compare(load(b)))
	})
}
