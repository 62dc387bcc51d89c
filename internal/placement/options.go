package placement

import (
	"fmt"
	"iter"
	"slices"
	"sync"

	"bulkhead.dev/bulkhead/internal/bitset"
	"bulkhead.dev/bulkhead/internal/capacity"
	"bulkhead.dev/bulkhead/internal/facts"
	"bulkhead.dev/bulkhead/pkg/apis/v1alpha1"
)

// Options says which nodes one member may take, and in which group. It is immutable.
type Options struct {
	Plan   *Plan
	Member *Member

	// choices holds the member's own group, then any that BestEffort allows.
	choices []*choice
	// allowed is the union of the choices' nodes.
	allowed bitset.Set
	// The member is refused the nodes of limits in any group, and those of
	// holds and nominations in any group but the barrier's own.
	limits, holds, nominations []barrier
	// kept holds the nodes whose room a member of higher standing needs, or is nil.
	kept    bitset.Set
	outside string
}

// choice is one group that the member may be bound in.
type choice struct {
	*Group
	// allowed holds the nodes that the member would take in this group, and in no earlier choice.
	allowed bitset.Set
	// starving holds the nodes of the free domains that other groups cannot spare, or is nil.
	starving bitset.Set
	// rank is 0 for the member's own group, and grows as the priority of the others falls.
	rank   int
	spread func() *spread
}

// Options returns the member's options, or why no node can take it. A nil
// room skips the checks that need it. room is not called after Options returns.
func (p *Plan) Options(m *Member, room capacity.Room) (options *Options, wait string) {
	if !p.HeedsMaintenance(&m.Member) {
		return p.options(m, room, nil)
	}
	return p.options(m, room, p.maintenanceBarriers())
}

func (p *Plan) options(m *Member, room capacity.Room, maintenance []barrier) (options *Options, wait string) {
	if wait := p.whyUnplaceable(m); wait != "" {
		return nil, wait
	}
	groups := []*Group{p.group(m.Group)}
	o := &Options{Plan: p, Member: m, allowed: bitset.New(len(p.Nodes.All))}
	o.outside = fmt.Sprintf("node(s) are outside group %q of policy %q", m.Group, p.Policy.Name)
	if m.movable && p.Policy.Spec.Balance == v1alpha1.BalanceBestEffort && (m.Pod == nil || !m.Pod.Gated) {
		groups = append(groups, p.alternatives(m)...)
		o.outside = fmt.Sprintf("node(s) are outside every group of policy %q that has room", p.Policy.Name)
	}
	o.limits = p.limitsOf(m, groups[0], maintenance)
	// Existing data outranks isolation.
	if p.Isolating() && !m.volumes.anchored {
		o.holds, o.nominations = p.holds().byGroup, append(p.nominationsAgainst(m), p.guestBarriers(m)...)
	}
	var counter *capacity.Counter
	if room != nil {
		counter = p.newCounter(room)
		o.kept = p.keptFrom(m, counter)
	}
	for _, g := range groups {
		o.addChoice(g, counter)
	}
	if o.allowed.Empty() {
		// A stock filter may refuse a node first, and would then hide the cause.
		return nil, o.whyNoNode()
	}
	return o, ""
}

// alternatives returns the other groups with room, in the deal's order. Members
// that can be dealt again do not fill a group.
func (p *Plan) alternatives(m *Member) []*Group {
	groups := slices.DeleteFunc(slices.Clone(m.candidates.groups), func(g *Group) bool {
		return g.Name == m.Group || !p.fixed.load(m, g).hasRoom()
	})
	slices.SortStableFunc(groups, func(a, b *Group) int { return p.fixed.load(m, a).compare(p.fixed.load(m, b)) })
	return groups
}

