package integration

import (
	"testing"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"bulkhead.dev/bulkhead/pkg/apis/v1alpha1"
	"bulkhead.dev/bulkhead/test/cluster"
)

// The steps are kured's, with its pre-reboot and post-reboot labels.
func TestSeedsRideOutARebootWave(t *testing.T) {
	e := parallel(t)
	zones := e.AddZones(2, "a", "b")
	w := members(4)
	w.Disk = cluster.LocalClass
	e.deploy(spec{Seeds: afterReady(), MaintenanceLabels: v1alpha1.Labels{"lifecycle": "notready"}}, w)
	e.waitReadyCount(4)
	e.waitSeedsByGroup(counts{"a": 1, "b": 1})

	for _, node := range append(zones["a"], zones["b"]...) {
		here := func(pod *corev1.Pod) bool { return pod.Spec.NodeName == node }
		e.labelNode(node, "lifecycle", "notready")
		pods := e.WaitPods(func(pods cluster.Pods) error {
			return same("seeds on the node", seedsIn(pods).Where(here).Names(), nil)
		})
		successors, evicted := seedsIn(pods).Names(), pods.Where(here).Names()
		e.Must(same("pods on the node", len(evicted), 1))

		e.cordon(true, node)
		e.Must(shared.Client.CoreV1().Pods(e.Namespace).EvictV1(t.Context(), &policyv1.Eviction{ObjectMeta: metav1.ObjectMeta{Name: evicted[0]}}))
		e.WaitPending(evicted[0], "maintenance")
		e.cordon(false, node)
		e.WaitPending(evicted[0], "lifecycle=notready")

		e.labelNode(node, "lifecycle", "ready")
		e.WaitReady(4)
		e.waitReadyCount(4)
		e.Must(same("seeds once the node is back", seedsIn(e.Pods()).Names(), successors))
	}
	e.wantNeverSeedless()
	e.wantNeverMoved()
}

// BenchmarkHandOver measures from a node's label to its seed losing the mark.
func BenchmarkHandOver(b *testing.B) {
	e := newEnv(b, shared.Cluster)
	seed := e.deployOneGroup(afterReady(), members(2))
	for b.Loop() {
		node := seed.Spec.NodeName
		e.labelNode(node, v1alpha1.LabelMaintenance, "true")
		seed = e.waitHandOver(seed)
		b.StopTimer()
		e.labelNode(node, v1alpha1.LabelMaintenance, "false")
		b.StartTimer()
	}
}

func TestNoMemberLandsOnANodeInMaintenance(t *testing.T) {
	e := parallel(t)
	open := e.AddNodes(1, cluster.Node{Labels: map[string]string{v1alpha1.LabelMaintenance: "false"}})
	e.AddNodes(3, cluster.Node{Labels: map[string]string{v1alpha1.LabelMaintenance: "true"}})
	e.deploy(spec{}, members(4))
	e.wantOn(e.WaitBound(4), v1alpha1.DefaultGroup, open)
}

func TestMaintenanceThatBeginsDuringABindStopsIt(t *testing.T) {
	e := parallel(t)
	node := e.AddZones(1, "a")["a"][0]
	e.Cluster.Disks.Hold(e.Namespace, true)
	e.deploy(spec{NodePlacement: v1alpha1.NodePlacement{NodeSelector: e.Pool()}}, withDisks(1))
	e.WaitPod("db-0", func(*corev1.Pod) error {
		return same("selected node", e.Claim("db-0").Annotations["volume.kubernetes.io/selected-node"], node)
	})

	e.labelNode(node, v1alpha1.LabelMaintenance, "true")
	// The second node's count shows that the scheduler has seen the label.
	e.AddNodes(1, cluster.Node{Zone: "a", Labels: map[string]string{v1alpha1.LabelMaintenance: "true"}})
	e.WaitPolicy(db, func(policy *v1alpha1.IsolationPolicy) error {
		return same("groups", policy.Status.Groups, []v1alpha1.GroupStatus{{Name: "a", Nodes: 2, Members: 1, Settled: 1}})
	})
	e.Cluster.Disks.Hold(e.Namespace, false)
	e.WaitPending("db-0", "maintenance")
}
