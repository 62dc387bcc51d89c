package facts

import (
	"fmt"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	volumehelpers "k8s.io/component-helpers/storage/volume"
	"k8s.io/utils/ptr"
)

// StorageObjects is what a Storage is made of.
type StorageObjects struct {
	Classes    []*storagev1.StorageClass
	Drivers    []*storagev1.CSIDriver
	Capacities []*Capacity
	// Volumes holds the free volumes. Others are ignored.
	Volumes []*Volume
}

// Storage says where claims can get new volumes. It is immutable. A nil
// Storage takes every node to have disks to give.
type Storage struct {
	classes      map[string]*StorageClass
	defaultClass *StorageClass
}

// StorageClass is what Bulkhead knows of a StorageClass, and of the space that it has to give.
type StorageClass struct {
	Name, provisioner string
	// Waits is true under WaitForFirstConsumer.
	Waits bool
	// Provisions is false if the free volumes are all that there will be.
	Provisions bool
	// Tracked is true if the provisioner publishes capacities.
	Tracked bool
	// Topology has the reach of allowedTopologies, or is nil.
	Topology   *Volume
	Capacities []*Capacity
	// Free holds the free volumes, and Freed those of them that were made for earlier claims.
	Free, Freed []*Volume
}

// NewStorage returns a view of objects, which the caller must not change afterwards.
func NewStorage(objects StorageObjects) *Storage {
	tracked := map[string]bool{}
	for _, driver := range objects.Drivers {
		tracked[driver.Name] = ptr.Deref(driver.Spec.StorageCapacity, false)
	}
	s := &Storage{classes: make(map[string]*StorageClass, len(objects.Classes))}
	for _, class := range objects.Classes {
		s.classes[class.Name] = &StorageClass{
			Name:        class.Name,
			provisioner: class.Provisioner,
			Waits:       ptr.Deref(class.VolumeBindingMode, "") == storagev1.VolumeBindingWaitForFirstConsumer,
			Provisions:  class.Provisioner != volumehelpers.NotSupportedProvisioner,
			Tracked:     tracked[class.Provisioner],
			Topology:    topologyOf(class),
		}
	}
	if class := DefaultClass(objects.Classes); class != nil {
		s.defaultClass = s.classes[class.Name]
	}
	for _, capacity := range objects.Capacities {
		if class := s.classes[capacity.Class]; class != nil {
			class.Capacities = append(class.Capacities, capacity)
		}
	}
	for _, volume := range objects.Volumes {
		if class := s.classes[volume.Class]; class != nil && volume.Free() {
			class.Free = append(class.Free, volume)
			if s.MadeOnDemand(volume) {
				class.Freed = append(class.Freed, volume)
			}
		}
	}
	return s
}

// MadeOnDemand reports whether the provisioner of a volume's class made it for
// a claim. Such a volume is free only if it was retained, and a person freed it.
func (s *Storage) MadeOnDemand(v *Volume) bool {
	class := s.classes[v.Class]
	return class != nil && class.Provisions && class.provisioner == v.provisioner
}

// DefaultClass returns the class that a claim gets if it names none, or nil.
func DefaultClass(classes []*storagev1.StorageClass) (chosen *storagev1.StorageClass) {
	for _, class := range classes {
		if isDefault(class) && (chosen == nil || outranks(class, chosen)) {
			chosen = class
		}
	}
	return chosen
}

func isDefault(class *storagev1.StorageClass) bool {
	return class.Annotations["storageclass.kubernetes.io/is-default-class"] == "true" ||
		class.Annotations["storageclass.beta.kubernetes.io/is-default-class"] == "true"
}

// outranks chooses between default classes as the API server does.
func outranks(a, b *storagev1.StorageClass) bool {
	order := a.CreationTimestamp.Compare(b.CreationTimestamp.Time)
	return order > 0 || order == 0 && a.Name < b.Name
}

func topologyOf(class *storagev1.StorageClass) *Volume {
	if len(class.AllowedTopologies) == 0 {
		return nil
	}
	terms := make([]corev1.NodeSelectorTerm, len(class.AllowedTopologies))
	for i, t := range class.AllowedTopologies {
		for _, r := range t.MatchLabelExpressions {
			terms[i].MatchExpressions = append(terms[i].MatchExpressions,
				corev1.NodeSelectorRequirement{Key: r.Key, Operator: corev1.NodeSelectorOpIn, Values: r.Values})
		}
	}
	return volumeWithin(terms...)
}

