package placement

import (
	"math"
	"slices"

	"bulkhead.dev/bulkhead/internal/capacity"
	"bulkhead.dev/bulkhead/internal/facts"
)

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
// their volumes there, or nil if there is no limit.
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
		seats := slices.Repeat([]int{math.MaxInt}, len(p.Nodes.All))
		for class, requests := range byClass {
			supply := capacity.DiskSeats(p.Nodes, class, requests)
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
