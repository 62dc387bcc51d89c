package kubectl

import (
	"testing"

	corev1 "k8s.io/api/core/v1"

	"bulkhead.dev/bulkhead/pkg/apis/v1alpha1"
	"bulkhead.dev/bulkhead/test/cluster"
)

const kuredLabels = " --pre-reboot-node-labels=lifecycle=notready --post-reboot-node-labels=lifecycle=ready"

// seededPair starts two members of one group on two nodes.
func seededPair(env *cluster.Env, maintenanceLabels v1alpha1.Labels) (seed, peer *corev1.Pod) {
	env.AddZones(2, "a")
	env.CreatePolicy("db", v1alpha1.IsolationPolicySpec{
		Seeds: &v1alpha1.Seeds{Mode: v1alpha1.SeedAtBind}, MaintenanceLabels: maintenanceLabels,
		NodePlacement: v1alpha1.NodePlacement{NodeSelector: env.Pool()},
	})
	env.CreateStatefulSet(cluster.Workload{Name: "db", Policy: "db", Replicas: 2, Ordered: true})
	pods := env.WaitReady(2)
	return pods["db-0"], pods["db-1"]
}

func TestMaintenanceWaitsForTheHandOver(t *testing.T) {
	env, p := newEnv(t)
	seed, peer := seededPair(env, nil)

	p.want("maintenance begin --wait "+seed.Spec.NodeName, 0, "labelled bulkhead.dev/maintenance=true", "has no seeds")
	if pods := env.Pods(); cluster.IsSeed(pods[seed.Name]) || !cluster.IsSeed(pods[peer.Name]) {
		t.Fatalf("it returned before the hand-over:%s", pods)
	}
	p.want("maintenance begin --wait "+peer.Spec.NodeName, 2, "ns/db-1 has no successor", "keeps 1 seed")

	env.EditNode(seed.Spec.NodeName, func(node *corev1.Node) { node.Spec.Unschedulable = true })
	p.want("maintenance end "+seed.Spec.NodeName, 0, "still in maintenance (cordoned)")
	if got := env.Node(seed.Spec.NodeName).Labels[v1alpha1.LabelMaintenance]; got != "false" {
		t.Errorf("the label is %q after the end", got)
	}
	p.want("maintenance begin no-such-node", 1, `nodes "no-such-node" not found`)
}

func TestMaintenanceWithKuredsLabels(t *testing.T) {
	env, p := newEnv(t)
	seed, _ := seededPair(env, v1alpha1.Labels{"lifecycle": "notready"})
	node := seed.Spec.NodeName

	p.want("maintenance begin --wait --pre-reboot-node-labels=x=1 --post-reboot-node-labels=x=0 "+node, 2, "does not list the node's labels in maintenanceLabels")
	p.want("maintenance begin --wait "+node+kuredLabels, 0, "labelled lifecycle=notready", "has no seeds")
	p.want("maintenance end "+node+kuredLabels, 0)
	if labels := env.Node(node).Labels; labels["lifecycle"] != "ready" || labels[v1alpha1.LabelMaintenance] != "" {
		t.Errorf("the node's labels are %v", labels)
	}
}

func TestMaintenanceTimesOutWithNoScheduler(t *testing.T) {
	t.Parallel()
	idle, err := cluster.Start(t.Context(), cluster.Options{})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(idle.Stop)
	env := idle.NewEnv(t)
	nodes := env.AddNodes(2, cluster.Node{})
	env.CreatePolicy("db", v1alpha1.IsolationPolicySpec{Seeds: &v1alpha1.Seeds{Mode: v1alpha1.SeedAtBind}})
	for i, pod := range []cluster.Workload{
		{Name: "seed", Labels: map[string]string{v1alpha1.LabelGroup: "a", v1alpha1.LabelSeed: "true"}},
		{Name: "peer", Labels: map[string]string{v1alpha1.LabelGroup: "a"}},
	} {
		pod.Policy, pod.Customize = "db", func(spec *corev1.PodSpec) { spec.NodeName = nodes[i] }
		env.CreatePod(pod)
	}
	env.WaitReady(2)

	p := plugin{t: t, kubeconfig: idle.Kubeconfig, namespace: env.Namespace}
	p.want("maintenance begin --wait --timeout=5s "+nodes[0], 1, `ns/seed is handing over in group "a"`, "timed out with 1 seed")
}
