package placement

import (
	"encoding/binary"

	"bulkhead.dev/bulkhead/internal/bitset"
	"bulkhead.dev/bulkhead/internal/facts"
)

// capacity remembers how many seats the nodes have, for one call of Options. A
// seat is room for one pod of a given shape.
type capacity struct {
	*Plan
	room Room
	// rooms holds room's answers by node, plus one.
	rooms map[facts.ShapeKey][]int32
	// Groups that cover the same nodes share a pool, which byContent finds.
	pools     map[poolKey]*pool
	byContent map[poolContent]*pool
}

func newCapacity(p *Plan, room Room) *capacity {
	return &capacity{Plan: p, room: room, rooms: map[facts.ShapeKey][]int32{}, pools: map[poolKey]*pool{}, byContent: map[poolContent]*pool{}}
}

// pool is the nodes that some alike members may use, and the free domains in
// which they have seats. Those are found only as far as they are asked for.
type pool struct {
	nodes bitset.Set
	// within holds at least the domains of the nodes.
	within    bitset.Set
	size      int
	shape     *facts.Shape
	exclusive bool
	rooms     []int32
	// disks holds the seats that each node has disks for, or is nil. needs identifies it.
	disks []int
	needs string

	// domains and seats are parallel. least[i] is the smallest of seats[:i+1].
	domains, seats, least []int
	// next is the domain at which the search resumes.
	next int
}

type poolKey struct {
	group, reach, needs string
	selects, weighs     facts.ShapeKey
	exclusive           bool
}

type poolContent struct {
	nodes, needs string
	weighs       facts.ShapeKey
	exclusive    bool
}

// demandKeyOf returns the key of a member's next pod in a group, and its reach.
func (c *capacity) demandKeyOf(m *Member, g *Group, shape *facts.Shape) (demandKey, *facts.Reach) {
	reach, w := c.nextReach(m), &c.workloads[m.workloadID]
	key := demandKey{poolKey{g.Name, reach.ID(), m.volumes.needs.key(), shape.Key, shape.Size, false}, -1, false}
	if shape.Exclusive && !w.alone {
		key.exclusive, key.family = true, w.family
	}
	return key, reach
}

func (c *capacity) pool(key poolKey, g *Group, shape *facts.Shape, reach *facts.Reach, needs diskNeeds) *pool {
	if known := c.pools[key]; known != nil {
		return known
	}
	nodes := reach.Narrow(g.cover).And(c.usableBy(shape))
	bytes := make([]byte, 0, 8*len(nodes))
	for _, word := range nodes {
		bytes = binary.LittleEndian.AppendUint64(bytes, word)
	}
	content := poolContent{string(bytes), key.needs, key.weighs, key.exclusive}
	if c.byContent[content] == nil {
		if c.rooms[key.weighs] == nil {
			c.rooms[key.weighs] = make([]int32, len(c.Nodes.All))
		}
		c.byContent[content] = &pool{
			nodes: nodes, within: g.domains, size: nodes.Count(), shape: shape, exclusive: key.exclusive, rooms: c.rooms[key.weighs],
			disks: c.diskSeats(needs), needs: key.needs,
		}
	}
	c.pools[key] = c.byContent[content]
	return c.pools[key]
}

// roomOn returns how many pods of the pool's shape fit on a node.
func (c *capacity) roomOn(p *pool, node int) int {
	if p.rooms[node] == 0 {
		p.rooms[node] = int32(min(max(c.room(c.Nodes.All[node].Name, p.shape), 0), 1<<30)) + 1
	}
	return int(p.rooms[node]) - 1
}

// seatsOn returns how many of the pool's members a node has room and disks for.
func (c *capacity) seatsOn(p *pool, node int) int {
	seats := unlimited
	if p.exclusive {
		seats = 1
	}
	if p.disks != nil {
		seats = min(seats, p.disks[node])
	}
	if seats == 0 {
		return 0
	}
	return min(seats, c.roomOn(p, node))
}

// search looks for free domains with seats until the pool has enough, and
// returns how many it has, up to that.
func (c *capacity) search(p *pool, enough int) int {
	for ; len(p.domains) < enough && p.next < len(c.domains.Values); p.next++ {
		domain := p.next
		if !p.within.Has(domain) || c.occupied.Has(domain) {
			continue
		}
		seats := c.seatsInFreeDomain(p, domain)
		if seats == 0 {
			continue
		}
		least := seats
		if len(p.least) > 0 {
			least = min(seats, p.least[len(p.least)-1])
		}
		p.domains, p.seats, p.least = append(p.domains, domain), append(p.seats, seats), append(p.least, least)
	}
	return min(len(p.domains), enough)
}

func (c *capacity) seatsInFreeDomain(p *pool, domain int) (seats int) {
	for _, node := range c.domains.Nodes[domain] {
		if seats > len(c.Members) {
			break
		}
		if p.nodes.Has(node) {
			seats += c.seatsOn(p, node)
		}
	}
	return seats
}
