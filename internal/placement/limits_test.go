package placement_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"bulkhead.dev/bulkhead/internal/facts"
	"bulkhead.dev/bulkhead/pkg/apis/v1alpha1"
)

func TestTheLimitIsFreedAtOnce(t *testing.T) {
	for name, settled := range map[string]bool{"by ordinals that never ran": false, "by members that left nothing": true} {
		t.Run(name, func(t *testing.T) {
			c := newCluster("a1")
			c.set("big", 3000)
			c.set("db", 1)
			expect(t, "before", c.allowed("db-0"), "~limit of 1000")
			for i := range c.roster {
				c.roster[i].Settled = settled
			}
			c.set("big", 1)
			expect(t, "after", c.allowed("db-0"), "a1")
		})
	}
}

func TestAnOverfullRosterKeepsTheRealMembers(t *testing.T) {
	c := newCluster("a1 b1")
	for i := range 2000 {
		c.settle(fmt.Sprint("a-", i), "a")
	}
	c.set("db", 2)
	c.run("db-0", "a1", "a")
	c.settle("db-1", "b")
	c.settle("db-7", "b")
	c.claim("data-db-7")
	c.set("new", 1)
	roster := c.plan().Roster()
	if len(roster) != v1alpha1.MaxLastingMembers {
		t.Errorf("the roster has %d entries", len(roster))
	}
	var kept []string
	for _, entry := range roster {
		if !strings.HasPrefix(entry.Name, "a-") {
			kept = append(kept, entry.Name+"="+entry.Group)
		}
	}
	expect(t, "the real members", strings.Join(kept, " "), "db-0=a db-1=b db-7=b new-0=a")
	if !slices.Equal(c.plan().Roster(), roster) {
		t.Error("the next plan changed the roster again")
	}
}

func TestHugeSetsAreBoundedByTheLimit(t *testing.T) {
	c := hugeSets()
	first, second := c.plan(), c.plan()
	if !slices.Equal(first.Roster(), second.Roster()) || len(first.Roster()) != v1alpha1.MaxLastingMembers {
		t.Errorf("the rosters differ, or are not full: %d and %d entries", len(first.Roster()), len(second.Roster()))
	}
	if len(second.Members) > 2*v1alpha1.MaxLastingMembers {
		t.Errorf("the plan has %d members", len(second.Members))
	}
	if allocations := testing.AllocsPerRun(1, func() { facts.StatefulSetOf(c.sets[0]) }); allocations > 100 {
		t.Errorf("the facts of one set take %v allocations", allocations)
	}
}

func hugeSets() *cluster {
	c := newCluster("a1 b1 c1")
	for i := range 200 {
		c.set(fmt.Sprint("s", i), 1000000)
	}
	return c
}

// The scheduler's snapshot is the costly part of the starvation check.
func TestRoomIsAskedOnceANode(t *testing.T) {
	for name, c := range map[string]*cluster{"many groups": manyGroups(64, 300, 300), "many workloads": manySets(300, 1)} {
		c.spec.Balance = v1alpha1.BalanceBestEffort
		plan, asked := c.plan(), map[string]int{}
		_, wait := plan.Options(nextToPlace(plan), func(node string, _ *facts.Shape) int {
			if asked[node]++; asked[node] == 2 {
				t.Errorf("with %s, %s was asked twice", name, node)
			}
			return 1
		})
		if wait != "" || len(asked) == 0 {
			t.Errorf("with %s, %d nodes were asked, and the member waits for %q", name, len(asked), wait)
		}
	}
}

func TestANodeNameTooLongForALabelIsNoGroup(t *testing.T) {
	c := newCluster("a1 " + strings.Repeat("a", 64))
	c.spec.GroupBy, c.nodes[1].Labels = hostKey, nil
	c.set("db", 2)
	expect(t, "the deal", askDeal(c), "a1 a1")
}
