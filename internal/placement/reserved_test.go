package placement_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/types"
	"pgregory.net/rapid"

	"bulkhead.dev/bulkhead/internal/placement"
	"bulkhead.dev/bulkhead/pkg/apis/v1alpha1"
)

// answersOf lists all that a plan says of where members are and may go.
func (c *cluster) answersOf(plan *placement.Plan) string {
	var text strings.Builder
	fmt.Fprintln(&text, plan.Roster(), plan.SharedDomains(), plan.Uneven(), plan.OverCapacity())
	for _, listed := range plan.Members {
		m := plan.Member(listed.Name)
		fmt.Fprintln(&text, m.Name, m.Group, m.Node, m.Settled, m.Wait)
		if !m.Pending() || m.Node != "" {
			continue
		}
		options, wait := plan.Options(m, c.room)
		if fmt.Fprintln(&text, wait); wait != "" {
			continue
		}
		for _, node := range c.nodes {
			group, refusal := options.Check(node.Name)
			fmt.Fprintln(&text, " ", node.Name, group, refusal, options.Cost(node.Name))
		}
	}
	return text.String()
}

// drawBacklog gives a cluster waiting pods of two sets and a Deployment, some with disks.
func drawBacklog(t *rapid.T, c *cluster) (names []string) {
	if rapid.Bool().Draw(t, "best effort") {
		c.spec.Balance = v1alpha1.BalanceBestEffort
	}
	if rapid.Bool().Draw(t, "static disks") {
		c.staticDisks(rapid.SliceOfN(rapid.IntRange(0, 3), len(c.nodes), len(c.nodes)).Draw(t, "free disks")...)
	}
	for _, name := range []string{"db", "log"} {
		set := c.set(name, rapid.IntRange(0, 5).Draw(t, "replicas"))
		if rapid.Bool().Draw(t, "exclusive") {
			repel(set)
		}
		names = append(names, ordinals(name, int(*set.Spec.Replicas))...)
	}
	for _, name := range names {
		if kind := rapid.IntRange(0, 5).Draw(t, "disk"); kind > 3 {
			c.disk(name, rapid.SampledFrom(c.nodes).Draw(t, "host").Name[:kind-3])
		}
	}
	names = append(names, ordinals("web-v1", rapid.IntRange(0, 3).Draw(t, "web"))...)
	c.create(strings.Join(names, " "))
	return names
}

func TestAReservedPlanIsTheOneThatComputeWouldGive(t *testing.T) {
	derived := 0
	rapid.Check(t, func(t *rapid.T) {
		c := drawCluster(t, rapid.Bool().Draw(t, "weighted")).cluster
		if rapid.Bool().Draw(t, "discovered groups") {
			c.spec.Groups = nil
		}
		names := drawBacklog(t, c)
		c.reserved = map[types.UID]placement.Reservation{}
		c.plan()
		plan := c.plan()
		for _, name := range rapid.Permutation(names).Draw(t, "order") {
			nodes, options := c.feasible(name)
			if len(nodes) == 0 {
				continue
			}
			r := placement.Reservation{Node: rapid.SampledFrom(nodes).Draw(t, "node")}
			r.Group, _ = options.Check(r.Node)
			c.reserved[c.pod(name).UID] = r
			before, next, whole := c.answersOf(plan), plan.Reserved(name, r), c.plan()
			if after := c.answersOf(plan); after != before {
				t.Fatalf("reserving %s changed the old plan from\n%s\nto\n%s", name, before, after)
			}
			// A new deal may find a more even result, which the next whole plan then brings.
			if plan = next; next == nil || dealOf(next) != dealOf(whole) {
				plan = c.plan()
				continue
			}
			derived++
			if got, want := c.answersOf(next), c.answersOf(whole); got != want {
				t.Fatalf("after %s took %v, got\n%s\nwant\n%s", name, r, got, want)
			}
		}
	})
	if derived == 0 {
		t.Error("no reservation gave a plan")
	}
}

func TestAReservationInAnotherGroupNeedsANewDeal(t *testing.T) {
	c := newCluster("a1 b1")
	c.set("db", 2)
	c.create("db-0 db-1")
	plan := c.plan()
	if plan.Reserved("db-0", placement.Reservation{Group: "b", Node: "b1"}) != nil {
		t.Error("db-1 was left in the group that db-0 has taken")
	}
	next := plan.Reserved("db-0", placement.Reservation{Group: "a", Node: "a1"})
	if want := []seat{{"db-0", "a", "a1"}, {"db-1", "b", ""}}; !slices.Equal(seatsOf(next), want) {
		t.Errorf("got %v, want %v", seatsOf(next), want)
	}
}
