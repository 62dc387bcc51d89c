package integration

import (
	"cmp"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"bulkhead.dev/bulkhead/pkg/apis/v1alpha1"
	"bulkhead.dev/bulkhead/test/cluster"
)

// tenant is one of several databases on the same hosts, each in a namespace of its own.
type tenant struct {
	*env
	// pool is the namespace that the hosts belong to.
	pool string
}

// tenants returns n of them on e's nodes, in the order in which they leave a host.
func (e *env) tenants(n int) []tenant {
	all := make([]tenant, n)
	for i := range all {
		all[i] = tenant{newEnv(e.t, e.Cluster), e.Namespace}
	}
	slices.SortFunc(all, func(a, b tenant) int { return cmp.Compare(a.Namespace, b.Namespace) })
	return all
}

// hosts has a group for each list of nodes.
func hosts(groups ...[]string) []v1alpha1.Group {
	all := racks(0, make([]v1alpha1.Name, len(groups))...)
	for i, nodes := range groups {
		for _, node := range nodes {
			all[i].Hostnames = append(all[i].Hostnames, v1alpha1.Name(node))
		}
	}
	return all
}

// run deploys a workload on the shared hosts, and returns once it can be drained.
func (t tenant) run(policy spec, w cluster.Workload) {
	t.t.Helper()
	w.NodeSelector = map[string]string{cluster.LabelPool: t.pool}
	t.deploy(policy, w)
	t.WaitReady(int(w.Replicas))
	t.WaitCondition(db, v1alpha1.ConditionDrainable, metav1.ConditionTrue)
}

// waitHeldInOrder waits until the budget admits nothing, though all are Ready and may be drained.
func (t tenant) waitHeldInOrder(members int32) {
	t.t.Helper()
	t.waitState(members, members, members)
	t.WaitCondition(db, v1alpha1.ConditionDrainable, metav1.ConditionTrue, "another policy")
}

// twoTenants returns two databases with a member on each of three nodes: db-0 on the first, and so on.
func (e *env) twoTenants(policy spec) (first, second tenant, nodes []string) {
	e.t.Helper()
	nodes = e.AddNodes(3, cluster.Node{})
	policy.Groups = hosts(nodes[:1], nodes[1:2], nodes[2:])
	both := e.tenants(2)
	for _, t := range both {
		t.run(policy, withLocalDisks(3))
	}
	both[0].waitAtRest(3)
	both[1].waitHeldInOrder(3)
	return both[0], both[1], nodes
}
