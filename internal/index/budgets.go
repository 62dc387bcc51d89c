package index

import (
	"fmt"
	"slices"

	policyv1 "k8s.io/api/policy/v1"
	"k8s.io/apimachinery/pkg/api/equality"

	"bulkhead.dev/bulkhead/internal/budget"
	"bulkhead.dev/bulkhead/internal/placement"
	"bulkhead.dev/bulkhead/internal/policies"
	"bulkhead.dev/bulkhead/pkg/apis/v1alpha1"
)

// guardState is what the index knows of the writing of a policy's budget.
type guardState struct {
	// report is the last reconcile's, or nil.
	report *budget.Report
	// sending is the write that is under way, or nil.
	sending *policyv1.PodDisruptionBudget
	// lostWrites counts the writes that failed and so may yet commit. It is part
	// of the writer's name, so each forces another write, which voids it.
	lostWrites int
	// changed is closed when the bind gate may have opened. It is nil if nobody waits.
	changed chan struct{}
}

func (g *guardState) signal() {
	if g.changed != nil {
		close(g.changed)
		g.changed = nil
	}
}

// refused reports whether the last reconcile could not write the budget.
func (g *guardState) refused() bool {
	return g.report != nil && g.report.Guarded.Reason == v1alpha1.ReasonBudgetNotWritten
}

// budget returns the budget that has the name of the policy's, or nil.
func (p *policy) budget() *policyv1.PodDisruptionBudget { return p.ns.budgets[budget.Name(p.key.Name)] }

func (p *policy) guarded() bool { return p.stored != nil && p.stored.Spec.Disruption != nil }

// isGuest reports whether the last plan had a pod as a guest, which the budget need not name.
func (p *policy) isGuest(name string) bool {
	return p.plan != nil && p.plan.Member(name) != nil && p.plan.Member(name).Guest
}

// budgetOwner needs the policy to exist.
func (x *Index) budgetOwner(p *policy) budget.Policy {
	owner := budget.Policy{
		Namespace: p.key.Namespace, Name: p.key.Name, UID: p.stored.UID,
		Writer: fmt.Sprintf("%s-%d", x.id, p.guard.lostWrites),
	}
	if p.guarded() {
		owner.Disruption = *p.stored.Spec.Disruption
	}
	return owner
}

func (x *Index) putBudget(pdb *policyv1.PodDisruptionBudget, precedence precedence) {
	ns := x.ensureNamespace(pdb.Namespace)
	old := ns.budgets[pdb.Name]
	if old != nil && !precedence.replaces(pdb, old) {
		return
	}
	ns.budgets[pdb.Name] = pdb
	x.budgetChanged(ns, pdb.Name, old == nil || old.UID != pdb.UID || old.Generation != pdb.Generation)
}

func (x *Index) dropBudget(pdb *policyv1.PodDisruptionBudget) {
	ns := x.ensureNamespace(pdb.Namespace)
	delete(ns.budgets, pdb.Name)
	x.budgetChanged(ns, pdb.Name, true)
	x.prune(ns, nil)
}

// budgetChanged tells the policy that a budget is named after. A new spec may
// overlap the budget of any other.
func (x *Index) budgetChanged(ns *namespace, name string, specChanged bool) {
	for _, p := range ns.policies {
		if name == budget.Name(p.key.Name) || specChanged && p.guarded() {
			p.guard.signal()
			x.onChange(p.key)
		}
	}
}

// ObserveBudget takes in the response to a request. It never adds a budget,
// whose deletion may already have been seen.
func (x *Index) ObserveBudget(response *policyv1.PodDisruptionBudget) {
	x.lock()
	defer x.unlock()
	x.observeBudget(response)
}

func (x *Index) observeBudget(response *policyv1.PodDisruptionBudget) {
	ns := x.namespaces[response.Namespace]
	if ns == nil {
		return
	}
	if held := ns.budgets[response.Name]; held != nil && held.UID == response.UID {
		x.putBudget(response, ifNewer)
	}
}

