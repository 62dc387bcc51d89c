package placement

import (
	"cmp"
	"fmt"
	"slices"

	"bulkhead.dev/bulkhead/internal/facts"
)

// confinement returns the values of a node label to which a member's volumes
// confine it. confined is false if they say nothing of the label.
func (v *volumes) confinement(key string) (values []string, confined bool) {
	for _, claim := range v.mounted {
		if !claim.limiting || claim.volume == nil {
			continue
		}
		switch next := claim.volume.Confinement(key); {
		case next == nil:
		case confined:
			values = intersection(values, next)
		default:
			values, confined = next, true
		}
	}
	return values, confined
}

func intersection(a, b []string) []string {
	return slices.DeleteFunc(slices.Clone(a), func(value string) bool { return !slices.Contains(b, value) })
}

// groupsByTerms returns the groups in which a new node could mount a member's
// volumes. It is for a gated member that no existing node can take: only once
// its gate is lifted will an autoscaler add one.
func (p *Plan) groupsByTerms(m *Member, candidates []*Group) (groups []*Group) {
	isLocal := func(claim mountedClaim) bool {
		return claim.limiting && (claim.volume == nil || claim.volume.Scope == facts.ScopeHost)
	}
	if m.Pod == nil || !m.Pod.Gated || m.Bound() || slices.ContainsFunc(m.volumes.mounted, isLocal) {
		return nil
	}
	if p.groupBy != "" && !p.tooManyGroups(m) {
		values, _ := m.volumes.confinement(p.groupBy)
		candidates = nil
		for _, value := range values {
			if (m.pin == "" || m.pin == value) && p.isGroupName(value) {
				candidates = append(candidates, p.number(value))
			}
		}
	}
	for _, g := range candidates {
		if m.volumes.agreeWith(g.terms) {
			groups = append(groups, g)
		}
	}
	return groups
}

// agreeWith reports whether a group's terms allow a place that the volumes
// name, and contradict none. A group with no terms allows any.
func (v *volumes) agreeWith(terms []facts.Term) bool {
	agree := len(terms) == 0
	for _, t := range terms {
		values, confined := v.confinement(t.Key)
		if confined && len(intersection(values, t.Values)) == 0 {
			return false
		}
		agree = agree || confined
	}
	return agree
}

// whyOutOfReach says where a member's volume and a group are, and how to keep the data.
func (p *Plan) whyOutOfReach(m *Member, group string) string {
	why := fmt.Sprintf("no node of group %q can mount claim %s", group, m.volumes.limitingClaims())
	g := p.group(group)
	at := slices.IndexFunc(m.volumes.mounted, func(c mountedClaim) bool {
		return c.limiting && c.volume != nil && !p.Nodes.Reach(c.volume).Meets(g.cover)
	})
	if at < 0 {
		return why
	}
	if place := m.volumes.mounted[at].volume.Place(); place.Key != "" {
		why += fmt.Sprintf(": the volume is at %s=%s, and the group's nodes have %s",
			place.Key, facts.List(place.Values), cmp.Or(facts.List(p.Nodes.Partition(place.Key).Names(g.cover)), "no such label"))
	}
	switch other := p.groupInReach(m); {
	case other == "":
		return why + "; to keep the data, give a group a node there"
	case p.Policy.Spec.Assignments[m.Name] != "":
		return fmt.Sprintf("%s; to keep the data, change spec.assignments to {%s: %s}", why, m.Name, other)
	default:
		return fmt.Sprintf("%s; to keep the data, add {%s: %s} to spec.assignments", why, m.Name, other)
	}
}

// groupInReach names a group that can mount a member's volumes, or returns "".
func (p *Plan) groupInReach(m *Member) string {
	reach := m.volumes.reach
	if g := p.group(m.Recorded); m.Recorded != "" && g != nil && reach.Meets(g.cover) {
		return g.Name
	}
	if p.groupBy != "" {
		return cmp.Or(p.Nodes.Partition(p.groupBy).Names(reach.Narrow(p.placed))...)
	}
	if at := slices.IndexFunc(p.listed, func(g *Group) bool { return reach.Meets(g.cover) }); at >= 0 {
		return p.listed[at].Name
	}
	return ""
}
