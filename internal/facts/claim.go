package facts

import (
	"slices"
	"strconv"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	volumehelpers "k8s.io/component-helpers/storage/volume"

	"bulkhead.dev/bulkhead/pkg/apis/v1alpha1"
)

// Claim is what Bulkhead knows of a PersistentVolumeClaim. It is immutable.
type Claim struct {
	*corev1.PersistentVolumeClaim

	// Record is what the claim's annotations say. A value that is not valid is left out.
	Record ClaimRecord

	// Request is nil if the claim names its volume.
	Request       *DiskRequest
	SelectedNode  string
	Bound, Shared bool
	// BadGroup is true if the group annotation is no group name.
	BadGroup bool
}

// ClaimRecord is the scheduler's record on a claim. Member is empty if there is none.
type ClaimRecord struct {
	Member, Group, Policy string
	Workload              Workload
	WasReady              v1alpha1.WasReady
	// ReadyVolume and ReadyClaims are zero if the record does not say.
	ReadyVolume types.UID
	ReadyClaims int
}

// ClaimOf returns the facts of a claim.
func ClaimOf(claim *corev1.PersistentVolumeClaim) *Claim {
	c := &Claim{
		PersistentVolumeClaim: claim,
		SelectedNode:          claim.Annotations[volumehelpers.AnnSelectedNode],
		Bound:                 claim.Status.Phase == corev1.ClaimBound,
		Shared: slices.Contains(claim.Spec.AccessModes, corev1.ReadWriteMany) ||
			slices.Contains(claim.Spec.AccessModes, corev1.ReadOnlyMany),
	}
	if !c.HasVolume() {
		c.Request = requestOf(claim)
	}
	// Anyone can edit annotations. A record about no possible member is no record.
	member := claim.Annotations[v1alpha1.AnnotationMember]
	if member != "" && !IsPodName(member) {
		return c
	}
	c.Record = ClaimRecord{
		Member:   member,
		Group:    LabelValue(claim.Annotations[v1alpha1.AnnotationGroup]),
		Policy:   LabelValue(claim.Annotations[v1alpha1.AnnotationPolicy]),
		Workload: CheckedWorkload(claim.Annotations[v1alpha1.AnnotationWorkload]),
	}
	if uid := claim.Annotations[v1alpha1.AnnotationReadyVolume]; uid != "" {
		c.Record.ReadyVolume = types.UID(plainName(uid, maxNameLength))
	}
	if n, err := strconv.Atoi(claim.Annotations[v1alpha1.AnnotationReadyClaims]); err == nil && n > 0 {
		c.Record.ReadyClaims = n
	}
	c.BadGroup = c.Record.Group != claim.Annotations[v1alpha1.AnnotationGroup]
	switch wasReady := v1alpha1.WasReady(claim.Annotations[v1alpha1.AnnotationWasReady]); wasReady {
	case v1alpha1.WasReadyTrue, v1alpha1.WasReadyFalse, v1alpha1.WasReadyUnknown:
		c.Record.WasReady = wasReady
	}
	return c
}

// HasVolume reports whether the claim is bound, or is reserved for a volume.
func (c *Claim) HasVolume() bool { return c.Spec.VolumeName != "" }

// HasSource reports whether the claim's volume is filled from a snapshot or the like.
func (c *Claim) HasSource() bool { return c.Spec.DataSourceRef != nil || c.Spec.DataSource != nil }

// Predates reports whether the claim's volume may have held data before a
// policy was created. Timestamps have whole seconds, and a tie counts as older.
// A claim often comes just before its policy, so one that was provisioned empty
// for a pod is as old as its volume, which is new if it has not been seen yet.
func (c *Claim) Predates(policy time.Time, volume *Volume) bool {
	if c.CreationTimestamp.After(policy) {
		return false
	}
	return c.SelectedNode == "" || c.HasSource() || volume != nil && volume.created.Before(policy)
}

// WasReadyForOtherThan reports whether the record says that another member may have left data.
func (c *Claim) WasReadyForOtherThan(member string) bool {
	return !c.IsAbout(member) && c.Record.WasReady != v1alpha1.WasReadyFalse
}

// RecordOf returns the record if it is about the member. A record that names
// no member was written by a user, for whoever owns the claim.
func (c *Claim) RecordOf(member string) ClaimRecord {
	if c.IsAbout(member) {
		return c.Record
	}
	return ClaimRecord{}
}

func (c *Claim) IsAbout(member string) bool {
	return c.Record.Member == "" || c.Record.Member == member
}
