package seeds

import "bulkhead.dev/bulkhead/pkg/apis/v1alpha1"

// Selects reports whether a pod with these labels takes part in seeding.
func Selects(spec *v1alpha1.Seeds, labels map[string]string) bool {
	for key, want := range spec.Selector {
		if got, ok := labels[key]; !ok || got != string(want) {
			return false
		}
	}
	return true
}

// MaySelect is Selects for the pods of a template, which may gain labels later.
func MaySelect(spec *v1alpha1.Seeds, template map[string]string) bool {
	for key, want := range spec.Selector {
		if got, ok := template[key]; ok && got != string(want) {
			return false
		}
	}
	return true
}
