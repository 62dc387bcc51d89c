package placement_test

import (
	"slices"
	"strings"
)

// seat is a member as the oracle sees it. node is empty until it is seated.
type seat struct {
	name, group, node string
}

// oracle answers by trying every seating. It shares no logic with the package.
type oracle struct {
	*cluster
	// covers holds each group's nodes.
	covers map[string][]string
}

func (o *oracle) domain(node string) string {
	if o.spec.Isolation.TopologyKey == zoneKey {
		return node[:1]
	}
	return node
}

func (o *oracle) fits(seats []seat, s seat, node string) bool {
	set, _, _ := strings.Cut(s.name, "-")
	exclusive := o.setNamed(set).Spec.Template.Spec.Affinity != nil
	free, disks := o.defaultSeats, o.freeDisks[node]
	for _, other := range seats {
		if other.node == "" {
			continue
		}
		if other.group != s.group && o.domain(other.node) == o.domain(node) {
			return false
		}
		if other.node == node {
			if o.needsFreeDisk(other.name) {
				disks--
			}
			if free--; exclusive && strings.HasPrefix(other.name, set+"-") {
				return false
			}
		}
	}
	return free > 0 && o.mounts(s.name, node) && (disks > 0 || !o.needsFreeDisk(s.name)) && !o.node(node).Spec.Unschedulable
}

// completes reports whether every member without a node can be given one.
func (o *oracle) completes(seats []seat) bool {
	i := slices.IndexFunc(seats, func(s seat) bool { return s.node == "" })
	if i < 0 {
		return true
	}
	for _, node := range o.covers[seats[i].group] {
		if o.fits(seats, seats[i], node) && o.completes(seated(seats, i, node)) {
			return true
		}
	}
	return false
}

func seated(seats []seat, i int, node string) []seat {
	seats = slices.Clone(seats)
	seats[i].node = node
	return seats
}

// unmet returns the fewest needs that any assignment of the free nodes leaves
// unmet. Each need is a group's name.
func (o *oracle) unmet(needs, free []string) int {
	if len(needs) == 0 || len(free) == 0 {
		return len(needs)
	}
	fewest := o.unmet(needs, free[1:])
	for i, group := range needs {
		if slices.Index(needs, group) == i && slices.Contains(o.covers[group], free[0]) {
			fewest = min(fewest, o.unmet(slices.Delete(slices.Clone(needs), i, i+1), free[1:]))
		}
	}
	return fewest
}

// shortfall measures starvation under host isolation without volumes: the
// groups left without a first domain, and the needs left unmet.
func (o *oracle) shortfall(seats []seat) (firsts, needs int) {
	var free, first, all []string
	for _, node := range o.nodes {
		if !slices.ContainsFunc(seats, func(s seat) bool { return s.node == node.Name }) {
			free = append(free, node.Name)
		}
	}
	for group := range o.covers {
		members, held := 0, map[string]bool{}
		for _, s := range seats {
			if s.group == group {
				if members++; s.node != "" {
					held[s.node] = true
				}
			}
		}
		if len(held) == 0 {
			first = append(first, group)
		}
		for hosts := len(held); hosts == 0 || hosts*o.defaultSeats < members; hosts++ {
			all = append(all, group)
		}
	}
	return o.unmet(first, free), o.unmet(all, free)
}
