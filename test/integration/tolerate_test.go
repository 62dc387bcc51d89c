package integration

import (
	"slices"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"bulkhead.dev/bulkhead/pkg/apis/v1alpha1"
	"bulkhead.dev/bulkhead/test/cluster"
)

func tolerates(pod *corev1.Pod, key string) bool {
	return slices.ContainsFunc(pod.Spec.Tolerations, func(t corev1.Toleration) bool { return t.Key == key })
}

func dedicated(key v1alpha1.LabelKey) v1alpha1.NodePlacement {
	return v1alpha1.NodePlacement{
		NodeSelector: v1alpha1.Labels{"pool": "db"},
		Tolerations:  []v1alpha1.Toleration{{Key: key, Operator: corev1.TolerationOpExists}},
	}
}

func TestMembersRunOnDedicatedNodes(t *testing.T) {
	e := parallel(t)
	e.AddZones(1, "a", "b", "c")
	nodes := map[string][]string{}
	for zone, effect := range map[string]corev1.TaintEffect{"a": corev1.TaintEffectNoSchedule, "b": corev1.TaintEffectNoExecute} {
		nodes[zone] = e.AddNodes(1, cluster.Node{
			Zone: zone, Labels: map[string]string{"pool": "db"}, Taints: []corev1.Taint{{Key: "dedicated", Value: "db", Effect: effect}},
		})
	}
	e.deploy(spec{NodePlacement: dedicated("dedicated")}, members(4))

	pods := e.WaitReady(4)
	e.wantSizes(pods, counts{"a": 2, "b": 2})
	for zone := range nodes {
		e.wantOn(pods, zone, nodes[zone])
	}
	for _, pod := range pods {
		e.Must(same(pod.Name+" tolerated the taint when bound", tolerates(e.asBound(pod), "dedicated"), true))
	}
}

func TestOnlyAllowedTolerationsAreAdded(t *testing.T) {
	const key = "node-role.kubernetes.io/control-plane"
	e := parallel(t)
	e.AddNodes(1, cluster.Node{Labels: map[string]string{"pool": "db"}, Taints: []corev1.Taint{{Key: key, Effect: corev1.TaintEffectNoSchedule}}})
	e.deploy(spec{NodePlacement: dedicated(key)}, members(1))
	e.CreatePod(gated(cluster.Workload{Name: "gated", Policy: db}))

	for _, name := range []string{"db-0", "gated"} {
		e.Must(same(name+" tolerates the taint", tolerates(e.WaitPending(name, key, "allowedTolerationKeys"), key), false))
	}

	e.AddNodes(1, cluster.Node{Labels: map[string]string{"pool": "db"}})
	e.EditPolicy(db, func(s *spec) { s.NodePlacement.Tolerations = nil })
	e.WaitBound(2)
}
