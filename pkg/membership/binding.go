package membership

import (
	"context"
	"fmt"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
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
	if err != nil {
		return true
	}
	carries := a.bare(binder, e, p) && (x.carrier.patience(a.pod.UID, x.clock.Now()) > 0 || x.carrier.trusted())
	return !a.recorded(p) || !a.reservation.asksForSeed && !carries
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

// Bind binds the pod to its reserved node, with its labels unless it has them.
func (a *Attempt) Bind(ctx context.Context, binder Binder) error {
	if err := a.label(ctx, binder, false); err != nil {
		return err
	}
	labels := a.bindingLabels()
	err := binder.Client.CoreV1().Pods(a.pod.Namespace).Bind(ctx, &corev1.Binding{
		ObjectMeta: metav1.ObjectMeta{Namespace: a.pod.Namespace, Name: a.pod.Name, UID: a.pod.UID, Labels: labels},
		Target:     corev1.ObjectReference{Kind: "Node", Name: a.reservation.Node},
	}, metav1.CreateOptions{})
	if err == nil && labels[v1alpha1.LabelBindingProbe] != "" {
		// Others wait for the answer. If this read fails, the watch brings it.
		_ = a.index.reread(ctx, binder.Client, a.pod)
	}
	return err
}

func (a *Attempt) bindingLabels() map[string]string {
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
	return labels
}

// recorded reports whether the member's group would outlive its pod and this
// leader. An unsettled entry does only while a StatefulSet wants the member.
func (a *Attempt) recorded(p *policy) bool {
	if !p.holds(a.pod.Name, a.reservation.Group) {
		return !a.reservation.lasting
	}
	entry := p.stored.entries[a.pod.Name]
	_, stateful := placement.Workload(entry.Workload).StatefulSet()
	return stateful || entry.Settled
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

// bare reports whether a server that copies labels would deliver the right ones.
// It removes none, so the pod must be free of any that an earlier try may have left.
func (a *Attempt) bare(binder Binder, e *podEntry, p *policy) bool {
	has := func(key string) bool { _, ok := e.pod.Labels[key]; return ok }
	return binder.Carries && !e.labelled &&
		!slices.ContainsFunc([]string{v1alpha1.LabelGroup, v1alpha1.LabelSeed, corev1.LabelTopologyZone, corev1.LabelTopologyRegion}, has) &&
		!slices.ContainsFunc(p.stored.Status.SeedSlots, func(slot v1alpha1.SeedSlot) bool { return slot.UID == a.pod.UID })
}

// label writes all of the pod's labels, once, unless the Binding can carry them.
func (a *Attempt) label(ctx context.Context, binder Binder, seed bool) error {
	x, r := a.index, a.reservation
	x.mu.Lock()
	if patience := x.carrier.patience(a.pod.UID, x.clock.Now()); patience > 0 && binder.Carries && !seed && !r.written {
		x.mu.Unlock()
		x.carrier.await(ctx, patience)
		x.mu.Lock()
	}
	e, p, err := a.confirm()
	if err != nil || r.written || !seed && x.carrier.trusted() && a.bare(binder, e, p) {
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
