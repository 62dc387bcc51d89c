package placement

import (
	"slices"

	corev1 "k8s.io/api/core/v1"

	"bulkhead.dev/bulkhead/internal/facts"
	"bulkhead.dev/bulkhead/pkg/apis/v1alpha1"
)

// This file says how a policy looks to a node autoscaler, which knows only the stock filters.

// Autoscaled reports whether a member may run on a node that Karpenter has made.
func (p *Plan) Autoscaled(m *Member) bool {
	made := p.Nodes.Where("made by Karpenter", facts.MadeByKarpenter)
	if made.Empty() {
		return false
	}
	made = made.And(p.allowedFor(m.shape))
	return slices.ContainsFunc(p.Groups, func(g *Group) bool { return g.cover.Meets(made) })
}

// Gated reports whether a member's pod has or had the gate, or its template gives it one.
func (m *Member) Gated() bool {
	return m.ungated() || m.Pod != nil && m.Pod.Gated || m.Set != nil && facts.HasGate(&m.Set.Spec.Template.Spec)
}

// ExpectsAutoscaler reports whether nodes may be added for a member: Karpenter makes its nodes, or its
// author has given it the gate. The chart's admission policy gates every pod, on fixed nodes too.
func (p *Plan) ExpectsAutoscaler(m *Member) bool {
	if set := m.Set; set != nil && facts.HasGate(&set.Spec.Template.Spec) && set.Spec.Template.Annotations[v1alpha1.AnnotationAdmitted] == "" {
		return true
	}
	return m.Pod != nil && (m.Pod.Gated || m.ungated()) && !m.Pod.Admitted() || p.Autoscaled(m)
}

// Exclusive reports whether the stock filters keep a member off the hosts of the rest of its workload.
func (m *Member) Exclusive() bool { return m.nextShape(nil).Exclusive }

// NeedsLocalDisk reports whether a member has a local disk, or will get one that no provisioner makes.
func (p *Plan) NeedsLocalDisk(m *Member) bool {
	return p.TiedTo(m.Name) != "" || m.Set != nil && m.volumes.unbound && slices.ContainsFunc(m.Set.Mounts, func(mount facts.Mount) bool {
		class := p.storage.ClassOf(mount.Template)
		return class != nil && !class.Provisions
	})
}

// Aliases names the groups that no node label tells from some other.
func (p *Plan) Aliases() (names []string) {
	for _, g := range p.listed {
		if slices.ContainsFunc(p.listed, func(other *Group) bool { return other != g && g.mayShareNode(other) }) {
			names = append(names, g.Name)
		}
	}
	return names
}

func (g *Group) mayShareNode(other *Group) bool {
	if !g.cover.Empty() && !other.cover.Empty() {
		return g.cover.Meets(other.cover)
	}
	return !slices.ContainsFunc(g.terms, func(own facts.Term) bool {
		return slices.ContainsFunc(other.terms, func(t facts.Term) bool {
			shared := slices.ContainsFunc(t.Values, func(value string) bool { return slices.Contains(own.Values, value) })
			return facts.StandardKey(t.Key) == facts.StandardKey(own.Key) && !shared
		})
	})
}

// ByHostname names the groups that list their hosts.
func (p *Plan) ByHostname() (names []string) {
	for _, g := range p.Groups {
		if slices.ContainsFunc(g.terms, func(t facts.Term) bool { return t.Key == corev1.LabelHostname }) {
			names = append(names, g.Name)
		}
	}
	return names
}
