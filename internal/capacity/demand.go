package capacity

import (
	"encoding/binary"

	"bulkhead.dev/bulkhead/internal/bitset"
	"bulkhead.dev/bulkhead/internal/facts"
)

// Demand is some alike members of one group that need seats. A check may lower
// its Count, so it serves only one.
type Demand struct {
	Pods
	Pool *Pool
	// Guest members may share the others' domains, but have no need of their own.
	Guest bool

	// plenty is true if no placement can leave the demand unmet.
	plenty bool
	// need is above zero if the members need free domains. If those are scarce,
	// it counts them, and total sums the seats of the usable ones.
	need, total int
	// usable holds the pool's first domains: all of them, unless plenty is true.
	usable []int
	// lenders are the group's demands whose domains have seats to spare for this one.
	lenders []*Demand
}

// seats returns the seats that the demand can use in its i-th usable domain.
func (d *Demand) seats(i int) int { return min(d.Pool.seats[i], max(d.Count, 1)) }

// least returns the seats of the smallest usable domain.
func (d *Demand) least() int { return min(d.Pool.least[len(d.usable)], max(d.Count, 1)) }

// scarce reports whether a placement could leave the demand short of free domains that it can use.
func (d *Demand) scarce() bool { return d.need > 0 && !d.plenty && len(d.usable) > 0 }

// uneven reports whether the usable domains of a scarce demand differ in seats.
func (d *Demand) uneven() bool { return d.total != d.least()*len(d.usable) }

// Pool is the nodes that some alike pods may use, and the free domains in
// which they have seats. Those are found only as far as they are asked for.
type Pool struct {
	// Size counts the nodes. only is the one node, or -1.
	Size, only int
	nodes      bitset.Set
	pods       Pods
	// domains and seats are parallel. least[i] is the smallest of seats[:i].
	domains, seats, least []int
	// next is the domain at which the search resumes.
	next int
}

type poolKey struct {
	nodes, disks string
	size         facts.ShapeKey
	exclusive    bool
}

// Pool returns the pool of such pods on some nodes. Groups that cover the same nodes share one.
func (c *Counter) Pool(pods Pods, nodes bitset.Set) *Pool {
	bytes, _ := binary.Append(nil, binary.LittleEndian, []uint64(nodes)) // It fails only for a type of no fixed size.
	key := poolKey{string(bytes), pods.DiskKey, pods.Shape.Size, pods.Family != NoFamily}
	if c.pools[key] == nil {
		pods.Count = unlimited
		c.pools[key] = &Pool{Size: nodes.Count(), only: nodes.Only(), nodes: nodes, pods: pods, least: []int{unlimited}}
	}
	return c.pools[key]
}

// extend adds free domains with seats to a demand, and reports whether it has enough.
func (c *Counter) extend(d *Demand, enough int) bool {
	p := d.Pool
	for ; len(p.domains) < enough && p.next < len(c.in.Domains.Values); p.next++ {
		if seats := c.seatsInFreeDomain(p, p.next); seats > 0 {
			p.domains, p.seats = append(p.domains, p.next), append(p.seats, seats)
			p.least = append(p.least, min(seats, p.least[len(p.least)-1]))
		}
	}
	d.usable = p.domains[:max(min(len(p.domains), enough), len(d.usable))]
	return len(d.usable) >= enough
}

func (c *Counter) seatsInFreeDomain(p *Pool, domain int) (seats int) {
	for _, node := range c.in.Domains.Nodes[domain] {
		if seats > c.in.Members || c.in.Occupied.Has(domain) {
			break
		}
		if p.nodes.Has(node) {
			seats += c.seats(&p.pods, node, nil)
		}
	}
	return seats
}
