package v1alpha1

// Labels on pods and nodes.
const (
	// LabelPolicy makes a pod a member of the policy that it names.
	LabelPolicy = "bulkhead.dev/policy"
	// LabelRequestedGroup pins a pod to a group.
	LabelRequestedGroup = "bulkhead.dev/requested-group"
	// LabelGroup is a bound member's group. It is output only.
	LabelGroup = "bulkhead.dev/group"
	// LabelSeed is "true" on seeds and absent on the rest. It is output only.
	LabelSeed = "bulkhead.dev/seed"
	// LabelFounder is "true" on the one pod that may bootstrap a new cluster,
	// until it has been Ready. It is output only.
	LabelFounder = "bulkhead.dev/founder"
	// LabelMember is a bound lasting member's name, under stableNames. The budget
	// selects by it. It is output only.
	LabelMember = "bulkhead.dev/member"
	// LabelBindingProbe rides on the scheduler's first Bindings, with the
	// pod's UID as its value, to learn whether the API server copies labels.
	LabelBindingProbe = "bulkhead.dev/binding-probe"
	// LabelMaintenance puts a node in maintenance while it is "true".
	LabelMaintenance = "bulkhead.dev/maintenance"
)

// GateAssign is the scheduling gate that has a pod's group written into its
// node affinity, where node autoscalers can see it.
const GateAssign = "bulkhead.dev/assign"

// MutatingPolicy names the chart's MutatingAdmissionPolicy, and its binding.
const MutatingPolicy = "bulkhead-members"

// Annotations on a lasting member's own claims.
const (
	// AnnotationGroup is the group that the data on the claim belongs to.
	AnnotationGroup = "bulkhead.dev/group"
	// AnnotationPolicy is the policy that the member last ran under.
	AnnotationPolicy = "bulkhead.dev/policy"
	// AnnotationMember is the member's name. The other annotations count only
	// for that member, so a cloned claim passes nothing on.
	AnnotationMember = "bulkhead.dev/member"
	// AnnotationWorkload is the member's workload, as in Member.Workload.
	AnnotationWorkload = "bulkhead.dev/workload"
	// AnnotationWasReady holds a WasReady value.
	AnnotationWasReady = "bulkhead.dev/was-ready"
	// AnnotationReadyVolume is the UID of the volume that the member was last
	// Ready on. A claim without it counts as being on that volume.
	AnnotationReadyVolume = "bulkhead.dev/ready-volume"
	// AnnotationReadyNode is the UID of the Node on which the member was last Ready,
	// if the volume is local. A Node that is made again may have blank disks.
	AnnotationReadyNode = "bulkhead.dev/ready-node"
	// AnnotationReadyClaims is how many claims the member was last Ready on,
	// which tells a claim that was added from one that was lost.
	AnnotationReadyClaims = "bulkhead.dev/ready-claims"
	// AnnotationServed is "true" if the member has been Ready, but on another disk.
	AnnotationServed = "bulkhead.dev/served"
	// AnnotationFounder is on the founder's claims. It repeats Founder.Claims, so
	// that a copy of a claim founds nothing.
	AnnotationFounder = "bulkhead.dev/founder"
)

// Annotations on both a lasting member's pod and its claims.
const (
	// AnnotationLastIP is the address at which the member was last Ready. It is output only.
	AnnotationLastIP = "bulkhead.dev/last-ip"
	// AnnotationRetired is "true" on a pod that the database has let go. On a claim it
	// is "true" from then, or from a scale-in, until the member is Ready in another pod.
	AnnotationRetired = "bulkhead.dev/retired"
)

