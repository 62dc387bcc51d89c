package placement

import "slices"

// DependsOnRoom reports whether the starvation check refuses some domain, or room
// is kept for another member, so that a change of free room may change the answer.
func (o *Options) DependsOnRoom() bool {
	return !o.kept.Empty() || slices.ContainsFunc(o.choices, func(c *choice) bool { return !c.starving.Empty() })
}

// AllowsMoreThan reports whether o allows a node that old knew and refused.
// old may come from an earlier plan, with another view of the nodes. Nil
// options, which are those of a member that waits, refuse every node.
func (o *Options) AllowsMoreThan(old *Options) bool {
	if o == nil || old == nil {
		return o != nil
	}
	now, before := o.allowed, old.allowed
	if o.Plan.Nodes.Fingerprint() == old.Plan.Nodes.Fingerprint() {
		return !before.Contains(now)
	}
	positions := o.Plan.Nodes.PositionsOf(old.Plan.Nodes)
	for i := range old.Plan.Nodes.Every.AndNot(before).All() {
		if at := positions[i]; at >= 0 && now.Has(at) {
			return true
		}
	}
	return false
}
