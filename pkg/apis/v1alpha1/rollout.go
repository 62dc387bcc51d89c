package v1alpha1

import (
	"fmt"

	"k8s.io/apimachinery/pkg/types"
)

// Rollout controls the updating of StatefulSets.
type Rollout struct {
	// paused stops the rollout from evicting or deleting any more pods. While
	// it is set, a drain evicts no outdated member, which would come back updated.
	// +optional
	Paused bool `json:"paused,omitempty"`

	// canarySeconds is how long the first member to be updated must stay Ready,
	// with no container restart, before any other is replaced.
	// +optional
	// +kubebuilder:default=60
	// +kubebuilder:validation:Minimum=0
	// +kubebuilder:validation:Maximum=86400
	CanarySeconds *int32 `json:"canarySeconds,omitempty"`

	// pauseAfter has the rollout wait for `kubectl bulkhead rollout approve`: once the
	// Canary has passed, or after each Group. By default, and in an undo, it never waits.
	// +optional
	PauseAfter PausePoint `json:"pauseAfter,omitempty"`

	// last holds the labels of members that are updated after all others, entry by
	// entry, such as a primary. The default is the members of seeds.selector.
	// +optional
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=8
	Last []Selector `json:"last,omitempty"`

	// release keeps the Ready condition False until each of the policy's StatefulSets
	// has this value in its annotation bulkhead.dev/release, and is rolled out.
	// +optional
	// +kubebuilder:validation:MaxLength=253
	Release string `json:"release,omitempty"`
}

// PausePoint says after what a rollout waits for approval.
//
// +kubebuilder:validation:Enum=Canary;Group
type PausePoint string

// The pause points.
const (
	PauseAfterCanary PausePoint = "Canary"
	PauseAfterGroup  PausePoint = "Group"
)

// RolloutStatus reports on the updating of one StatefulSet.
type RolloutStatus struct {
	// statefulSet is the StatefulSet's name.
	// +required
	// +kubebuilder:validation:MaxLength=253
	StatefulSet string `json:"statefulSet"`

	// stableRevision is the last revision on which all of its members were
	// Ready, or until then an earlier one on which most were.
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

	// undoing is true from when the set goes back to its stable revision until all
	// of its members have recovered on it.
	// +optional
	Undoing bool `json:"undoing,omitempty"`

	// step is what the policy's rollout is updating. At most one set has it.
	// +optional
	Step *RolloutStep `json:"step,omitempty"`

	// approval is what `kubectl bulkhead rollout approve` would allow now.
	// +optional
	Approval *Approval `json:"approval,omitempty"`

	// checksWaived is true if the batch was approved in spite of a failing check.
	// +optional
	ChecksWaived bool `json:"checksWaived,omitempty"`

	// batch lists the pods that are being evicted now. A pod is recorded here
	// before it is evicted.
	// +optional
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=1000
	Batch []BatchMember `json:"batch,omitempty"`
}

// Finished reports whether every member has recovered on the update revision.
func (s *RolloutStatus) Finished() bool {
	return s.Outdated == 0 && !s.Undoing && s.StableRevision == s.UpdateRevision
}

// RolloutStep is the members of one group that are updated in one stage.
type RolloutStep struct {
	// group is the group's name.
	// +optional
	// +kubebuilder:validation:MaxLength=63
	Group string `json:"group,omitempty"`

	// stage is 0 for the members that match no entry of spec.rollout.last, 1 for
	// those of its first entry, and so on.
	// +optional
	// +kubebuilder:validation:Minimum=0
	Stage int32 `json:"stage,omitempty"`
}

// String names the step in a message.
func (s RolloutStep) String() string {
	if s.Stage == 0 {
		return "group " + s.Group
	}
	return fmt.Sprintf("stage %d of group %s", s.Stage, s.Group)
}

// Approval is a request for leave to take one step of one revision.
type Approval struct {
	// id grants the request once it is the value of the policy's annotation
	// bulkhead.dev/approve. No other request has it, so an old annotation grants nothing.
	// +required
	// +kubebuilder:validation:MaxLength=63
	ID string `json:"id"`

	// after is what the rollout has stopped at: its Canary, the end of a Group, or a
	// failing Check, in spite of which one batch would go.
	// +required
	After Stop `json:"after"`

	// next is the step that would follow a Group or a Check.
	// +optional
	Next RolloutStep `json:"next,omitzero"`
}

// Stop is where a rollout asks for approval.
//
// +kubebuilder:validation:Enum=Canary;Group;Check
type Stop string

// The stops.
const (
	StopCanary      = Stop(PauseAfterCanary)
	StopGroup       = Stop(PauseAfterGroup)
	StopCheck  Stop = "Check"
)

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
