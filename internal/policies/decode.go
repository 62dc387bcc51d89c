// Package policies reads stored policies, and names the default ones. The
// scheduler and the kubectl plugin share it, so that they read alike.
package policies

import (
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/utils/ptr"

	"bulkhead.dev/bulkhead/pkg/apis/v1alpha1"
)

// Stored is a policy as the API server has it. It is immutable.
type Stored struct {
	*v1alpha1.IsolationPolicy
	// Invalid is why the policy cannot be read. Its spec is then empty.
	Invalid error
	// StatusUnreadable is true if the status cannot be read either, and so
	// must not be replaced.
	StatusUnreadable bool
}

// Decode reads one policy. It never fails, so that one bad policy cannot fail
// a list of them.
func Decode(raw *unstructured.Unstructured) *Stored {
	policy, invalid := convert(raw)
	stored := &Stored{IsolationPolicy: policy, Invalid: invalid}
	if invalid != nil {
		rest := raw.DeepCopy()
		delete(rest.Object, "spec")
		policy, err := convert(rest)
		stored.IsolationPolicy, stored.StatusUnreadable = policy, err != nil
	}
	if stored.StatusUnreadable {
		stored.IsolationPolicy = &v1alpha1.IsolationPolicy{ObjectMeta: metav1.ObjectMeta{
			Namespace: raw.GetNamespace(), Name: raw.GetName(), UID: raw.GetUID(), ResourceVersion: raw.GetResourceVersion(),
		}}
	}
	stored.ManagedFields = nil
	dropUnusable(&stored.Status.Roster)
	return stored
}

func convert(raw *unstructured.Unstructured) (*v1alpha1.IsolationPolicy, error) {
	policy := &v1alpha1.IsolationPolicy{}
	return policy, runtime.DefaultUnstructuredConverter.FromUnstructured(raw.Object, policy)
}

// dropUnusable removes what no scheduler wrote. The schema bounds only the
// length of these names, which go on to become labels and request paths.
func dropUnusable(roster *v1alpha1.Roster) {
	seen, validGroups := make(map[string]bool, len(roster.Members)), map[string]bool{}
	roster.Members = slices.DeleteFunc(roster.Members, func(entry v1alpha1.Member) bool {
		if !validGroups[entry.Group] {
			validGroups[entry.Group] = entry.Group != "" && len(validation.IsValidLabelValue(entry.Group)) == 0
		}
		if seen[entry.Name] || !validGroups[entry.Group] || !isPodName(entry.Name) {
			return true
		}
		seen[entry.Name] = true
		return false
	})
	roster.SeedSlots = slices.DeleteFunc(roster.SeedSlots, func(slot v1alpha1.SeedSlot) bool { return !isPodName(slot.Name) })
}

func isPodName(name string) bool { return len(validation.IsDNS1123Subdomain(name)) == 0 }

// SameSpec reports whether two versions are of one policy, with no edit between them.
func (s *Stored) SameSpec(other *Stored) bool {
	return s.UID == other.UID && s.Generation == other.Generation
}

// HasSeeds reports whether the status has these slots and this founder.
func (s *Stored) HasSeeds(slots []v1alpha1.SeedSlot, founder *v1alpha1.Founder) bool {
	return slices.Equal(s.Status.SeedSlots, slots) && ptr.Equal(s.Status.Founder, founder)
}
