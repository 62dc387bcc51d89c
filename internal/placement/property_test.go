package placement_test

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"bulkhead.dev/bulkhead/internal/placement"
	"bulkhead.dev/bulkhead/pkg/apis/v1alpha1"
)

// drawCluster draws nodes in up to three zones, and groups that cover every
// node, a zone, or some hosts.
func drawCluster(t *rapid.T, weighted bool) *oracle {
	var names []string
	for i := range rapid.IntRange(3, 6).Draw(t, "nodes") {
		names = append(names, fmt.Sprint(rapid.SampledFrom([]string{"a", "b", "c"}).Draw(t, "zone"), i))
	}
	o := &oracle{cluster: newCluster(strings.Join(names, " ")), covers: map[string][]string{}}
	o.defaultSeats = rapid.IntRange(1, 3).Draw(t, "seats")
	var groups []string
	var caps []int32
	for i := range rapid.IntRange(2, 3).Draw(t, "groups") {
		name, where, cover := fmt.Sprint("r", i), "", names
		switch rapid.IntRange(0, 3).Draw(t, "cover") {
		case 1:
			where = rapid.SampledFrom(names).Draw(t, "in the zone of")[:1]
			cover = slices.DeleteFunc(slices.Clone(names), func(node string) bool { return node[:1] != where })
		case 2, 3:
			cover = rapid.SliceOfNDistinct(rapid.SampledFrom(names), 1, 3, rapid.ID).Draw(t, "hosts")
			where = strings.Join(cover, ",")
		}
		groups, o.covers[name] = append(groups, name+"="+where), cover
		if weighted {
			caps = append(caps, rapid.Int32Range(1, 4).Draw(t, "numInstances"))
		}
	}
	o.groups(strings.Join(groups, " "), caps...)
	return o
}

func ordinals(set string, n int) []string {
	var names []string
	for i := range n {
		names = append(names, fmt.Sprint(set, "-", i))
	}
	return names
}

func seatsOf(plan *placement.Plan) []seat {
	var seats []seat
	for _, m := range plan.Members {
		if m.Group != "" {
			seats = append(seats, seat{m.Name, m.Group, m.Node})
		}
	}
	return seats
}

// Whatever the order of arrival, a set is dealt by the documented rule,
// which is even at every size.
func TestDealIgnoresArrivalOrder(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		c := drawCluster(t, rapid.Bool().Draw(t, "weighted"))
		c.spec.Isolation.Mode, c.defaultSeats = v1alpha1.IsolationNone, 100
		size := 0
		for range 2 {
			size += rapid.IntRange(1, 5).Draw(t, "growth")
			c.set("db", size)
			for _, name := range rapid.Permutation(ordinals("db", size)).Draw(t, "order") {
				if c.pod(name).Spec.NodeName == "" && rapid.Bool().Draw(t, "binds") {
					c.schedule(name)
				}
			}
		}
		var want []string
		counts := make([]float64, len(c.spec.Groups))
		for range size {
			best, lowest := -1, 0.0
			for i, g := range c.spec.Groups {
				load := counts[i] / float64(max(g.NumInstances, 1))
				if (g.NumInstances == 0 || load < 1) && (best < 0 || load < lowest) {
					best, lowest = i, load
				}
			}
			if want = append(want, "-"); best >= 0 {
				want[len(want)-1] = string(c.spec.Groups[best].Name)
				counts[best]++
			}
		}
		plan := c.plan()
		if got := dealOf(plan); got != strings.Join(want, " ") {
			t.Fatalf("dealt %q, want %q", got, want)
		}
		if findings := append(plan.Uneven(), plan.OverCapacity()...); len(findings) > 0 {
			t.Fatalf("findings: %q", findings)
		}
	})
}

