package placement

import (
	"cmp"

	"bulkhead.dev/bulkhead/internal/capacity"
	"bulkhead.dev/bulkhead/internal/facts"
)

func (p *Plan) newCounter(room capacity.Room) *capacity.Counter {
	return capacity.NewCounter(capacity.Input{
		Nodes: p.Nodes, Domains: p.domains, Room: room, Members: len(p.Members), Occupied: p.occupied, Runs: p.runs, Awaited: p.awaited,
	})
}

func (p *Plan) runs(node, family int) (runs, stays bool) {
	for _, m := range p.occupantsOf(p.domains.Of[node]) {
		if m.nodeIndex == node && p.workloads[m.workloadID].family == family {
			runs, stays = true, stays || !m.Pod.Terminating()
		}
	}
	return runs, stays
}

func (p *Plan) awaited(domain int) (absent []capacity.Absent) {
	for _, m := range p.occupantsOf(domain) {
		if m.Node == "" && m.Wanted {
			absent = append(absent, capacity.Absent{Family: p.workloads[m.workloadID].family, Reach: m.volumes.reach.Nodes})
		}
	}
	return absent
}

// demands sorts members into demands, for one check.
type demands struct {
	*Plan
	counter *capacity.Counter
	byKey   map[demandKey]*capacity.Demand
	// pools counts every family as the first, so that hundreds of them share one.
	pools map[demandKey]*capacity.Pool
}

// demandKey is equal for members that need the same, even of different workloads.
type demandKey struct {
	group, reach, needs string
	selects, weighs     facts.ShapeKey
	family              int
	// isolated leaves out the nodes that other groups hold.
	guest, isolated bool
}

func (p *Plan) newDemands(counter *capacity.Counter) demands {
	return demands{p, counter, map[demandKey]*capacity.Demand{}, map[demandKey]*capacity.Pool{}}
}

// of returns the demand of a member's next pod in a group. A new one has a count of zero.
func (ds demands) of(m *Member, g *Group, shape *facts.Shape, guest, isolated bool) *capacity.Demand {
	reach := ds.nextReach(m)
	key := demandKey{g.Name, reach.ID(), m.volumes.needs.key(), shape.Key, shape.Size, capacity.NoFamily, guest, isolated}
	if w := &ds.workloads[m.workloadID]; shape.Exclusive && !w.alone {
		key.family = w.family
	}
	if d := ds.byKey[key]; d != nil {
		return d
	}
	d := &capacity.Demand{Pods: ds.podsLike(m, shape, key.family, 0), Guest: guest}
	ds.byKey[key] = d
	key.family = min(key.family, 0)
	if d.Pool = ds.pools[key]; d.Pool == nil {
		nodes := reach.Narrow(g.cover).And(ds.usableBy(shape))
		if isolated {
			ds.holds().removeOthers(nodes, g.Name)
		}
		d.Pool = ds.counter.Pool(d.Pods, nodes)
		ds.pools[key] = d.Pool
	}
	return d
}

func (p *Plan) podsLike(m *Member, shape *facts.Shape, family, count int) capacity.Pods {
	return capacity.Pods{Count: count, Shape: shape, Family: family, Disks: p.diskSeats(m.volumes.needs), DiskKey: m.volumes.needs.key()}
}

// waitingShape returns the shape of one of the workload's waiting pods, or nil.
func (w *workloadMembers) waitingShape() *facts.Shape {
	for _, m := range w.members {
		if m.Node == "" && m.Pending() && !m.ungated() {
			return m.shape
		}
	}
	return nil
}

// nextShape returns the shape of the pod that will next need a node for the
// member. Admission adds to a template, so a waiting sibling's shape is truer.
func (m *Member) nextShape(waiting *facts.Shape) *facts.Shape {
	switch {
	case m.Pod == nil:
		return cmp.Or(waiting, m.shape)
	case m.Set != nil && m.Bound():
		return cmp.Or(waiting, m.Set.Shape)
	}
	return m.shape
}
