package placement_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"bulkhead.dev/bulkhead/pkg/apis/v1alpha1"
)

func (c *cluster) priorities(priorities ...int32) {
	for i, priority := range priorities {
		c.spec.Groups[i].Priority = priority
	}
}

func (c *cluster) surviveZone() { c.spec.Survive = &v1alpha1.Survive{TopologyKey: zoneKey} }

func TestPriorities(t *testing.T) {
	runScenarios(t, askDeal, []scenario{
		{name: "the highest fills first", build: func(c *cluster) { c.groups("x y", 9, 2); c.priorities(0, 1); c.set("db", 4) }, want: "y y x x"},
		{name: "a negative one is last", build: func(c *cluster) { c.groups("x y z"); c.priorities(-1); c.set("db", 3) }, want: "y z y"},
		{name: "an edit deals the unsettled again", want: "x y y", build: func(c *cluster) {
			c.groups("x y")
			c.set("db", 3)
			c.schedule("db-0")
			c.priorities(0, 1)
		}},
		{name: "a disk chooses among the groups in its reach", want: "y", build: func(c *cluster) {
			c.groups("x=a y=a z=b")
			c.priorities(0, 1, 2)
			c.set("db", 1)
			c.disk("db-0", "a")
		}},
	})
	full := func(balance v1alpha1.BalanceMode) func(*cluster) {
		return func(c *cluster) {
			c.groups("x=a y=b z=c")
			c.priorities(0, 1, 2)
			c.spec.Balance, c.defaultSeats = balance, 2
			c.set("db", 5)
		}
	}
	runScenarios(t, func(c *cluster) string { return c.schedule("db-0 db-1 db-2 db-3 db-4") }, []scenario{
		{name: "BestEffort overflows a step at a time", build: full(v1alpha1.BalanceBestEffort), want: "c1 c1 b1 b1 a1"},
		{name: "Strict waits", build: full(v1alpha1.BalanceStrict), want: "c1 c1 - - -"},
	})
	runScenarios(t, func(c *cluster) string { return fmt.Sprint(c.plan().Uneven()) }, []scenario{
		{name: "an empty lower group is even", build: func(c *cluster) { c.groups("x y"); c.priorities(1); c.set("db", 4) }, want: "[]"},
		{name: "a member below a group with room is not", want: "[StatefulSet/db has x: 1, y: 1]", build: func(c *cluster) {
			c.groups("x y")
			c.priorities(1)
			c.set("db", 2)
			c.settle("db-1", "y")
		}},
	})
}

func TestSurviveBreaksTies(t *testing.T) {
	racks := func(build func(*cluster)) func(*cluster) {
		return func(c *cluster) {
			c.groups("r1=a r2=a r3=b r4=b r5=c r6=c")
			c.set("db", 3)
			build(c)
		}
	}
	runScenarios(t, askDeal, []scenario{
		{name: "without it, policy order", build: racks(func(*cluster) {}), want: "r1 r2 r3"},
		{name: "with it, a zone each", build: racks((*cluster).surviveZone), want: "r1 r3 r5"},
		{name: "also if it is set after a deal", build: racks(func(c *cluster) { c.plan(); c.surviveZone() }), want: "r1 r3 r5"},
		{name: "settled members count", build: racks(func(c *cluster) { c.surviveZone(); c.settle("db-2", "r2") }), want: "r3 r5 r2"},
		{name: "so does a zone with no node yet", build: racks(func(c *cluster) { c.surviveZone(); c.removeZone("a") }), want: "r1 r3 r5"},
		{name: "before other workloads do", want: "r1 r3 r5 r2 r4 r6", build: racks(func(c *cluster) { c.surviveZone(); c.set("log", 3) })},
		{name: "discovered racks", nodes: "a1 a2 b1 b2", want: "a1 b1 a2", build: func(c *cluster) {
			c.spec.GroupBy = hostKey
			c.surviveZone()
			c.set("db", 3)
		}},
		{name: "groups that span zones share none", want: "x y z", build: func(c *cluster) {
			c.groups("x y z=c")
			c.surviveZone()
			c.set("db", 3)
		}},
	})
}

func TestMinGroups(t *testing.T) {
	four := func(build func(*cluster)) func(*cluster) {
		return func(c *cluster) {
			c.spec.MinGroups = 4
			c.set("db", 2)
			build(c)
		}
	}
	runScenarios(t, askDeal, []scenario{
		{name: "too few", build: four(func(*cluster) {}), want: "- -"},
		{name: "enough", build: four(func(c *cluster) { c.addNodes("d1") }), want: "a b"},
		{name: "an unsettled deal is taken back", build: four(func(c *cluster) { c.addNodes("d1"); c.plan(); c.removeZone("d") }), want: "- -"},
		{name: "a zone that has members counts", build: four(func(c *cluster) { c.settle("db-0", "z") }), want: "z a"},
		{name: "a record or a disk is enough", build: four(func(c *cluster) { c.settle("db-0", "b"); c.disk("db-1", "c") }), want: "b c"},
		{name: "a guest does not wait", build: four(func(c *cluster) { c.pod("p") }), want: "a - -"},
	})
	runScenarios(t, askAllowed("db-1"), []scenario{
		{name: "the reason", build: four(func(*cluster) {}), want: "~minGroups is 4, and " + zoneKey + " gives only 3 among the nodes that the pod may use: a, b, c"},
	})
}

// With priorities and survive, the deal follows the documented rule at every size.
func TestDealFollowsPrioritiesAndSites(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		c := newCluster("a1 b1 c1")
		c.spec.Isolation.Mode = v1alpha1.IsolationNone
		c.surviveZone()
		for i := range rapid.IntRange(2, 6).Draw(t, "groups") {
			c.spec.Groups = append(c.spec.Groups, v1alpha1.Group{
				Name: v1alpha1.Name(fmt.Sprint("r", i)), Zones: []v1alpha1.Name{rapid.SampledFrom([]v1alpha1.Name{"a", "b", "c"}).Draw(t, "zone")},
				NumInstances: rapid.Int32Range(1, 3).Draw(t, "cap"), Priority: rapid.Int32Range(-1, 1).Draw(t, "priority"),
			})
		}
		size := rapid.IntRange(1, 12).Draw(t, "replicas")
		c.set("db", size)
		for _, name := range rapid.Permutation(ordinals("db", size)).Draw(t, "order") {
			if rapid.Bool().Draw(t, "binds") {
				c.schedule(name)
			}
		}
		inGroup, inZone := map[v1alpha1.Name]float64{}, map[v1alpha1.Name]float64{}
		rank := func(g v1alpha1.Group) []float64 {
			return []float64{float64(-g.Priority), inGroup[g.Name] / float64(g.NumInstances), inZone[g.Zones[0]]}
		}
		want := slices.Repeat([]string{"-"}, size)
		for i := range want {
			open := slices.DeleteFunc(slices.Clone(c.spec.Groups), func(g v1alpha1.Group) bool { return rank(g)[1] >= 1 })
			if len(open) > 0 {
				g := slices.MinFunc(open, func(a, b v1alpha1.Group) int { return slices.Compare(rank(a), rank(b)) })
				want[i] = string(g.Name)
				inGroup[g.Name]++
				inZone[g.Zones[0]]++
			}
		}
		plan := c.plan()
		if got := dealOf(plan); got != strings.Join(want, " ") || len(plan.Uneven()) > 0 {
			t.Fatalf("dealt %q, want %q; uneven: %q", got, want, plan.Uneven())
		}
	})
}