// Check refuses exactly the placements that the oracle does.
func TestStarvationFollowsTheRule(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		o := drawCluster(t, rapid.Bool().Draw(t, "weighted"))
		var names []string
		for _, set := range []string{"db", "log"}[:rapid.IntRange(1, 2).Draw(t, "sets")] {
			names = append(names, ordinals(set, int(*o.set(set, rapid.IntRange(1, 5).Draw(t, "replicas")).Spec.Replicas))...)
		}
		for _, name := range rapid.Permutation(names).Draw(t, "order") {
			got, _ := o.feasible(name)
			seats := seatsOf(o.plan())
			i := slices.IndexFunc(seats, func(s seat) bool { return s.name == name })
			if i < 0 {
				continue
			}
			var want []string
			firsts, needs := o.shortfall(seats)
			for _, node := range o.covers[seats[i].group] {
				if !o.fits(seats, seats[i], node) {
					continue
				}
				if f, n := o.shortfall(seated(seats, i, node)); f <= firsts && n <= needs {
					want = append(want, node)
				}
			}
			slices.Sort(got)
			if slices.Sort(want); !slices.Equal(got, want) {
				t.Fatalf("with %v, %s may take %v, want %v", seats, name, got, want)
			}
			if len(got) > 0 {
				o.run(name, rapid.SampledFrom(got).Draw(t, "node"), seats[i].group)
			}
		}
	})
}

// If every member can be seated, then whichever allowed node one takes,
// the other groups still can be, and it is left a node that seats everyone.
func TestNoPlacementStarvesAnotherGroup(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		o := drawCluster(t, false)
		// Start from a full seating, so that one exists, and put the disks where it has the members.
		size := rapid.IntRange(len(o.covers), 6).Draw(t, "replicas")
		if set := o.set("db", size); rapid.Bool().Draw(t, "exclusive") {
			repel(set)
		}
		names := ordinals("db", size)
		placed := strings.Fields(o.schedule(strings.Join(rapid.Permutation(names).Draw(t, "first order"), " ")))
		if slices.Contains(placed, "-") {
			if o.pods = nil; o.completes(seatsOf(o.plan())) {
				t.Fatalf("placed on %v, though everyone fits", placed)
			}
			return
		}
		for _, s := range seatsOf(o.plan()) {
			if kind := rapid.IntRange(0, 2).Draw(t, "disk"); kind > 0 {
				o.disk(s.name, s.node[:kind])
			}
		}
		o.pods = nil

		for _, name := range rapid.Permutation(names).Draw(t, "order") {
			nodes, _ := o.feasible(name)
			seats := seatsOf(o.plan())
			i := slices.IndexFunc(seats, func(s seat) bool { return s.name == name })
			var harmless []string
			for _, node := range nodes {
				next := seated(seats, i, node)
				if o.completes(next) {
					harmless = append(harmless, node)
				} else if !o.completes(slices.DeleteFunc(next, func(s seat) bool { return s.group == seats[i].group && s.node == "" })) {
					t.Fatalf("with %v, %s may take %s, which starves another group", seats, name, node)
				}
			}
			if len(harmless) == 0 {
				t.Fatalf("with %v, %s may take only %v", seats, name, nodes)
			}
			o.run(name, rapid.SampledFrom(harmless).Draw(t, "node"), seats[i].group)
		}
	})
}

// life is a random history of one policy, checked at every step against the
// guarantees Place, Balance, Stay and Isolate.
type life struct {
	*oracle
	t *rapid.T
	// groupOf holds the group that each lasting member was first bound in.
	groupOf map[string]string
}

func TestGroupsHoldForLife(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		l := &life{oracle: drawCluster(t, rapid.Bool().Draw(t, "weighted")), t: t, groupOf: map[string]string{}}
		if rapid.Bool().Draw(t, "zone isolation") {
			l.spec.Isolation.TopologyKey = zoneKey
		}
		if rapid.Bool().Draw(t, "best effort") {
			l.spec.Balance = v1alpha1.BalanceBestEffort
		}
		l.set("db", 4)
		l.set("log", 2)
		for range 20 {
			l.step()
			l.check()
		}
	})
}