// Annotations on pods.
const (
	// AnnotationAssigned is a digest of the group and node constraints that
	// were written when GateAssign was lifted.
	AnnotationAssigned = "bulkhead.dev/assigned"
	// AnnotationAdmitted is "true" if the admission policy MutatingPolicy has given the pod its scheduler and gate.
	AnnotationAdmitted = "bulkhead.dev/admitted"
	// AnnotationTolerated lists the keys of the tolerations that were added from
	// nodePlacement, with commas between them. "*" stands for no key.
	AnnotationTolerated = "bulkhead.dev/tolerated"
	// AnnotationReadyUID holds the pod's own UID once a member with no claims
	// has been Ready under AfterReady.
	AnnotationReadyUID = "bulkhead.dev/ready-uid"
	// AnnotationDeletionCost repeats the pod deletion cost that the scheduler
	// wrote. A cost that differs from it is someone else's, and is left alone.
	AnnotationDeletionCost = "bulkhead.dev/deletion-cost"
)

// Annotations that users write.
const (
	// AnnotationHold, on a policy or a member's pod, stops drains and rollouts. Its value is the reason.
	AnnotationHold = "bulkhead.dev/hold"
	// AnnotationApprove, on a policy, is the ID of the Approval that it grants.
	AnnotationApprove = "bulkhead.dev/approve"
	// AnnotationRelease, on a StatefulSet, is compared with Rollout.Release.
	AnnotationRelease = "bulkhead.dev/release"
	// AnnotationAllowScaleTo, on a StatefulSet, is a number of replicas to which it may shrink unguarded.
	AnnotationAllowScaleTo = "bulkhead.dev/allow-scale-to"
)

// Annotations that the kubectl plugin writes on a policy, to replace, scale away or move members.
const (
	// AnnotationOperation is a JSON object that says what is left to do. It holds the budget.
	AnnotationOperation = "bulkhead.dev/operation"
	// AnnotationRunner is a JSON object that names the process which carries the operation out.
	AnnotationRunner = "bulkhead.dev/runner"
)

// BudgetPrefix and a policy's name make the name of its PodDisruptionBudget.
const BudgetPrefix = "bulkhead-"

// Annotations on a policy's PodDisruptionBudget, which also carries LabelPolicy.
const (
	// AnnotationReleased is a JSON object. Its keys are the members that are off
	// the budget's list or lately were, and each value is the budget's
	// generation at which that last changed.
	AnnotationReleased = "bulkhead.dev/released"
	// AnnotationChecks is a JSON object that says who waits for the policy's checks,
	// and whose turn a failing one does not stop. It is absent while there is nobody.
	AnnotationChecks = "bulkhead.dev/checks"
	// AnnotationChecksum covers the budget's generation and the two annotations above,
	// so that an edit by someone else shows.
	AnnotationChecksum = "bulkhead.dev/checksum"
	// AnnotationWriter names the process that last wrote the budget. A new leader
	// changes it, so that a late write of its predecessor meets a conflict.
	AnnotationWriter = "bulkhead.dev/writer"
)

// AnnotationDefaultFor is on a policy that was made from a profile's
// defaultPolicy. It names the workload, as Member.Workload does.
const AnnotationDefaultFor = "bulkhead.dev/default-for"

// WasReady says whether a member was ever Ready on a claim.
type WasReady string

// The values of AnnotationWasReady.
const (
	WasReadyTrue  WasReady = "true"
	WasReadyFalse WasReady = "false"
	// WasReadyUnknown marks a claim older than its policy, which may hold
	// data from before Bulkhead.
	WasReadyUnknown WasReady = "unknown"
)

// DefaultGroup is the one discovered group when no node has the groupBy label.
const DefaultGroup = "default"

// Limits of one policy. The CRD's schema repeats them.
const (
	MaxGroups         = 64
	MaxLastingMembers = 1000
	MaxSeedsPerGroup  = 16
)

// Condition types.
const (
	// ConditionReady is the one verdict for automation.
	ConditionReady = "Ready"

	ConditionPlaced    = "Placed"
	ConditionIsolated  = "Isolated"
	ConditionBalanced  = "Balanced"
	ConditionSeeded    = "Seeded"
	ConditionResilient = "Resilient"

	// Only with spec.disruption.
	ConditionGuarded   = "Guarded"
	ConditionDrainable = "Drainable"

	// Only with spec.rollout.
	ConditionRolledOut = "RolledOut"
)

