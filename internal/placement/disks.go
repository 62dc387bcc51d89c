package placement

import (
	"cmp"
	"slices"

	"bulkhead.dev/bulkhead/internal/facts"
)

// unlimited stands for more seats than a policy can have members.
const unlimited = 1 << 20

// diskNeeds is the volumes that a member has yet to get, from classes that
// cannot give them on every node.
type diskNeeds []*facts.DiskRequest

func (needs diskNeeds) key() string {
	key := ""
	for _, r := range needs {
		key += r.Key
	}
	return key
}

// AwaitsVolumes reports whether the plan depends on the storage classes.
func (p *Plan) AwaitsVolumes() bool { return p.awaitsVolumes }

// AwaitsVolumesOf reports whether the plan depends on a class's free volumes
// and capacities.
func (p *Plan) AwaitsVolumesOf(class string) bool { return p.awaitedClasses[class] }

// LacksDisks reports whether a node cannot give a member the volumes that it
// has yet to get. It is an estimate: in the scheduler, the stock filter decides.
func (p *Plan) LacksDisks(m *Member, node string) bool {
	seats, i := p.diskSeats(m.volumes.needs), p.Nodes.IndexOf(node)
	return seats != nil && i >= 0 && seats[i] <= 0
}

// MayGetFreedVolume reports whether Kubernetes could give a member a retained
// volume that was freed, in place of a new one.
func (p *Plan) MayGetFreedVolume(m *Member) bool {
	if !m.Wanted || m.Group == "" || len(m.volumes.unmatched) == 0 {
		return false
	}
	g := p.group(m.Group)
	return slices.ContainsFunc(m.volumes.unmatched, func(r *facts.DiskRequest) bool {
		return slices.ContainsFunc(p.storage.ClassOf(r).Freed, func(v *facts.Volume) bool { return p.Nodes.Reach(v).Meets(g.cover) && r.Fits(v) })
	})
}

// diskSeats returns, by node, how many more members with these needs could get
// their volumes there, or nil if there is no limit. Space that several nodes
// share counts for each of them.
func (p *Plan) diskSeats(needs diskNeeds) []int {
	if len(needs) == 0 {
		return nil
	}
	return p.disks.Get(needs.key(), func() []int {
		byClass := map[*facts.StorageClass]diskNeeds{}
		for _, r := range needs {
			class := p.storage.ClassOf(r)
			byClass[class] = append(byClass[class], r)
		}
		seats := slices.Repeat([]int{unlimited}, len(p.Nodes.All))
		for class, requests := range byClass {
			slices.SortFunc(requests, func(a, b *facts.DiskRequest) int { return cmp.Compare(b.Size, a.Size) })
			supply := freeVolumeSeats(p.Nodes, class, requests)
			addProvisionedSeats(p.Nodes, supply, class, requests)
			// A reserved member has taken volumes that the API does not show as taken yet.
			for _, m := range p.Members {
				if m.nodeIndex >= 0 && slices.ContainsFunc(m.volumes.needs, func(r *facts.DiskRequest) bool { return p.storage.ClassOf(r) == class }) {
					supply[m.nodeIndex]--
				}
			}
			for i := range seats {
				seats[i] = max(min(seats[i], supply[i]), 0)
			}
		}
		return seats
	})
}

// freeVolumeSeats counts, by node, the members that a class's free volumes
// could serve. The requests are one member's, the largest first.
func freeVolumeSeats(n *facts.Nodes, class *facts.StorageClass, requests diskNeeds) []int {
	seats := slices.Repeat([]int{unlimited}, len(n.All))
	// Each request competes with the larger ones that select alike.
	rivals := map[string]int{}
	for _, r := range requests {
		selector, fitting := r.Selector.String(), make([]int, len(n.All))
		rivals[selector]++
		for _, volume := range class.Free {
			if !r.Fits(volume) {
				continue
			}
			for i := range n.Reach(volume).Nodes.All() {
				fitting[i]++
			}
		}
		each := rivals[selector]
		for i := range seats {
			seats[i] = min(seats[i], fitting[i]/each)
		}
	}
	return seats
}

// addProvisionedSeats adds the members that a class's provisioner could serve.
func addProvisionedSeats(n *facts.Nodes, seats []int, class *facts.StorageClass, requests diskNeeds) {
	if !class.Provisions {
		return
	}
	allowed := n.Every
	if class.Topology != nil {
		allowed = n.Reach(class.Topology).Nodes
	}
	if !class.Tracked {
		for i := range allowed.All() {
			seats[i] = unlimited
		}
		return
	}
	var size int64
	for _, r := range requests {
		size += r.Size
	}
	for _, capacity := range class.Capacities {
		if capacity.Topology == nil || capacity.Largest < requests[0].Size {
			continue
		}
		members := unlimited
		if capacity.Total >= 0 && size > 0 {
			// The stock filter checks each claim by itself, so it lets one member try.
			members = int(min(max(capacity.Total/size, 1), unlimited))
		}
		for i := range n.Reach(capacity.Topology).Nodes.All() {
			if allowed.Has(i) {
				seats[i] += members
			}
		}
	}
}
