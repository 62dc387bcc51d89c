package placement

import (
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/component-helpers/scheduling/corev1/nodeaffinity"
	volumehelpers "k8s.io/component-helpers/storage/volume"

	"bulkhead.dev/bulkhead/pkg/apis/v1alpha1"
)

// maxWorkloadLength is the roster's bound on a workload's name.
const maxWorkloadLength = 320

// Claim is what placement knows of a PersistentVolumeClaim. It is immutable.
type Claim struct {
	*corev1.PersistentVolumeClaim

	// Record is what the claim's annotations say.
	Record ClaimRecord

	selectedNode string
	shared       bool
}

// ClaimRecord is the scheduler's record on a claim. Member is empty if there is none.
type ClaimRecord struct {
	Member, Group, Policy string
	Workload              Workload
	WasReady              v1alpha1.WasReady
}

// ClaimOf returns the facts of a claim.
func ClaimOf(claim *corev1.PersistentVolumeClaim) *Claim {
	c := &Claim{
		PersistentVolumeClaim: claim,
		Record: ClaimRecord{
			Member:   claim.Annotations[v1alpha1.AnnotationMember],
			Group:    claim.Annotations[v1alpha1.AnnotationGroup],
			Policy:   claim.Annotations[v1alpha1.AnnotationPolicy],
			Workload: Workload(claim.Annotations[v1alpha1.AnnotationWorkload]),
			WasReady: v1alpha1.WasReady(claim.Annotations[v1alpha1.AnnotationWasReady]),
		},
		selectedNode: claim.Annotations[volumehelpers.AnnSelectedNode],
		shared: slices.Contains(claim.Spec.AccessModes, corev1.ReadWriteMany) ||
			slices.Contains(claim.Spec.AccessModes, corev1.ReadOnlyMany),
	}
	// Anyone can edit annotations, and a value that the roster's schema
	// refuses would block every write of it.
	if c.Record.Member != "" && len(validation.IsDNS1123Subdomain(c.Record.Member)) > 0 {
		c.Record = ClaimRecord{}
	}
	if len(c.Record.Workload) > maxWorkloadLength {
		c.Record.Workload = ""
	}
	return c
}

// HasVolume reports whether the claim is bound, or is reserved for a volume.
func (c *Claim) HasVolume() bool { return c.Spec.VolumeName != "" }

// HasSource reports whether the claim's volume is filled from a snapshot or the like.
func (c *Claim) HasSource() bool { return c.Spec.DataSourceRef != nil || c.Spec.DataSource != nil }

// predates reports whether the claim's volume may have held data before a
// policy was created. Timestamps have whole seconds, and a tie counts as older.
// A claim often comes just before its policy, so one that was provisioned empty
// for a pod is as old as its volume, which is new if it has not been seen yet.
func (c *Claim) predates(policy time.Time, volume *Volume) bool {
	if c.CreationTimestamp.After(policy) {
		return false
	}
	return c.selectedNode == "" || c.HasSource() || volume != nil && volume.created.Before(policy)
}

// servedOtherThan reports whether the record says that another member may have left data.
func (c *Claim) servedOtherThan(member string) bool {
	return c.RecordOf(member) != c.Record && c.Record.WasReady != v1alpha1.WasReadyFalse
}

// RecordOf returns the record if it is about the member. A record that names
// no member was written by a user, for whoever owns the claim.
func (c *Claim) RecordOf(member string) ClaimRecord {
	if c.Record.Member == "" || c.Record.Member == member {
		return c.Record
	}
	return ClaimRecord{}
}

// Volume is what placement knows of a PersistentVolume. It is immutable.
type Volume struct {
	// Claim is the UID of the claim that the volume is bound to or kept for, if any.
	Claim types.UID

	created time.Time
	// key is equal for volumes with the same reach, and empty if any node will do.
	key      string
	affinity *corev1.NodeSelector
	// zones holds the zone and region labels of a volume that predates node affinity.
	zones []term
	// local is true if something narrower than a zone limits the reach.
	local bool
}

// VolumeOf returns the facts of a volume.
func VolumeOf(volume *corev1.PersistentVolume) *Volume {
	v := &Volume{created: volume.CreationTimestamp.Time}
	if ref := volume.Spec.ClaimRef; ref != nil {
		v.Claim = ref.UID
	}
	for _, key := range []string{corev1.LabelTopologyZone, corev1.LabelTopologyRegion} {
		beta, _ := betaKey(key)
		for _, label := range []string{key, beta} {
			if value := volume.Labels[label]; value != "" {
				v.zones = append(v.zones, term{key: key, values: strings.Split(value, "__")})
			}
		}
	}
	if len(v.zones) > 0 {
		v.key = fmt.Sprintf("volume %q", v.zones)
	}
	if volume.Spec.NodeAffinity == nil || volume.Spec.NodeAffinity.Required == nil {
		return v
	}
	v.affinity = volume.Spec.NodeAffinity.Required
	v.key = fmt.Sprintf("volume %q %q", v.zones, v.affinity.NodeSelectorTerms)
	for _, t := range v.affinity.NodeSelectorTerms {
		v.local = v.local || len(t.MatchFields) > 0 ||
			slices.ContainsFunc(t.MatchExpressions, func(r corev1.NodeSelectorRequirement) bool { return !zonalKey(r.Key) })
	}
	return v
}

// zonalKey also knows CSI drivers' own keys, such as topology.ebs.csi.aws.com/zone.
func zonalKey(key string) bool {
	return strings.HasSuffix(key, "zone") || strings.HasSuffix(key, "region")
}

// reach returns the nodes that can mount the volume.
func (n *Nodes) reach(v *Volume) set {
	return n.sets.get(v.key, func() set {
		found := newSet(len(n.list))
		var selector *nodeaffinity.LazyErrorNodeSelector
		if v.affinity != nil {
			selector = nodeaffinity.NewLazyErrorNodeSelector(v.affinity)
		}
		for i := range n.candidates(v.affinity).all() {
			node := n.list[i]
			if selector != nil {
				if match, _ := selector.Match(node); !match {
					continue
				}
			}
			// Like the stock filter, a node with no zone at all passes.
			zoneless := NodeValue(node, corev1.LabelTopologyZone) == "" && NodeValue(node, corev1.LabelTopologyRegion) == ""
			if zoneless || matchesAll(v.zones, node) {
				found.add(i)
			}
		}
		return found
	})
}

// candidates narrows a selector's nodes by index, so that a thousand local
// volumes do not each scan the cluster.
func (n *Nodes) candidates(selector *corev1.NodeSelector) set {
	if selector == nil {
		return n.every
	}
	found := newSet(len(n.list))
	for _, t := range selector.NodeSelectorTerms {
		at := slices.IndexFunc(t.MatchExpressions, func(r corev1.NodeSelectorRequirement) bool {
			return r.Operator == corev1.NodeSelectorOpIn && !slices.Contains(r.Values, "")
		})
		if at < 0 {
			return n.every
		}
		parts := n.partition(t.MatchExpressions[at].Key)
		for _, value := range t.MatchExpressions[at].Values {
			if part, ok := parts.index[value]; ok {
				for _, i := range parts.nodes[part] {
					found.add(i)
				}
			}
		}
	}
	return found
}
