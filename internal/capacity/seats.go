// Package capacity counts seats, a seat being room and disks for one pod. From
// that it finds the domains that other groups cannot spare, and the nodes whose
// room is kept. It is pure, and its caller decides whose needs count.
package capacity

import (
	"slices"
	"sort"

	corev1 "k8s.io/api/core/v1"

	"bulkhead.dev/bulkhead/internal/bitset"
	"bulkhead.dev/bulkhead/internal/facts"
)

const (
	// NoFamily is the family of pods that may share a node with their own kind.
	NoFamily = -1
	// unlimited stands for more seats than a policy can have members.
	unlimited = 1 << 20
)

// Room says how many more pods of a shape fit on a node.
type Room func(node string, shape *facts.Shape) int

// Input is the nodes and who has them now. Nodes and domains go by their indexes.
type Input struct {
	Nodes   *facts.Nodes
	Domains *facts.Partition
	Room    Room
	// Members counts the policy's members. No domain is searched for more seats.
	Members int
	// Occupied holds the domains that a group holds.
	Occupied bitset.Set
	// Runs reports whether a node has a pod of a family, and one that is not being deleted.
	Runs func(node, family int) (runs, stays bool)
	// Awaited returns a new list of the absent members that are tied to a domain.
	Awaited func(domain int) []Absent
}

// Pods is some pods that ask the same of a node.
type Pods struct {
	Count int
	Shape *facts.Shape
	// Family is equal for pods that repel each other, or is NoFamily.
	Family int
	// Disks holds how many of them each node has disks for, or is nil for no
	// limit. Pods with the same DiskKey draw on the same disks.
	Disks   []int
	DiskKey string
	// patient pods wait for a pod of their family that is being deleted.
	patient bool
}

// Counter remembers Room's answers, so it serves one decision and one goroutine.
type Counter struct {
	in Input
	// rooms holds those answers by size and node, plus one.
	rooms map[facts.ShapeKey][]int32
	pools map[poolKey]*Pool
}

// NewCounter returns a counter that has asked nothing yet.
func NewCounter(in Input) *Counter {
	return &Counter{in: in, rooms: map[facts.ShapeKey][]int32{}, pools: map[poolKey]*Pool{}}
}

// seats returns how many of the pods a node can take, beside those that are
// seated there on paper. Every check counts by it.
func (c *Counter) seats(p *Pods, node int, beside []Pods) int {
	seats := p.Count
	if p.Family != NoFamily {
		seats = min(seats, 1)
	}
	if p.Disks != nil {
		left := p.Disks[node]
		for i := range beside {
			if beside[i].DiskKey == p.DiskKey {
				left -= beside[i].Count
			}
		}
		seats = min(seats, left)
	}
	if seats <= 0 || c.repelled(p, node, beside) {
		return 0
	}
	return c.roomBeside(p.Shape, seats, node, beside)
}

func (c *Counter) repelled(p *Pods, node int, beside []Pods) bool {
	if p.Family == NoFamily {
		return false
	}
	runs, stays := c.in.Runs(node, p.Family)
	return stays || runs && !p.patient || slices.ContainsFunc(beside, func(other Pods) bool { return other.Family == p.Family })
}

// roomBeside returns how many pods of a shape a node has room for, up to most.
// Pods of one size are counted. Mixed sizes are added up, and put to Room as one pod.
func (c *Counter) roomBeside(shape *facts.Shape, most, node int, beside []Pods) int {
	room, pods, alike := c.room(shape, node), 0, true
	for i := range beside {
		pods, alike = pods+beside[i].Count, alike && beside[i].Shape.Size == shape.Size
	}
	if alike {
		return max(min(most, room-pods), 0)
	}
	name := c.in.Nodes.All[node].Name
	return sort.Search(min(most, room), func(seated int) bool {
		all := together(append(slices.Clip(beside), Pods{Count: seated + 1, Shape: shape}))
		// A shape with no requests meets only the node's limit on pods.
		return c.in.Room(name, all) <= 0 || c.in.Room(name, &facts.Shape{Preempts: all.Preempts}) <= pods+seated
	})
}

func (c *Counter) room(shape *facts.Shape, node int) int {
	rooms := c.rooms[shape.Size]
	if rooms == nil {
		rooms = make([]int32, len(c.in.Nodes.All))
		c.rooms[shape.Size] = rooms
	}
	if rooms[node] == 0 {
		rooms[node] = int32(min(max(c.in.Room(c.in.Nodes.All[node].Name, shape), 0), unlimited)) + 1
	}
	return int(rooms[node]) - 1
}

// together sums the pods' requests. The sum may preempt only what all of them may.
func together(all []Pods) *facts.Shape {
	sum := &facts.Shape{Requests: corev1.ResourceList{}, Preempts: all[0].Shape.Preempts}
	for _, p := range all {
		for name, quantity := range p.Shape.Requests {
			quantity = quantity.DeepCopy()
			quantity.Mul(int64(p.Count))
			quantity.Add(sum.Requests[name])
			sum.Requests[name] = quantity
		}
		sum.Preempts = min(sum.Preempts, p.Shape.Preempts)
	}
	return sum
}
