package placement

import "bulkhead.dev/bulkhead/internal/seeds"

// TakesPartInSeeding reports whether the policy has seeds, and the member may
// become one or keep another from founding.
func (p *Plan) TakesPartInSeeding(m *Member) bool {
	switch spec := p.Policy.Spec.Seeds; {
	case spec == nil || m.Guest:
		return false
	case m.Pod != nil:
		return seeds.Selects(spec, m.Pod.Labels)
	case m.Set != nil:
		return seeds.MaySelect(spec, m.Set.Spec.Template.Labels)
	}
	return true
}