// ClassOf returns the class that would serve a request, or nil.
func (s *Storage) ClassOf(r *DiskRequest) *StorageClass {
	switch {
	case s == nil || r == nil:
		return nil
	case r.usesDefault:
		return s.defaultClass
	}
	return s.classes[r.class]
}

// Limited reports whether the choice of a node decides if a claim gets a volume.
func (c *StorageClass) Limited() bool {
	return c != nil && c.Waits && (!c.Provisions || c.Tracked || c.Topology != nil)
}

// Capacity is what Bulkhead knows of a CSIStorageCapacity. It is immutable.
type Capacity struct {
	Class string
	// Topology has the reach of the space, and is nil if no node can use it.
	Topology *Volume
	// Total is the free space, or -1 if it is not told. Largest bounds one volume.
	Total, Largest int64
}

// CapacityOf returns the facts of a capacity.
func CapacityOf(capacity *storagev1.CSIStorageCapacity) *Capacity {
	c := &Capacity{Class: capacity.StorageClassName, Total: -1}
	if capacity.Capacity != nil {
		c.Total, c.Largest = capacity.Capacity.Value(), capacity.Capacity.Value()
	}
	if capacity.MaximumVolumeSize != nil {
		c.Largest = capacity.MaximumVolumeSize.Value()
	}
	selector := capacity.NodeTopology
	if selector == nil {
		return c
	}
	var t corev1.NodeSelectorTerm
	for _, key := range slices.Sorted(maps.Keys(selector.MatchLabels)) {
		t.MatchExpressions = append(t.MatchExpressions,
			corev1.NodeSelectorRequirement{Key: key, Operator: corev1.NodeSelectorOpIn, Values: []string{selector.MatchLabels[key]}})
	}
	for _, r := range selector.MatchExpressions {
		t.MatchExpressions = append(t.MatchExpressions,
			corev1.NodeSelectorRequirement{Key: r.Key, Operator: corev1.NodeSelectorOperator(r.Operator), Values: r.Values})
	}
	c.Topology = &Volume{}
	if len(t.MatchExpressions) > 0 {
		c.Topology = volumeWithin(t)
	}
	return c
}

// DiskRequest is what a claim, or a claim template, asks of a volume.
type DiskRequest struct {
	// Key is equal for requests that are alike.
	Key         string
	class       string
	usesDefault bool
	Size        int64
	claim       *corev1.PersistentVolumeClaim
	Selector    labels.Selector
}

func requestOf(claim *corev1.PersistentVolumeClaim) *DiskRequest {
	r := &DiskRequest{
		class: volumehelpers.GetPersistentVolumeClaimClass(claim), Size: claim.Spec.Resources.Requests.Storage().Value(),
		claim: claim, Selector: labels.Everything(),
	}
	r.usesDefault = r.class == "" && claim.Spec.StorageClassName == nil
	if claim.Spec.Selector != nil {
		selector, err := metav1.LabelSelectorAsSelector(claim.Spec.Selector)
		if err != nil {
			selector = labels.Nothing()
		}
		r.Selector = selector
	}
	r.Key = fmt.Sprintf("%q %d %q %q %q %q;", r.class, r.Size, claim.Spec.AccessModes, r.Selector,
		ptr.Deref(claim.Spec.VolumeMode, corev1.PersistentVolumeFilesystem), ptr.Deref(claim.Spec.VolumeAttributesClassName, ""))
	return r
}

// Fits makes the stock binder's checks of a free volume of the right class.
func (r *DiskRequest) Fits(v *Volume) bool {
	return v.Size >= r.Size &&
		volumehelpers.CheckAccessModes(r.claim, v.free) &&
		!volumehelpers.CheckVolumeModeMismatches(&r.claim.Spec, &v.free.Spec) &&
		ptr.Deref(r.claim.Spec.VolumeAttributesClassName, "") == ptr.Deref(v.free.Spec.VolumeAttributesClassName, "") &&
		r.Selector.Matches(labels.Set(v.free.Labels))
}
