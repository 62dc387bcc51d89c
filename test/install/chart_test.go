package install

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/kustomize/api/krusty"
	"sigs.k8s.io/kustomize/kyaml/filesys"

	"bulkhead.dev/bulkhead/test/cluster"
	"bulkhead.dev/bulkhead/test/helm"
)

func installYAML(t *testing.T) helm.Objects {
	t.Helper()
	manifest, err := installed.Manifest("manifests/install.yaml")
	must(t, err)
	return helm.Parse(t, manifest)
}

func TestChartPassesLint(t *testing.T) {
	_, err := chart.Run(t, "lint", "--strict", helm.KubeVersion, helm.Image, helm.Chart)
	must(t, err)
}

func TestInstallYAMLIsTheChartAndANamespace(t *testing.T) {
	got := installYAML(t)
	delete(got, "Namespace/"+cluster.SchedulerNamespace)
	if diff := cmp.Diff(chart.Render(t), got); diff != "" {
		t.Errorf("run `make generate` (-chart +install.yaml):\n%s", diff)
	}
}

// docs/install.md uninstalls by this label.
func TestTheNameLabelSelectsEverythingButTheCRD(t *testing.T) {
	for key, object := range installYAML(t) {
		if selected := object.GetLabels()["app.kubernetes.io/name"] == "bulkhead"; selected == (object.GetKind() == "CustomResourceDefinition") {
			t.Errorf("%s: selected is %t", key, selected)
		}
	}
}

func TestKustomizationBuildsInstallYAML(t *testing.T) {
	built, err := krusty.MakeKustomizer(krusty.MakeDefaultOptions()).Run(filesys.MakeFsOnDisk(), installed.Root()+"/manifests")
	must(t, err)
	manifest, err := built.AsYaml()
	must(t, err)
	if diff := cmp.Diff(installYAML(t), helm.Parse(t, manifest)); diff != "" {
		t.Errorf("(-install.yaml +kustomize):\n%s", diff)
	}
}

func TestValuesReachTheManifests(t *testing.T) {
	digest := "sha256:" + strings.Repeat("a", 64)
	for _, tc := range []struct{ flag, object, want string }{
		{"--set=image.tag=v1", "Deployment/bulkhead", `/bulkhead-scheduler:v1"`},
		{"--set=image.tag=v1,image.digest=" + digest, "Deployment/bulkhead", "/bulkhead-scheduler@" + digest},
		{"--set=extraArgs={-v=4}", "Deployment/bulkhead", `"-v=4"`},
		{"--set=nodeSelector.pool=infra", "Deployment/bulkhead", `"pool":"infra"`},
		{"--set=tolerations[0].operator=Exists", "Deployment/bulkhead", `"tolerations":[{"operator":"Exists"}]`},
		{"--set=isolationGroups.allowedTolerationKeys={db}", "ConfigMap/bulkhead", `allowedTolerationKeys:\n      - db`},
		{"--set=isolationGroups.requirePolicy=true", "ConfigMap/bulkhead", "requirePolicy: true"},
		{"--set=zoneSpread=DoNotSchedule", "Deployment/bulkhead", `/zone","whenUnsatisfiable":"DoNotSchedule"`},
		{"--set=service.annotations.note=x", "Service/bulkhead-metrics", `"annotations":{"note":"x"}`},
		{"--set=extraProfiles[0].schedulerName=second", "ConfigMap/bulkhead", `schedulerName: bulkhead\n- schedulerName: second`},
		{"--set=config.clientConnection.qps=321", "ConfigMap/bulkhead", "qps: 321"},
		{"--namespace=infra", "ConfigMap/bulkhead", "resourceNamespace: infra"},
		{"--namespace=infra", "ValidatingAdmissionPolicy/bulkhead-pod-writes", "system:serviceaccount:infra:bulkhead"},
		{"--namespace=infra", "ValidatingAdmissionPolicy/bulkhead-lease-writes", "request.namespace == 'infra'"},
		{"--namespace=infra", "FlowSchema/bulkhead-leader-election", `"namespaces":["infra"]`},
		{"--set=serviceMonitor.enabled=true", "ServiceMonitor/bulkhead", `"port":"https"`},
		{"--set=grafanaDashboard.enabled=true", "ConfigMap/bulkhead-dashboard", `"grafana_dashboard":"1"`},
		{"--set=prometheusRule.enabled=true", "PrometheusRule/bulkhead", `"alert":"BulkheadMembersWaiting"`},
		{"--set=prometheusRule.enabled=true,prometheusRule.drainsBlockedFor=25m", "PrometheusRule/bulkhead", `drains_blocked) \u003e 0","for":"25m"`},
		{"--set=leaseReaders[0].kind=User,leaseReaders[0].name=ci", "RoleBinding/bulkhead:lease-reader", `"subjects":[{"apiGroup":"rbac.authorization.k8s.io","kind":"User","name":"ci"}]`},
		{"--set=mutatingPolicy.enabled=true", "MutatingAdmissionPolicy/bulkhead-members", `"admissionregistration.k8s.io/v1"`},
	} {
		t.Run(tc.flag, func(t *testing.T) {
			object := chart.Render(t, tc.flag)[tc.object]
			if object == nil {
				t.Fatalf("there is no %s", tc.object)
			}
			got, err := object.MarshalJSON()
			must(t, err)
			if !strings.Contains(string(got), tc.want) {
				t.Errorf("%s lacks %s:\n%s", tc.object, tc.want, got)
			}
		})
	}
}

