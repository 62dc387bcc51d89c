package placement

import (
	"slices"
	"time"
)

// volumes is what a member's claims say about where it can run.
type volumes struct {
	// reach holds the nodes that can mount every claim, or is nil if any can.
	reach set
	// key is equal for members with the same reach.
	key string
	// limiting names the claims that narrow the reach.
	limiting []string
	// unknown names a claim whose volume has not been seen.
	unknown string
	// provisioned is true if an own claim has a volume or a selected node.
	provisioned bool
	// legacy is true if an own volume may be older than the policy.
	legacy bool
	// domain is the one isolation domain that the volumes tie the member to, or -1.
	domain int
	// anchored is true if data, and not only a selected node, makes that tie.
	anchored bool
}

// readVolumes fills in m.volumes. soleDomains remembers soleDomain by reach,
// because a zone has many nodes and many members.
func (p *Plan) readVolumes(m *Member, in *Input, soleDomains map[string]int) {
	v := &m.volumes
	_, stateful := m.Workload.StatefulSet()
	selected, structural := false, false
	narrow := func(claim, key string, nodes set) {
		if v.reach != nil {
			nodes = nodes.and(v.reach)
		}
		v.reach, v.key, v.limiting = nodes, v.key+key, append(v.limiting, claim)
	}
	for _, ref := range m.refs {
		claim := in.Claims[ref.name]
		if claim == nil {
			if m.Pod != nil && !ref.ephemeral {
				m.MissingClaim = ref.name
			}
			continue
		}
		if m.Lasting && (ref.templated || !stateful && !ref.ephemeral && !claim.shared) {
			if m.Claims == nil {
				m.Claims = p.spare.claims.take(len(m.refs), len(p.Members))[:0]
			}
			m.Claims = append(m.Claims, claim)
			v.provisioned = v.provisioned || claim.HasVolume() || claim.selectedNode != ""
			v.legacy = v.legacy || claim.HasVolume() && claim.Predates(p.Policy.CreationTimestamp.Time)
		}
		if m.Running() {
			continue
		}
		switch volume := in.Volumes[claim.Spec.VolumeName]; {
		case !claim.HasVolume():
			if p.Nodes.Get(claim.selectedNode) != nil {
				narrow(claim.Name, "node "+claim.selectedNode, p.Nodes.only(claim.selectedNode))
				selected = true
			}
		case volume == nil:
			v.unknown = claim.Name
		case volume.key != "":
			narrow(claim.Name, volume.key, p.Nodes.reach(volume))
			// A zonal disk in a zone that has one host is not tied to that host.
			structural = structural || volume.local || zonalKey(p.topologyKey)
		}
	}
	v.domain = -1
	if m.Lasting && (selected || structural) {
		domain, known := soleDomains[v.key]
		if !known {
			if domain = p.soleDomain(v.reach); domain < 0 || len(p.domains.nodes[domain]) > 1 {
				soleDomains[v.key] = domain
			}
		}
		v.domain, v.anchored = domain, structural && domain >= 0
	}
}

// Predates reports whether the claim may be older than a policy created at
// that time. Timestamps have whole seconds, and one kubectl apply usually ties.
// A tie counts as older unless the claim's volume was made empty for a pod.
func (c *Claim) Predates(policy time.Time) bool {
	if c.CreationTimestamp.Time.Equal(policy) {
		return c.selectedNode == "" || c.HasSource()
	}
	return c.CreationTimestamp.Time.Before(policy)
}

// soleDomain returns the domain that holds all of the nodes, or -1.
func (p *Plan) soleDomain(nodes set) int {
	domain := -1
	for i := range nodes.all() {
		if domain >= 0 && p.domains.of[i] != domain || p.domains.of[i] < 0 {
			return -1
		}
		domain = p.domains.of[i]
	}
	return domain
}

func (p *Plan) domainOf(node string) int {
	if i, ok := p.Nodes.index[node]; ok {
		return p.domains.of[i]
	}
	return -1
}

// home returns the domain that the member is in or is tied to, or -1.
func (p *Plan) home(m *Member) int {
	if m.Node != "" {
		return p.domainOf(m.Node)
	}
	return m.volumes.domain
}

// occupy has a member with a group hold its domain.
func (p *Plan) occupy(m *Member) {
	domain, group := m.volumes.domain, m.holder()
	if m.Node != "" {
		at, known := p.Nodes.index[m.Node]
		if !known {
			return
		}
		m.at, domain = at, p.domains.of[at]
	}
	if domain < 0 || group == "" {
		return
	}
	var tenants []*Member
	if p.occupied.has(domain) {
		tenants = p.tenants[domain]
	} else {
		tenants = p.spare.tenants.take(1, len(p.Members))[:0]
	}
	if !slices.ContainsFunc(tenants, func(other *Member) bool { return other.holder() == group }) {
		p.held[group] = append(p.held[group], domain)
	}
	m.domain, p.tenants[domain] = domain, append(tenants, m)
	p.occupied.add(domain)
}

// holder is the group on whose behalf the member holds a domain.
func (m *Member) holder() string {
	if m.Group != "" {
		return m.Group
	}
	return m.Recorded
}
