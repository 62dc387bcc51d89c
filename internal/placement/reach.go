package placement

import (
	"cmp"
	"iter"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"bulkhead.dev/bulkhead/internal/facts"
)

// volumes is what a member's claims say about where it can run.
type volumes struct {
	mounted []mountedClaim
	// reach is nil if any node can mount every claim.
	reach *facts.Reach
	// domain is the one isolation domain that the volumes tie the member to, or -1.
	domain int
	// anchored is true if data, and not only a selected node, makes that tie.
	anchored bool
	// provisioned is true if an own claim has a volume or a selected node.
	provisioned bool
	// legacy is true if an own claim has a volume that may be older than the policy.
	legacy bool
	// unbound is true if a claim that the pod mounts has yet to be bound.
	unbound bool
	// needs holds the requests whose volumes the choice of a node decides.
	needs diskNeeds
	// immediate names a claim whose volume will be made or chosen without regard to the pod.
	immediate string
	// unmatched holds the requests of own claims whose class has freed volumes.
	unmatched []*facts.DiskRequest
}

// mountedClaim is an existing claim that a member mounts, or would mount.
type mountedClaim struct {
	*facts.Claim
	// volume is nil if the claim has none, or if the member's next pod will not mount it.
	volume *facts.Volume
	// own is the zero value unless the claim holds the member's own data.
	own Disk
	// limiting is true if the claim narrows the member's reach.
	limiting bool
	// unknown is true if the claim's volume has not been seen.
	unknown bool
}

func (v *volumes) limitingClaims() string {
	var names []string
	for _, claim := range v.mounted {
		if claim.limiting {
			names = append(names, claim.Name)
		}
	}
	return facts.List(names)
}

// unknownClaim names a claim whose volume has not been seen, if there is one.
func (v *volumes) unknownClaim() string {
	for _, claim := range v.mounted {
		if claim.unknown {
			return claim.Name
		}
	}
	return ""
}

// volumeReader fills in the members' volumes.
type volumeReader struct {
	*Plan
	in *Input
	// soleDomains remembers soleDomain by reach, because a zone has many nodes and many members.
	soleDomains map[string]int
	// name is scratch space, so that looking up an absent member's claim allocates nothing.
	name []byte
}

// tie is how firmly a claim keeps a member in one domain.
type tie int

const (
	untied tie = iota
	// tiedBySelection is a node or a volume that was chosen for a claim that is not bound yet.
	tiedBySelection
	tiedByData
)

func (r *volumeReader) read(m *Member) {
	v := &m.volumes
	firmest := untied
	for _, ref := range m.refs {
		claim := r.lookUp(ref, m)
		v.unbound = v.unbound || claim == nil || !claim.Bound
		if len(r.in.Promised) > 0 && (claim == nil || !claim.HasVolume()) {
			m.VolumeKept = m.VolumeKept || r.in.Promised[types.NamespacedName{Namespace: r.Policy.Namespace, Name: ref.NameFor(m.Name)}] != nil
		}
		if claim == nil {
			if m.Pod != nil && !ref.Ephemeral {
				m.MissingClaim = ref.Name
			}
			r.addRequest(m, ref, ref.Template, ref.Templated)
			continue
		}
		volume := r.volumeOf(claim)
		mounted := mountedClaim{Claim: claim}
		if !ref.Leftover && (!ref.Ephemeral || !m.Bound()) {
			mounted.volume = volume
		}
		if volume == nil {
			r.addRequest(m, ref, claim.Request, m.owns(ref, claim) && claim.SelectedNode == "")
		}
		if m.owns(ref, claim) {
			mounted.own = r.addOwnClaim(m, claim, volume)
		}
		if !m.Bound() && !ref.Leftover {
			reach, tie := r.reachOf(claim, volume, cmp.Or(claim.SelectedNode, r.in.Abandoned[m.Name]))
			if reach != nil {
				v.reach, firmest = v.reach.And(reach), max(firmest, tie)
			}
			mounted.limiting, mounted.unknown = reach != nil, claim.HasVolume() && volume == nil
		}
		if v.mounted == nil {
			v.mounted = r.arenas.mounted.take(len(m.refs), len(r.Members))[:0]
		}
		v.mounted = append(v.mounted, mounted)
	}
	v.domain = -1
	if m.Lasting && firmest != untied {
		v.domain = r.soleDomainOf(v.reach)
		v.anchored = firmest == tiedByData && v.domain >= 0
	}
}

// addRequest notes a claim that has no volume yet. request may be nil. unmatched
// is true for an own claim that no provisioner has been asked to serve.
func (r *volumeReader) addRequest(m *Member, ref facts.Mount, request *facts.DiskRequest, unmatched bool) {
	if request == nil || r.storage == nil || m.Bound() || ref.Leftover {
		return
	}
	r.awaitsVolumes = true
	v, class := &m.volumes, r.storage.ClassOf(request)
	if class != nil {
		r.awaitedClasses[class.Name] = true
		if unmatched && len(class.Freed) > 0 {
			v.unmatched = append(v.unmatched, request)
		}
	}
	switch {
	case class.Limited():
		if v.needs == nil {
			v.needs = r.arenas.needs.take(len(m.refs), len(r.Members))[:0]
		}
		v.needs = append(v.needs, request)
	case m.Pod != nil && (class == nil || !class.Waits):
		v.immediate = ref.Name
	}
}