func TestWhatIsTurnedOffIsLeftOut(t *testing.T) {
	for key, object := range chart.Render(t, "--set=flowSchema.enabled=false,admissionPolicy.enabled=false") {
		if kind := object.GetKind(); kind == "FlowSchema" || kind == "NetworkPolicy" || strings.HasPrefix(kind, "Validating") {
			t.Errorf("there is a %s", key)
		}
	}
}

func TestBadValuesAreRefusedByName(t *testing.T) {
	for _, tc := range []struct{ flag, want string }{
		{"--set=image.repository=", "no image is published"},
		{"--set=image.repository=example.com/a:v1", "/image/repository"},
		{"--set=replica=3", "replica"},
		{"--set=replicas=-1", "/replicas"},
		{"--set=isolationGroups.allowedTolerations={a}", "allowedTolerations"},
		{"--set=config.leaderElection.leaderElect=false", "leaderElect"},
		{"--set=extraArgs={--leader-elect=false}", "extraArgs cannot hold --leader-elect=false"},
		{"--set=config.profiles[0].schedulerName=a,isolationGroups.allowedTolerationKeys={a}", "which config.profiles replaces"},
		{"--set=isolationGroups.requirePolicy=always", "/isolationGroups/requirePolicy"},
		{"--set=prometheusRule.drainsBlockedFor=soon", "/prometheusRule/drainsBlockedFor"},
		{"--set=zoneSpread=Required", "/zoneSpread"},
		{"--set=serviceMonitor.authorization.credentials.name=a", "/serviceMonitor/authorization/credentials"},
		{"--set=prometheusRule.alertLabels.on-call=a", "on-call"},
		{"--set=networkPolicy.enabled=true,serviceMonitor.enabled=true", "name its pods in networkPolicy.metricsFrom"},
		{"--set=networkPolicy.egress[0].port=443", "/networkPolicy/egress/0"},
		{"--kube-version=1.33.9", "requires kubeVersion"},
	} {
		t.Run(tc.flag, func(t *testing.T) {
			_, err := chart.Template(t, tc.flag)
			if err == nil {
				t.Fatal("the chart rendered")
			}
			// The first line repeats the flags.
			if _, said, _ := strings.Cut(err.Error(), "\n"); !strings.Contains(said, tc.want) {
				t.Errorf("helm said %q, which lacks %q", said, tc.want)
			}
		})
	}
}

func TestANewConfigurationRestartsTheScheduler(t *testing.T) {
	annotations := func(flags ...string) map[string]string {
		return helm.Get[appsv1.Deployment](t, chart.Render(t, flags...), "Deployment/bulkhead").Spec.Template.Annotations
	}
	if before := annotations(); cmp.Equal(before, annotations("--set=config.parallelism=4")) {
		t.Errorf("the pod's annotations stay %v", before)
	}
}

func TestSchedulerPodMeetsRestrictedPodSecurity(t *testing.T) {
	template := helm.Get[appsv1.Deployment](t, installYAML(t), "Deployment/bulkhead").Spec.Template
	pod := &corev1.Pod{ObjectMeta: template.ObjectMeta, Spec: template.Spec}
	pod.Name = "bulkhead"
	// No controller here fills in the quota's status, without which it admits nothing.
	pod.Spec.PriorityClassName = ""
	create := func() error {
		_, err := installed.Client.CoreV1().Pods(cluster.SchedulerNamespace).Create(t.Context(), pod, metav1.CreateOptions{DryRun: []string{metav1.DryRunAll}})
		return err
	}
	must(t, create())

	pod.Spec.SecurityContext = nil
	if err := create(); err == nil || !strings.Contains(err.Error(), `PodSecurity "restricted`) {
		t.Errorf("a pod with no security context got %v, so the namespace does not enforce the level", err)
	}
}

func TestTheMutatingPolicyGoesByWhatTheServerHas(t *testing.T) {
	const on, served = "--set=mutatingPolicy.enabled=true", "--api-versions=admissionregistration.k8s.io/"
	beta := chart.Render(t, on, served+"v1/ValidatingAdmissionPolicy", served+"v1beta1/MutatingAdmissionPolicy")
	if got := beta["MutatingAdmissionPolicy/bulkhead-members"].GetAPIVersion(); got != "admissionregistration.k8s.io/v1beta1" {
		t.Errorf("a server with only the beta API gets %s", got)
	}
	if _, err := chart.Template(t, on, served+"v1/ValidatingAdmissionPolicy"); err == nil || !strings.Contains(err.Error(), "does not serve") {
		t.Errorf("a server with neither gives %v", err)
	}
}
