// Package checker replays the history of a namespace, and reports each version
// that breaks a promise. It shares no logic with the scheduler: it knows the
// API types and what the promises say.
//
// A scheduler acts on what it saw a moment ago, so a pod is judged by the most
// lenient spec since the one that the scheduler had reported on when the pod
// was created.
package checker

import (
	"cmp"
	"fmt"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"

	"bulkhead.dev/bulkhead/pkg/apis/v1alpha1"
	"bulkhead.dev/bulkhead/test/cluster"
)

// Event is a version of a pod, claim, volume, node, StatefulSet, PodDisruptionBudget or policy.
type Event = cluster.Version[metav1.Object]

// Rule names an invariant.
type Rule string

// The invariants.
const (
	Unlabelled    Rule = "bound without labels"
	OutsideGroup  Rule = "outside its group"
	GroupChanged  Rule = "group changed"
	WrongGroup    Rule = "not in the group that it was given"
	DomainShared  Rule = "domain shared"
	CapExceeded   Rule = "cap exceeded"
	InMaintenance Rule = "bound to a node in maintenance"
	BadUngating   Rule = "gate lifted without the group's terms"

	TooManySeeds Rule = "too many seeds"
	MissingSeed  Rule = "first member without the mark"
	EmptySeed    Rule = "empty seed beside data"
	TwoFounders  Rule = "two founders"

	TwoGroupsDown Rule = "two groups down"
	TooManyDown   Rule = "more than maxUnavailable down"

	NeedlessEviction Rule = "evicted with nothing to roll out"
	PastCanary       Rule = "rolled past the canary"
	GroupUnfinished  Rule = "rolled on before the group was done"
	DirectDelete     Rule = "deleted past the budget"
	NeedlessDelete   Rule = "deleted with nothing to mend"
	BlipDeleted      Rule = "deleted for a blip"

	HoldIgnored  Rule = "hold ignored"
	CheckIgnored Rule = "failing check ignored"
	TooSoon      Rule = "turn ended too soon"

	TwoGroupsShed Rule = "two groups scaled away"
	OutOfTurn     Rule = "command out of turn"
	StrayDelete   Rule = "claim deleted by no command"

	TwoJoiners   Rule = "two members joining"
	NeedlessWait Rule = "member with data waits to join"
)

// Violation is a version of an object that breaks an invariant.
type Violation struct {
	Rule     Rule
	Revision int64
	Object   string
	Detail   string
}

func (v Violation) String() string {
	return fmt.Sprintf("revision %d: %s: %s %s", v.Revision, v.Rule, v.Object, v.Detail)
}

// Sighting is a kind of thing that happened, and so was judged.
type Sighting string

// The sightings.
const (
	PodVersions    Sighting = "pod versions"
	Binds          Sighting = "binds"
	Marks          Sighting = "seed marks"
	Foundings      Sighting = "foundings"
	Moves          Sighting = "moves by assignment"
	Ungatings      Sighting = "gates lifted"
	Adoptions      Sighting = "adoptions"
	Preemptions    Sighting = "members preempted"
	Displacings    Sighting = "other pods preempted"
	Restorations   Sighting = "marks on restored claims"
	Reattachings   Sighting = "marks on retained volumes"
	Evictions      Sighting = "guarded evictions"
	PassesUsed     Sighting = "evictions on a pass"
	Exceptions     Sighting = "passes used beside a later failure"
	Rolls          Sighting = "pods rolled"
	Joins          Sighting = "joins"
	JoinWaits      Sighting = "waits to join"
	Mends          Sighting = "pods deleted by a rollout"
	Holds          Sighting = "versions under a hold"
	FailedChecks   Sighting = "versions under a failing check"
	Swaps          Sighting = "members that changed policy"
	ScaleIns       Sighting = "guarded scale-ins"
	ReplaceSteps   Sighting = "steps of replace"
	ScaleSteps     Sighting = "steps of scale"
	MoveSteps      Sighting = "steps of move"
	RebalanceSteps Sighting = "steps of rebalance"
)

// Report is the verdict on a history. Its counts show that there was something
// to judge.
type Report struct {
	Violations []Violation
	Seen       map[Sighting]int
}

// Removal is how the test ended a pod or a claim.
type Removal string

// The removals.
const (
	Deleted Removal = "deleted"
	Evicted Removal = "evicted"
)

// Check replays a history, in the order of its revisions. An object does not say who
// evicted or deleted it, so removedByTest holds those that Bulkhead did not.
func Check(history []Event, removedByTest map[types.UID]Removal) Report {
	r := &replay{
		report:        Report{Seen: map[Sighting]int{}},
		removedByTest: removedByTest,

		policies: map[string]*policy{},
		nodes:    map[string]*node{},
		claims:   map[string]*claim{},
		volumes:  map[string]*volume{},
		sets:     map[string]*statefulSet{},
		others:   map[types.UID]*otherPod{},
		doomed:   sets.New[types.UID](),
	}
	byRevision := func(a, b Event) int { return cmp.Compare(a.Revision, b.Revision) }
	for _, event := range slices.SortedStableFunc(slices.Values(history), byRevision) {
		r.revision = event.Revision
		switch object := event.Object.(type) {
		case *corev1.Pod:
			r.onPod(object, event.Deleted)
		case *corev1.PersistentVolumeClaim:
			r.onClaim(object, event.Deleted)
		case *corev1.PersistentVolume:
			r.onVolume(object)
		case *corev1.Node:
			r.onNode(object, event.Deleted)
		case *appsv1.StatefulSet:
			r.onStatefulSet(object, event.Deleted)
		case *policyv1.PodDisruptionBudget:
			r.onBudget(object, event.Deleted)
		case *v1alpha1.IsolationPolicy:
			r.onPolicy(object)
		}
	}
	return r.report
}

// replay is the namespace as of one revision.
type replay struct {
	revision      int64
	report        Report
	removedByTest map[types.UID]Removal

	policies map[string]*policy
	nodes    map[string]*node
	// claims leaves out those that are being deleted.
	claims  map[string]*claim
	volumes map[string]*volume
	sets    map[string]*statefulSet
	others  map[types.UID]*otherPod
	// doomed holds the claims that a command has said it would delete.
	doomed sets.Set[types.UID]
}

func (r *replay) violate(rule Rule, object metav1.Object, format string, args ...any) {
	violation := Violation{rule, r.revision, object.GetName(), fmt.Sprintf(format, args...)}
	r.report.Violations = append(r.report.Violations, violation)
}