// BeginBudgetWrite holds back the binds of members that a budget does not name,
// until EndBudgetWrite. It fails if the write drops the name of a pod that has
// come since the pods were read, because that pod may be past the gate.
func (x *Index) BeginBudgetWrite(owner *policies.Stored, stored, next *policyv1.PodDisruptionBudget) error {
	dropped := budget.Drops(stored, next)
	x.lock()
	defer x.unlock()
	p := x.lookupSame(owner)
	needsName := func(name string) bool { return p.pods[name] != nil && !p.isGuest(name) }
	if p == nil || slices.ContainsFunc(dropped, needsName) {
		return ErrStale
	}
	p.guard.sending = next
	return nil
}

// EndBudgetWrite takes in the outcome of a write. response is nil if it failed.
func (x *Index) EndBudgetWrite(owner *policies.Stored, response *policyv1.PodDisruptionBudget, mayCommit bool) {
	x.lock()
	defer x.unlock()
	if response != nil {
		x.observeBudget(response)
	}
	p := x.lookupSame(owner)
	if p == nil {
		return
	}
	if mayCommit {
		p.guard.lostWrites++
	}
	p.guard.sending = nil
	p.guard.signal()
}

// NoteBudgetReport keeps a reconcile's report for the status, or forgets it if
// it is nil. It returns the one before, or nil.
func (x *Index) NoteBudgetReport(owner *policies.Stored, report *budget.Report) (before *budget.Report) {
	x.lock()
	defer x.unlock()
	p := x.lookupSame(owner)
	if p == nil {
		return nil
	}
	before, wasRefused := p.guard.report, p.guard.refused()
	p.guard.report = report
	switch {
	case p.guard.refused() != wasRefused:
		p.guard.signal()
		x.invalidatePlacement(p)
	case !equality.Semantic.DeepEqual(before, report):
		x.onChange(p.key)
	}
	return before
}

// MayHavePasses lists the policies whose budgets have a pass, or may be given
// one by a write that failed.
func (x *Index) MayHavePasses() (keys []Key) {
	x.lock()
	defer x.unlock()
	for _, ns := range x.namespaces {
		for _, p := range ns.policies {
			if p.guarded() && (p.guard.lostWrites > 0 || len(budget.Passes(x.budgetOwner(p), p.budget())) > 0) {
				keys = append(keys, p.key)
			}
		}
	}
	return keys
}

// BudgetGate is a reserved member's standing at the bind gate.
type BudgetGate struct {
	// Wait says why the member may not be bound yet, or is empty.
	Wait string
	// Changed is closed when that may have changed. It is nil if waiting is in vain.
	Changed <-chan struct{}
}

// AskBudgetGate says whether the policy's budget names a reserved member. One
// that it does not could be evicted beside another group.
func (x *Index) AskBudgetGate(r *Reservation) BudgetGate {
	x.lock()
	defer x.unlock()
	p := x.lookup(r.Policy)
	if !x.plannable(p) {
		return BudgetGate{}
	}
	gate := BudgetGate{Wait: x.budgetWait(p, r.Pod.Name, r.returning)}
	if gate.Wait == "" || p.guard.refused() {
		return gate
	}
	if p.guard.changed == nil {
		p.guard.changed = make(chan struct{})
	}
	gate.Changed = p.guard.changed
	return gate
}

// refusedBudgetWait keeps a member in the queue while it would meet a closed
// gate, so that it holds no place and makes no writes.
func (x *Index) refusedBudgetWait(p *policy, m *placement.Member) string {
	if !p.guard.refused() {
		return ""
	}
	return x.budgetWait(p, m.Name, m.Settled)
}

func (x *Index) budgetWait(p *policy, name string, returning bool) string {
	if !p.guarded() || p.isGuest(name) {
		return ""
	}
	owner := x.budgetOwner(p)
	if budget.Admits(owner, p.budget(), name, returning) && budget.Admits(owner, p.guard.sending, name, true) {
		return ""
	}
	return fmt.Sprintf("a new member starts only once PodDisruptionBudget %s covers it; "+
		"the policy's Guarded condition says why that cannot be written", budget.Name(p.key.Name))
}
