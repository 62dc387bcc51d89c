package membership

import (
	"context"
	"fmt"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/kubernetes"

	"bulkhead.dev/bulkhead/pkg/apis/v1alpha1"
	"bulkhead.dev/bulkhead/pkg/placement"
)

// Binder is the way that a profile's pods reach the API server.
type Binder struct {
	Client kubernetes.Interface
	// Carries is true if Bulkhead makes the Binding, and so can put labels on it.
	Carries bool
}

// NeedsPreparing reports whether Prepare has anything to write or wait for.
func (a *Attempt) NeedsPreparing(binder Binder) bool {
	x := a.index
	x.mu.Lock()
	defer x.mu.Unlock()
	e, p, err := a.confirm()
	return err != nil || !a.recorded(p) || !a.reservation.asksForSeed && !a.canCarry(binder, e, p)
}

// Prepare stores the member's roster entry, then labels the pod unless its
// Binding or MarkSeed will.
func (a *Attempt) Prepare(ctx context.Context, binder Binder) error {
	if err := a.record(ctx); err != nil {
		return err
	}
	if a.AsksForSeed() {
		return nil
	}
	return a.label(ctx, binder, false)
}

// BindingLabels makes the last checks, and returns the labels for the Binding.
func (a *Attempt) BindingLabels(ctx context.Context, binder Binder) (map[string]string, error) {
	// The server may have lost our trust since PreBind.
	if err := a.label(ctx, binder, false); err != nil {
		return nil, err
	}
	x, r := a.index, a.reservation
	x.mu.Lock()
	defer x.mu.Unlock()
	labels := map[string]string{}
	switch {
	case !r.written:
		r.carried = true
		for key, value := range r.labels {
			if value != nil {
				labels[key] = *value
			}
		}
	case x.entry(a.pod) != nil && x.carrier.startProbe(a.pod.UID):
		labels[v1alpha1.LabelBindingProbe] = string(a.pod.UID)
	}
	return labels, nil
}

func (a *Attempt) recorded(p *policy) bool {
	return !a.reservation.lasting || p.holds(a.pod.Name, a.reservation.Group)
}

// record returns once the stored roster has the member in its reserved group.
func (a *Attempt) record(ctx context.Context) error {
	x := a.index
	x.mu.Lock()
	_, p, err := a.confirm()
	done := err != nil || a.recorded(p)
	x.mu.Unlock()
	if done {
		return err
	}
	return x.store(ctx, a.key, func(p *policy, _ *v1alpha1.IsolationPolicyStatus) (bool, error) {
		_, _, err := a.confirm()
		return err == nil && !a.recorded(p), err
	})
}

// canCarry reports whether the Binding can deliver the labels. It cannot
// remove one, so the pod must be free of any that an earlier try may have left.
func (a *Attempt) canCarry(binder Binder, e *podEntry, p *policy) bool {
	has := func(key string) bool { _, ok := e.pod.Labels[key]; return ok }
	return binder.Carries && a.index.carrier.trusted() && !e.labelled &&
		!slices.ContainsFunc([]string{v1alpha1.LabelGroup, v1alpha1.LabelSeed, corev1.LabelTopologyZone, corev1.LabelTopologyRegion}, has) &&
		!slices.ContainsFunc(p.stored.Status.SeedSlots, func(slot v1alpha1.SeedSlot) bool { return slot.UID == a.pod.UID })
}

// label writes all of the pod's labels, once, unless the Binding can carry them.
func (a *Attempt) label(ctx context.Context, binder Binder, seed bool) error {
	x, r := a.index, a.reservation
	x.mu.Lock()
	e, p, err := a.confirm()
	if err != nil || r.written || !seed && a.canCarry(binder, e, p) {
		x.mu.Unlock()
		return err
	}
	e.labelled = true
	x.mu.Unlock()

	labels := maps.Clone(r.labels)
	labels[v1alpha1.LabelSeed] = seedValue(seed)
	patch := mergePatch{Metadata: patchMetadata{UID: a.pod.UID, Labels: labels}, Spec: &unboundSpec{}}
	if _, err := x.patchPod(ctx, binder.Client, a.pod.Namespace, a.pod.Name, patch); err != nil {
		return fmt.Errorf("labelling the pod: %w", err)
	}
	x.mu.Lock()
	defer x.mu.Unlock()
	r.written = true
	return nil
}

// Adopt labels a running member that has no group label with the plan's group.
// It reports whether the pod is one whose Binding should have delivered them.
func (x *Index) Adopt(ctx context.Context, client kubernetes.Interface, plan *placement.Plan, m *placement.Member) (repaired bool, err error) {
	x.mu.Lock()
	e := x.entry(m.Pod.Pod)
	repaired = e != nil && e.reservation != nil && e.reservation.carried
	x.mu.Unlock()
	patch := mergePatch{Metadata: unchanged(m.Pod)}
	patch.Metadata.Labels = labelsFor(plan.Layout, m.Group, m.Node)
	_, err = x.patchPod(ctx, client, m.Pod.Namespace, m.Name, patch)
	return repaired, err
}
