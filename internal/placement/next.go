package placement

import (
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"bulkhead.dev/bulkhead/internal/bitset"
	"bulkhead.dev/bulkhead/internal/facts"
	"bulkhead.dev/bulkhead/pkg/apis/v1alpha1"
)

// This file judges the pod that would replace a member's. Room is not weighed.

// Draining reports whether a member's pod may be made to leave its node: the node
// is in maintenance, or has a taint that would keep the pod off it.
func (p *Plan) Draining(m *facts.Member) bool {
	node := p.Nodes.Get(m.Node)
	return m.Bound() && node != nil && (p.InMaintenance(m.Node) || !m.Pod.Shape.Tolerates(node, nil, facts.IgnoreNone))
}

// TiedTo names the one node that a member's local disk lets it run on, or returns "".
func (p *Plan) TiedTo(name string) string {
	if m := p.Member(name); m != nil {
		for disk := range m.Disks() {
			if disk.Volume != nil {
				if node := p.Nodes.SoleNode(disk.Volume); node != "" {
					return node
				}
			}
		}
	}
	return ""
}

// WhyNoReturn says why a member that lost its pod now would not come back, or
// returns "". One that has no node loses nothing by waiting for maintenance to end.
func (p *Plan) WhyNoReturn(name string) string {
	m := p.Member(name)
	if !m.Bound() {
		return p.whyNoNextNode(m, nil, p.allowedFor)
	}
	why := p.whyNoNextNode(m, p.maintenanceBarriers(), p.usableBy)
	if why != "" && p.InMaintenance(m.Node) {
		cause := facts.Maintenance(p.Nodes.Get(m.Node), p.Policy.Spec.MaintenanceLabels)
		return fmt.Sprintf("its node %s is in maintenance (%s), and it has no other", m.Node, cause)
	}
	return why
}

// AwaitsMaintenance reports whether a member's pod has no node, and would get none
// even on the latest template until some node's maintenance ends. That is
// false for a pod under another policy, which this plan does not place.
func (p *Plan) AwaitsMaintenance(name string) bool {
	m := p.Member(name)
	return m != nil && m.Pending() && p.whyNoNextNode(m, p.maintenanceBarriers(), p.usableBy) != ""
}

// AwaitedNodes names the nodes in maintenance, of which a member that has lost its pod needs one back.
func (p *Plan) AwaitedNodes(name string) (nodes []string) {
	m, host := p.Member(name), p.TiedTo(name)
	if host != "" && m.State == facts.Gone && p.InMaintenance(host) {
		return []string{host}
	}
	if !p.AwaitsMaintenance(name) {
		return nil
	}
	if options, wait := p.options(m, nil, nil); wait == "" {
		for i := range options.allowed.And(p.allowedFor(p.successor(m).shape)).And(p.maintenance).All() {
			nodes = append(nodes, p.Nodes.All[i].Name)
		}
	}
	return nodes
}

// WhyStranded says why a bound member's next pod would have no node even once
// all drains are over, or returns "". passing is true if that is only for the
// policy's maintenanceLabels, which may be taken off the nodes again.
func (p *Plan) WhyStranded(m *Member) (why string, passing bool) {
	admits := func(shape *facts.Shape) bitset.Set {
		nodes := p.allowedFor(shape)
		// A taint that the pod itself does not tolerate is a drain, and no edit's doing.
		if node := p.Nodes.Get(m.Node); node != nil && shape.Selects(node) && !m.Pod.Shape.Tolerates(node, nil, facts.IgnoreNone) {
			nodes.Add(p.Nodes.IndexOf(m.Node))
		}
		return nodes
	}
	if why := p.whyNoNextNode(m, nil, admits); why != "" || len(p.Policy.Spec.MaintenanceLabels) == 0 {
		return why, false
	}
	labels := p.Policy.Spec.MaintenanceLabels
	labelled := p.Nodes.Where(fmt.Sprintf("maintenance labels %q", labels), func(node *corev1.Node) bool {
		return facts.Maintenance(node, labels) != facts.Maintenance(node, nil)
	})
	return p.whyNoNextNode(m, []barrier{{nodes: labelled, reason: "node(s) have one of spec.maintenanceLabels"}}, admits), true
}

