package facts

import (
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	volumehelpers "k8s.io/component-helpers/storage/volume"
	csitranslation "k8s.io/csi-translation-lib"
	csiplugins "k8s.io/csi-translation-lib/plugins"
	"k8s.io/klog/v2"
)

// Volume is what Bulkhead knows of a PersistentVolume. It is immutable.
type Volume struct {
	Name string
	// Claim is the UID of the claim that the volume is bound to or kept for, if any.
	Claim types.UID
	// PromisedTo is the claim that the volume is kept for by name alone, if any.
	PromisedTo types.NamespacedName
	// Class is the volume's storage class.
	Class string
	UID   types.UID
	// Matched is true if a controller chose its claim, and Named if a person did.
	// Neither is true if it has no claim yet.
	Matched, Named bool
	// Provisioned is when a provisioner made it for its claim, or zero.
	Provisioned time.Time

	created time.Time
	Size    int64
	// provisioner is the one that made the volume, if any did.
	provisioner string
	// free is the object, if any claim could have it.
	free *corev1.PersistentVolume
	// Key is equal for volumes with the same reach, and empty if any node will do.
	Key      string
	affinity *corev1.NodeSelector
	// zones holds the zone and region labels of a volume that predates node affinity.
	zones []Term
	Scope Scope
}

// Scope is the narrowest kind of place that limits a volume's reach.
type Scope uint8

// The scopes, from the widest.
const (
	ScopeZone Scope = iota
	// ScopeOther is a label of unknown meaning, such as a rack or a location.
	ScopeOther
	ScopeHost
)

// VolumeOf returns the facts of a volume.
func VolumeOf(volume *corev1.PersistentVolume) *Volume {
	v := &Volume{
		Name: volume.Name, UID: volume.UID, Class: volumehelpers.GetPersistentVolumeClass(volume), created: volume.CreationTimestamp.Time,
		Size: volume.Spec.Capacity.Storage().Value(), provisioner: volume.Annotations[volumehelpers.AnnDynamicallyProvisioned],
	}
	if ref := volume.Spec.ClaimRef; ref != nil {
		v.Claim = ref.UID
		if v.provisioner != "" {
			v.Provisioned = v.created
		}
		v.Matched = ref.UID != "" && metav1.HasAnnotation(volume.ObjectMeta, volumehelpers.AnnBoundByController)
		v.Named = ref.UID == "" || !v.Matched && v.Provisioned.IsZero()
		if ref.UID == "" && volume.DeletionTimestamp == nil {
			v.PromisedTo = types.NamespacedName{Namespace: ref.Namespace, Name: ref.Name}
		}
	} else if volume.Status.Phase == corev1.VolumeAvailable && volume.DeletionTimestamp == nil {
		v.free = volume
	}
	for _, key := range []string{corev1.LabelTopologyZone, corev1.LabelTopologyRegion} {
		beta, _ := BetaKey(key)
		for _, label := range []string{key, beta} {
			if value := volume.Labels[label]; value != "" {
				v.zones = append(v.zones, Term{Key: key, Values: strings.Split(value, "__")})
			}
		}
	}
	if len(v.zones) > 0 {
		v.Key = ShortHash(fmt.Sprintf("%q", v.zones))
	}
	if volume.Spec.NodeAffinity == nil || volume.Spec.NodeAffinity.Required == nil {
		return v
	}
	v.confineTo(slices.Concat(volume.Spec.NodeAffinity.Required.NodeSelectorTerms, migratedTerms(volume)))
	v.Scope = scopeOf(volume)
	return v
}

// VolumeAfter is VolumeOf for the version that follows before, which may be nil.
// A volume that was kept for a claim by name stays Named once it is bound,
// though it may still have the controller's annotation from an earlier claim.
func VolumeAfter(before *Volume, volume *corev1.PersistentVolume) *Volume {
	v := VolumeOf(volume)
	if before != nil && before.Named && before.UID == v.UID && volume.Spec.ClaimRef != nil {
		v.Named, v.Matched = true, false
	}
	return v
}

// Free reports whether any claim of the volume's class could be bound to it.
func (v *Volume) Free() bool { return v.free != nil }

// volumeWithin stands for any volume that is made within some terms.
func volumeWithin(terms ...corev1.NodeSelectorTerm) *Volume {
	v := &Volume{}
	v.confineTo(terms)
	return v
}

