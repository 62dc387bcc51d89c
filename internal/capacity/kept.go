package capacity

import (
	"cmp"
	"slices"

	"bulkhead.dev/bulkhead/internal/bitset"
)

// Kept returns the nodes on which a pod would take room that claimants need, or
// nil if there are no claimants. It reorders them.
//
// Claimants are seated on paper, those with the fewest nodes first. They need
// of a node whatever their other nodes cannot give to them and to the earlier
// claimants that have no other nodes. The pod is refused a node if those do not
// fit beside it.
func (c *Counter) Kept(pod Pods, claimants []*Demand) bitset.Set {
	if len(claimants) == 0 {
		return nil
	}
	slices.SortStableFunc(claimants, func(a, b *Demand) int { return cmp.Compare(a.Pool.Size, b.Pool.Size) })
	kept := map[int][]Pods{}
	for i, cl := range claimants {
		c.keep(kept, cl, claimants[:i])
	}
	refused := bitset.New(len(c.in.Nodes.All))
	for node, rooms := range kept {
		if c.displaces(pod, node, rooms) {
			refused.Add(node)
		}
	}
	return refused
}

// keep notes the room that some claimants need, after the earlier ones.
func (c *Counter) keep(kept map[int][]Pods, cl *Demand, earlier []*Demand) {
	need, pods := cl.Count+cl.Pool.rivals(kept, earlier), cl.Pods
	pods.Count, pods.patient = need, true
	seats, total, most := map[int]int{}, 0, 0
	for node := range cl.Pool.nodes.All() {
		if n := c.seats(&pods, node, nil); n > 0 {
			seats[node], total, most = n, total+n, max(most, n)
		}
		if total-most >= need {
			return
		}
	}
	for node, n := range seats {
		missing := min(need-(total-n), n)
		for _, room := range kept[node] {
			missing -= room.Count
		}
		if pods.Count = min(missing, cl.Count); missing > 0 {
			kept[node] = append(kept[node], pods)
		}
	}
	// Those that fit nowhere take nothing from later claimants.
	cl.Count = min(cl.Count, total)
}

// rivals counts the earlier members that have no nodes but the pool's.
func (p *Pool) rivals(kept map[int][]Pods, earlier []*Demand) (members int) {
	if p.Size <= 1 {
		// There may be a thousand such, one for each local disk.
		for _, room := range kept[p.only] {
			members += room.Count
		}
		return members
	}
	for _, other := range earlier {
		if other.Pool.only >= 0 && p.nodes.Has(other.Pool.only) || other.Pool.Size > 1 && p.nodes.Contains(other.Pool.nodes) {
			members += other.Count
		}
	}
	return members
}

// displaces reports whether a pod on a node would leave too few seats for what is kept there.
func (c *Counter) displaces(pod Pods, node int, rooms []Pods) bool {
	for i, room := range rooms {
		if pod.DiskKey != "" {
			// Even a request of another size may be given the claimants' last disk.
			pod.DiskKey = cmp.Or(room.DiskKey, pod.DiskKey)
		}
		if c.seats(&room, node, slices.Concat([]Pods{pod}, rooms[:i], rooms[i+1:])) < room.Count {
			return true
		}
	}
	return false
}
