package placement

import (
	"cmp"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"

	"bulkhead.dev/bulkhead/internal/bitset"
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
	case m.volumes.legacy || slices.ContainsFunc(m.Claims, mayHaveServed):
		return standingData
	}
	return standingSettled
}

func mayHaveServed(c *facts.Claim) bool {
	return c.HasVolume() && (c.Record.WasReady == v1alpha1.WasReadyTrue || c.Record.WasReady == v1alpha1.WasReadyUnknown)
}

// claimants is some alike members that need room, and that a member must yield to.
type claimants struct {
	pool *pool
	// nodes holds the pool's nodes that no other group holds. only is the one node, or -1.
	nodes      bitset.Set
	size, only int
	family     int
	members    int
}

// keptRoom is room on one node that some claimants cannot do without.
type keptRoom struct {
	*claimants
	seats int
}

// keptFrom returns the nodes on which m would take room that a member of higher
// standing needs, or nil. A restarting member leaves its node for a moment, and
// a waiting one would otherwise get there first.
//
// Claimants are seated on paper, those with the fewest nodes first. They need
// of a node whatever their other nodes cannot give to them and to the earlier
// claimants that have no other nodes. m is refused a node if it does not fit
// beside those.
func (c *capacity) keptFrom(m *Member) bitset.Set {
	all := c.claimantsAbove(m)
	if len(all) == 0 {
		return nil
	}
	slices.SortStableFunc(all, func(a, b *claimants) int { return cmp.Compare(a.size, b.size) })
	kept := map[int][]keptRoom{}
	for i, cl := range all {
		c.keep(kept, cl, all[:i])
	}
	refused := bitset.New(len(c.Nodes.All))
	for node, rooms := range kept {
		if !c.fitsBeside(m, node, rooms) {
			refused.Add(node)
		}
	}
	return refused
}

func (c *capacity) claimantsAbove(m *Member) (all []*claimants) {
	own := m.standing()
	if own == standingData {
		return nil
	}
	byKey := map[demandKey]*claimants{}
	for i := range c.workloads {
		w := &c.workloads[i]
		if !w.members[0].Lasting {
			continue
		}
		waiting := w.waitingShape()
		for _, other := range w.members {
			if !c.needsRoomBefore(other, m) || other.standing() <= own {
				continue
			}
			g := c.group(other.Group)
			if g == nil {
				continue
			}
			shape := other.nextShape(waiting)
			key, reach := c.demandKeyOf(other, g, shape)
			if byKey[key] == nil {
				byKey[key] = c.newClaimants(other, c.pool(key.poolKey, g, shape, reach, other.volumes.needs), key.family)
				all = append(all, byKey[key])
			}
			byKey[key].members++
		}
	}
	return all
}

// needsRoomBefore reports whether a member has no node, or is about to lose it,
// and could take another while m waits.
func (c *capacity) needsRoomBefore(other, m *Member) bool {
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
	return other.Pod.Terminating() || other.nodeIndex >= 0 && c.maintenance.Has(other.nodeIndex) && !m.ungated()
}

func (c *capacity) newClaimants(m *Member, pool *pool, family int) *claimants {
	cl := &claimants{pool: pool, nodes: slices.Clone(pool.nodes), family: family, only: -1}
	if c.Isolating() && !m.volumes.anchored {
		c.holds().removeOthers(cl.nodes, m.Group)
	}
	cl.size = cl.nodes.Count()
	if cl.size == 1 {
		cl.only = slices.Collect(cl.nodes.All())[0]
	}
	return cl
}

// keep notes the room that some claimants need, after the earlier ones.
func (c *capacity) keep(kept map[int][]keptRoom, cl *claimants, earlier []*claimants) {
	need := cl.members + cl.rivals(kept, earlier)
	seats, total, most := map[int]int{}, 0, 0
	for node := range cl.nodes.All() {
		if n := min(c.seatsFor(cl, node), need); n > 0 {
			seats[node], total, most = n, total+n, max(most, n)
		}
		if total-most >= need {
			return
		}
	}
	for node, n := range seats {
		missing := min(need-(total-n), n)
		for _, room := range kept[node] {
			missing -= room.seats
		}
		if missing > 0 {
			kept[node] = append(kept[node], keptRoom{cl, min(missing, cl.members)})
		}
	}
	// Those that fit nowhere take nothing from later claimants.
	cl.members = min(cl.members, total)
}

// rivals counts the earlier members that have no nodes but these claimants'.
func (cl *claimants) rivals(kept map[int][]keptRoom, earlier []*claimants) (members int) {
	if cl.size <= 1 {
		// There may be a thousand such, one for each local disk.
		for _, room := range kept[cl.only] {
			members += room.seats
		}
		return members
	}
	for _, other := range earlier {
		if other.only >= 0 && cl.nodes.Has(other.only) || other.size > 1 && cl.nodes.Contains(other.nodes) {
			members += other.members
		}
	}
	return members
}

func (c *capacity) seatsFor(cl *claimants, node int) int {
	if cl.pool.exclusive && slices.ContainsFunc(c.occupants[c.domains.Of[node]], func(m *Member) bool {
		return m.nodeIndex == node && c.workloads[m.workloadID].family == cl.family && !m.Pod.Terminating()
	}) {
		return 0
	}
	return c.seatsOn(cl.pool, node)
}

// fitsBeside reports whether a node has room for m and for all that is kept there.
func (c *capacity) fitsBeside(m *Member, node int, rooms []keptRoom) bool {
	together := &facts.Shape{Requests: corev1.ResourceList{}, Priority: m.shape.Priority}
	pods := 0
	add := func(shape *facts.Shape, n int) {
		for name, quantity := range shape.Requests {
			sum := quantity.DeepCopy()
			sum.Mul(int64(n))
			sum.Add(together.Requests[name])
			together.Requests[name] = sum
		}
		together.Priority, pods = min(together.Priority, shape.Priority), pods+n
	}
	add(m.shape, 1)
	for _, room := range rooms {
		repelled := room.family == c.workloads[m.workloadID].family
		lastDisks := len(m.volumes.needs) > 0 && room.pool.disks != nil && room.pool.disks[node] <= room.seats
		if repelled || lastDisks {
			return false
		}
		add(room.pool.shape, room.seats)
	}
	name := c.Nodes.All[node].Name
	return c.room(name, together) > 0 && c.room(name, &facts.Shape{Priority: together.Priority}) >= pods
}