func (v *Volume) confineTo(terms []corev1.NodeSelectorTerm) {
	v.affinity = &corev1.NodeSelector{NodeSelectorTerms: terms}
	v.Key = ShortHash(fmt.Sprintf("%q %q", v.zones, terms))
}

// migratedTerms returns an in-tree volume's affinity as the stock filter reads
// it on a node where a CSI driver has taken over. Either reading counts as
// reach, and the stock filter knows which holds on a node.
func migratedTerms(volume *corev1.PersistentVolume) []corev1.NodeSelectorTerm {
	if volume.Spec.CSI != nil {
		return nil
	}
	migrated, err := csitranslation.New().TranslateInTreePVToCSI(klog.Logger{}, volume)
	if err != nil {
		return nil
	}
	return migrated.Spec.NodeAffinity.Required.NodeSelectorTerms
}

func scopeOf(volume *corev1.PersistentVolume) Scope {
	narrowest := ScopeZone
	for _, t := range volume.Spec.NodeAffinity.Required.NodeSelectorTerms {
		if len(t.MatchFields) > 0 {
			return ScopeHost
		}
		for _, r := range t.MatchExpressions {
			switch {
			case ZonalKey(r.Key):
			case hostKey(r.Key) || volume.Spec.Local != nil || volume.Spec.HostPath != nil:
				return ScopeHost
			default:
				narrowest = ScopeOther
			}
		}
	}
	return narrowest
}

// ZonalKey also knows CSI drivers' own keys, such as topology.ebs.csi.aws.com/zone.
func ZonalKey(key string) bool {
	return strings.HasSuffix(key, "zone") || strings.HasSuffix(key, "region")
}

// hostKey knows keys such as topology.topolvm.io/node and openebs.io/nodename.
func hostKey(key string) bool {
	name := strings.TrimSuffix(strings.TrimSuffix(strings.ToLower(key), "name"), "id")
	name = strings.TrimRight(name, "-_.")
	return strings.HasSuffix(name, "node") || strings.HasSuffix(name, "host")
}

// IsLocal reports whether the volume is a host's. A label of unknown meaning
// names a host if its value is a node's name.
func (v *Volume) IsLocal(nodes *Nodes) bool {
	if v.Scope != ScopeOther {
		return v.Scope == ScopeHost
	}
	for _, t := range v.affinity.NodeSelectorTerms {
		for _, r := range t.MatchExpressions {
			if len(r.Values) == 1 && nodes.Get(r.Values[0]) != nil {
				return true
			}
		}
	}
	return false
}

// topologyKeyOf returns the standard label that has the same values as a key.
func topologyKeyOf(key string) string {
	switch key {
	case csiplugins.AWSEBSTopologyKey, csiplugins.GCEPDTopologyKey, csiplugins.AzureDiskTopologyKey, csiplugins.CinderTopologyKey:
		return corev1.LabelTopologyZone
	}
	return StandardKey(key)
}

// Confinement returns the values of a node label to which the volume is
// confined, or nil if it says nothing of the label.
func (v *Volume) Confinement(key string) (values []string) {
	key = topologyKeyOf(key)
	if at := slices.IndexFunc(v.zones, func(t Term) bool { return t.Key == key }); at >= 0 {
		return v.zones[at].Values
	}
	if v.affinity == nil {
		return nil
	}
	for _, t := range v.affinity.NodeSelectorTerms {
		at := slices.IndexFunc(t.MatchExpressions, func(r corev1.NodeSelectorRequirement) bool {
			return r.Operator == corev1.NodeSelectorOpIn && topologyKeyOf(r.Key) == key
		})
		if at < 0 {
			return nil
		}
		values = append(values, t.MatchExpressions[at].Values...)
	}
	slices.Sort(values)
	return slices.Compact(values)
}

// Place returns the label that best tells a user where the volume is, if any does.
func (v *Volume) Place() Term {
	keys := []string{corev1.LabelTopologyZone}
	if v.affinity != nil && len(v.affinity.NodeSelectorTerms) > 0 {
		first := v.affinity.NodeSelectorTerms[0]
		if len(first.MatchFields) > 0 {
			return Term{Key: corev1.LabelHostname, Values: first.MatchFields[0].Values}
		}
		for _, r := range first.MatchExpressions {
			if hostKey(r.Key) {
				keys = slices.Insert(keys, 0, r.Key)
			} else {
				keys = append(keys, r.Key)
			}
		}
	}
	for _, key := range keys {
		if values := v.Confinement(key); values != nil {
			return Term{Key: key, Values: values}
		}
	}
	return Term{}
}
