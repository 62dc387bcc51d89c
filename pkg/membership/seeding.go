package membership

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/utils/ptr"

	"bulkhead.dev/bulkhead/pkg/apis/v1alpha1"
	"bulkhead.dev/bulkhead/pkg/seeds"
)

// SeedChange is a mark that was written or removed.
type SeedChange struct {
	seeds.Change
	Pod    *corev1.Pod
	Marked bool
}

// SeedObserver hears of each change once it is made.
type SeedObserver func(SeedChange)

// ConsiderSeed settles, without a write, whether a reserved pod needs MarkSeed.
func (a *Attempt) ConsiderSeed() {
	x, r := a.index, a.reservation
	x.mu.Lock()
	defer x.mu.Unlock()
	p := x.lookup(a.key)
	if p == nil || !p.usable() || p.stored.Spec.Seeds == nil {
		return
	}
	// A pod that awaits a disk is promised nothing, or it could keep the slot
	// from pods that do start. It asks when the disk is there.
	if a.Member.AwaitsDisk() {
		r.asksForSeed = true
		return
	}
	_, mark := a.ask(p)
	r.asksForSeed = mark != nil
}

// AsksForSeed reports whether MarkSeed has anything to do.
func (a *Attempt) AsksForSeed() bool {
	a.index.mu.Lock()
	defer a.index.mu.Unlock()
	return a.reservation.asksForSeed
}

// ask decides on the attempt's pod, and returns its mark if it is chosen.
func (a *Attempt) ask(p *policy) (*seedStep, *seeds.Change) {
	step := a.index.decideSeeds(p, a.reservation)
	i := slices.IndexFunc(step.Mark, func(c seeds.Change) bool { return c.UID == a.pod.UID })
	if a.reservation.promised = i >= 0; i < 0 {
		return step, nil
	}
	return step, &step.Mark[i]
}

// MarkSeed takes a slot for the pod if it is due one, and writes its labels.
func (a *Attempt) MarkSeed(ctx context.Context, binder Binder, observe SeedObserver) error {
	if !a.AsksForSeed() {
		return nil
	}
	if err := a.record(ctx); err != nil {
		return err
	}
	marked, err := a.markIfChosen(ctx, binder, observe)
	if marked || err != nil {
		return err
	}
	return a.label(ctx, binder, false)
}

func (a *Attempt) markIfChosen(ctx context.Context, binder Binder, observe SeedObserver) (bool, error) {
	x := a.index
	p, err := x.takeSeedTurn(ctx, a.key)
	if err != nil {
		return false, err
	}
	defer p.seeding.give()

	x.mu.Lock()
	if _, _, err := a.confirm(); err != nil {
		x.mu.Unlock()
		return false, err
	}
	step, mark := a.ask(p)
	x.mu.Unlock()
	if mark == nil {
		return false, nil
	}
	if err := x.clearAndStore(ctx, binder.Client, step, observe); err != nil {
		return false, err
	}
	if err := step.verify(ctx, binder.Client, *mark); err != nil {
		return false, err
	}
	if err := a.label(ctx, binder, true); err != nil {
		return false, err
	}
	observe(SeedChange{Change: *mark, Pod: a.pod, Marked: true})
	return true, nil
}

func (x *Index) takeSeedTurn(ctx context.Context, key Key) (*policy, error) {
	x.mu.Lock()
	p := x.lookup(key)
	x.mu.Unlock()
	if p == nil {
		return nil, ErrStale
	}
	return p, p.seeding.take(ctx)
}

