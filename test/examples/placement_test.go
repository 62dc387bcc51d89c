package examples

import (
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/component-helpers/scheduling/corev1/nodeaffinity"

	"bulkhead.dev/bulkhead/test/cluster"
)

func TestThreeZones(t *testing.T) {
	s := newScene(t)
	s.AddZones(2, zoneB, zoneC, zoneD)
	s.apply("three-zones.yaml")
	s.wantZones(s.wantRacks(2, 1, "rack1", "rack2", "rack3"), rackPerZone())
}

func TestOneZone(t *testing.T) {
	s := newScene(t)
	s.AddZones(3, zoneB, zoneC)
	s.apply("one-zone.yaml")
	s.wantZones(s.wantRacks(2, 1, "rack1", "rack2", "rack3"), map[string]string{"rack1": zoneB, "rack2": zoneB, "rack3": zoneB})
}

func TestBareMetal(t *testing.T) {
	s := newScene(t)
	s.AddNodes(3, cluster.Node{})
	s.apply("bare-metal.yaml")
	s.wantRacks(2, 1, "rack1", "rack2", "rack3")
}

func TestProfileGroups(t *testing.T) {
	s := newScene(t, "--values="+examples+"values/profile-groups.yaml")
	s.AddZones(1, zoneB, zoneC, zoneD)
	s.apply("profile-groups.yaml")
	s.wantZones(s.wantRacks(2, 1, "rack1", "rack2", "rack3"), rackPerZone())
	if owners := s.Policy("statefulset-profile-groups").OwnerReferences; len(owners) != 1 || owners[0].Name != "profile-groups" {
		t.Errorf("the policy's owners are %v", owners)
	}
}

func TestDedicatedNodes(t *testing.T) {
	s := newScene(t, "--values="+examples+"values/dedicated-nodes.yaml")
	s.AddZones(1, zoneB, zoneC, zoneD)
	for _, zone := range []string{zoneB, zoneC, zoneD} {
		s.AddNodes(1, cluster.Node{
			Zone: zone, Labels: map[string]string{"pool": "db"},
			Taints: []corev1.Taint{{Key: "dedicated", Value: "db", Effect: corev1.TaintEffectNoSchedule}},
		})
	}
	s.apply("dedicated-nodes.yaml")
	for name, pod := range s.wantRacks(1, 0, zoneB, zoneC, zoneD) {
		if s.Node(pod.Spec.NodeName).Labels["pool"] != "db" {
			t.Errorf("%s is outside the pool", name)
		}
	}
}

// The test plays the autoscaler, which sees only the pod's node affinity.
func TestAutoscaled(t *testing.T) {
	s := newScene(t)
	s.AddZones(1, zoneB, zoneC)
	s.apply("autoscaled.yaml")
	pod := s.WaitPending("autoscaled-2", "rack3")

	var helpful []string
	for _, zone := range []string{zoneB, zoneC, zoneD} {
		template := &corev1.Node{}
		template.Labels = map[string]string{corev1.LabelTopologyZone: zone}
		match, err := nodeaffinity.GetRequiredNodeAffinity(pod).Match(template)
		s.Must(err)
		if match {
			helpful = append(helpful, zone)
		}
	}
	wantEqual(t, "zones where a new node would help", []string{zoneD}, helpful)
	wantEqual(t, "the reason that autoscalers act on", corev1.PodReasonUnschedulable, pod.Status.Conditions[0].Reason)

	s.AddZones(1, zoneD)
	s.wantZones(s.wantRacks(1, 0, "rack1", "rack2", "rack3"), rackPerZone())
}

func TestOnlyScheduler(t *testing.T) {
	s := &scene{Env: shared.NewEnv(t), t: t}
	s.apply("only-scheduler/rbac.yaml")
	kubeconfig, err := shared.WriteKubeconfig(shared.ConfigFor("system:kube-scheduler"))
	s.Must(err)
	s.start(cluster.SchedulerOptions{
		Config: strings.Replace(string(s.read("only-scheduler/config.yaml")), "/etc/kubernetes/scheduler.conf", kubeconfig, 1),
		Flags:  []string{"--kubeconfig=" + kubeconfig, "--leader-elect-resource-namespace=kube-system"},
	})
	s.AddZones(1, zoneB, zoneC, zoneD)
	s.apply("three-zones.yaml")
	s.wantRacks(2, 1, "rack1", "rack2", "rack3")

	s.CreatePod(cluster.Workload{Name: "plain", Scheduler: corev1.DefaultSchedulerName})
	s.WaitReady(7)
}
