package disruption

import (
	"maps"
	"slices"

	policyv1 "k8s.io/api/policy/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"bulkhead.dev/bulkhead/pkg/apis/v1alpha1"
)

// This file answers questions of a stored budget that need no facts about members.

// Passes names the members that have a pass in a budget, which may be nil.
func Passes(owner Owner, stored *policyv1.PodDisruptionBudget) []string {
	if stored == nil || foreign(owner, stored) {
		return nil
	}
	held, _ := parse(stored)
	return slices.Sorted(maps.Keys(held.passes()))
}

// Withdraw returns the stored budget with these members' passes ended, or nil if that changes
// nothing. It also names the owner's writer, which voids any earlier write that is in flight.
func Withdraw(owner Owner, stored *policyv1.PodDisruptionBudget, members []string) *policyv1.PodDisruptionBudget {
	if stored == nil || foreign(owner, stored) {
		return nil
	}
	next, intact := parse(stored)
	// Rewriting an edited budget here would hide the edit from the next decision.
	if !intact {
		return nil
	}
	for name := range next.passes().Intersection(sets.New(members...)) {
		next.listed.Insert(name)
		next.released[name], next.minAvailable = stored.Generation+1, len(next.listed)
	}
	written := next.render(owner, stored)
	if written != nil {
		// The owner may be a policy that has been made again since.
		written.OwnerReferences = stored.OwnerReferences
	}
	return written
}

// Drops names the members that a stored budget, which may be nil, names and the next one does not.
func Drops(stored, next *policyv1.PodDisruptionBudget) []string {
	if stored == nil {
		return nil
	}
	before, _ := parse(stored)
	after, _ := parse(next)
	return slices.DeleteFunc(before.listed.Union(before.passes()).UnsortedList(), after.names)
}

// Admits is the bind gate: it reports whether a member may be bound under a
// budget. One that is off the list could be evicted freely, so it waits. One
// that has never served also waits until this writer has written the budget,
// because a write that is still in flight may drop its name.
func Admits(owner Owner, pdb *policyv1.PodDisruptionBudget, member string, served bool) bool {
	if !Controls(owner, pdb) {
		return served
	}
	held, _ := parse(pdb)
	return held.covers(member) && (served || pdb.Annotations[v1alpha1.AnnotationWriter] == owner.Writer)
}
