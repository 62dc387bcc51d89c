package checker

import (
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	"bulkhead.dev/bulkhead/pkg/apis/v1alpha1"
	"bulkhead.dev/bulkhead/test/cluster"
)

// seedWait is how long a member waits for the bind of its group's promised seed.
const seedWait = 10 * time.Second

// checkMarkedAtBind requires, under AtBind, that a pod which has its group to
// itself is a seed in the first version that has a node. Any bound peer since
// seenAfter excuses it: that peer was the seed, or was next in line.
func (r *replay) checkMarkedAtBind(policy *policy, p *pod) {
	group := groupOf(p.Pod)
	if cluster.IsSeed(p.Pod) || policy.vacated[group] > p.seenAfter || timeToBind(p.Pod) >= seedWait {
		return
	}
	otherMode := func(spec *v1alpha1.IsolationPolicySpec) bool {
		return spec.Seeds == nil || spec.Seeds.Mode != v1alpha1.SeedAtBind
	}
	if policy.mayHave(p, otherMode) {
		return
	}
	for _, other := range policy.pods {
		if other != p && cluster.IsBound(other.Pod) && (groupOf(other.Pod) == group || other.toAdopt) {
			return
		}
	}
	r.violate(MissingSeed, p, "is bound unmarked, and %s has no seed", group)
}

// timeToBind is in whole seconds, so it reaches seedWait whenever the true time does.
func timeToBind(pod *corev1.Pod) time.Duration {
	return changedAt(pod, corev1.PodScheduled).Sub(pod.CreationTimestamp.Time)
}

// trackSeed follows a bound pod's readiness, and judges it if it gains the mark.
func (r *replay) trackSeed(policy *policy, p *pod, before *corev1.Pod) {
	seeds := policy.spec().Seeds
	if seeds == nil {
		seeds = &v1alpha1.Seeds{}
	}
	ready := cluster.IsReady(p.Pod)
	if cluster.IsReady(before) && !ready || !cluster.IsReady(before) && ready && startedSlowly(p.Pod, seeds) {
		p.ailed = true
	}
	if !cluster.IsSeed(p.Pod) || cluster.IsBound(before) && cluster.IsSeed(before) {
		return
	}

	r.report.Seen[Marks]++
	disk := r.claims[claimOf(p.Pod)]
	returning := seeds.Mode == v1alpha1.SeedAfterReady && disk != nil && !disk.isEmpty(policy)
	p.successor, p.ailed = cluster.IsBound(before) || returning, r.nodes[p.Spec.NodeName].inMaintenance()
	policy.noteCommand(p)
	if policy.overrides(p) {
		return
	}
	r.checkSeedCount(policy, p)
	if seeds.Mode == v1alpha1.SeedAfterReady && !ready && disk != nil {
		r.checkUnreadySeed(policy, p, disk)
	}
}

// startedSlowly reports whether a pod that has just turned Ready may have been
// unready for long enough to hand over. Its timestamps are in whole seconds.
func startedSlowly(pod *corev1.Pod, seeds *v1alpha1.Seeds) bool {
	return changedAt(pod, corev1.PodReady).Sub(changedAt(pod, corev1.PodScheduled)) >= time.Duration(seeds.UnreadySeconds-1)*time.Second
}

// overrides reports whether seeds.always may be why a pod is marked.
func (p *policy) overrides(pod *pod) bool {
	return p.mayHave(pod, func(spec *v1alpha1.IsolationPolicySpec) bool {
		return spec.Seeds != nil && slices.Contains(spec.Seeds.Always, v1alpha1.PodName(pod.Name))
	})
}

func (r *replay) checkSeedCount(policy *policy, p *pod) {
	limit := 0
	for spec := range policy.specsFor(p) {
		if spec.Seeds != nil {
			limit = max(limit, int(spec.Seeds.PerGroup))
		}
	}
	var seeds []string
	var ailing, successors int
	for _, other := range policy.pods {
		if !cluster.IsBound(other.Pod) || !cluster.IsSeed(other.Pod) || groupOf(other.Pod) != groupOf(p.Pod) || policy.overrides(other) {
			continue
		}
		seeds = append(seeds, other.Name)
		if other.ailed || other.batch != nil || !isUp(other.Pod) {
			ailing++
		}
		if other.successor {
			successors++
		}
	}
	// A hand-over is one seed with cause to go, and one marked to replace it.
	if handOvers := min(ailing, successors); len(seeds)-handOvers > limit {
		slices.Sort(seeds)
		r.violate(TooManySeeds, p, "makes %v the seeds of %s, with perGroup %d and %d hand-overs", seeds, groupOf(p.Pod), limit, handOvers)
	}
}

// checkUnreadySeed lets a pod be marked before it is Ready only on its data, on
// what may be the last of the data, or as the one founder.
func (r *replay) checkUnreadySeed(policy *policy, p *pod, disk *claim) {
	if disk.restored {
		r.report.Seen[Restorations]++
	} else if disk.reattached {
		r.report.Seen[Reattachings]++
	}
	if disk.hasData() {
		return
	}
	// A whole restore starts with a seed in each group, so one's mark may cross another's turning Ready.
	known := r.revision
	if !disk.isEmpty(policy) {
		known = p.created
	}
	if survivor := r.survivor(policy, known); survivor != "" {
		r.violate(EmptySeed, p, "is marked on a volume that it was never Ready on, while %s has data", survivor)
		return
	}
	if !disk.isEmpty(policy) {
		return
	}
	for name, c := range r.claims {
		if c.policyName() == policy.name() && c.broughtData {
			r.violate(EmptySeed, p, "is marked on an empty disk while claim %s may hold data", name)
			return
		}
	}
	if first := policy.founder; first != nil && first != disk && r.claims[first.Name] == first {
		r.violate(TwoFounders, p, "founds while the founder's claim %s survives", first.Name)
	}
	if policy.founder != disk {
		r.report.Seen[Foundings]++
	}
	policy.founder = disk
}

// survivor names a member that the API has shown to have data since before a
// revision. It shows nothing of a retained volume's past, and no scheduler can
// know of a pod that turned Ready and went again while none was leading.
func (r *replay) survivor(policy *policy, revision int64) string {
	for _, p := range policy.pods {
		if c := r.claims[claimOf(p.Pod)]; cluster.IsReady(p.Pod) && c.hasData() && p.readySince < revision {
			return p.Name
		}
	}
	for name, m := range policy.members {
		if c := r.claims[m.claim]; c.hasRecordedData() && c.recorded < revision {
			return name
		}
	}
	return ""
}
