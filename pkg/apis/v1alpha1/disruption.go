package v1alpha1

import (
	"slices"

	"k8s.io/apimachinery/pkg/util/intstr"
)

// Disruption limits what evictions may take down.
type Disruption struct {
	// maxUnavailable is how many members of one group may be down at once: a
	// number, or a share of the group, which is rounded down to no less than 1.
	// While all members are in one group, a share means 1.
	// +optional
	// +kubebuilder:default=1
	// +kubebuilder:validation:XIntOrString
	// +kubebuilder:validation:XValidation:rule="type(self) == int ? self >= 1 && self <= 1000 : self.matches('^(100|[1-9][0-9]?)%$')",message="must be a number from 1 to 1000, or a share from 1% to 100%"
	MaxUnavailable *intstr.IntOrString `json:"maxUnavailable,omitempty"`

	// checks say whether the database is whole. Each entry holds the labels of pods
	// in this namespace whose readiness probe asks it. An entry passes if one of its
	// pods is Ready, and none that runs is not. The next group waits until all pass.
	// +optional
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=8
	Checks []Selector `json:"checks,omitempty"`
}

// Limit returns how many members may be down in a group of so many. A value
// that is missing, or that the CRD would refuse, gives the strictest limit, 1.
func (d Disruption) Limit(groupSize int) int {
	limit, err := intstr.GetScaledValueFromIntOrPercent(d.MaxUnavailable, groupSize, false)
	if err != nil {
		return 1
	}
	return max(limit, 1)
}

// IsCheck reports whether one of the checks selects a pod that has these labels. d may be nil.
func (d *Disruption) IsCheck(labels map[string]string) bool {
	return d != nil && slices.ContainsFunc(d.Checks, func(check Selector) bool { return check.Selects(labels) })
}

// DisruptionStatus says whose turn it is to be down.
type DisruptionStatus struct {
	// group is the one group that has members down, or lately had. It is empty
	// when no group has, or several have.
	// +optional
	// +kubebuilder:validation:MaxLength=63
	Group string `json:"group,omitempty"`

	// down names the members that are absent, not Ready or being evicted. One
	// that has never been Ready and has no node is not down.
	// +optional
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=1000
	// +kubebuilder:validation:items:MaxLength=253
	Down []string `json:"down,omitempty"`

	// passes names the members that may be evicted although others are down.
	// +optional
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=1000
	// +kubebuilder:validation:items:MaxLength=253
	Passes []string `json:"passes,omitempty"`
}