func (r *volumeReader) lookUp(ref facts.Mount, m *Member) *facts.Claim {
	if !ref.Prefix {
		return r.in.Claims[ref.Name]
	}
	r.name = append(append(r.name[:0], ref.Name...), m.Name...)
	return r.in.Claims[string(r.name)]
}

func (r *volumeReader) volumeOf(claim *facts.Claim) *facts.Volume {
	if claim.HasVolume() {
		return r.in.Volumes[claim.Spec.VolumeName]
	}
	if volume := r.in.Prebound[claim.UID]; volume != nil {
		return volume
	}
	volume := r.in.Promised[types.NamespacedName{Namespace: r.Policy.Namespace, Name: claim.Name}]
	if volume == nil || claim.Request == nil || volume.Size < claim.Request.Size {
		return nil
	}
	return volume
}

// owns reports whether a claim holds the member's own data.
func (m *Member) owns(ref facts.Mount, claim *facts.Claim) bool {
	return m.Lasting && ref.HoldsOwnData(m.Workload, claim)
}

func (r *volumeReader) addOwnClaim(m *Member, claim *facts.Claim, volume *facts.Volume) Disk {
	if m.Claims == nil {
		m.Claims = r.arenas.claims.take(len(m.refs), len(r.Members))[:0]
	}
	m.Claims = append(m.Claims, claim)
	v := &m.volumes
	v.provisioned = v.provisioned || claim.HasVolume() || claim.SelectedNode != "" || volume != nil
	old := claim.HasVolume() && claim.Predates(r.Policy.CreationTimestamp.Time, m.Name, m.Pod, volume)
	v.legacy = v.legacy || old
	if volume != nil && !claim.HasVolume() && volume.Claim != claim.UID {
		volume = nil
	}
	return Disk{Claim: claim, Volume: volume, Inherited: old || claim.HasSource() || claim.WasReadyForOtherThan(m.Name)}
}

// reachOf returns the nodes that can mount a claim. volume may be nil, and selected is the node that is chosen for it, if any.
func (p *Plan) reachOf(claim *facts.Claim, volume *facts.Volume, selected string) (*facts.Reach, tie) {
	if volume == nil || volume.Key == "" {
		if claim.HasVolume() || selected == "" || p.Nodes.Get(selected) == nil {
			return nil, untied
		}
		return p.Nodes.Only(selected), tiedBySelection
	}
	reach := p.Nodes.Reach(volume)
	switch {
	case !p.mayTie(volume):
		return reach, untied
	case claim.HasVolume():
		return reach, tiedByData
	}
	return reach, tiedBySelection
}

// mayTie reports whether a volume's reach is as narrow as a domain by nature.
// A zonal disk in a zone that has one host is not tied to that host.
func (l *Layout) mayTie(volume *facts.Volume) bool {
	return volume.IsLocal(l.Nodes) || facts.ZonalKey(l.topologyKey) || volume.Scope == facts.ScopeOther && l.topologyKey != corev1.LabelHostname
}

// nextReach returns the reach of a member's next pod. Compute leaves it out for
// running members, few of which are ever asked about.
func (p *Plan) nextReach(m *Member) *facts.Reach {
	reach := m.volumes.reach
	for _, claim := range m.volumes.mounted {
		if m.Bound() && claim.volume != nil && claim.volume.Key != "" {
			reach = reach.And(p.Nodes.Reach(claim.volume))
		}
	}
	return reach
}

func (r *volumeReader) soleDomainOf(reach *facts.Reach) int {
	domain, known := r.soleDomains[reach.Key]
	if known {
		return domain
	}
	domain = r.soleDomain(reach.Nodes)
	if domain < 0 || len(r.domains.Nodes[domain]) > 1 {
		r.soleDomains[reach.Key] = domain
	}
	return domain
}

// Disk is one of a member's own claims.
type Disk struct {
	*facts.Claim
	// Volume is the one that the claim names or, failing that, that names the claim. It may be nil.
	Volume *facts.Volume
	// Inherited is true if it may hold data that was written outside the policy, or under another name.
	Inherited bool
}

// Disks yields the member's own claims.
func (m *Member) Disks() iter.Seq[Disk] {
	return func(yield func(Disk) bool) {
		for _, claim := range m.volumes.mounted {
			if claim.own.Claim != nil && !yield(claim.own) {
				return
			}
		}
	}
}

// MadeOnDemand reports whether a volume's provisioner makes none but for a claim.
func (p *Plan) MadeOnDemand(volume *facts.Volume) bool {
	return p.storage != nil && p.storage.MadeOnDemand(volume)
}

// AwaitsDisk reports whether a claim that the member mounts is not bound yet.
func (m *Member) AwaitsDisk() bool { return m.volumes.unbound }
