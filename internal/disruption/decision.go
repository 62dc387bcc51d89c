// Package disruption decides who may go down, and when: what a policy's
// PodDisruptionBudget holds, and which pods a rollout evicts or deletes. It is
// pure: it reads no clock and calls no server.
//
// The budget lists the members by name. At rest its minAvailable is one less
// than the list's length, so the first eviction chooses a group, whose turn it
// then is. A member that is down is counted until it has recovered. While
// anyone is counted, minAvailable is the whole length, and a member can be
// evicted only with a pass, which takes its name off the list. An eviction
// under a pass meets no budget, and leaves no trace until it deletes the pod.
// So a member whose pass ends unused stays counted until any such request has
// timed out: it cools. Every state is safe to stay in if the scheduler dies.
//
// A failing check, an annotation, a command or a rollout that may not go on holds the
// budget: it then admits nothing though nobody is counted, and Bulkhead itself chooses the
// group whose members get such passes as the hold allows.
//
// Policies whose members are tied to the same hosts leave each host in a fixed order,
// which holds the later ones too. So does a StatefulSet that is leaving for another policy.
//
// A rollout evicts through that same budget, one stored batch at a time. It
// deletes directly only pods that are of no use to the database as they are.
//
// The same decision says how far each StatefulSet may shrink, and whether a command
// that replaces, scales away or moves a member may go on.
//
// A decision is carried out only if it rests on live reads, made in this order:
// the budget, the clock, the pods, the StatefulSets, the checks. Its Write is then
// sent as one create or update. A decision on cached objects tells whether that is needed.
package disruption

import (
	"time"

	policyv1 "k8s.io/api/policy/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"

	"bulkhead.dev/bulkhead/internal/facts"
	"bulkhead.dev/bulkhead/pkg/apis/v1alpha1"
)

// Owner is the policy that a budget belongs to.
type Owner struct {
	*v1alpha1.IsolationPolicy
	// Writer is unique to this leader's term. A new value forces a write, which
	// makes every earlier write that is still in flight meet a conflict.
	Writer string
}

// Placement is what a decision asks about where members can run.
type Placement interface {
	// Draining reports whether a member's pod may be made to leave its node.
	Draining(*facts.Member) bool
	// TiedTo names the one node that a member's disk lets it run on, or returns "".
	TiedTo(member string) string
	// WhyNoReturn says why a member that lost its pod would not come back, or returns "".
	WhyNoReturn(member string) string
	// AwaitsMaintenance reports whether a member that has no node gets none until some node's maintenance ends.
	AwaitsMaintenance(member string) bool
	// WhyMayStillRun says that a member's node is dead and not known to be off, or returns "".
	WhyMayStillRun(member string) string
	// DisksLost reports whether none of a member's disks can be read any more.
	DisksLost(member string) bool
}

// Input is everything that a Decision depends on.
type Input struct {
	// Owner must have spec.disruption.
	Owner Owner
	// Budget is the one that has the name of the policy's, or nil. Budgets are
	// the namespace's, and may be cached.
	Budget  *policyv1.PodDisruptionBudget
	Budgets []*policyv1.PodDisruptionBudget
	// Members are in order of workload and ordinal. Sets are by name.
	Members   []facts.Member
	Sets      []*facts.StatefulSet
	Placement Placement
	// Operation is the command that is under way, or nil.
	Operation *facts.Operation
	// Neighbours may be cached.
	Neighbours Neighbours
	// CheckPods are the namespace's pods that any of the checks selects, in order of name.
	CheckPods []*facts.Pod
	// AboutToBind names the members that wait for the budget to list them.
	AboutToBind sets.Set[string]
	// HandingOver reports whether a pod is a seed whose successor has yet to take over.
	HandingOver func(types.UID) bool

	// Memory is the last decision's. A new leader starts with none, and waits afresh.
	Memory  Memory
	Speedup facts.Speedup
	Now     time.Time
}

// Decision is what to do now. Its report describes the budget as it will be once Write is stored.
type Decision struct {
	// Write is the budget to store, or nil. It has the resourceVersion that was
	// observed, or none if it must be created.
	Write *policyv1.PodDisruptionBudget
	// Withdraw names the members that are Up or Faltering, and lose their passes. That is always
	// safe, so it may be done on cached objects, and before all else.
	Withdraw []string
	// Record is true if the report must be stored at once: a rollout or a command waits for it, or a floor has risen.
	Record bool
	// Approved is the request whose approval that record takes up, or nil.
	Approved *v1alpha1.Approval
	// Evict holds the pods to evict, which the stored budget admits and the stored batch lists.
	Evict []*facts.Pod
	// Delete holds the pods to delete past the budget, unless they have changed since they were read.
	Delete []Deletion
	// Verdicts says of each member that a drain or a rollout wants gone whether it may go.
	Verdicts map[string]Verdict

	Report Report
	Memory Memory
	// Recheck is when time alone may change the decision, or zero.
	Recheck time.Time
}

// Deletion is a pod that a rollout deletes, and why no eviction is needed.
type Deletion struct {
	Pod *facts.Pod
	Why string
}

// Verdict is why a member may go or, if Wait is set, why not.
type Verdict struct {
	Leave string
	Wait  facts.Wait
	// Behind is the policy that it waits for, if that is another. No status may name it.
	Behind types.NamespacedName
}

// Acts reports whether there is anything to write.
func (d *Decision) Acts() bool { return d.Write != nil || d.Record || len(d.Evict)+len(d.Delete) > 0 }

// Decide returns the next step of a policy's drains and rollouts.
func Decide(in Input) Decision {
	t := count(in)
	r := planRollouts(t)
	t.grantPasses()
	next := t.contents()
	d := Decision{
		Withdraw: t.withdrawn(), Record: r.needsRecording(), Approved: r.approved, Evict: r.evictions(), Delete: r.deletions,
		Verdicts: t.verdicts(), Report: t.report(next),
	}
	if !t.foreign {
		d.Write = next.render(in.Owner, in.Budget)
	}
	d.Report.Rollouts, d.Report.RolledOut = r.report()
	d.Report.Operation = t.answer(d.Write == nil)
	d.Report.Status.Floors = t.floors(d.Report.Operation)
	d.Record = d.Record || t.answerChanged(d.Report.Operation) || t.floorsPress(d.Report.Status.Floors)
	d.Memory, d.Recheck = t.memory, t.recheck
	return d
}
