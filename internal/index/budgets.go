package index

import (
	"cmp"
	"maps"
	"slices"
	"strings"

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
	if old != nil && old.UID == pdb.UID && old.Generation == pdb.Generation {
		x.budgetChanged(ns, pdb.Name)
	} else {
		x.budgetChanged(ns, pdb.Name, cmp.Or(old, pdb), pdb)
	}
}

func (x *Index) dropBudget(pdb *policyv1.PodDisruptionBudget) {
	ns := x.ensureNamespace(pdb.Namespace)
	held := cmp.Or(ns.budgets[pdb.Name], pdb)
	delete(ns.budgets, pdb.Name)
	x.budgetChanged(ns, pdb.Name, held)
	x.prune(ns, nil)
}

// budgetChanged tells the policy that a budget is named after, and the guarded
// ones that a spec which has come or gone may overlap.
func (x *Index) budgetChanged(ns *namespace, name string, specs ...*policyv1.PodDisruptionBudget) {
	owner, named := strings.CutPrefix(name, v1alpha1.BudgetPrefix)
	for _, p := range ns.policies {
		if named && p.key.Name == owner || p.stored != nil && p.stored.Spec.Disruption != nil && slices.ContainsFunc(specs, p.mayBeSelectedBy) {
			x.onChange(p.key, BudgetsChanged)
		}
	}
}

// mayBeSelectedBy is false for a budget that is confined to another policy's members, as each of Bulkhead's is.
func (p *policy) mayBeSelectedBy(pdb *policyv1.PodDisruptionBudget) bool {
	if pdb.Spec.Selector == nil {
		return false
	}
	only := pdb.Spec.Selector.MatchLabels[v1alpha1.LabelPolicy]
	return only == "" || only == p.key.Name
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

// BudgetsOver returns the budgets that may select a policy's members.
func (x *Index) BudgetsOver(key Key) (budgets []*policyv1.PodDisruptionBudget) {
	x.lock()
	defer x.unlock()
	if p := x.lookup(key); p != nil {
		for _, pdb := range p.ns.budgets {
			if p.mayBeSelectedBy(pdb) {
				budgets = append(budgets, pdb)
			}
		}
	}
	return budgets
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
