package index

import (
	"slices"
	"strconv"

	corev1 "k8s.io/api/core/v1"

	"bulkhead.dev/bulkhead/internal/facts"
	"bulkhead.dev/bulkhead/internal/placement"
	"bulkhead.dev/bulkhead/pkg/apis/v1alpha1"
)

// Record is an annotation update that a claim, or a pod with no claims, lacks.
type Record struct {
	claim *facts.Claim
	want  facts.ClaimRecord
	pod   *facts.Pod
}

// Target returns the object to annotate. One of the two is nil.
func (r Record) Target() (*corev1.PersistentVolumeClaim, *corev1.Pod) {
	if r.pod != nil {
		return nil, r.pod.Pod
	}
	return r.claim.PersistentVolumeClaim, nil
}

// Annotations returns what to write. An empty value removes an annotation.
func (r Record) Annotations() map[string]string {
	if r.pod != nil {
		return map[string]string{v1alpha1.AnnotationReadyUID: string(r.pod.UID)}
	}
	annotations := map[string]string{
		v1alpha1.AnnotationMember:   r.want.Member,
		v1alpha1.AnnotationGroup:    r.want.Group,
		v1alpha1.AnnotationPolicy:   r.want.Policy,
		v1alpha1.AnnotationWorkload: string(r.want.Workload),
		v1alpha1.AnnotationWasReady: string(r.want.WasReady),

		v1alpha1.AnnotationReadyVolume: string(r.want.ReadyVolume),
		v1alpha1.AnnotationReadyClaims: "",
	}
	if r.want.ReadyClaims > 0 {
		annotations[v1alpha1.AnnotationReadyClaims] = strconv.Itoa(r.want.ReadyClaims)
	}
	return annotations
}

// DraftRecords deals the policy, and returns the annotations that its members lack.
func (x *Index) DraftRecords(key Key) (records []Record) {
	x.lock()
	defer x.unlock()
	p := x.lookup(key)
	if !x.plannable(p) {
		return nil
	}
	plan := x.deal(p)
	readinessMatters := afterReady(plan) || oneAtATime(plan)
	for _, m := range plan.Members {
		if readinessMatters && m.Enrolled && len(m.Claims) == 0 && p.readyPods[m.Pod.UID] && !annotatedReady(m.Pod) {
			records = append(records, Record{pod: m.Pod})
		}
		if !m.Settled || m.Recorded == "" {
			continue
		}
		for _, claim := range m.Claims {
			evidence := x.evidenceOf(p, m, claim)
			want := facts.ClaimRecord{
				Member: m.Name, Group: m.Recorded, Policy: key.Name, Workload: m.Workload,
				WasReady: evidence.WasReady(), ReadyVolume: evidence.ReadyVolume, ReadyClaims: evidence.ReadyClaims,
			}
			if claim.Record != want && claim.HasVolume() && p.mayRecord(m, claim) {
				records = append(records, Record{claim: claim, want: want})
			}
		}
	}
	return records
}

// mayRecord keeps two policies, or two pods that share a claim, from
// overwriting each other's record for ever.
func (p *policy) mayRecord(m *placement.Member, claim *facts.Claim) bool {
	record := claim.Record
	otherPolicy, otherMember := record.Policy != "" && record.Policy != p.key.Name, record.Member != "" && record.Member != m.Name
	if !m.Enrolled && (otherPolicy || otherMember) {
		return false
	}
	mountsClaim := func(v corev1.Volume) bool {
		return v.PersistentVolumeClaim != nil && v.PersistentVolumeClaim.ClaimName == claim.Name
	}
	other := p.ns.pods[record.Member]
	return !otherMember || other == nil || !slices.ContainsFunc(other.pod.Spec.Volumes, mountsClaim)
}
