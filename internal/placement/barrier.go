package placement

import (
	"maps"
	"slices"

	"bulkhead.dev/bulkhead/internal/bitset"
	"bulkhead.dev/bulkhead/internal/facts"
)

// barrier is some nodes that a member may not take, and why.
type barrier struct {
	nodes  bitset.Set
	reason string
	// group is the group, if any, that the nodes are kept for.
	group string
}

// limitsOf returns the barriers that a member meets whichever group it joins.
func (p *Plan) limitsOf(m *Member, own *Group, maintenance []barrier) []barrier {
	var limits []barrier
	allowOnly := func(nodes bitset.Set, reason string) {
		limits = append(limits, barrier{nodes: p.Nodes.Every.AndNot(nodes), reason: reason})
	}
	if m.ungated() && m.Pod.Assigned != own.digest() {
		allowOnly(p.Nodes.Where("selected "+m.shape.Key.Value(), m.shape.Selects),
			"node(s) do not match the node affinity written before the policy changed, so the pod must be deleted")
	}
	limits = append(limits, maintenance...)
	if p.Isolating() {
		allowOnly(p.domains.Labelled, "node(s) lack the isolation label "+p.topologyKey)
	}
	if reach := m.volumes.reach; reach != nil {
		allowOnly(reach.Nodes, "node(s) cannot mount claim "+m.volumes.limitingClaims())
	}
	return limits
}

// findMaintenanceBarriers returns a barrier for each cause of maintenance.
func (l *Layout) findMaintenanceBarriers() []barrier {
	byCause := map[string]bitset.Set{}
	for i := range l.maintenance.All() {
		cause := facts.Maintenance(l.Nodes.All[i], l.Policy.Spec.MaintenanceLabels)
		if byCause[cause] == nil {
			byCause[cause] = bitset.New(len(l.Nodes.All))
		}
		byCause[cause].Add(i)
	}
	var barriers []barrier
	for _, cause := range slices.Sorted(maps.Keys(byCause)) {
		barriers = append(barriers, barrier{nodes: byCause[cause], reason: "node(s) are in maintenance (" + cause + ")"})
	}
	return barriers
}

// holds is the nodes of the domains that groups hold.
type holds struct {
	// byGroup is ordered by group name.
	byGroup []barrier
	// all holds every such node, and sole those of each group that no other group shares.
	all  bitset.Set
	sole map[string]bitset.Set
}

func (p *Plan) findHolds() *holds {
	h := &holds{all: bitset.New(len(p.Nodes.All)), sole: make(map[string]bitset.Set, len(p.groupDomains))}
	shared := bitset.New(len(p.Nodes.All))
	for _, group := range slices.Sorted(maps.Keys(p.groupDomains)) {
		nodes := bitset.New(len(p.Nodes.All))
		for _, domain := range p.groupDomains[group] {
			p.domains.AddNodes(nodes, domain)
		}
		shared.AddAll(nodes.And(h.all))
		h.all.AddAll(nodes)
		h.byGroup = append(h.byGroup, barrier{nodes: nodes, reason: p.heldBy(group), group: group})
	}
	for _, b := range h.byGroup {
		h.sole[b.group] = b.nodes.AndNot(shared)
	}
	return h
}

// removeOthers removes the nodes that groups other than this one hold.
func (h *holds) removeOthers(nodes bitset.Set, group string) {
	sole := h.sole[group]
	if sole == nil {
		nodes.RemoveAll(h.all)
		return
	}
	for i := range nodes {
		nodes[i] &^= h.all[i] &^ sole[i]
	}
}

// nominationsAgainst returns the domains that preemption has promised to
// members that outrank m. Among nominees of equal priority the first wins, or
// they would bar each other.
func (p *Plan) nominationsAgainst(m *Member) []barrier {
	var barriers []barrier
	ownDomain := -1
	for _, n := range p.nominees {
		if n.Member == m {
			ownDomain = n.domain
			continue
		}
		outranked := n.shape.Priority < m.shape.Priority || n.shape.Priority == m.shape.Priority && n.domain == ownDomain
		if outranked || n.Guest && !m.Guest {
			continue
		}
		barriers = p.withHold(barriers, n.Group, n.domain)
	}
	return barriers
}

// withHold adds a domain to the barrier of the group that it is kept for.
func (l *Layout) withHold(barriers []barrier, group string, domain int) []barrier {
	at := slices.IndexFunc(barriers, func(b barrier) bool { return b.group == group })
	if at < 0 {
		at = len(barriers)
		barriers = append(barriers, barrier{nodes: bitset.New(len(l.Nodes.All)), reason: l.heldBy(group), group: group})
	}
	l.domains.AddNodes(barriers[at].nodes, domain)
	return barriers
}

func (l *Layout) heldBy(group string) string {
	return "node(s) are in a " + l.topologyKey + ` domain held by group "` + group + `"`
}

// nodesIn returns the nodes of some domains, or nil for nil.
func (l *Layout) nodesIn(domains bitset.Set) bitset.Set {
	if domains == nil {
		return nil
	}
	nodes := bitset.New(len(l.Nodes.All))
	for domain := range domains.All() {
		l.domains.AddNodes(nodes, domain)
	}
	return nodes
}
