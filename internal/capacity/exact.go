package capacity

import (
	"cmp"
	"slices"

	"bulkhead.dev/bulkhead/internal/bitset"
)

const (
	// seatingSteps bounds the search of one starvation check, and seatingDemands its width.
	seatingSteps   = 1 << 15
	seatingDemands = 16
)

// seatingSearch tries every way to share free domains among demands. A matching
// takes domains as equal, which is wrong where hosts differ in room or in disks.
type seatingSearch struct {
	kinds []*domainKind
	// unseated counts each demand's members that have no seat yet.
	unseated []int
	steps    int
}

// domainKind is the free domains that have the same seats for every demand.
type domainKind struct {
	seats   [seatingDemands]int
	most    int
	domains []int
	left    int
}

// unseatingDomains returns exactly the domains after whose taking some member
// could not be seated. ok is false if the matching must decide instead: because
// the domains are alike, not everyone can be seated, or the search is too large.
func (s *starvationCheck) unseatingDomains() (refused bitset.Set, ok bool) {
	var demands []*Demand
	for _, d := range s.demands {
		if len(d.lenders) > 0 {
			return nil, false
		}
		if d.scarce() {
			demands = append(demands, d)
		}
	}
	if len(demands) > seatingDemands || !slices.ContainsFunc(demands, (*Demand).uneven) {
		return nil, false
	}
	search := newSeatingSearch(demands)
	if !search.completes(0, 0) {
		return nil, false
	}
	refused, own := bitset.New(len(s.in.Domains.Values)), slices.Index(demands, s.own)
	for _, kind := range search.kinds {
		search.take(kind, own, 1)
		if !search.completes(0, 0) {
			for _, domain := range kind.domains {
				refused.Add(domain)
			}
		}
		search.take(kind, own, -1)
	}
	return refused, search.steps >= 0
}

func newSeatingSearch(demands []*Demand) *seatingSearch {
	search := &seatingSearch{steps: seatingSteps}
	var domains []int
	seats := map[int]*[seatingDemands]int{}
	for at, d := range demands {
		search.unseated = append(search.unseated, d.Count)
		for i, domain := range d.usable {
			if seats[domain] == nil {
				domains, seats[domain] = append(domains, domain), new([seatingDemands]int)
			}
			seats[domain][at] = d.seats(i)
		}
	}
	kinds := map[[seatingDemands]int]*domainKind{}
	for _, domain := range domains {
		kind := kinds[*seats[domain]]
		if kind == nil {
			kind = &domainKind{seats: *seats[domain], most: slices.Max(seats[domain][:])}
			kinds[kind.seats], search.kinds = kind, append(search.kinds, kind)
		}
		kind.domains = append(kind.domains, domain)
		kind.left++
	}
	slices.SortStableFunc(search.kinds, func(a, b *domainKind) int { return cmp.Compare(b.most, a.most) })
	return search
}

// take gives n domains of a kind to a demand, or to none if that is -1.
func (x *seatingSearch) take(kind *domainKind, demand, n int) {
	kind.left -= n
	if demand >= 0 {
		x.unseated[demand] -= n * kind.seats[demand]
	}
}

// completes reports whether the demands from one on can all be seated. That one
// takes no kind before first, so that no set of domains is tried twice.
func (x *seatingSearch) completes(demand, first int) bool {
	for ; demand < len(x.unseated) && x.unseated[demand] <= 0; demand++ {
		first = 0
	}
	if demand == len(x.unseated) {
		return true
	}
	x.steps -= len(x.kinds)
	if x.steps < 0 || x.tooFewSeats() {
		return false
	}
	for i := first; i < len(x.kinds); i++ {
		kind := x.kinds[i]
		if kind.left == 0 || kind.seats[demand] == 0 {
			continue
		}
		x.take(kind, demand, 1)
		complete := x.completes(demand, i)
		x.take(kind, demand, -1)
		if complete {
			return true
		}
	}
	return false
}

func (x *seatingSearch) tooFewSeats() bool {
	spare := 0
	for _, kind := range x.kinds {
		spare += kind.left * kind.most
	}
	for _, members := range x.unseated {
		spare -= max(members, 0)
	}
	return spare < 0
}
