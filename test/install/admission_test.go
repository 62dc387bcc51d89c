package install

import (
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes"
	"sigs.k8s.io/yaml"

	"bulkhead.dev/bulkhead/pkg/apis/v1alpha1"
	"bulkhead.dev/bulkhead/test/cluster"
)

func TestSchedulerMayWriteOnlyItsOwnPartsOfAPod(t *testing.T) {
	env := installed.NewEnv(t)
	node := env.AddNodes(1, cluster.Node{})[0]
	env.CreatePod(cluster.Workload{Name: "bound", Customize: func(spec *corev1.PodSpec) { spec.NodeName = node }})
	env.CreatePod(cluster.Workload{Name: "gated", Policy: "db", Customize: func(spec *corev1.PodSpec) {
		spec.SchedulingGates = []corev1.PodSchedulingGate{{Name: v1alpha1.GateAssign}, {Name: "example.com/quota"}}
	}})
	patch := func(client kubernetes.Interface, target, document string) error {
		data, err := yaml.YAMLToJSON([]byte(document))
		must(t, err)
		path := strings.Split(target, "/")
		_, err = client.CoreV1().Pods(env.Namespace).Patch(t.Context(), path[0], types.StrategicMergePatchType, data,
			metav1.PatchOptions{DryRun: []string{metav1.DryRunAll}}, path[1:]...)
		return err
	}
	const affinity = `{nodeAffinity: {requiredDuringSchedulingIgnoredDuringExecution: {nodeSelectorTerms: [{matchExpressions: [{key: a, operator: Exists}]}]}}}`
	scheduler := clientFor(t, cluster.SchedulerUser)
	for _, tc := range []struct{ name, target, patch, refusal string }{
		{"its labels", "bound", `metadata: {labels: {bulkhead.dev/group: a, topology.kubernetes.io/zone: a, topology.kubernetes.io/region: r}}`, ""},
		{"the removal of its label", "gated", `metadata: {labels: {bulkhead.dev/policy: null}}`, ""},
		{"its annotations", "bound", `metadata: {annotations: {bulkhead.dev/ready-uid: x}}`, ""},
		{"a condition", "gated/status", `status: {conditions: [{type: PodScheduled, status: "False", message: why}]}`, ""},
		{"a selector and affinity", "gated", `spec: {nodeSelector: {pool: db}, affinity: ` + affinity + `}`, ""},
		{"its gate", "gated", `spec: {schedulingGates: [{name: bulkhead.dev/assign, $patch: delete}]}`, ""},

		{"an image", "bound", `spec: {containers: [{name: main, image: other}]}`, "may change only the tolerations"},
		{"an unbound pod's image", "gated", `spec: {containers: [{name: main, image: other}]}`, "may change only the tolerations"},
		{"a deadline", "bound", `spec: {activeDeadlineSeconds: 1}`, "may change only the tolerations"},
		{"another's gate", "gated", `spec: {schedulingGates: [{name: example.com/quota, $patch: delete}]}`, "may lift only the gate"},
		{"another's label", "bound", `metadata: {labels: {app: other}}`, "only bulkhead.dev/* labels"},
		{"the removal of another's label", "bound", `metadata: {labels: {app: null}}`, "only bulkhead.dev/* labels"},
		{"a label by way of the status", "bound/status", `metadata: {labels: {app: other}}`, "only bulkhead.dev/* labels"},
		{"another's annotation", "bound", `metadata: {annotations: {note: x}}`, "only bulkhead.dev/* annotations"},
		{"a finalizer", "bound", `metadata: {finalizers: [example.com/hold]}`, "no metadata but labels"},
	} {
		t.Run(tc.name, func(t *testing.T) {
			if err := patch(installed.Client, tc.target, tc.patch); err != nil {
				t.Fatalf("the administrator was refused: %v", err)
			}
			switch err := patch(scheduler, tc.target, tc.patch); {
			case tc.refusal == "" && err != nil:
				t.Errorf("refused: %v", err)
			case tc.refusal != "" && (err == nil || !strings.Contains(err.Error(), tc.refusal)):
				t.Errorf("got %v, want a refusal with %q", err, tc.refusal)
			}
		})
	}
}
