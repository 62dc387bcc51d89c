package placement_test

import (
	"fmt"
	"math/rand/v2"
	"testing"

	"bulkhead.dev/bulkhead/pkg/placement"
)

// halfPlaced is a set whose pods all exist and half of which run, as in the
// middle of a backlog. It returns the next pod to place.
func halfPlaced(layout string, nodes, members int) (c *cluster, next string) {
	c = newCluster("")
	for i := range nodes {
		c.addNodes(fmt.Sprintf("%c%04d", 'a'+i%3, i))
	}
	set, groups := c.set("db", members), []string{"a", "b", "c"}
	switch layout {
	case "zones":
		c.spec.Isolation.TopologyKey = zoneKey
	case "exclusive":
		repel(set)
		fallthrough
	default:
		c.groups("a b c")
	}
	for i := range members {
		name := fmt.Sprint("db-", i)
		if c.pod(name); i < members/2 {
			c.run(name, c.nodes[i%nodes].Name, groups[i%3])
			c.disk(name, groups[i%3])
		}
	}
	// The index hands pods over in map order.
	rand.New(rand.NewPCG(1, 2)).Shuffle(members, func(i, j int) { c.pods[i], c.pods[j] = c.pods[j], c.pods[i] })
	c.plan()
	return c, fmt.Sprint("db-", members/2)
}

// eachSize covers zone groups, three aliased groups, and those with pods that repel each other.
func eachSize(b *testing.B, run func(b *testing.B, c *cluster, next string)) {
	for _, layout := range []string{"zones", "aliased", "exclusive"} {
		for _, size := range []struct{ nodes, members int }{{500, 30}, {5000, 100}, {5000, 1000}, {1000, 1000}} {
			b.Run(fmt.Sprintf("%s/nodes=%d/members=%d", layout, size.nodes, size.members), func(b *testing.B) {
				c, next := halfPlaced(layout, size.nodes, size.members)
				b.ReportAllocs()
				run(b, c, next)
			})
		}
	}
}

func BenchmarkCompute(b *testing.B) {
	eachSize(b, func(b *testing.B, c *cluster, _ string) {
		in := c.input()
		for b.Loop() {
			if roster := placement.Compute(in).Roster(); len(roster) != len(c.pods) {
				b.Fatalf("the roster has %d entries", len(roster))
			}
		}
	})
}

// BenchmarkOptions is one scheduling cycle, which filters and scores a tenth of the nodes.
func BenchmarkOptions(b *testing.B) {
	eachSize(b, func(b *testing.B, c *cluster, next string) {
		plan := c.plan()
		seats := map[string]int{}
		for _, node := range c.nodes {
			seats[node.Name] = c.room(node.Name, nil)
		}
		room := func(node string, _ *placement.Shape) int { return seats[node] }
		for b.Loop() {
			options, wait := plan.Options(plan.Member(next), room)
			if wait != "" {
				b.Fatal(wait)
			}
			for i := 0; i < len(c.nodes); i += 10 {
				if _, refusal := options.Check(c.nodes[i].Name); refusal == "" {
					options.Cost(c.nodes[i].Name)
				}
			}
		}
	})
}

// BenchmarkNewLayout is the price of a change to a node.
func BenchmarkNewLayout(b *testing.B) {
	for _, nodes := range []int{500, 5000} {
		b.Run(fmt.Sprint("nodes=", nodes), func(b *testing.B) {
			c, _ := halfPlaced("aliased", nodes, 0)
			c.groups("r1=a r2=b r3=c")
			b.ReportAllocs()
			for b.Loop() {
				if !c.layout().Covers("r1", "a0000") {
					b.Fatal("the group does not cover its zone")
				}
			}
		})
	}
}
