package seeds

import (
	"bulkhead.dev/bulkhead/internal/facts"
	"bulkhead.dev/bulkhead/pkg/apis/v1alpha1"
)

// TakesPart reports whether the policy has seeds, and the member may become one
// or keep another from founding. The pods of a template may gain labels later.
func TakesPart(spec *v1alpha1.Seeds, m *facts.Member) bool {
	if spec == nil || m.Guest {
		return false
	}
	var labels map[string]string
	if m.Pod != nil {
		labels = m.Pod.Labels
	} else if m.Set != nil {
		labels = m.Set.Spec.Template.Labels
	}
	for key, want := range spec.Selector {
		if got, ok := labels[key]; ok && got != string(want) || !ok && m.Pod != nil {
			return false
		}
	}
	return true
}
