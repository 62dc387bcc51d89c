package placement

import (
	"slices"

	appsv1 "k8s.io/api/apps/v1"

	"bulkhead.dev/bulkhead/internal/bitset"
	"bulkhead.dev/bulkhead/internal/capacity"
	"bulkhead.dev/bulkhead/internal/facts"
	"bulkhead.dev/bulkhead/pkg/apis/v1alpha1"
)

// standing orders members for the last room on a node.
type standing int

const (
	standingGuest standing = iota
	standingNew
	// standingSettled members have a group for life, and no data that is known of.
	standingSettled
	standingData
)

func (m *Member) standing() standing {
	switch {
	case !m.Lasting:
		return standingGuest
	case !m.returning():
		return standingNew
	case m.volumes.legacy || slices.ContainsFunc(m.Claims, mayHoldData):
		return standingData
	}
	return standingSettled
}

func mayHoldData(c *facts.Claim) bool {
	return c.HasVolume() && (c.Record.WasReady == v1alpha1.WasReadyTrue || c.Record.WasReady == v1alpha1.WasReadyUnknown)
}

// keptFrom returns the nodes on which m would take room that a member of higher
// standing needs, or nil. A restarting member leaves its node for a moment, and
// a waiting one would otherwise get there first.
func (p *Plan) keptFrom(m *Member, counter *capacity.Counter) bitset.Set {
	own := m.standing()
	if own == standingData {
		return nil
	}
	var claimants []*capacity.Demand
	demands := p.newDemands(counter)
	for i := range p.workloads {
		w := &p.workloads[i]
		if !w.members[0].Lasting {
			continue
		}
		waiting := w.waitingShape()
		for _, other := range w.members {
			if !p.needsRoomBefore(other, m) || other.standing() <= own {
				continue
			}
			if g := p.group(other.Group); g != nil {
				d := demands.of(other, g, other.nextShape(waiting), false, p.Isolating() && !other.volumes.anchored)
				if d.Count++; d.Count == 1 {
					claimants = append(claimants, d)
				}
			}
		}
	}
	return counter.Kept(capacity.Pods{Count: 1, Shape: m.shape, Family: p.workloads[m.workloadID].family, DiskKey: m.volumes.needs.key()}, claimants)
}

// needsRoomBefore reports whether a member has no node, or is about to lose it,
// and could take another while m waits.
func (p *Plan) needsRoomBefore(other, m *Member) bool {
	switch {
	case !other.Wanted || other.Wait != "" || other.Group == "":
		return false
	case other.Pod == nil:
		// An ordered StatefulSet makes no later pod until m runs.
		return m.Set == nil || other.Set != m.Set || other.Ordinal < m.Ordinal ||
			m.Set.Spec.PodManagementPolicy == appsv1.ParallelPodManagement
	case !other.Bound():
		return other.Node == ""
	}
	// An autoscaler adds no node while it sees room for an ungated pod.
	return other.Pod.Terminating() || other.nodeIndex >= 0 && p.maintenance.Has(other.nodeIndex) && !m.ungated()
}
