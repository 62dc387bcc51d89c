package index

import (
	"slices"

	"bulkhead.dev/bulkhead/internal/facts"
	"bulkhead.dev/bulkhead/internal/placement"
	"bulkhead.dev/bulkhead/internal/policies"
	"bulkhead.dev/bulkhead/internal/seeds"
	"bulkhead.dev/bulkhead/pkg/apis/v1alpha1"
)

// SeedStep is a seed decision with the facts that it was made on. It is immutable.
type SeedStep struct {
	seeds.Decision
	Input  seeds.Input
	Plan   *placement.Plan
	Policy *policies.Stored
}

// ChangesStatus reports whether the step's slots or founder differ from the stored ones.
func (s *SeedStep) ChangesStatus() bool { return !hasSeeds(s.Policy, s.Slots, s.Founder) }

// DecideSeeds returns the next step towards a policy's right seeds, or nil if
// the policy has no plan.
func (x *Index) DecideSeeds(key Key) *SeedStep {
	x.lock()
	defer x.unlock()
	p := x.lookup(key)
	if !x.plannable(p) {
		return nil
	}
	step := x.decideSeeds(p, nil)
	if p.seedsBlocked != step.Blocked {
		p.seedsBlocked = step.Blocked
		x.onChange(key)
	}
	return step
}

// SeedAnswer says whether a reserved pod is to start as a seed.
type SeedAnswer struct {
	// Step may be nil, unless the pod is chosen.
	Step *SeedStep
	// Mark is nil unless the pod is chosen.
	Mark *seeds.Change
	// Ahead holds, under AtBind, the pods that were promised the group's slots
	// and are not bound yet. If one of them fails, this pod may be chosen.
	Ahead []*Reservation
}

// AskForSeed decides on a reserved pod. A pod that is chosen is promised the
// slot, until it asks again or its reservation ends.
func (x *Index) AskForSeed(r *Reservation) (SeedAnswer, error) {
	x.lock()
	defer x.unlock()
	_, p, err := x.confirm(r)
	if err != nil {
		return SeedAnswer{}, err
	}
	if p.stored.Spec.Seeds == nil || !r.seedPromised && x.slotsFilled(p, r) {
		r.seedPromised = false
		return SeedAnswer{}, nil
	}
	answer := SeedAnswer{Step: x.decideSeeds(p, r)}
	i := slices.IndexFunc(answer.Step.Mark, func(c seeds.Change) bool { return c.UID == r.Pod.UID })
	r.seedPromised = i >= 0
	switch {
	case r.seedPromised:
		answer.Mark = &answer.Step.Mark[i]
	case !afterReady(answer.Step.Plan):
		for _, mark := range answer.Step.Mark {
			if other := p.ns.pods[mark.Name].reservation; other != nil && other.seedPromised && other.Group == r.Group {
				answer.Ahead = append(answer.Ahead, other)
			}
		}
	}
	return answer, nil
}

// slotsFilled answers most of a backlog without a new plan or a look at every member.
func (x *Index) slotsFilled(p *policy, r *Reservation) bool {
	plan, batch := x.dealForPlacement(p), p.rolloutBatch()
	in := seeds.Input{Spec: plan.Policy.Spec.Seeds, Now: x.clock.Now()}
	counted := map[string]bool{}
	for _, slot := range p.stored.Status.SeedSlots {
		m, e := plan.Member(slot.Name), p.pods[slot.Name]
		if m == nil || e == nil || e.facts().Group != r.Group || counted[slot.Name] {
			continue
		}
		counted[slot.Name] = true
		// The plan may predate the pod's bind, or a change in its readiness.
		holder := *m
		holder.Pod = e.facts()
		facts := x.seedFacts(p, &holder, nil)
		facts.Rolling = batch.Has(facts.UID)
		in.Members = append(in.Members, facts)
	}
	return seeds.Filled(in, seeds.Member{Name: r.Pod.Name, Group: r.Group})
}

func afterReady(plan *placement.Plan) bool {
	spec := plan.Policy.Spec.Seeds
	return spec != nil && spec.Mode == v1alpha1.SeedAfterReady
}

// decideSeeds runs seeds.Decide for a plannable policy. asker may be nil.
func (x *Index) decideSeeds(p *policy, asker *Reservation) *SeedStep {
	plan := x.deal(p)
	in := seeds.Input{
		Spec:    plan.Policy.Spec.Seeds,
		Members: make([]seeds.Member, len(plan.Members)),
		Slots:   p.stored.Status.SeedSlots,
		Founder: p.stored.Status.Founder,
		Now:     x.clock.Now(),
	}
	batch := p.rolloutBatch()
	for i, m := range plan.Members {
		in.Members[i] = x.seedFacts(p, m, asker)
		in.Members[i].Rolling = batch.Has(in.Members[i].UID)
	}
	in.OthersReady = othersReady(plan, in.Members)
	return &SeedStep{Decision: seeds.Decide(in), Input: in, Plan: plan, Policy: p.stored}
}

// othersReady reports whether a pod that takes no part in seeding is Ready in
// the workload of one that does, and so shows that a cluster exists.
func othersReady(plan *placement.Plan, members []seeds.Member) bool {
	var ready []*facts.Pod
	for i, m := range plan.Members {
		if members[i].Excluded && members[i].Ready {
			ready = append(ready, m.Pod)
		}
	}
	for _, pod := range plan.Bystanders {
		if pod.Ready {
			ready = append(ready, pod)
		}
	}
	if len(ready) == 0 {
		return false
	}
	seeding := map[facts.Workload]bool{}
	for i, m := range plan.Members {
		seeding[m.Family] = seeding[m.Family] || !members[i].Excluded
	}
	return slices.ContainsFunc(ready, func(pod *facts.Pod) bool {
		takesPart, hasMembers := seeding[pod.Family]
		return takesPart || !hasMembers
	})
}

func (x *Index) seedFacts(p *policy, m *placement.Member, asker *Reservation) seeds.Member {
	facts := seeds.Member{Name: m.Name, Excluded: !p.plan.TakesPartInSeeding(m), ScaledAway: m.Pod == nil && !m.Wanted, Orphaned: m.Orphaned()}
	if afterReady(p.plan) {
		storage := x.storageOf(p, m)
		facts.Claims, facts.Data = storage.Digest(), storage.Data()
	}
	pod := m.Pod
	if pod == nil {
		return facts
	}
	facts.UID, facts.Marked, facts.Terminating = pod.UID, pod.Seed(), pod.Terminating()
	_, facts.MarkedFounder = pod.Labels[v1alpha1.LabelFounder]
	if pod.Bound() {
		facts.Stage, facts.Ready, facts.ReadyChanged = seeds.Running, pod.Ready, pod.ReadyChanged
		facts.Maintenance, facts.MarkChanged = p.plan.InMaintenance(m.Node), p.ns.pods[m.Name].markChanged
		if m.Enrolled {
			facts.Group = pod.Group
		}
		return facts
	}
	facts.Stage = seeds.Pending
	switch r := p.ns.pods[m.Name].reservation; {
	case r == nil:
	case r.seedPromised:
		facts.Stage, facts.Group = seeds.Promised, r.Group
	case r == asker:
		facts.Stage, facts.Group = seeds.Asking, r.Group
	}
	return facts
}
