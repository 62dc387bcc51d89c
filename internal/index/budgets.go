package index

import (
	"maps"
	"slices"

	policyv1 "k8s.io/api/policy/v1"

	"bulkhead.dev/bulkhead/internal/policies"
	"bulkhead.dev/bulkhead/pkg/apis/v1alpha1"
)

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

// budgetChanged tells the policy that a budget is named after. A new spec of
// anyone else's may overlap the budget of any policy.
func (x *Index) budgetChanged(ns *namespace, name string, specChanged bool) {
	for _, p := range ns.policies {
		if name == v1alpha1.BudgetPrefix+p.key.Name || specChanged && p.stored != nil && p.stored.Spec.Disruption != nil {
			x.onChange(p.key, BudgetsChanged)
		}
	}
}

// Budget returns a policy, and the budget that has the name of its own. Either may be nil.
func (x *Index) Budget(key Key) (*policies.Stored, *policyv1.PodDisruptionBudget) {
	x.lock()
	defer x.unlock()
	if p := x.lookup(key); p != nil {
		return p.stored, p.ns.budgets[v1alpha1.BudgetPrefix+key.Name]
	}
	return nil, nil
}

// Budgets returns all of a namespace's budgets.
func (x *Index) Budgets(namespace string) []*policyv1.PodDisruptionBudget {
	x.lock()
	defer x.unlock()
	if ns := x.namespaces[namespace]; ns != nil {
		return slices.Collect(maps.Values(ns.budgets))
	}
	return nil
}

// ObserveBudget takes in the response to a request. It never adds a budget,
// whose deletion may already have been seen.
func (x *Index) ObserveBudget(response *policyv1.PodDisruptionBudget) {
	x.lock()
	defer x.unlock()
	ns := x.namespaces[response.Namespace]
	if ns == nil {
		return
	}
	if held := ns.budgets[response.Name]; held != nil && held.UID == response.UID {
		x.putBudget(response, ifNewer)
	}
}
