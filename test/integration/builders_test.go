package integration

import (
	"fmt"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"

	"bulkhead.dev/bulkhead/pkg/apis/v1alpha1"
	"bulkhead.dev/bulkhead/test/cluster"
)

type spec = v1alpha1.IsolationPolicySpec

// db names the policy and the workload of most tests.
const db = "db"

// racks returns the groups rack1, rack2 and so on, one on each of the zones.
// An empty zone gives a group that has only a name.
func racks(numInstances int32, zones ...v1alpha1.Name) []v1alpha1.Group {
	groups := make([]v1alpha1.Group, len(zones))
	for i, zone := range zones {
		groups[i] = v1alpha1.Group{Name: v1alpha1.Name(fmt.Sprint("rack", i+1)), NumInstances: numInstances}
		if zone != "" {
			groups[i].Zones = []v1alpha1.Name{zone}
		}
	}
	return groups
}

func atBind() *v1alpha1.Seeds     { return &v1alpha1.Seeds{Mode: v1alpha1.SeedAtBind} }
func afterReady() *v1alpha1.Seeds { return &v1alpha1.Seeds{Mode: v1alpha1.SeedAfterReady} }

// members returns the workload db, under the policy db.
func members(replicas int32) cluster.Workload {
	return cluster.Workload{Name: db, Policy: db, Replicas: replicas}
}

func withDisks(replicas int32) cluster.Workload {
	w := members(replicas)
	w.Disk = cluster.ZonalClass
	return w
}

// withCPU gives each member one CPU, to fill small nodes.
func withCPU(w cluster.Workload) cluster.Workload {
	w.CPU = "1"
	return w
}

// deploy creates the policy db and a StatefulSet.
func (e *env) deploy(policy spec, w cluster.Workload) {
	e.t.Helper()
	e.CreatePolicy(db, policy)
	e.CreateStatefulSet(w)
}

func (e *env) editTemplate(change func(*corev1.PodTemplateSpec)) {
	e.t.Helper()
	e.EditStatefulSet(db, func(set *appsv1.StatefulSet) {
		set.Spec.UpdateStrategy = appsv1.StatefulSetUpdateStrategy{Type: appsv1.OnDeleteStatefulSetStrategyType}
		change(&set.Spec.Template)
	})
}

func (e *env) labelNode(name, key, value string) {
	e.t.Helper()
	e.EditNode(name, func(node *corev1.Node) { node.Labels[key] = value })
}

func (e *env) cordon(cordoned bool, names ...string) {
	e.t.Helper()
	for _, name := range names {
		e.EditNode(name, func(node *corev1.Node) { node.Spec.Unschedulable = cordoned })
	}
}

// restart deletes pods, and waits until their successors are bound.
func (e *env) restart(names ...string) cluster.Pods {
	e.t.Helper()
	old := e.Pods()
	e.DeletePods(names...)
	return e.waitReplaced(old, names...)
}

// replaceDisks deletes pods with their claims, and waits until their successors are bound.
func (e *env) replaceDisks(names ...string) cluster.Pods {
	e.t.Helper()
	old := e.Pods()
	e.DeleteDisks(names...)
	return e.waitReplaced(old, names...)
}

func (e *env) waitReplaced(old cluster.Pods, names ...string) cluster.Pods {
	e.t.Helper()
	return e.WaitPods(func(pods cluster.Pods) error {
		for _, name := range names {
			if pod := pods[name]; pod == nil || pod.UID == old[name].UID || !cluster.IsBound(pod) {
				return fmt.Errorf("pod %s has no bound successor", name)
			}
		}
		return nil
	})
}

func (e *env) scaleAndWait(replicas int32) cluster.Pods {
	e.t.Helper()
	e.Scale(db, replicas)
	return e.WaitPods(func(pods cluster.Pods) error {
		return same("pods, and bound pods", [2]int{len(pods), len(pods.Where(cluster.IsBound))}, [2]int{int(replicas), int(replicas)})
	})
}
