package health

import (
	"slices"
	"strings"

	"bulkhead.dev/bulkhead/internal/facts"
	"bulkhead.dev/bulkhead/internal/placement"
)

// judgedWith gives one name to the StatefulSets that are each pinned to a group, and
// so are the racks of one workload. Where a group has several, as for masters and data,
// each goes with those of the other groups whose names are most like its own.
func judgedWith(plan *placement.Plan) map[facts.Workload]facts.Workload {
	var racks [][]*facts.StatefulSet
	for _, set := range plan.StatefulSets {
		if set.Pin == "" {
			continue
		}
		best := -1
		for i, others := range racks {
			free := !slices.ContainsFunc(others, func(other *facts.StatefulSet) bool { return other.Pin == set.Pin })
			if free && (best < 0 || likeness(others[0].Name, set.Name) > likeness(racks[best][0].Name, set.Name)) {
				best = i
			}
		}
		if best < 0 {
			best, racks = len(racks), append(racks, nil)
		}
		racks[best] = append(racks[best], set)
	}
	names := map[facts.Workload]facts.Workload{}
	for _, sets := range racks {
		var all []string
		for _, set := range sets {
			all = append(all, set.Name)
		}
		for _, set := range sets {
			names[set.Workload] = facts.StatefulSetWorkload(strings.Join(all, "+"))
		}
	}
	return names
}

// likeness counts the bytes with which two names both begin or end.
func likeness(a, b string) int {
	shorter, head, tail := min(len(a), len(b)), 0, 0
	for head < shorter && a[head] == b[head] {
		head++
	}
	for head+tail < shorter && a[len(a)-1-tail] == b[len(b)-1-tail] {
		tail++
	}
	return head + tail
}