// Condition reasons.
const (
	ReasonMembersReady      = "MembersReady"
	ReasonWrongScheduler    = "WrongScheduler"
	ReasonSpecStrandsMember = "SpecStrandsMember"
	ReasonWrongPolicy       = "WrongPolicy"
	ReasonMemberStranded    = "MemberStranded"
	ReasonMembersOrphaned   = "MembersOrphaned"
	ReasonUnknownSeed       = "UnknownSeed"
	ReasonWritesFailing     = "WritesFailing"
	ReasonNotIsolated       = "NotIsolated"
	ReasonNoMembers         = "NoMembers"
	ReasonNotReleased       = "NotReleased"
	ReasonMembersRetired    = "MembersRetired"
	ReasonMembersNotReady   = "MembersNotReady"
	ReasonNotSeeded         = "NotSeeded"
	ReasonNotResilient      = "NotResilient"

	ReasonSurvives   = "Survives"
	ReasonTooFewLeft = "TooFewLeft"
	ReasonOneHost    = "OneHost"
	ReasonNotPlaced  = "NotPlaced"

	ReasonAllPlaced       = "AllPlaced"
	ReasonPlacing         = "Placing"
	ReasonMembersWaiting  = "MembersWaiting"
	ReasonGroupHasNoNodes = "GroupHasNoNodes"
	ReasonInvalidPolicy   = "InvalidPolicy"

	ReasonGroupsApart        = "GroupsApart"
	ReasonIsolationOff       = "IsolationOff"
	ReasonDomainShared       = "DomainShared"
	ReasonMemberWithoutGroup = "MemberWithoutGroup"
	ReasonMemberOutsideGroup = "MemberOutsideGroup"
	ReasonNodeWithoutDomain  = "NodeWithoutDomain"

	ReasonEven         = "Even"
	ReasonUneven       = "Uneven"
	ReasonOverCapacity = "OverCapacity"

	ReasonSeedsMarked      = "SeedsMarked"
	ReasonSeedsOff         = "SeedsOff"
	ReasonSeedsMissing     = "SeedsMissing"
	ReasonNoSafeSeed       = "NoSafeSeed"
	ReasonNoMemberSelected = "NoMemberSelected"

	ReasonBudgetInForce     = "BudgetInForce"
	ReasonOverlappingBudget = "OverlappingBudget"
	ReasonBudgetNotWritten  = "BudgetNotWritten"
	ReasonMembersNotNamed   = "MembersNotNamed"

	ReasonAllReady          = "AllReady"
	ReasonSharesHosts       = "SharesHosts"
	ReasonSplit             = "Split"
	ReasonGroupDown         = "GroupDown"
	ReasonCooling           = "Cooling"
	ReasonSeveralGroupsDown = "SeveralGroupsDown"
	ReasonNodeExceedsBudget = "NodeExceedsBudget"
	ReasonHeldForRollout    = "HeldForRollout"
	ReasonScaledIn          = "ScaledIn"

	// These four are reasons of both Drainable and RolledOut.
	ReasonHeld            = "Held"
	ReasonHeldForCommand  = "HeldForCommand"
	ReasonWaitingForCheck = "WaitingForCheck"
	ReasonCheckFailing    = "CheckFailing"

	ReasonUpToDate         = "UpToDate"
	ReasonProgressing      = "Progressing"
	ReasonPaused           = "Paused"
	ReasonAwaitingApproval = "AwaitingApproval"
	ReasonWaitingForMember = "WaitingForMember"
	ReasonCannotReturn     = "MemberCannotReturn"
	ReasonNotOnDelete      = "NotOnDelete"
	ReasonNotGuarded       = "NotGuarded"
	ReasonEvictionFailed   = "EvictionFailed"
)
