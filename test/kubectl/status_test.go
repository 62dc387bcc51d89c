package kubectl

import (
	"errors"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"bulkhead.dev/bulkhead/pkg/apis/v1alpha1"
	"bulkhead.dev/bulkhead/test/cluster"
)

func TestStatusShowsTheClusterToANamespaceViewer(t *testing.T) {
	env, p := newEnv(t)
	env.AddZones(1, "a", "b")
	env.CreatePolicy("db", v1alpha1.IsolationPolicySpec{Seeds: &v1alpha1.Seeds{Mode: v1alpha1.SeedAtBind}})
	env.CreateStatefulSet(cluster.Workload{Name: "db", Policy: "db", Replicas: 4})
	pods := env.WaitReady(4)

	env.Must(shared.Apply(t.Context(), env.Namespace, []byte(`
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: viewer}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: view}
subjects: [{kind: User, name: viewer}]`)))
	var err error
	p.kubeconfig, err = shared.WriteKubeconfig(shared.ConfigFor("viewer"))
	env.Must(err)
	env.Eventually(func() error {
		if _, out := p.run("status"); !strings.HasPrefix(out, "ns/db is healthy: 4 of 4 pods Ready in 2 groups, 2 seeds, 0 waiting\n") {
			return errors.New(out)
		}
		return nil
	})
	p.want("status db", 0, "GROUP ZONE NODE POD STATE SEED a a ns-n1 db-0 Ready", "b b ns-n2 db-1 Ready")

	var want []member
	for _, name := range pods.Names() {
		pod := pods[name]
		want = append(want, member{
			Name: name, Group: pod.Labels[v1alpha1.LabelGroup], Zone: pod.Labels[corev1.LabelTopologyZone],
			Node: strings.Replace(pod.Spec.NodeName, env.Namespace, "ns", 1), Seed: cluster.IsSeed(pod),
		})
	}
	if diff := cmp.Diff(want, p.members("status db")); diff != "" {
		t.Errorf("members (-pods +status):\n%s", diff)
	}
	p.want("status -A", 1, "forbidden")
}

func TestStatusGivesTheSchedulersReason(t *testing.T) {
	env, p := newEnv(t)
	env.AddZones(1, "a")
	env.CreatePolicy("db", v1alpha1.IsolationPolicySpec{Groups: []v1alpha1.Group{{Name: "r1", NumInstances: 1}}})
	env.CreateStatefulSet(cluster.Workload{Name: "db", Policy: "db", Replicas: 2})
	env.CreatePod(cluster.Workload{Name: "stray", Policy: "typo"})
	env.WaitPending("db-1", "full")
	env.WaitPending("stray", "typo")
	env.WaitReady(1)
	env.WaitCondition("db", v1alpha1.ConditionPlaced, metav1.ConditionFalse)

	p.want("status -A", 0, "ns/db needs attention", "Placed is False", "Waiting: db-1: ", "every group is full",
		"ns/typo needs attention", "Pods name this policy, but it does not exist.")
	p.want("status other", 1, `there is no policy "other" in namespace ns`)
}

func TestStatusOfAnEmptyNamespace(t *testing.T) {
	_, p := newEnv(t)
	p.want("status", 0, "There is no policy in namespace ns.")
	p.want("status -o json", 0, `{ "policies": [] }`)
}

func TestCompletionOffersLiveNames(t *testing.T) {
	env, p := newEnv(t)
	env.AddNodes(1, cluster.Node{})
	env.CreatePolicy("db", v1alpha1.IsolationPolicySpec{})
	for line, want := range map[string]string{"status": "db", "maintenance begin": "ns-n1", "status --namespace": "ns"} {
		_, out := p.run(append(strings.Fields("__complete "+line), "")...)
		if !strings.Contains("\n"+out, "\n"+want+"\n") {
			t.Errorf("completing %q does not offer %s:\n%s", line, want, out)
		}
	}
}
