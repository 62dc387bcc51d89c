package examples

import (
	"fmt"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"bulkhead.dev/bulkhead/test/cluster"
	"bulkhead.dev/bulkhead/test/helm"
)

func TestChartKeepsItsReplicasApartAndOneUp(t *testing.T) {
	s := &scene{Env: shared.NewEnv(t), t: t}
	s.start(cluster.SchedulerOptions{Stock: true})
	s.AddNodes(1, cluster.Node{})
	// Only a hard rule sends a replica to a node that is shunned.
	s.AddNodes(1, cluster.Node{Taints: []corev1.Taint{{Key: "shunned", Effect: corev1.TaintEffectPreferNoSchedule}}})
	objects := chart.Render(t, "--namespace="+s.Namespace)
	for _, key := range []string{"Deployment/bulkhead", "PodDisruptionBudget/bulkhead"} {
		manifest, err := objects[key].MarshalJSON()
		s.Must(err)
		s.Must(shared.Apply(t.Context(), s.Namespace, manifest))
	}

	nodes := map[string]bool{}
	for _, pod := range s.WaitReady(2) {
		nodes[pod.Spec.NodeName] = true
		wantEqual(t, "the priority class", "system-cluster-critical", pod.Spec.PriorityClassName)
	}
	wantEqual(t, "nodes with a replica", 2, len(nodes))
	s.wantOneEvictable("bulkhead", 2)
}

func TestChartProbesPathsThatTheSchedulerServes(t *testing.T) {
	s := newScene(t)
	container := helm.Get[appsv1.Deployment](t, chart.Render(t), "Deployment/bulkhead").Spec.Template.Spec.Containers[0]
	for _, probe := range []*corev1.Probe{container.StartupProbe, container.LivenessProbe, container.ReadinessProbe} {
		body, err := s.scheduler.Get(t.Context(), probe.HTTPGet.Path)
		s.Must(err)
		wantEqual(t, probe.HTTPGet.Path, "ok", string(body))
	}
}

// wantOneEvictable waits until a budget covers so many pods, and lets one go.
func (s *scene) wantOneEvictable(name string, pods int32) {
	s.t.Helper()
	s.Eventually(func() error {
		budget, err := shared.Client.PolicyV1().PodDisruptionBudgets(s.Namespace).Get(s.t.Context(), name, metav1.GetOptions{})
		if err == nil && (budget.Status.ExpectedPods != pods || budget.Status.DisruptionsAllowed != 1) {
			err = fmt.Errorf("the budget's status is %+v", budget.Status)
		}
		return err
	})
}
