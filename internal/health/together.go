package health

import (
	"slices"
	"strings"

	"bulkhead.dev/bulkhead/internal/facts"
	"bulkhead.dev/bulkhead/internal/placement"
)

// judgedWith gives one name to the StatefulSets that are each pinned to a group, and are the racks of one workload.
func judgedWith(plan *placement.Plan) map[facts.Workload]facts.Workload {
	racks := map[string][]string{}
	for _, set := range plan.StatefulSets {
		if set.Pin != "" {
			role := withoutRack(set.Name, set.Pin)
			racks[role] = append(racks[role], set.Name)
		}
	}
	names := map[facts.Workload]facts.Workload{}
	for _, sets := range racks {
		for _, set := range sets {
			names[facts.StatefulSetWorkload(set)] = facts.StatefulSetWorkload(strings.Join(sets, "+"))
		}
	}
	return names
}

// withoutRack takes out of a set's name its group's, or the end of that, or else a last letter or number.
// What is left tells masters from data, which must each survive.
func withoutRack(name, group string) string {
	words := strings.Split(name, "-")
	for rack := strings.Split(strings.ToLower(group), "-"); len(rack) > 0; rack = rack[1:] {
		for at := len(words) - len(rack); at >= 0; at-- {
			if slices.Equal(words[at:at+len(rack)], rack) {
				return strings.Join(slices.Delete(words, at, at+len(rack)), "-")
			}
		}
	}
	last := words[len(words)-1]
	if digit := strings.IndexAny(last, "0123456789"); digit >= 0 {
		last = last[:digit]
	} else if len(last) == 1 {
		last = ""
	}
	return strings.TrimSuffix(strings.Join(append(words[:len(words)-1], last), "-"), "-")
}
