package placement_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"bulkhead.dev/bulkhead/internal/facts"
	"bulkhead.dev/bulkhead/internal/placement"
	"bulkhead.dev/bulkhead/pkg/apis/v1alpha1"
)

// halfPlaced is a set whose pods all exist and half of which run, as in the
// middle of a backlog. It returns the next pod to place.
func halfPlaced(layout string, nodes, members int) (c *cluster, next string) {
	c = newCluster("")
	addHosts(c, nodes)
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
		room := func(node string, _ *facts.Shape) int { return seats[node] }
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

func addHosts(c *cluster, hosts int) {
	for i := range hosts {
		c.addNodes(fmt.Sprintf("%c%04d", 'a'+i%3, i))
	}
}

// runHalf creates every pod, and binds every other one to a host of its own while hosts last.
func runHalf(c *cluster) *cluster {
	for i, m := range c.plan().Members {
		if c.pod(m.Name); i%2 == 0 && i/2 < len(c.nodes)/2 {
			c.run(m.Name, c.nodes[i/2].Name, m.Group)
		}
	}
	c.plan()
	return c
}

func manySets(sets, replicas int) *cluster {
	c := newCluster("")
	addHosts(c, 1000)
	c.groups("a b c")
	for i := range sets {
		repel(c.set(fmt.Sprint("s", i), replicas))
	}
	return runHalf(c)
}

// manyGroups has aliased groups, and members that need a host each.
func manyGroups(groups, members, hosts int) *cluster {
	c := newCluster("")
	addHosts(c, hosts)
	c.groups(strings.Join(ordinals("r", groups), " "))
	repel(c.set("db", members))
	return runHalf(c)
}

func nextToPlace(plan *placement.Plan) *placement.Member {
	return plan.Members[slices.IndexFunc(plan.Members, (*placement.Member).Pending)]
}

// benchmarkPod is what placement costs for each pod that is placed.
func benchmarkPod(b *testing.B, c *cluster) {
	in := c.input()
	b.ReportAllocs()
	for b.Loop() {
		plan := placement.Compute(in)
		plan.Roster()
		options, wait := plan.Options(nextToPlace(plan), func(string, *facts.Shape) int { return 1 })
		if wait != "" {
			continue
		}
		for _, node := range c.nodes[:100] {
			if _, refusal := options.Check(node.Name); refusal == "" {
				options.Cost(node.Name)
			}
		}
	}
}

func BenchmarkWorkloads(b *testing.B) {
	for _, size := range [][2]int{{1, 100}, {100, 1}, {1, 1000}, {500, 2}, {1000, 1}} {
		name, c := fmt.Sprintf("sets=%d/replicas=%d", size[0], size[1]), manySets(size[0], size[1])
		b.Run(name+"/pod", func(b *testing.B) { benchmarkPod(b, c) })
		b.Run(name+"/findings", func(b *testing.B) {
			plan := c.plan()
			for b.Loop() {
				plan.Uneven()
				plan.OverCapacity()
			}
		})
	}
}

func BenchmarkGroups(b *testing.B) {
	for _, size := range [][2]int{{6, 300}, {64, 300}, {64, 100}} {
		for _, balance := range []v1alpha1.BalanceMode{v1alpha1.BalanceStrict, v1alpha1.BalanceBestEffort} {
			b.Run(fmt.Sprintf("groups=%d/hosts=%d/%s", size[0], size[1], balance), func(b *testing.B) {
				c := manyGroups(size[0], 300, size[1])
				c.spec.Balance = balance
				benchmarkPod(b, c)
			})
		}
	}
}

func BenchmarkHugeSets(b *testing.B) {
	c := hugeSets()
	c.plan()
	b.ReportAllocs()
	for b.Loop() {
		placement.Compute(c.input())
	}
}

func BenchmarkNewLayoutOfHostnames(b *testing.B) {
	c := newCluster("")
	addHosts(c, 5000)
	for i := range v1alpha1.MaxGroups {
		g := v1alpha1.Group{Name: v1alpha1.Name(fmt.Sprint("r", i))}
		for _, node := range c.nodes[i*50:][:1000] {
			g.Hostnames = append(g.Hostnames, v1alpha1.Name(node.Name))
		}
		c.spec.Groups = append(c.spec.Groups, g)
	}
	b.ReportAllocs()
	for b.Loop() {
		c.layout()
	}
}

// BenchmarkAllowsMoreThan is the price of asking whether a change helps one waiting pod.
func BenchmarkAllowsMoreThan(b *testing.B) {
	c, next := halfPlaced("aliased", 5000, 1000)
	old, _ := c.options(next)
	c.addNodes("a")
	plan := c.plan()
	b.ReportAllocs()
	for b.Loop() {
		if now, _ := plan.Options(plan.Member(next), nil); now.AllowsMoreThan(old) {
			b.Fatal("a new node counts")
		}
	}
}

// BenchmarkKeptRoom places a new member while every other is away from its local disk.
func BenchmarkKeptRoom(b *testing.B) {
	for _, away := range []int{100, 999} {
		b.Run(fmt.Sprint("away=", away), func(b *testing.B) {
			c := newCluster("")
			addHosts(c, 1000)
			c.set("db", away+1)
			for i, name := range ordinals("db", away) {
				c.disk(name, c.nodes[i].Name)
			}
			c.pod(fmt.Sprint("db-", away))
			benchmarkPod(b, c)
		})
	}
}

// BenchmarkStaticDisks places a member among hosts that differ in free volumes.
func BenchmarkStaticDisks(b *testing.B) {
	for _, hosts := range []int{30, 300} {
		b.Run(fmt.Sprint("hosts=", hosts), func(b *testing.B) {
			c := newCluster("")
			addHosts(c, hosts)
			c.groups("a b c")
			c.staticDisks(slices.Repeat([]int{1, 2, 3}, hosts/3)...)
			c.set("db", 2*hosts)
			c.pod("db-0")
			in := c.input()
			for b.Loop() {
				plan := placement.Compute(in)
				if _, wait := plan.Options(plan.Member("db-0"), c.room); wait != "" {
					b.Fatal(wait)
				}
			}
		})
	}
}
