package main

import (
	"context"
	"fmt"
	"slices"

	"bulkhead.dev/bulkhead/pkg/apis/v1alpha1"
)

// workload is one table of the report.
type workload struct {
	name, title string
	nodes       int
	// entrants has Bulkhead first.
	entrants []entrant
	targets  []target
	// measure runs the workload, and prints its table.
	measure func(*bench, context.Context, workload) error
	// upgrades holds the StatefulSets to upgrade. The workload then has no entrants.
	upgrades []upgradeCase
	// tenant makes the workload a row of the neighbour's table. It then has no entrants.
	tenant *tenant
}

// entrant is a scheduler, and the backlog that it drains.
type entrant struct {
	name    string
	profile profile
	backlog backlog
}

// target bounds one of Bulkhead's figures, as a multiple of another entrant's
// if it names one. It is a lower bound if atLeast is set.
type target struct {
	figure figure
	// of is the entrant that is bounded, if it is not ours.
	of, against     string
	atLeast, atMost float64
	// worst bounds the highest round, and not the median.
	worst bool
}

const (
	ours          = "Bulkhead"
	oursSmall     = "Bulkhead, a tenth of the set"
	fewerPolicies = "Bulkhead, a tenth of the policies"
	guarded       = "Bulkhead, with disruption and survive"
	peer          = "stock, default profile"
	peerTuned     = "stock, fewest nodes scored"
	peerAlike     = "stock, Bulkhead's profile settings"
)

// workloads come smallest first, because the cluster only grows.
func workloads(shrink int) []workload {
	scaled := func(n, least int) int { return max(n/shrink, least) }
	few, many := scaled(500, 9), scaled(5000, 9)
	fifty, hundred, thousand := scaled(50, 1), scaled(100, 1), scaled(1000, 9)
	costs := []target{
		{figure: writesPerPod, atMost: 1.3},
		{figure: peakMemory, against: peer, atMost: 1.3},
		{figure: podsPerSecond, of: guarded, against: ours, atLeast: 0.85},
	}
	onFew := []workload{{
		name: "small", measure: (*bench).compare, title: fmt.Sprintf("%d StatefulSets of 30", fifty), nodes: few,
		entrants: []entrant{
			{ours, bulkhead, backlog{constraint: zoneGroups, sets: fifty, replicas: 30}},
			{guarded, bulkhead, backlog{constraint: zoneGroups, sets: fifty, replicas: 30, editPolicy: guard}},
			{peer, stockDefault, backlog{constraint: zoneSpread, sets: fifty, replicas: 30}},
		},
		targets: append([]target{{figure: podsPerSecond, against: peer, atLeast: 1}}, costs...),
	}, {
		name: "limited", measure: (*bench).compare, title: fmt.Sprintf("%d StatefulSets of 30, at each scheduler's own rate limits", fifty), nodes: few,
		entrants: []entrant{
			{ours, bulkhead, backlog{constraint: zoneGroups, sets: fifty, replicas: 30, shippedLimits: true}},
			{peer, stockDefault, backlog{constraint: zoneSpread, sets: fifty, replicas: 30, shippedLimits: true}},
		},
		targets: []target{{figure: podsPerSecond, against: peer, atLeast: 1}},
	}, {
		name: "idle", measure: (*bench).watchIdle, title: fmt.Sprintf("Idle, %d policies of 3 Ready members, with a budget and a check", thousand), nodes: few,
		entrants: []entrant{{ours, bulkhead, backlog{constraint: zoneGroups, sets: thousand, replicas: 3, editPolicy: guardWithCheck}}},
	}, {
		name: "passes", measure: (*bench).measurePasses, nodes: few,
		title: fmt.Sprintf("A pass among %d guarded policies in one namespace, at the shipped rate limit", scaled(300, 2)),
		entrants: []entrant{
			{ours, bulkhead, backlog{constraint: zoneGroups, sets: scaled(300, 2), replicas: 2 * zoneCount, editPolicy: guard}},
			{fewerPolicies, bulkhead, backlog{constraint: zoneGroups, sets: scaled(30, 1), replicas: 2 * zoneCount, editPolicy: guard}},
		},
		targets: []target{
			{figure: cpuPerPass, against: fewerPolicies, atMost: 2},
			{figure: withdrawal, atMost: 0.5}, {figure: withdrawalWhileBusy, atMost: 0.5}, {figure: passesLeft, worst: true},
		},
	}}
	onMany := []workload{{
		name: "large", measure: (*bench).compare, title: fmt.Sprintf("%d StatefulSets of 30", hundred), nodes: many,
		entrants: []entrant{
			{ours, bulkhead, backlog{constraint: zoneGroups, sets: hundred, replicas: 30}},
			{guarded, bulkhead, backlog{constraint: zoneGroups, sets: hundred, replicas: 30, editPolicy: guard}},
			{peer, stockDefault, backlog{constraint: zoneSpread, sets: hundred, replicas: 30}},
			{peerTuned, stockFewestScored, backlog{constraint: zoneSpread, sets: hundred, replicas: 30}},
		},
		targets: append([]target{
			{figure: podsPerSecond, against: peer, atLeast: 2.5},
			{figure: podsPerSecond, against: peerTuned, atLeast: 1.8},
		}, costs...),
	}, {
		name: "aliased", measure: (*bench).compare, title: fmt.Sprintf("One StatefulSet of %d in three aliased groups, against host anti-affinity", thousand), nodes: many,
		entrants: []entrant{
			{ours, bulkhead, backlog{constraint: aliasedGroups, sets: 1, replicas: thousand}},
			{oursSmall, bulkhead, backlog{constraint: aliasedGroups, sets: 1, replicas: scaled(100, 3)}},
			{peer, stockDefault, backlog{constraint: hostAntiAffinity, sets: 1, replicas: thousand}},
		},
		targets: []target{
			{figure: podsPerSecond, against: peer, atLeast: 1},
			{figure: cpuPerPod, against: oursSmall, atMost: 1.5},
		},
	}, {
		name: "plain", measure: (*bench).compare, title: fmt.Sprintf("%d StatefulSets of 30 with no policy", hundred), nodes: many,
		entrants: []entrant{
			{ours, bulkhead, backlog{constraint: unconstrained, sets: hundred, replicas: 30}},
			{peerAlike, stockAlike, backlog{constraint: unconstrained, sets: hundred, replicas: 30}},
		},
		targets: []target{{figure: cpuPerPod, against: peerAlike, atMost: 1.1}},
	}}
	upgrade := []workload{{name: "upgrade", measure: (*bench).timeUpgrades, upgrades: slices.CompactFunc([]upgradeCase{
		{replicas: scaled(9, 6), atMost: 1},
		{replicas: scaled(30, 6), atMost: 0.33},
		{replicas: scaled(30, 6), watched: true, atMost: 0.75},
		{replicas: scaled(300, 6), watched: true, atMost: 0.1},
	}, func(a, b upgradeCase) bool { return a.replicas == b.replicas && a.watched == b.watched })}}
	roll := []workload{{
		name: "roll", measure: (*bench).measureRolls, title: fmt.Sprintf("Rolling a StatefulSet of %d, at the shipped rate limit", thousand),
		entrants: []entrant{{ours, bulkhead, backlog{replicas: thousand}}, {oursSmall, bulkhead, backlog{replicas: scaled(100, 6)}}},
		targets:  []target{{figure: cpuPerPod, against: oursSmall, atMost: 2}},
	}}
	return slices.Concat(upgrade, roll, onFew, growthWorkloads(few, scaled), tenantWorkloads(few, scaled), onMany)
}

