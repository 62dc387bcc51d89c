package seeding

import (
	"context"
	"slices"

	"k8s.io/apimachinery/pkg/types"

	"bulkhead.dev/bulkhead/internal/index"
	"bulkhead.dev/bulkhead/internal/policies"
	"bulkhead.dev/bulkhead/internal/seeds"
	"bulkhead.dev/bulkhead/pkg/apis/v1alpha1"
)

// Step is a seed decision with the facts that it was made on. It is immutable.
type Step struct {
	seeds.Decision
	*index.Snapshot
}

// Decide returns the next step towards a policy's right seeds, or nil if the policy has no plan.
func (s *Seeder) Decide(key index.Key) *Step {
	defer s.lock(key)()
	return s.decide(key, nil)
}

// lock makes a decision and its promise one step. It is never held across a request.
func (s *Seeder) lock(key index.Key) (unlock func()) {
	unlock, _ = s.decisions.Acquire(context.Background(), key) // Only a context that ends can fail it.
	return unlock
}

// decide needs the lock. asker may be nil.
func (s *Seeder) decide(key index.Key, asker *index.Reservation) *Step {
	// The promises come first. One that ends before the snapshot is a pod that the snapshot shows bound.
	binding := map[types.UID]seeds.Stage{}
	if asker != nil {
		binding[asker.Pod.UID] = seeds.Asking
	}
	for _, r := range s.promises(key) {
		binding[r.Pod.UID] = seeds.Promised
	}
	snapshot := s.index.Deal(key)
	if !snapshot.Planned() {
		return nil
	}
	scene := snapshot.Seeds(s.clock.Now())
	scene.Binding = binding
	return &Step{Decision: seeds.Decide(scene.Input()), Snapshot: snapshot}
}

// promises returns the reservations that are promised a slot, and forgets those that have ended.
func (s *Seeder) promises(key index.Key) []*index.Reservation {
	promised, _ := s.promised.Get(key)
	promised = slices.DeleteFunc(promised, (*index.Reservation).HasEnded)
	if len(promised) == 0 {
		s.promised.Forget(key)
	} else {
		s.promised.Set(key, promised)
	}
	return promised
}

// Answer says whether a reserved pod is to start as a seed.
type Answer struct {
	// Step may be nil, unless the pod is chosen.
	Step *Step
	// Mark is nil unless the pod is chosen.
	Mark *seeds.Change
	// Ahead holds, under AtBind, the pods that were promised the group's slots
	// and are not bound yet. If one of them fails, this pod may be chosen.
	Ahead []*index.Reservation
}

// Ask decides on a reserved pod. A pod that is chosen is promised the slot, until
// it asks again or its reservation ends.
func (s *Seeder) Ask(r *index.Reservation) (answer Answer, err error) {
	defer s.lock(r.Policy)()
	if _, err := s.index.Confirm(r); err != nil {
		return answer, err
	}
	if !slices.Contains(s.promises(r.Policy), r) && s.slotsFilled(r) {
		return answer, nil
	}
	if answer.Step = s.decide(r.Policy, r); answer.Step == nil {
		return answer, index.ErrStale
	}
	markOf := func(r *index.Reservation) int {
		return slices.IndexFunc(answer.Step.Mark, func(c seeds.Change) bool { return c.UID == r.Pod.UID })
	}
	others := slices.DeleteFunc(slices.Clone(s.promises(r.Policy)), func(other *index.Reservation) bool { return other == r })
	if at := markOf(r); at >= 0 {
		answer.Mark = &answer.Step.Mark[at]
		s.promised.Set(r.Policy, append(others, r))
		return answer, nil
	}
	s.promised.Set(r.Policy, others)
	if spec := answer.Step.Policy.Spec.Seeds; spec != nil && spec.Mode == v1alpha1.SeedAtBind {
		answer.Ahead = slices.DeleteFunc(slices.Clone(others), func(other *index.Reservation) bool { return other.Group != r.Group || markOf(other) < 0 })
	}
	return answer, nil
}

// slotsFilled answers most of a backlog without a new plan or a look at every member.
func (s *Seeder) slotsFilled(r *index.Reservation) bool {
	snapshot, holders := s.index.Glimpse(r.Policy, func(policy *policies.Stored) (names []string) {
		for _, slot := range policy.Status.SeedSlots {
			names = append(names, slot.Name)
		}
		slices.Sort(names)
		return slices.Compact(names)
	})
	return snapshot.Planned() &&
		seeds.Filled(snapshot.Seeds(s.clock.Now()).InputFor(holders), seeds.Member{Name: r.Pod.Name, Group: r.Group})
}