// whyNoNextNode puts a member's next pod through Options, and through the
// stock filters for labels and taints, whose nodes admits returns.
func (p *Plan) whyNoNextNode(m *Member, maintenance []barrier, admits func(*facts.Shape) bitset.Set) string {
	next := p.successor(m)
	admitted := admits(next.shape)
	switch {
	case m.ungated() && p.TiedTo(m.Name) == "" && p.ExpectsAutoscaler(m):
		// An autoscaler adds the node that a gated pod lacks.
		admitted, maintenance = p.Nodes.Every, nil
	case m.ungated() && m.Set == nil:
		// There is no template, and the affinity that the gate wrote excludes nodes in maintenance.
		admitted = p.Nodes.Every
	}
	if next.Wait == "" && next.Group == m.Group && p.mayStay(m, admitted, maintenance) {
		return ""
	}
	next.volumes = p.nextVolumes(m)
	next.movable = !next.Lasting
	options, why := p.options(next, nil, maintenance)
	if why == "" && !options.allowed.Meets(admitted) {
		return fmt.Sprintf("group %q has no node that matches its next pod's selectors and tolerations", next.Group)
	}
	return why
}

// mayStay spares most members the search: their own node would take them again.
func (p *Plan) mayStay(m *Member, admitted bitset.Set, maintenance []barrier) bool {
	at := m.nodeIndex
	if at < 0 || !admitted.Has(at) || !p.Covers(m.Group, m.Node) || slices.ContainsFunc(maintenance, func(b barrier) bool { return b.nodes.Has(at) }) {
		return false
	}
	sole := p.holds().sole[m.Group]
	return !p.Isolating() || sole != nil && sole.Has(at)
}

// successor returns the member as it would be with no pod, and with the group that it would then get.
func (p *Plan) successor(m *Member) *Member {
	next := new(*m)
	next.Pod, next.Enrolled, next.Node, next.Wait, next.MissingClaim, next.nodeIndex = nil, false, "", "", "", -1
	if m.Pod != nil {
		key := string(m.Workload) + " " + m.Pod.Annotations[v1alpha1.AnnotationTolerated] + " " + m.Pod.Shape.Key.Value()
		next.shape = p.nextShapes.Get(key, func() *facts.Shape { return m.Pod.NextShape(m.Set) })
	}
	switch {
	case !m.Lasting && !m.ungated() && p.tooFewGroups(m):
		next.Wait = p.whyTooFewGroups(m)
	case !m.Lasting:
		next.Wait = p.whyNoPlaceLeft(m)
	default:
		if m.Set != nil {
			next.pin = m.Set.Pin
		}
		if p.assignmentOf(m) != "" {
			// Whether an assignment can be followed depends on the volumes.
			next.volumes = p.nextVolumes(m)
		}
		next.entry = new(m.entryIn(m.Recorded, m.Settled))
		p.resolveExistingGroup(next, &Input{})
	}
	return next
}

// whyNoPlaceLeft says why a member that has no name to return to would find every group full.
func (p *Plan) whyNoPlaceLeft(m *Member) string {
	g := p.numbered[m.Group]
	if g == nil || g.Cap == 0 {
		return ""
	}
	if load := p.fixed.load(m, g); load.own+load.others <= g.Cap || p.fixed.emptiest(m, m.candidates.groups, true) != nil {
		return ""
	}
	return whyFull(m.candidates.groups, true)
}

// nextVolumes returns what a member's claims would say once its pod is gone.
func (p *Plan) nextVolumes(m *Member) volumes {
	if !m.Bound() {
		return m.volumes
	}
	v, firmest := m.volumes, untied
	v.mounted = slices.Clone(v.mounted)
	for i, claim := range v.mounted {
		if claim.volume != nil {
			reach, tie := p.reachOf(claim.Claim, claim.volume, claim.SelectedNode)
			if reach != nil {
				v.reach, firmest, v.mounted[i].limiting = v.reach.And(reach), max(firmest, tie), true
			}
		}
	}
	v.anchored = m.Lasting && firmest == tiedByData && p.soleDomain(v.reach.Nodes) >= 0
	return v
}
