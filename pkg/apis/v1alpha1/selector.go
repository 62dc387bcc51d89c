package v1alpha1

import "k8s.io/apimachinery/pkg/labels"

// Selector is the labels that a pod must all have.
//
// +kubebuilder:validation:MinProperties=1
// +kubebuilder:validation:MaxProperties=32
// +kubebuilder:validation:XValidation:rule="self.all(k, !format.qualifiedName().validate(k).hasValue())",message="keys must be valid label keys"
type Selector map[string]LabelValue

// Selects reports whether an object's labels include all of these.
func (s Selector) Selects(object map[string]string) bool {
	for key, want := range s {
		if got, ok := object[key]; !ok || got != string(want) {
			return false
		}
	}
	return true
}

// String returns the labels as a selector, such as app=db,role=primary.
func (s Selector) String() string {
	set := make(labels.Set, len(s))
	for key, value := range s {
		set[key] = string(value)
	}
	return set.String()
}
