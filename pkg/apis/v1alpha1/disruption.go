package v1alpha1

import (
	"k8s.io/apimachinery/pkg/types"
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

// Rollout controls the updating of StatefulSets.
type Rollout struct {
	// paused stops the rollout from evicting or deleting any more pods.
	// +optional
	Paused bool `json:"paused,omitempty"`

	// canarySeconds is how long the first member to be updated must stay Ready,
	// with no container restart, before any other is replaced.
	// +optional
	// +kubebuilder:default=60
	// +kubebuilder:validation:Minimum=0
	// +kubebuilder:validation:Maximum=86400
	CanarySeconds *int32 `json:"canarySeconds,omitempty"`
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

// RolloutStatus reports on the updating of one StatefulSet.
type RolloutStatus struct {
	// statefulSet is the StatefulSet's name.
	// +required
	// +kubebuilder:validation:MaxLength=253
	StatefulSet string `json:"statefulSet"`

	// stableRevision is the last revision on which all of its members were
	// Ready, or until then one on which most were.
	// +optional
	// +kubebuilder:validation:MaxLength=253
	StableRevision string `json:"stableRevision,omitempty"`

	// updateRevision is the revision that its members should run.
	// +optional
	// +kubebuilder:validation:MaxLength=253
	UpdateRevision string `json:"updateRevision,omitempty"`

	// outdated counts the members that run another revision.
	// +required
	// +kubebuilder:validation:Minimum=0
	Outdated int32 `json:"outdated"`

	// canary is the member that tries the update revision first.
	// +optional
	// +kubebuilder:validation:MaxLength=253
	Canary string `json:"canary,omitempty"`

	// canaryPassed is true once the canary has stayed Ready for canarySeconds.
	// +optional
	CanaryPassed bool `json:"canaryPassed,omitempty"`

	// batch lists the pods that are being evicted now. A pod is recorded here
	// before it is evicted.
	// +optional
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=1000
	Batch []BatchMember `json:"batch,omitempty"`
}

// BatchMember is a pod that a rollout is evicting.
type BatchMember struct {
	// name is the pod's name.
	// +required
	// +kubebuilder:validation:MaxLength=253
	Name string `json:"name"`

	// uid is the pod's UID, so that its replacement is not evicted too.
	// +required
	// +kubebuilder:validation:Type=string
	// +kubebuilder:validation:MaxLength=64
	UID types.UID `json:"uid"`
}
