package index

import (
	"cmp"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"bulkhead.dev/bulkhead/internal/facts"
	"bulkhead.dev/bulkhead/internal/placement"
	"bulkhead.dev/bulkhead/internal/policies"
	"bulkhead.dev/bulkhead/pkg/apis/v1alpha1"
)

// policy is a policy that exists, or that something names.
type policy struct {
	ns  *namespace
	key Key
	// pods, sets and recorded are the objects that name the policy.
	pods     map[string]*podEntry
	sets     map[string]*facts.StatefulSet
	recorded map[string]*facts.Claim

	// revision is the index's, as of the last change that can alter where a
	// pod may go. stale is true after any change, until the next plan.
	revision uint64
	stale    bool

	// served holds the members that are known to have been Ready, until the
	// roster says so. formerFounder is that of an earlier policy of this name.
	served        map[string]v1alpha1.Member
	formerFounder *v1alpha1.Founder

	// abandoned is by member.
	abandoned map[string]abandonedBind

	policyState
}

// policyState belongs to one policy object, and goes with it.
type policyState struct {
	stored *policies.Stored
	// storedEntries holds the stored roster by member.
	storedEntries map[string]v1alpha1.Member
	// uncertain is true while stored may not be what the API server has: after
	// a write that failed and so may have committed, or a step back in version.
	uncertain bool

	layout *placement.Layout
	// plan is the last one made, at planRevision, or nil.
	plan         *placement.Plan
	planRevision uint64
	// planExpires is when a member of the plan will have Failed, or zero.
	planExpires time.Time
	// families and claimNames are what the plan read. claimNames is built on demand.
	families   map[facts.Workload]bool
	claimNames map[string]bool

	// dealtPlan is the last plan whose deal was kept, or nil. roster and dealt
	// hold that deal, and may be ahead of what is stored. Plans share roster,
	// so it is replaced and never changed in place.
	dealtPlan *placement.Plan
	roster    []v1alpha1.Member
	dealt     map[types.UID]string

	failures map[string]failure
}

func (ns *namespace) ensurePolicy(name string) *policy {
	p := ns.policies[name]
	if p == nil {
		p = &policy{
			ns: ns, key: Key{Namespace: ns.name, Name: name},
			pods: map[string]*podEntry{}, sets: map[string]*facts.StatefulSet{}, recorded: map[string]*facts.Claim{}, served: map[string]v1alpha1.Member{},
			abandoned: map[string]abandonedBind{},
		}
		ns.policies[name] = p
	}
	return p
}

// lookupSame returns the state of this very policy object, or nil.
func (x *Index) lookupSame(stored *policies.Stored) *policy {
	p := x.lookup(Key{Namespace: stored.Namespace, Name: stored.Name})
	if p == nil || p.stored == nil || p.stored.UID != stored.UID {
		return nil
	}
	return p
}

func (x *Index) putPolicy(next *policies.Stored, precedence precedence) {
	p := x.ensureNamespace(next.Namespace).ensurePolicy(next.Name)
	old := p.stored
	if old != nil && !precedence.replaces(next, old) {
		return
	}
	recreated := old == nil || old.UID != next.UID
	if recreated {
		p.startOver()
	} else if newer(old.ResourceVersion, next.ResourceVersion) {
		p.uncertain = true
	}
	rosterChanged := p.setStored(next)
	switch {
	case recreated || old.Generation != next.Generation || old.Invalid != nil || next.Invalid != nil:
		p.layout = nil
		x.invalidatePlacement(p, Everything)
	case rosterChanged || old.Annotations[v1alpha1.AnnotationOperation] != next.Annotations[v1alpha1.AnnotationOperation]:
		x.invalidatePlacement(p, StatusChanged|RosterChanged)
	default:
		x.onChange(p.key, StatusChanged)
	}
	if was, is := defaultFor(old), defaultFor(next); was != is {
		x.relinkFamily(p.ns, was)
		x.relinkFamily(p.ns, is)
	}
}

// startOver forgets a policy object, but not who has served or founded under
// it. A member that is down when its policy is made again may have no claim to tell.
func (p *policy) startOver() {
	for _, entry := range p.roster {
		if entry.History == v1alpha1.HistoryServed {
			p.served[entry.Name] = entry
		}
	}
	if p.stored != nil {
		p.formerFounder = cmp.Or(p.stored.Status.Founder, p.formerFounder)
	}
	p.policyState = policyState{}
}

// setStored reports whether the new version changes the roster that plans start from.
func (p *policy) setStored(next *policies.Stored) (rosterChanged bool) {
	old, oldEntries := p.stored, p.storedEntries
	if p.stored = next; next.Status.Founder != nil {
		p.formerFounder = nil
	}
	if old != nil && slices.Equal(old.Status.Members, next.Status.Members) {
		return false
	}
	p.storedEntries = make(map[string]v1alpha1.Member, len(next.Status.Members))
	for _, entry := range next.Status.Members {
		p.storedEntries[entry.Name] = entry
	}
	if p.dealtPlan == nil {
		p.roster = next.Status.Members
		return true
	}
	return p.mergeSettled(oldEntries)
}

// mergeSettled takes in the entries that another writer has settled since the
// last version, and reports whether there were any. The next plan cuts the
// roster back to its limit.
func (p *policy) mergeSettled(before map[string]v1alpha1.Member) (merged bool) {
	roster := slices.Clone(p.roster)
	position := make(map[string]int, len(roster))
	for i, entry := range roster {
		position[entry.Name] = i
	}
	for _, entry := range p.stored.Status.Members {
		switch i, known := position[entry.Name]; {
		case !entry.Settled || before[entry.Name] == entry:
		case !known:
			roster, merged = append(roster, entry), true
		case !roster[i].Settled:
			roster[i], merged = entry, true
		}
	}
	p.roster = roster
	return merged
}

func (x *Index) dropPolicy(gone *policies.Stored) {
	p := x.lookupSame(gone)
	if p == nil {
		return
	}
	family := defaultFor(p.stored)
	p.startOver()
	x.invalidatePlacement(p, Everything)
	x.relinkFamily(p.ns, family)
	x.prune(p.ns, p)
}
