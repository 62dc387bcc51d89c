package disruption

import (
	"cmp"
	"slices"

	"bulkhead.dev/bulkhead/internal/facts"
)

// A member that is tied to its host stays down until that host's drain ends. Two
// policies that took turns on different hosts would each wait for the other. So they
// leave a host in order, and one that may have to wait is held, and drained by passes.

// stranding is another policy that has a member down on some hosts, though one of ours is
// Up there. A rollout or a fault has taken it out of order, and a drain would keep it down.
type stranding struct {
	policy *Footprint
	hosts  []string
}

func (t *turn) strandingsOf(others []*Footprint) (strandings []stranding) {
	for _, other := range others {
		s := stranding{policy: other}
		for _, m := range t.members {
			if m.State == facts.Up && m.guarded() && other.hosts[m.Node].down {
				s.hosts = append(s.hosts, m.Node)
			}
		}
		if len(s.hosts) > 0 && slices.ContainsFunc(t.members, func(m *member) bool { return m.guarded() && s.blocks(m) }) {
			strandings = append(strandings, s)
		}
	}
	return strandings
}

// blocks reports whether the two policies would wait for each other, were a member's node and the stranded hosts drained.
func (s stranding) blocks(m *member) bool {
	return s.policy.hosts[m.Node].pod && !slices.Contains(s.hosts, m.Node)
}

// readNeighbours finds out whether the order holds the budget. It holds an earlier
// policy too, for as long as that must not choose its next node freely.
func (t *turn) readNeighbours() {
	if t.byLabel {
		return
	}
	t.strandings = t.strandingsOf(t.Neighbours.later)
	t.shares = len(t.strandings) > 0 || slices.ContainsFunc(t.members, func(m *member) bool { return m.guarded() && t.firstOn(m.Node) != nil })
}

// firstOn returns the first of the earlier policies that has a pod on a host, or nil.
func (t *turn) firstOn(host string) *Footprint {
	for _, other := range t.Neighbours.earlier {
		if other.hosts[host].pod {
			return other
		}
	}
	return nil
}

// awaitNeighbours reports whether a member must let another policy go first, and gives it that verdict.
// The message names no policy, because it may be another tenant's.
func (t *turn) awaitNeighbours(m *member) bool {
	if m.recorded {
		return false
	}
	if first := t.firstOn(m.Node); first != nil {
		m.wait(facts.WaitOrder, "the members of another policy leave this node first")
		m.verdict.Behind = first.Policy
		return true
	}
	if m.down() || t.nodes.begun(m.Node) || slices.ContainsFunc(t.strandings, func(s stranding) bool { return slices.Contains(s.hosts, m.Node) }) {
		return false
	}
	for _, s := range t.strandings {
		if s.blocks(m) {
			m.wait(facts.WaitNeighbour, "another policy on this node has a member down on a node that they also share, and that one comes first")
			m.verdict.Behind = s.policy.Policy
			return true
		}
	}
	return false
}

// awaitedOn reports whether another policy's member is down until our members have left a draining host.
func (t *turn) awaitedOn(host string) bool {
	return slices.ContainsFunc(t.Neighbours.earlier, func(other *Footprint) bool { return other.hosts[host].away }) ||
		t.firstOn(host) == nil && slices.ContainsFunc(t.Neighbours.later, func(other *Footprint) bool { return other.hosts[host].down })
}

// keepsNeighbourDown reports whether an outdated member is next to leave a node that another policy waits for.
func (t *turn) keepsNeighbourDown(m *member) bool {
	return m.outdated && m.draining && t.awaitedOn(m.Node) && t.firstOn(m.Node) == nil
}

// yieldsToNeighbour has a batch wait a little while another policy restarts a member on a host that they share.
// A drain that began with both down could not end. The wait is bounded, since that member may be down for good.
func (r *rollouts) yieldsToNeighbour(batch []*member) bool {
	blocks := func(s stranding) bool { return slices.ContainsFunc(batch, s.blocks) }
	if !slices.ContainsFunc(r.strandings, blocks) && !slices.ContainsFunc(r.strandingsOf(r.Neighbours.earlier), blocks) {
		return false
	}
	r.memory.yieldingSince = cmp.Or(r.Memory.yieldingSince, r.now)
	return !r.lasted(r.memory.yieldingSince, DrainTime)
}
