package placement

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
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
	// inherited holds the own claims that may have been filled outside the policy.
	inherited []*Claim
	// legacy is true if one of those has a volume that may be older than the policy.
	legacy bool
	// unbound is true if a claim that the pod mounts has yet to be bound.
	unbound bool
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
		v.unbound = v.unbound || claim == nil || claim.Status.Phase != corev1.ClaimBound
		if claim == nil {
			if m.Pod != nil && !ref.ephemeral {
				m.MissingClaim = ref.name
			}
			continue
		}
		volume := in.Volumes[claim.Spec.VolumeName]
		if !claim.HasVolume() {
			volume = in.Prebound[claim.UID]
		}
		if m.Lasting && (ref.templated || !stateful && !ref.ephemeral && !claim.shared) {
			if m.Claims == nil {
				m.Claims = p.spare.claims.take(len(m.refs), len(p.Members))[:0]
			}
			m.Claims = append(m.Claims, claim)
			v.provisioned = v.provisioned || claim.HasVolume() || claim.selectedNode != "" || volume != nil
			old := claim.HasVolume() && claim.predates(p.Policy.CreationTimestamp.Time, volume)
			v.legacy = v.legacy || old
			if old || claim.HasSource() || claim.servedOtherThan(m.Name) {
				v.inherited = append(v.inherited, claim)
			}
		}
		if m.Running() || ref.leftover {
			continue
		}
		switch {
		case !claim.HasVolume() && volume != nil && volume.key != "":
			narrow(claim.Name, volume.key, p.Nodes.reach(volume))
			selected = selected || volume.local || zonalKey(p.topologyKey)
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

// Inherited reports whether one of the member's claims may hold data that was
// written outside the policy, or under another name.
func (m *Member) Inherited(claim *Claim) bool { return slices.Contains(m.volumes.inherited, claim) }

// AwaitsDisk reports whether a claim that the member mounts is not bound yet.
func (m *Member) AwaitsDisk() bool { return m.volumes.unbound }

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
