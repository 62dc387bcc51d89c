package checker

import (
	"slices"

	corev1 "k8s.io/api/core/v1"

	"bulkhead.dev/bulkhead/pkg/apis/v1alpha1"
	"bulkhead.dev/bulkhead/test/cluster"
)

// checkBind judges the first version of a pod that has a node.
func (r *replay) checkBind(policy *policy, p *pod) {
	group := groupOf(p.Pod)
	if group == "" {
		r.violate(Unlabelled, p, "has no group")
		return
	}
	// A bind may cross the deletion of its node, and then the pod never runs.
	if n := r.nodes[p.Spec.NodeName]; n != nil {
		r.checkPlace(policy, p, n)
		r.checkMaintenance(p, n)
		r.checkIsolation(policy, p)
	}
	r.checkCap(policy, p)
	if requested := p.Labels[v1alpha1.LabelRequestedGroup]; requested != "" && requested != group {
		r.violate(WrongGroup, p, "is in %s, and requested %s", group, requested)
	}
	if p.member != nil {
		r.checkReturn(policy, p)
		p.member.group = group
	}
}

// checkReturn keeps a member in its group, unless it is assigned or moved to another.
func (r *replay) checkReturn(policy *policy, p *pod) {
	group, was := groupOf(p.Pod), p.member.group
	assignedTo := func(group string) bool {
		return policy.mayHave(p, func(spec *v1alpha1.IsolationPolicySpec) bool {
			return string(spec.Assignments[p.Name]) == group
		})
	}
	moved := was != "" && was != group
	switch {
	case p.member.mayMoveTo.Has(group):
	case assignedTo(group):
		if moved {
			r.report.Seen[Moves]++
		}
	case !assignedTo(""):
		r.violate(WrongGroup, p, "is in %s, and is assigned to %s", group, policy.spec().Assignments[p.Name])
	case moved:
		r.violate(GroupChanged, p, "was in %s and came back in %s", was, group)
	}
}

// checkAdoption judges the group that a running pod is given. Existing pods
// may overflow a cap or share a domain.
func (r *replay) checkAdoption(policy *policy, p *pod) {
	if groupOf(p.Pod) == "" {
		return
	}
	r.report.Seen[Adoptions]++
	p.toAdopt = false
	if n := r.nodes[p.Spec.NodeName]; n != nil {
		r.checkPlace(policy, p, n)
	}
	if p.member != nil {
		p.member.group = groupOf(p.Pod)
	}
}

func (r *replay) checkPlace(policy *policy, p *pod, n *node) {
	if got := p.Labels[corev1.LabelTopologyZone]; got != n.zone() {
		r.violate(Unlabelled, p, "says zone %q on a node in %q", got, n.zone())
	}
	if !policy.covers(p, groupOf(p.Pod), n) {
		r.violate(OutsideGroup, p, "is in zone %q, which %s does not cover", n.zone(), groupOf(p.Pod))
	}
}

func (p *policy) covers(pod *pod, name string, n *node) bool {
	return p.mayHave(pod, func(spec *v1alpha1.IsolationPolicySpec) bool {
		group := findGroup(spec, name)
		return group != nil && (len(group.Zones) == 0 || slices.Contains(group.Zones, v1alpha1.Name(n.zone())))
	})
}

func (r *replay) checkIsolation(policy *policy, p *pod) {
	isolation := policy.spec().Isolation
	if isolation.Mode == v1alpha1.IsolationNone {
		return
	}
	// Existing data wins. Whoever took its domain was caught on arrival.
	if own := r.claims[claimOf(p.Pod)]; own.host() == p.Spec.NodeName && own.placed < p.created {
		return
	}
	domainOf := func(name string) string {
		if n := r.nodes[name]; n != nil {
			return n.Labels[string(isolation.TopologyKey)]
		}
		return ""
	}
	domain, group := domainOf(p.Spec.NodeName), groupOf(p.Pod)
	for _, other := range policy.pods {
		if domainOf(other.Spec.NodeName) == domain && groupOf(other.Pod) != group && !other.toAdopt {
			r.violate(DomainShared, p, "of %s joined %s of %s in %s", group, other.Name, groupOf(other.Pod), domain)
			return
		}
	}
	for name, other := range policy.members {
		if name != p.Name && other.group != "" && other.group != group && domainOf(r.claims[other.claim].host()) == domain {
			r.violate(DomainShared, p, "of %s took %s, where %s of %s has its disk", group, domain, name, other.group)
			return
		}
	}
}

// checkCap holds only new members to the cap: balance never blocks a return,
// and a disk that is older than the policy keeps its place.
func (r *replay) checkCap(policy *policy, p *pod) {
	if m := p.member; m != nil && (m.group != "" || m.scaledAway || r.claims[m.claim].predates(policy)) {
		return
	}
	limit := 0
	for spec := range policy.specsFor(p) {
		if group := findGroup(spec, groupOf(p.Pod)); group != nil {
			if group.NumInstances == 0 {
				return
			}
			limit = max(limit, int(group.NumInstances))
		}
	}
	if holders := policy.placeHolders(p); limit > 0 && len(holders) >= limit {
		slices.Sort(holders)
		r.violate(CapExceeded, p, "joined %v in %s, which takes %d", holders, groupOf(p.Pod), limit)
	}
}

// placeHolders names the rest of a pod's workload that surely hold a place in
// its group. A Deployment's other revisions are other workloads.
func (p *policy) placeHolders(newcomer *pod) (names []string) {
	group := groupOf(newcomer.Pod)
	if m := newcomer.member; m != nil {
		for name, other := range p.members {
			// A lower ordinal is wanted whenever this one is.
			if other.set == m.set && other.group == group && (other.ordinal < m.ordinal || !other.scaledAway) {
				names = append(names, name)
			}
		}
		return names
	}
	for _, other := range p.pods {
		if other != newcomer && cluster.IsBound(other.Pod) && other.DeletionTimestamp == nil &&
			groupOf(other.Pod) == group && ownerOf(other.Pod) == ownerOf(newcomer.Pod) {
			names = append(names, other.Name)
		}
	}
	return names
}
