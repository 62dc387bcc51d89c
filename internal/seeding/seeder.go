// Package seeding carries out the decisions of package seeds. The order of a
// step's writes is what keeps a group from having too many seeds: remove marks,
// then store the slots, then write new marks.
package seeding

import (
	"context"
	"errors"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/util/retry"
	"k8s.io/klog/v2"
	"k8s.io/utils/clock"

	"bulkhead.dev/bulkhead/internal/apiwriter"
	"bulkhead.dev/bulkhead/internal/index"
	"bulkhead.dev/bulkhead/internal/keyedsem"
	"bulkhead.dev/bulkhead/internal/seeds"
	"bulkhead.dev/bulkhead/pkg/apis/v1alpha1"
)

// stepTimeout bounds a bind's wait for the policy's other seed changes.
const stepTimeout = time.Minute

// SeedChange is a mark that was written or removed.
type SeedChange struct {
	seeds.Change
	Pod    *corev1.Pod
	Marked bool
}

// Labels returns the pod's seed and founder labels after the change. One that
// it must not have has an empty value.
func (c SeedChange) Labels() map[string]string {
	labels := map[string]string{v1alpha1.LabelSeed: "", v1alpha1.LabelFounder: ""}
	if c.Marked {
		labels[v1alpha1.LabelSeed] = "true"
	}
	if c.Marked && c.Reason == seeds.ReasonFounder {
		labels[v1alpha1.LabelFounder] = "true"
	}
	return labels
}

// SeedObserver hears of each change once it is made.
type SeedObserver func(SeedChange)

// Seeder is safe for concurrent use.
type Seeder struct {
	index *index.Index
	clock clock.PassiveClock
	// steps admits one step at a time for each policy, from its decision to its last write.
	steps *keyedsem.Semaphores[index.Key]
	// decisions admits one decision at a time for each policy, and guards its promises.
	decisions *keyedsem.Semaphores[index.Key]
	promised  index.ByPolicy[[]*index.Reservation]
}

// New returns the seeder of an index. There must be only one.
func New(x *index.Index, clock clock.PassiveClock) *Seeder {
	return &Seeder{index: x, clock: clock, steps: keyedsem.New[index.Key](1), decisions: keyedsem.New[index.Key](1)}
}

// Sync takes one step towards the right seeds among a policy's running
// members. Its own writes bring the next call. It returns the decision, which
// is the zero value if the policy has no plan.
func (s *Seeder) Sync(ctx context.Context, writer *apiwriter.Writer, key index.Key, observe SeedObserver) (seeds.Decision, error) {
	release, err := s.steps.Acquire(ctx, key)
	if err != nil {
		return seeds.Decision{}, err
	}
	defer release()
	decided := s.Decide(key)
	if decided == nil {
		return seeds.Decision{}, nil
	}
	step := step{Step: decided, writer: writer, observe: observe}
	// A pod that refuses a label must not keep other groups from their seeds.
	var failures []error
	for _, change := range step.Retire {
		failures = append(failures, step.retire(ctx, change))
	}
	if err := step.unmarkAndStore(ctx); err != nil {
		return step.Decision, errors.Join(append(failures, err)...)
	}
	for _, mark := range step.Mark {
		// An unbound pod is marked by its own binding cycle.
		if m := step.Plan.Member(mark.Name); m.Bound() {
			failures = append(failures, step.markRunning(ctx, m.Pod.Pod, mark))
		}
	}
	return step.Decision, errors.Join(failures...)
}

// MarkAtBind stores a slot for a reserved pod if it is due one, and then calls
// label to write the mark. It reports whether it did.
//
// It decides again when it loses a race. Failing the bind would free the slot,
// and the group's other pods may have been bound without a mark meanwhile.
func (s *Seeder) MarkAtBind(ctx context.Context, writer *apiwriter.Writer, r *index.Reservation,
	label func(SeedChange) error, observe SeedObserver) (marked bool, err error) {
	waiting, cancel := context.WithTimeout(ctx, stepTimeout)
	defer cancel()
	release, err := s.steps.Acquire(waiting, r.Policy)
	if err != nil {
		return false, fmt.Errorf("waiting for the policy's other seed changes: %w", err)
	}
	defer release()
	err = retry.OnError(retry.DefaultRetry, apiwriter.IsStale, func() error {
		answer, err := s.Ask(r)
		if answer.Mark == nil {
			return err
		}
		step := step{Step: answer.Step, writer: writer, observe: observe}
		if err := step.unmarkAndStore(ctx); err != nil {
			return err
		}
		if err := step.verifyClaims(ctx, *answer.Mark); err != nil {
			return err
		}
		change := SeedChange{Change: *answer.Mark, Pod: r.Pod, Marked: true}
		if err := label(change); err != nil {
			return err
		}
		marked = true
		step.report(ctx, change)
		return nil
	})
	return marked, err
}

func (s step) report(ctx context.Context, change SeedChange) {
	message := "Removed a seed's mark"
	if change.Marked {
		message = "Marked a seed"
	}
	klog.FromContext(ctx).V(4).Info(message,
		"pod", klog.KObj(change.Pod), "policy", klog.KObj(s.Policy), "group", change.Group, "reason", change.Reason)
	s.observe(change)
}
