package index

import (
	"maps"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"bulkhead.dev/bulkhead/internal/facts"
	"bulkhead.dev/bulkhead/internal/placement"
	"bulkhead.dev/bulkhead/pkg/apis/v1alpha1"
)

// gather collects a policy's facts, and returns the families that they came from.
func (x *Index) gather(p *policy) (placement.Input, map[facts.Workload]bool) {
	in := placement.Input{
		Layout: x.currentLayout(p), Claims: p.ns.claims,
		Volumes: x.volumes, Prebound: x.prebound, Promised: x.promised, Storage: x.supply.current(),
		Operation: facts.OperationOf(p.stored.IsolationPolicy), Roster: p.roster, Dealt: p.dealt, Reserved: map[types.UID]placement.Reservation{},
		Abandoned:    p.abandonedNodes(),
		FailedBefore: x.clock.Now().Add(-x.failAfter),
		Pods:         make([]*facts.Pod, 0, len(p.pods)),
		Recorded:     slices.AppendSeq(make([]*facts.Claim, 0, len(p.recorded)), maps.Values(p.recorded)),
	}
	members := make(map[facts.Workload]int, len(p.families))
	for _, e := range p.pods {
		in.Pods = append(in.Pods, e.facts())
		members[e.family]++
		if r := e.reservation; r != nil {
			in.Reserved[e.pod.UID] = r.Reservation
		}
	}
	families := p.familiesOf(members)
	in.Served = p.servedElsewhere(families)
	for family := range families {
		if pods := p.ns.families[family]; len(pods) > members[family] {
			for _, e := range pods {
				if e.policy != p.key.Name {
					in.Pods = append(in.Pods, e.facts())
				}
			}
		}
		if name, stateful := family.StatefulSet(); stateful && p.ns.sets[name] != nil {
			in.StatefulSets = append(in.StatefulSets, p.asSeenBy(p.ns.sets[name]))
		}
	}
	// A pod that has the name of a member may have left the policy and its family.
	for i := range p.roster {
		if e := p.ns.pods[p.roster[i].Name]; e != nil && e.policy != p.key.Name && (!families[e.family] || e.family == facts.Ownerless) {
			in.Pods = append(in.Pods, e.facts())
		}
	}
	return in, families
}

// familiesOf returns the families that have members or name the policy, and the
// StatefulSets that the roster remembers, which may have left it or be gone.
func (p *policy) familiesOf(members map[facts.Workload]int) map[facts.Workload]bool {
	families := make(map[facts.Workload]bool, len(members))
	for family := range members {
		families[family] = true
	}
	for _, set := range p.sets {
		families[set.Workload] = true
	}
	if owner := defaultFor(p.stored); owner != "" {
		families[owner] = true
	}
	var last facts.Workload
	for i := range p.roster {
		if family := facts.Workload(p.roster[i].Workload); family != last {
			if _, stateful := family.StatefulSet(); stateful {
				families[family] = true
			}
			last = family
		}
	}
	return families
}

// asSeenBy has the owner of a default policy count as naming it.
func (p *policy) asSeenBy(set *facts.StatefulSet) *facts.StatefulSet {
	if set.Policy != "" || set.Workload != defaultFor(p.stored) {
		return set
	}
	implied := *set
	implied.Policy = p.key.Name
	return &implied
}

// Live is what the API server has just shown of a policy: the pods that have its
// label, finished ones aside, and the StatefulSets of its namespace.
type Live struct {
	Pods []corev1.Pod
	Sets []appsv1.StatefulSet
	// OnlySet, if it is set, names the one StatefulSet that was asked for.
	OnlySet string
}

// overlay replaces the cached pods and sets of an input by live ones.
func (x *Index) overlay(p *policy, in *placement.Input, live Live) {
	pods := make(map[string]*facts.Pod, len(in.Pods))
	for _, pod := range in.Pods {
		// A default policy's pod has no label before its bind, so no list has it.
		if pod.Labels[v1alpha1.LabelPolicy] != p.key.Name {
			pods[pod.Name] = pod
		}
	}
	for i := range live.Pods {
		pod := &live.Pods[i]
		next := podEntry{pod: pod, policy: p.key.Name, seen: facts.FirstSeen(pod, x.clock.Now())}
		if e := x.entry(pod); e != nil && e.pod.ResourceVersion == pod.ResourceVersion {
			next = *e
		} else if e != nil {
			next.seen = e.seen.Then(e.pod, pod, x.clock.Now())
		}
		pods[pod.Name] = next.facts()
	}
	// The watch may have yet to show that a member's pod is gone.
	for name, e := range p.pods {
		if now := pods[name]; e.served() && (now == nil || now.UID != e.pod.UID) {
			in.Served[name] = e.asEntry()
		}
	}
	cached := in.StatefulSets
	in.Pods, in.StatefulSets = slices.Collect(maps.Values(pods)), nil
	for _, set := range cached {
		if live.OnlySet != "" && set.Name != live.OnlySet {
			in.StatefulSets = append(in.StatefulSets, set)
		}
	}
	for i := range live.Sets {
		set := &live.Sets[i]
		if policyLabel(set.Spec.Template.Labels) == p.key.Name || slices.ContainsFunc(cached, func(s *facts.StatefulSet) bool { return s.Name == set.Name }) {
			in.StatefulSets = append(in.StatefulSets, p.asSeenBy(facts.StatefulSetAfter(p.ns.sets[set.Name], set)))
		}
	}
}
