package checker

import (
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"bulkhead.dev/bulkhead/pkg/apis/v1alpha1"
	"bulkhead.dev/bulkhead/test/cluster"
)

const selectedNode = "volume.kubernetes.io/selected-node"

// volume is where data lives. It can outlast its claim.
type volume struct {
	uid types.UID
	// reach is the node of a local volume, or the zone of a zonal one.
	reach string
	// filled is true once a pod has been Ready on it.
	filled bool
}

type claim struct {
	*corev1.PersistentVolumeClaim
	// volume is nil until it has one.
	volume *volume
	// placed is the revision at which it got a node or a volume, or zero.
	placed int64
	// recorded is the revision at which it first said that its volume has data, or zero.
	recorded int64
	// restored is true if it was created with a record of data, and reattached
	// if it was created for a volume that existed.
	restored, reattached bool
	// usedOutside is true if a pod that names no policy has mounted it.
	usedOutside bool
	// broughtData is true if it came to the policy with data, or with a record of some.
	broughtData bool
}

func (r *replay) volume(name string) *volume {
	if r.volumes[name] == nil {
		r.volumes[name] = &volume{}
	}
	return r.volumes[name]
}

func (r *replay) onVolume(now *corev1.PersistentVolume) {
	v := r.volume(now.Name)
	v.uid, v.reach = now.UID, ReachOf(now)
}

func (r *replay) onClaim(now *corev1.PersistentVolumeClaim, deleted bool) {
	if deleted || now.DeletionTimestamp != nil {
		r.checkClaimDelete(now)
		r.dropClaim(now.Name)
		return
	}
	c := r.claims[now.Name]
	isNew := c == nil
	if isNew {
		mayHoldData := saysWasReady(now) || now.Annotations[v1alpha1.AnnotationWasReady] == string(v1alpha1.WasReadyUnknown)
		c = &claim{restored: mayHoldData, reattached: now.Spec.VolumeName != ""}
		r.claims[now.Name] = c
	}
	c.PersistentVolumeClaim = now
	if now.Spec.VolumeName != "" {
		c.volume = r.volume(now.Spec.VolumeName)
	}
	if isNew {
		c.broughtData = saysWasReady(now) || c.hasData()
	}
	if c.recorded == 0 && c.hasRecordedData() {
		c.recorded = r.revision
	}
	if c.placed == 0 && (c.volume != nil || now.Annotations[selectedNode] != "") {
		c.placed = r.revision
	}
}

func (r *replay) dropClaim(name string) {
	delete(r.claims, name)
	for _, policy := range r.policies {
		for _, m := range policy.members {
			if m.claim == name {
				r.forgetUnrecorded(m)
			}
		}
	}
}

// policyName rests on each workload of the chaos test being named after its policy.
func (c *claim) policyName() string { return c.Labels[cluster.LabelApp] }

func (c *claim) hasData() bool { return c != nil && c.volume != nil && c.volume.filled }

// hasRecordedData reports whether any scheduler can tell that the volume has data.
// A restored claim says so of another volume, until its record is renewed.
func (c *claim) hasRecordedData() bool {
	return c.hasData() && saysWasReady(c.PersistentVolumeClaim) &&
		c.Annotations[v1alpha1.AnnotationReadyVolume] == string(c.volume.uid)
}

// predates reports whether the claim may have got its place, and data, outside a policy.
func (c *claim) predates(p *policy) bool {
	return c != nil && (c.usedOutside || c.placed != 0 && c.placed < p.created)
}

// isEmpty reports whether any scheduler can tell that the claim holds nothing.
func (c *claim) isEmpty(p *policy) bool {
	return c != nil && !c.hasData() && !c.restored && !c.reattached && !c.predates(p)
}

// host returns the node that a local disk ties its member to, if any.
func (c *claim) host() string {
	switch {
	case c == nil || c.Spec.StorageClassName == nil || *c.Spec.StorageClassName != cluster.LocalClass:
		return ""
	case c.volume != nil:
		return c.volume.reach
	}
	return c.Annotations[selectedNode]
}

// ReachOf returns the node or the zone of a volume that test/cluster has provisioned.
func ReachOf(volume *corev1.PersistentVolume) string {
	return volume.Spec.NodeAffinity.Required.NodeSelectorTerms[0].MatchExpressions[0].Values[0]
}

func saysWasReady(claim *corev1.PersistentVolumeClaim) bool {
	return claim.Annotations[v1alpha1.AnnotationWasReady] == string(v1alpha1.WasReadyTrue)
}
