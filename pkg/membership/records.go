package membership

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes"

	"bulkhead.dev/bulkhead/pkg/apis/v1alpha1"
	"bulkhead.dev/bulkhead/pkg/placement"
)

// noteServed remembers the pods and claims that are Ready now, so that the
// fact survives until it is written down.
func (p *policy) noteServed() {
	served := map[types.UID]bool{}
	for _, m := range p.plan.Members {
		ready := m.Running() && m.Pod.Ready
		if m.Pod != nil && (ready || p.served[m.Pod.UID]) && p.plan.Policy.Spec.Seeds != nil {
			served[m.Pod.UID] = true
		}
		for _, claim := range m.Claims {
			if claim.RecordOf(m.Name).WasReady != v1alpha1.WasReadyTrue && (p.served[claim.UID] || ready && ranOn(m.Pod, claim)) {
				served[claim.UID] = true
			}
		}
	}
	p.served = served
}

// ranOn tells the pod's claim from a replacement, which the claim informer may
// show while the pod informer still shows the old pod.
func ranOn(pod *placement.Pod, claim *placement.Claim) bool {
	return claim.Status.Phase == corev1.ClaimBound && slices.ContainsFunc(pod.Status.Conditions, func(c corev1.PodCondition) bool {
		return !c.LastTransitionTime.Before(&claim.CreationTimestamp)
	})
}

// wasReady says whether the member has been Ready on one of its claims.
func (p *policy) wasReady(m *placement.Member, claim *placement.Claim) v1alpha1.WasReady {
	recorded := claim.RecordOf(m.Name).WasReady
	switch {
	case recorded == v1alpha1.WasReadyTrue || p.served[claim.UID]:
		return v1alpha1.WasReadyTrue
	// Even a recorded "false" may have been overtaken while no policy watched.
	case recorded == v1alpha1.WasReadyUnknown || m.Inherited(claim):
		return v1alpha1.WasReadyUnknown
	}
	return v1alpha1.WasReadyFalse
}

// Record is an annotation update that a claim, or a pod with no claims, lacks.
type Record struct {
	claim *placement.Claim
	want  placement.ClaimRecord
	pod   *placement.Pod
}

// MissingRecords returns the annotations that the policy's members lack.
func (x *Index) MissingRecords(key Key) []Record {
	x.mu.Lock()
	defer x.mu.Unlock()
	p := x.lookup(key)
	if p == nil || !p.usable() {
		return nil
	}
	plan := x.currentPlan(p)
	afterReady := plan.Policy.Spec.Seeds != nil && plan.Policy.Spec.Seeds.Mode == v1alpha1.SeedAfterReady
	var records []Record
	for _, m := range plan.Members {
		if afterReady && m.Enrolled && len(m.Claims) == 0 && p.served[m.Pod.UID] && !readyOnce(m.Pod) {
			records = append(records, Record{pod: m.Pod})
		}
		if !m.Settled || m.Recorded == "" {
			continue
		}
		for _, claim := range m.Claims {
			want := placement.ClaimRecord{Member: m.Name, Group: m.Recorded, Policy: key.Name, Workload: m.Workload, WasReady: p.wasReady(m, claim)}
			if claim.Record != want && claim.HasVolume() && p.mayRecord(m, claim) {
				records = append(records, Record{claim: claim, want: want})
			}
		}
	}
	return records
}

func readyOnce(pod *placement.Pod) bool {
	return pod.Annotations[v1alpha1.AnnotationReadyUID] == string(pod.UID)
}

// mayRecord keeps two policies, or two pods that share a claim, from
// overwriting each other's record for ever.
func (p *policy) mayRecord(m *placement.Member, claim *placement.Claim) bool {
	record := claim.Record
	if !m.Enrolled && (record.Policy != "" && record.Policy != p.key.Name || record.Member != "" && record.Member != m.Name) {
		return false
	}
	other := p.ns.pods[record.Member]
	return other == nil || record.Member == m.Name || !slices.ContainsFunc(other.pod.Spec.Volumes, func(v corev1.Volume) bool {
		return v.PersistentVolumeClaim != nil && v.PersistentVolumeClaim.ClaimName == claim.Name
	})
}

// WriteRecord writes one record.
func (x *Index) WriteRecord(ctx context.Context, client kubernetes.Interface, r Record) error {
	if r.pod != nil {
		patch := mergePatch{Metadata: patchMetadata{UID: r.pod.UID, Annotations: map[string]string{v1alpha1.AnnotationReadyUID: string(r.pod.UID)}}}
		_, err := x.patchPod(ctx, client, r.pod.Namespace, r.pod.Name, patch)
		return err
	}
	// A user's own annotation outranks the roster, so it must not be overwritten unseen.
	patch := mergePatch{Metadata: unchanged(r.claim)}
	patch.Metadata.Annotations = map[string]string{
		v1alpha1.AnnotationMember:   r.want.Member,
		v1alpha1.AnnotationGroup:    r.want.Group,
		v1alpha1.AnnotationPolicy:   r.want.Policy,
		v1alpha1.AnnotationWorkload: string(r.want.Workload),
		v1alpha1.AnnotationWasReady: string(r.want.WasReady),
	}
	body, err := json.Marshal(patch)
	if err != nil {
		return err
	}
	claim, err := client.CoreV1().PersistentVolumeClaims(r.claim.Namespace).Patch(ctx, r.claim.Name, types.MergePatchType, body, metav1.PatchOptions{})
	if err != nil {
		return fmt.Errorf("annotating claim %q: %w", r.claim.Name, err)
	}
	x.observeClaim(claim)
	return nil
}

// verifyClaims checks with the API server that a member's claims have not been
// replaced. A mark that rests on what they held must not land on an empty disk.
func verifyClaims(ctx context.Context, client kubernetes.Interface, m *placement.Member) error {
	for _, claim := range m.Claims {
		live, err := client.CoreV1().PersistentVolumeClaims(claim.Namespace).Get(ctx, claim.Name, metav1.GetOptions{})
		if err != nil {
			return fmt.Errorf("reading claim %q: %w", claim.Name, err)
		}
		// Only a bound pod keeps a deleted claim from going.
		if live.UID != claim.UID || live.DeletionTimestamp != nil && !m.Running() {
			return errors.Join(fmt.Errorf("claim %q was deleted", claim.Name), ErrStale)
		}
	}
	return nil
}
