package capacity

import (
	"cmp"
	"slices"

	"bulkhead.dev/bulkhead/internal/facts"
)

// DiskSeats counts, by node, the members that a class could give volumes to. Space
// that several nodes share counts for each. The requests are one member's, and get sorted.
func DiskSeats(n *facts.Nodes, class *facts.StorageClass, requests []*facts.DiskRequest) []int {
	slices.SortFunc(requests, func(a, b *facts.DiskRequest) int { return cmp.Compare(b.Size, a.Size) })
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
	addProvisionedSeats(n, seats, class, requests)
	return seats
}

// addProvisionedSeats adds the members that a class's provisioner could serve.
func addProvisionedSeats(n *facts.Nodes, seats []int, class *facts.StorageClass, requests []*facts.DiskRequest) {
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
