package seeding

import (
	"context"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"bulkhead.dev/bulkhead/internal/apiwriter"
	"bulkhead.dev/bulkhead/internal/index"
	"bulkhead.dev/bulkhead/internal/seeds"
	"bulkhead.dev/bulkhead/pkg/apis/v1alpha1"
)

// step is one decision while it is carried out.
type step struct {
	*Step
	writer  *apiwriter.Writer
	observe SeedObserver
}

// unmarkAndStore does what must come before any mark: it removes the marks
// that the step takes away, then stores its slots.
func (s step) unmarkAndStore(ctx context.Context) error {
	for _, unmark := range s.Unmark {
		pod, err := s.podToUnmark(ctx, unmark)
		if err == nil && pod != nil {
			err = s.write(ctx, pod, SeedChange{Change: unmark})
		}
		if err != nil && !apierrors.IsNotFound(err) {
			return err
		}
	}
	if len(s.Mark) == 0 && s.Policy.HasSeeds(s.Slots, s.Founder) {
		return nil
	}
	return s.writer.StoreSeeds(ctx, s.Policy, s.Slots, s.Founder)
}

// podToUnmark returns nil if the pod is gone. One that has left the index is
// read live: it may have failed, and kept its label.
func (s step) podToUnmark(ctx context.Context, unmark seeds.Change) (*corev1.Pod, error) {
	if m := s.Plan.Member(unmark.Name); m != nil && m.Pod != nil {
		if m.Pod.UID != unmark.UID {
			return nil, nil
		}
		return m.Pod.Pod, nil
	}
	pod, err := s.writer.ReadPod(ctx, s.Policy.Namespace, unmark.Name)
	if err != nil || pod.UID != unmark.UID {
		return nil, err
	}
	return pod, nil
}

func (s step) markRunning(ctx context.Context, pod *corev1.Pod, mark seeds.Change) error {
	if err := s.verifyClaims(ctx, mark); err != nil {
		return err
	}
	return s.write(ctx, pod, SeedChange{Change: mark, Marked: true})
}

// verifyClaims checks with the API server that the claims of a pod that is not
// Ready have not been replaced. A mark that rests on what they held must not
// land on an empty disk.
func (s step) verifyClaims(ctx context.Context, mark seeds.Change) error {
	if mark.Reason != seeds.ReasonReturning && mark.Reason != seeds.ReasonFounder {
		return nil
	}
	m := s.Plan.Member(mark.Name)
	for _, claim := range m.Claims {
		live, err := s.writer.RefreshClaim(ctx, claim.PersistentVolumeClaim)
		if err != nil {
			return fmt.Errorf("reading claim %q: %w", claim.Name, err)
		}
		// Only a bound pod keeps a deleted claim from going.
		if live.UID != claim.UID || live.DeletionTimestamp != nil && !m.Bound() {
			return fmt.Errorf("claim %q was deleted: %w", claim.Name, index.ErrStale)
		}
	}
	return nil
}

// write fails if the pod is no longer the version that was decided on.
func (s step) write(ctx context.Context, pod *corev1.Pod, change SeedChange) error {
	written, err := s.writer.Relabel(ctx, pod, change.Labels())
	if err != nil {
		return fmt.Errorf("changing the seed label of pod %q: %w", pod.Name, err)
	}
	if written.ResourceVersion != pod.ResourceVersion {
		change.Pod = written
		s.report(ctx, change)
	}
	return nil
}

// retire removes the founder label. It needs no slot, so it may come at any point of a step.
func (s step) retire(ctx context.Context, change seeds.Change) error {
	pod := s.Plan.Member(change.Name).Pod.Pod
	if _, err := s.writer.Relabel(ctx, pod, map[string]string{v1alpha1.LabelFounder: ""}); err != nil {
		return fmt.Errorf("removing the founder label of pod %q: %w", pod.Name, err)
	}
	return nil
}