// growthWorkloads make one thing ten times as large. Where the pods grow with it,
// linear means the same CPU a pod, with half as much again allowed. Where they
// do not, it means ten times the CPU a pod.
func growthWorkloads(nodes int, scaled func(n, least int) int) []workload {
	const (
		oneSet      = "Bulkhead, one set of as many"
		fewerSets   = "Bulkhead, a tenth of the sets"
		fewerGroups = "Bulkhead, a tenth of the groups"
		strict      = "Bulkhead, Strict"
	)
	hundred, thousand, policies, groups := scaled(100, 3), scaled(1000, 9), scaled(300, 2), scaled(v1alpha1.MaxGroups, 3)
	set := func(replicas int) backlog { return backlog{constraint: aliasedGroups, sets: 1, replicas: replicas} }
	smallPolicies := func(n int) backlog { return backlog{constraint: zoneGroups, sets: n, replicas: zoneCount} }
	bestEffort := manyGroups(groups, scaled(300, 6), v1alpha1.BalanceBestEffort)
	return []workload{{
		name: "growth-members", measure: (*bench).compare, title: fmt.Sprintf("One StatefulSet of %d in three aliased groups", thousand), nodes: nodes,
		entrants: []entrant{{ours, bulkhead, set(thousand)}, {oursSmall, bulkhead, set(hundred)}},
		targets:  []target{{figure: cpuPerPod, against: oursSmall, atMost: 1.5}},
	}, {
		name: "growth-sets", measure: (*bench).compare, title: fmt.Sprintf("%d one-pod StatefulSets in one policy", thousand), nodes: nodes,
		entrants: []entrant{
			{ours, bulkhead, onePodSets(thousand)},
			{oneSet, bulkhead, set(thousand)},
			{fewerSets, bulkhead, onePodSets(hundred)},
		},
		targets: []target{
			{figure: cpuPerPod, against: oneSet, atMost: 3},
			{figure: cpuPerPod, against: fewerSets, atMost: 1.5},
		},
	}, {
		name: "growth-groups", measure: (*bench).compare, nodes: nodes,
		title: fmt.Sprintf("%d aliased groups under BestEffort, with %d members, one a host", groups, bestEffort.replicas),
		entrants: []entrant{
			{ours, bulkhead, bestEffort},
			{strict, bulkhead, manyGroups(groups, bestEffort.replicas, v1alpha1.BalanceStrict)},
			{fewerGroups, bulkhead, manyGroups(max(groups/10, 1), bestEffort.replicas, v1alpha1.BalanceBestEffort)},
		},
		targets: []target{
			{figure: cpuPerPod, against: strict, atMost: 3},
			{figure: cpuPerPod, against: fewerGroups, atMost: 10},
		},
	}, {
		name: "growth-policies", measure: (*bench).compare, title: fmt.Sprintf("%d policies of 3 members", policies), nodes: nodes,
		entrants: []entrant{
			{ours, bulkhead, smallPolicies(policies)},
			{fewerPolicies, bulkhead, smallPolicies(max(policies/10, 1))},
		},
		targets: []target{{figure: cpuPerPod, against: fewerPolicies, atMost: 1.5}},
	}}
}

func onePodSets(n int) backlog {
	return backlog{constraint: aliasedGroups, sets: n, replicas: 1, onePolicy: true}
}

func manyGroups(groups, members int, balance v1alpha1.BalanceMode) backlog {
	return backlog{constraint: aliasedGroups, sets: 1, replicas: members, groups: groups, balance: balance, oneAHost: true}
}
