package main

import "fmt"

// workload is one table of the report.
type workload struct {
	name, title string
	nodes       int
	// entrants has Bulkhead first.
	entrants []entrant
	targets  []target
	// idle measures what happens after the drain, and not the drain.
	idle bool
}

// entrant is a scheduler, and the backlog that it drains.
type entrant struct {
	name    string
	profile profile
	backlog backlog
}

// target bounds one of Bulkhead's figures, as a multiple of another entrant's
// if it names one.
type target struct {
	figure          figure
	against         string
	atLeast, atMost float64
}

const (
	ours      = "Bulkhead"
	oursSmall = "Bulkhead, a tenth of the set"
	peer      = "stock, default profile"
	peerTuned = "stock, fewest nodes scored"
	peerAlike = "stock, Bulkhead's profile settings"
)

// workloads come smallest first, because the cluster only grows.
func workloads(shrink int) []workload {
	scaled := func(n, least int) int { return max(n/shrink, least) }
	few, many := scaled(500, 9), scaled(5000, 9)
	fifty, hundred, thousand := scaled(50, 1), scaled(100, 1), scaled(1000, 9)
	return []workload{{
		name: "small", title: fmt.Sprintf("%d StatefulSets of 30", fifty), nodes: few,
		entrants: []entrant{
			{ours, bulkhead, backlog{zoneGroups, fifty, 30}},
			{peer, stockDefault, backlog{zoneSpread, fifty, 30}},
		},
		targets: []target{{figure: podsPerSecond, against: peer, atLeast: 1.2}},
	}, {
		name: "idle", title: fmt.Sprintf("Idle, %d policies of 3 Ready members", thousand), nodes: few, idle: true,
		entrants: []entrant{{ours, bulkhead, backlog{zoneGroups, thousand, 3}}},
	}, {
		name: "large", title: fmt.Sprintf("%d StatefulSets of 30", hundred), nodes: many,
		entrants: []entrant{
			{ours, bulkhead, backlog{zoneGroups, hundred, 30}},
			{peer, stockDefault, backlog{zoneSpread, hundred, 30}},
			{peerTuned, stockFewestScored, backlog{zoneSpread, hundred, 30}},
		},
		targets: []target{
			{figure: podsPerSecond, against: peer, atLeast: 2.5},
			{figure: podsPerSecond, against: peerTuned, atLeast: 1.5},
			{figure: writesPerPod, atMost: 1.5},
			{figure: peakMemory, against: peer, atMost: 1.3},
		},
	}, {
		name: "aliased", title: fmt.Sprintf("One StatefulSet of %d in three aliased groups, against host anti-affinity", thousand), nodes: many,
		entrants: []entrant{
			{ours, bulkhead, backlog{aliasedGroups, 1, thousand}},
			{oursSmall, bulkhead, backlog{aliasedGroups, 1, scaled(100, 3)}},
			{peer, stockDefault, backlog{hostAntiAffinity, 1, thousand}},
		},
		targets: []target{
			{figure: podsPerSecond, against: peer, atLeast: 1},
			{figure: cpuPerPod, against: oursSmall, atMost: 2},
		},
	}, {
		name: "plain", title: fmt.Sprintf("%d StatefulSets of 30 with no policy", hundred), nodes: many,
		entrants: []entrant{
			{ours, bulkhead, backlog{unconstrained, hundred, 30}},
			{peerAlike, stockAlike, backlog{unconstrained, hundred, 30}},
		},
		targets: []target{{figure: cpuPerPod, against: peerAlike, atMost: 1.1}},
	}}
}