// SyncSeeds takes one step towards the right seeds among the running members.
// Its own writes bring the next call. It returns how long to wait before a
// call that no change will bring, or 0.
func (x *Index) SyncSeeds(ctx context.Context, client kubernetes.Interface, key Key, observe SeedObserver) (time.Duration, error) {
	p, err := x.takeSeedTurn(ctx, key)
	if err != nil {
		return 0, err
	}
	defer p.seeding.give()

	x.mu.Lock()
	if !p.usable() {
		x.mu.Unlock()
		return 0, nil
	}
	step := x.decideSeeds(p, nil)
	if p.seedsBlocked != step.Blocked {
		p.seedsBlocked = step.Blocked
		x.listener(key)
	}
	x.mu.Unlock()

	var recheck time.Duration
	if !step.Recheck.IsZero() {
		recheck = max(step.Recheck.Sub(x.clock.Now()), time.Millisecond)
	}
	if err := x.clearAndStore(ctx, client, step, observe); err != nil {
		return recheck, err
	}
	// A pod that refuses its mark must not keep other groups from theirs.
	var failures []error
	for _, mark := range step.Mark {
		// An unbound pod is marked by its own binding cycle.
		if m := step.plan.Member(mark.Name); m.Running() {
			err := step.verify(ctx, client, mark)
			if err == nil {
				err = x.writeMark(ctx, client, m.Pod.Pod, SeedChange{Change: mark, Marked: true}, observe)
			}
			failures = append(failures, err)
		}
	}
	return recheck, errors.Join(failures...)
}

// verify checks the claims behind a mark for a pod that is not Ready.
func (s *seedStep) verify(ctx context.Context, client kubernetes.Interface, mark seeds.Change) error {
	if mark.Reason != seeds.ReasonReturning && mark.Reason != seeds.ReasonFounder {
		return nil
	}
	return verifyClaims(ctx, client, s.plan.Member(mark.Name))
}

// clearAndStore does what must come before any mark: it removes the marks
// that the step takes away, then stores its slots.
func (x *Index) clearAndStore(ctx context.Context, client kubernetes.Interface, step *seedStep, observe SeedObserver) error {
	key := Key{Namespace: step.stored.Namespace, Name: step.stored.Name}
	for _, unmark := range step.Unmark {
		pod, err := step.podOf(ctx, client, unmark)
		if err == nil && pod != nil {
			err = x.writeMark(ctx, client, pod, SeedChange{Change: unmark}, observe)
		}
		if err != nil && !apierrors.IsNotFound(err) {
			return err
		}
	}
	same := func(status *v1alpha1.IsolationPolicyStatus, slots []v1alpha1.SeedSlot, founder *v1alpha1.Founder) bool {
		return slices.Equal(status.SeedSlots, slots) && ptr.Equal(status.Founder, founder)
	}
	if len(step.Mark) == 0 && same(&step.stored.Status, step.Slots, step.Founder) {
		return nil
	}
	return x.store(ctx, key, func(p *policy, status *v1alpha1.IsolationPolicyStatus) (bool, error) {
		if was := step.stored; p.stored.UID != was.UID || p.stored.Generation != was.Generation ||
			!same(status, was.Status.SeedSlots, was.Status.Founder) {
			return false, ErrStale
		}
		write := p.uncertain || !same(status, step.Slots, step.Founder)
		status.SeedSlots, status.Founder = step.Slots, step.Founder
		return write, nil
	})
}

// podOf returns the pod to unmark, or nil if there is none. One that has left
// the index is read live: it may have failed, and kept its label.
func (s *seedStep) podOf(ctx context.Context, client kubernetes.Interface, unmark seeds.Change) (*corev1.Pod, error) {
	if m := s.plan.Member(unmark.Name); m != nil && m.Pod != nil {
		if m.Pod.UID != unmark.UID {
			return nil, nil
		}
		return m.Pod.Pod, nil
	}
	pod, err := client.CoreV1().Pods(s.stored.Namespace).Get(ctx, unmark.Name, metav1.GetOptions{})
	if err != nil || pod.UID != unmark.UID {
		return nil, err
	}
	return pod, nil
}

// writeMark fails if the pod is no longer the version that was decided on.
func (x *Index) writeMark(ctx context.Context, client kubernetes.Interface, pod *corev1.Pod, change SeedChange, observe SeedObserver) error {
	patch := mergePatch{Metadata: unchanged(pod)}
	patch.Metadata.Labels = podLabels{v1alpha1.LabelSeed: seedValue(change.Marked)}
	written, err := x.patchPod(ctx, client, pod.Namespace, pod.Name, patch)
	if err != nil {
		return fmt.Errorf("changing the seed label of pod %q: %w", pod.Name, err)
	}
	if change.Pod = written; written.ResourceVersion != pod.ResourceVersion {
		observe(change)
	}
	return nil
}