func (o *Options) addChoice(g *Group, counter *capacity.Counter) {
	p := o.Plan
	c := &choice{Group: g, allowed: g.cover.AndNot(o.allowed)}
	if n := len(o.choices); n > 0 {
		c.rank = o.choices[n-1].rank
		if n == 1 || o.choices[n-1].Priority != g.Priority {
			c.rank++
		}
	}
	for _, b := range o.limits {
		c.allowed.RemoveAll(b.nodes)
	}
	if len(o.holds) > 0 {
		p.holds().removeOthers(c.allowed, g.Name)
	}
	for _, b := range o.nominations {
		if b.group != g.Name {
			c.allowed.RemoveAll(b.nodes)
		}
	}
	// The check is costly, and concerns only the free domains that no earlier choice has taken.
	if counter != nil && !p.holds().all.Contains(c.allowed) {
		c.starving = o.starving(g, counter)
		c.allowed.RemoveAll(c.starving)
	}
	c.allowed.RemoveAll(o.kept)
	c.spread = sync.OnceValue(func() *spread { return p.spreadOf(o.Member, g) })
	o.allowed.AddAll(c.allowed)
	o.choices = append(o.choices, c)
}

// starving returns the nodes that the member, joining g, must leave to others.
// Of the alternatives that cover the same nodes, only the emptiest is checked,
// and the rest are refused what it is.
func (o *Options) starving(g *Group, counter *capacity.Counter) bitset.Set {
	for i, c := range o.choices {
		if i > 0 && c.starving != nil && slices.Equal(c.cover, g.cover) {
			return c.starving
		}
	}
	return o.Plan.nodesIn(o.Plan.starving(o.Member, g, counter))
}

// barriers yields what keeps the member from the nodes of one choice.
func (o *Options) barriers(c *choice) iter.Seq[barrier] {
	return func(yield func(barrier) bool) {
		for _, list := range [...][]barrier{o.limits, o.holds, o.nominations} {
			for _, b := range list {
				if b.group != c.Name && !yield(b) {
					return
				}
			}
		}
		if c.starving != nil && !yield(barrier{nodes: c.starving, reason: "node(s) are needed by another group"}) {
			return
		}
		if o.kept != nil {
			yield(barrier{nodes: o.kept, reason: "node(s) keep their last room for a member that comes first"})
		}
	}
}

// whyNoNode explains a member that no node can take.
func (o *Options) whyNoNode() string {
	var reasons []string
	seen := map[string]bool{}
	for _, c := range o.choices {
		left := slices.Clone(o.Member.volumes.reach.Narrow(c.cover))
		for b := range o.barriers(c) {
			if !left.Meets(b.nodes) {
				continue
			}
			left.RemoveAll(b.nodes)
			if !seen[b.reason] {
				reasons, seen[b.reason] = append(reasons, b.reason), true
			}
		}
	}
	own := o.choices[0].Group
	switch {
	case len(reasons) > 0:
		return fmt.Sprintf("group %q has no node for it: %s", own.Name, facts.List(reasons))
	case own.cover.Empty():
		return o.Plan.WhyNoNodes(own)
	}
	return o.Plan.whyOutOfReach(o.Member, own.Name)
}

// Check returns the group that the member would join on a node, or why it may
// not go there. Refusals name no node, so that the scheduler can count them.
func (o *Options) Check(node string) (group, refusal string) {
	index := o.Plan.Nodes.IndexOf(node)
	if index < 0 {
		return "", "node(s) are too new to have a group"
	}
	if c := o.choiceOn(index); c != nil {
		return c.Name, ""
	}
	for _, c := range o.choices {
		if !c.cover.Has(index) {
			continue
		}
		for b := range o.barriers(c) {
			if b.nodes.Has(index) {
				return "", b.reason
			}
		}
	}
	return "", o.outside
}

// choiceOn returns the choice that allows a node, or nil.
func (o *Options) choiceOn(index int) *choice {
	if index < 0 || !o.allowed.Has(index) {
		return nil
	}
	return o.choices[slices.IndexFunc(o.choices, func(c *choice) bool { return c.allowed.Has(index) })]
}

// HeldBy words the refusal of a domain that another group holds.
func (o *Options) HeldBy(group string) string { return o.Plan.heldBy(group) }