func (l *life) step() {
	t := l.t
	set := rapid.SampledFrom(l.sets).Draw(t, "set")
	name := rapid.SampledFrom(ordinals(set.Name, int(*set.Spec.Replicas))).Draw(t, "member")
	switch rapid.SampledFrom([]string{"bind", "bind", "delete", "bind", "scale", "lose disk", "cordon", "reorder", "reinstall", "bind"}).Draw(t, "event") {
	case "bind":
		l.bind(name)
	case "delete":
		l.delete(name)
	case "scale":
		size := rapid.IntRange(1, 5).Draw(t, "replicas")
		l.set(set.Name, size)
		l.delete(strings.Join(ordinals(set.Name, 5)[size:], " "))
	case "lose disk":
		l.delete(name)
		l.removeDisk(name)
	case "cordon":
		node := rapid.SampledFrom(l.nodes).Draw(t, "node")
		node.Spec.Unschedulable = !node.Spec.Unschedulable
	case "reorder":
		l.spec.Groups = rapid.Permutation(l.spec.Groups).Draw(t, "groups")
	case "reinstall":
		// Only pods and claims outlive the policy.
		l.roster = nil
		maps.DeleteFunc(l.groupOf, func(name, _ string) bool { return l.claim("data-"+name).Spec.VolumeName == "" })
	}
}

func (l *life) bind(name string) {
	if l.pod(name).Spec.NodeName != "" {
		return
	}
	nodes, options := l.feasible(name)
	if wait := l.plan().Member(name).Wait; wait != "" && l.groupOf[name] != "" {
		l.t.Fatalf("%s may not return: %s", name, wait)
	}
	if len(nodes) == 0 {
		if host := l.diskOf(name); len(host) > 1 && !l.node(host).Spec.Unschedulable && l.room(host, nil) > 0 {
			l.t.Fatalf("%s may not return to its disk on %s", name, host)
		}
		return
	}
	node := rapid.SampledFrom(nodes).Draw(l.t, "node")
	group, _ := options.Check(node)
	if !slices.Contains(l.covers[group], node) || l.node(node).Spec.Unschedulable {
		l.t.Fatalf("%s of %s may take %s", name, group, node)
	}
	if l.groupOf[name] == "" {
		l.checkRoom(options.Plan, name, group)
		l.groupOf[name] = group
	}
	if l.run(name, node, group); l.claim("data-"+name).Spec.VolumeName == "" {
		l.disk(name, node[:rapid.IntRange(0, 2).Draw(l.t, "disk")])
		l.annotate("data-"+name, name, group)
	}
}

func (l *life) checkRoom(plan *placement.Plan, name, group string) {
	members := 0
	for other, g := range l.groupOf {
		if m := plan.Member(other); g == group && m.Wanted {
			members++
		}
	}
	for _, g := range l.spec.Groups {
		if string(g.Name) == group && g.NumInstances > 0 && members >= int(g.NumInstances) {
			l.t.Fatalf("%s joins %s, which is full", name, group)
		}
	}
}

func (l *life) check() {
	plan := l.plan()
	owners := map[string]string{}
	for _, name := range slices.Sorted(maps.Keys(l.groupOf)) {
		m, group := plan.Member(name), l.groupOf[name]
		if m == nil || m.Group != group || !m.Settled {
			l.t.Fatalf("%s was bound in %s, and is now %+v", name, group, m)
		}
		where := m.Node
		if disk := l.diskOf(name); where == "" && (len(disk) > 1 || l.spec.Isolation.TopologyKey == zoneKey) {
			where = disk
		}
		if where == "" {
			continue
		}
		if owner, held := owners[l.domain(where)]; held && owner != group {
			l.t.Fatalf("%s and %s share %s", owner, group, l.domain(where))
		}
		owners[l.domain(where)] = group
	}
	if shared := plan.SharedDomains(); len(shared) > 0 {
		l.t.Fatalf("SharedDomains = %q", shared)
	}

	// A plan that changed its own result would write the roster for ever.
	slices.Reverse(l.pods)
	slices.Reverse(l.claims)
	if again := l.plan(); !slices.Equal(again.Roster(), plan.Roster()) {
		l.t.Fatalf("the roster went from %v to %v with no change", plan.Roster(), again.Roster())
	}
}
