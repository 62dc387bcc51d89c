package examples

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"

	"bulkhead.dev/bulkhead/pkg/apis/v1alpha1"
	"bulkhead.dev/bulkhead/test/cluster"
	"bulkhead.dev/bulkhead/test/helm"
)

// monitored is a scene whose metrics Prometheus' engine reads.
type monitored struct {
	*scene
	// promql is the path of hack/promql.
	promql string
}

// query returns the label sets that each query gives, had the scrape stood for
// an hour, and only the rising metrics grown.
func (s *monitored) query(scrape cluster.Metrics, queries []string, rising ...string) (results [][]map[string]string) {
	s.t.Helper()
	var stderr bytes.Buffer
	args := append([]string{"-rising=" + strings.Join(rising, ",")}, queries...)
	cmd := exec.CommandContext(s.t.Context(), s.promql, args...)
	cmd.Stdin, cmd.Stderr = strings.NewReader(string(scrape)), &stderr
	out, err := cmd.Output()
	if err != nil {
		s.t.Fatalf("%v: %s", err, &stderr)
	}
	results = make([][]map[string]string, len(queries))
	decoder := json.NewDecoder(bytes.NewReader(out))
	for i := range results {
		s.Must(decoder.Decode(&results[i]))
	}
	return results
}

// firing returns "policy alert" for each alert that a scrape sets off.
func (s *monitored) firing(scrape cluster.Metrics, rising ...string) (alerts []string) {
	s.t.Helper()
	manifest, err := shared.Manifest("manifests/chart/files/alerts.yaml")
	s.Must(err)
	var file struct {
		Groups []struct {
			Rules []struct{ Alert, Expr string }
		}
	}
	s.Must(yaml.Unmarshal(manifest, &file))
	var names, queries []string
	for _, group := range file.Groups {
		for _, rule := range group.Rules {
			names, queries = append(names, rule.Alert), append(queries, rule.Expr)
		}
	}
	for i, result := range s.query(scrape, queries, rising...) {
		for _, labels := range result {
			// Earlier tests' policies may still be going.
			if labels["namespace"] == "" || labels["namespace"] == s.Namespace {
				alerts = append(alerts, strings.TrimSpace(labels["policy"]+" "+names[i]))
			}
		}
	}
	slices.Sort(alerts)
	return slices.Compact(alerts)
}

func (s *monitored) waitFiring(want ...string) (scrape cluster.Metrics) {
	s.t.Helper()
	s.Eventually(func() (err error) {
		if scrape, err = s.scheduler.Metrics(s.t.Context()); err != nil {
			return err
		}
		if _, found := scrape.Sum("bulkhead_group_members", fmt.Sprintf("namespace=%q", s.Namespace)); !found {
			return errors.New("the scheduler has not reported yet")
		}
		if diff := cmp.Diff(want, s.firing(scrape)); diff != "" {
			return fmt.Errorf("alerts (-want +firing):\n%s", diff)
		}
		return nil
	})
	return scrape
}

func TestAlertsAndTheDashboardUnderPrometheus(t *testing.T) {
	s := &monitored{scene: newScene(t)}
	var err error
	s.promql, err = shared.BuildModule(t.Context(), "hack/promql")
	s.Must(err)
	nodes := s.AddZones(1, "a", "b", "c")
	s.CreatePolicy("db", v1alpha1.IsolationPolicySpec{})
	s.CreateStatefulSet(cluster.Workload{Name: "db", Policy: "db", Replicas: 3})
	s.WaitReady(3)
	quiet := s.waitFiring()
	wantEqual(t, "the alerts of counters", []string{"BulkheadLabelsWereLate", "BulkheadSyncFailing"},
		s.firing(quiet, "bulkhead_binding_label_repairs_total", "bulkhead_sync_errors_total"))
	wantEqual(t, "the alerts with no scheduler", []string{"BulkheadHasNoLeader"}, s.firing(""))

	s.SetReady(false, "db-0")
	s.waitFiring("db BulkheadPolicyNotReady")
	s.SetReady(false, "db-1")
	s.waitFiring("db BulkheadPolicyNotReady", "db BulkheadTwoGroupsDegraded")
	s.SetReady(false, "db-2")
	s.WaitCondition("db", v1alpha1.ConditionReady, metav1.ConditionFalse, "0 of 3")
	s.waitFiring("db BulkheadPolicyNotReady", "db BulkheadTwoGroupsDegraded")
	s.SetReady(true, "db-2")

	// The StatefulSet is not OnDelete, and a third group is asked to go.
	s.EditPolicy("db", func(spec *v1alpha1.IsolationPolicySpec) {
		spec.Disruption, spec.Rollout = &v1alpha1.Disruption{}, &v1alpha1.Rollout{}
	})
	s.EditNode(nodes["c"][0], func(node *corev1.Node) { node.Spec.Unschedulable = true })
	stuck := s.waitFiring("db BulkheadDrainsBlocked", "db BulkheadPolicyNotReady", "db BulkheadRolloutStuck", "db BulkheadTwoGroupsDegraded")
	if alerts := s.firing(stuck, "bulkhead_rollout_outdated_members"); slices.Contains(alerts, "db BulkheadRolloutStuck") {
		t.Errorf("a rollout that moves sets off %v", alerts)
	}

	// A rollout that a user holds is not stuck.
	hold := func(annotations map[string]string, checks ...v1alpha1.Selector) {
		s.Must(cluster.Edit(t.Context(), shared.Policies(s.Namespace), "db", func(policy *v1alpha1.IsolationPolicy) {
			policy.Annotations, policy.Spec.Disruption.Checks = annotations, checks
		}))
	}
	hold(map[string]string{v1alpha1.AnnotationHold: "backup"}, v1alpha1.Selector{"app": "check"})
	s.waitFiring("db BulkheadCheckFailing", "db BulkheadDrainsBlocked", "db BulkheadPolicyNotReady", "db BulkheadTwoGroupsDegraded")
	hold(nil)

	onNodeA := func(spec *corev1.PodSpec) { spec.NodeName = nodes["a"][0] }
	elsewhere := []v1alpha1.Group{{Name: "x", Zones: []v1alpha1.Name{"nowhere"}}}
	s.CreatePolicy("stray", v1alpha1.IsolationPolicySpec{Groups: elsewhere})
	s.CreatePod(cluster.Workload{Name: "stray", Policy: "stray", Customize: onNodeA})
	s.CreatePolicy("stuck", v1alpha1.IsolationPolicySpec{Groups: elsewhere, Seeds: &v1alpha1.Seeds{Mode: v1alpha1.SeedAtBind}})
	s.CreateStatefulSet(cluster.Workload{Name: "stuck", Policy: "stuck", Replicas: 1})
	s.CreatePolicy("shared", v1alpha1.IsolationPolicySpec{Groups: []v1alpha1.Group{{Name: "x"}, {Name: "y"}}})
	for _, group := range []string{"x", "y"} {
		s.CreatePod(cluster.Workload{Name: group, Policy: "shared", Labels: map[string]string{v1alpha1.LabelGroup: group}, Customize: onNodeA})
	}
	scrape := s.waitFiring("db BulkheadDrainsBlocked", "db BulkheadPolicyNotReady", "db BulkheadRolloutStuck", "db BulkheadTwoGroupsDegraded",
		"shared BulkheadIsolationBroken", "shared BulkheadPolicyNotReady",
		"stray BulkheadMemberMisplaced", "stray BulkheadPolicyNotReady",
		"stuck BulkheadGroupWithoutSeeds", "stuck BulkheadMembersWaiting", "stuck BulkheadPolicyNotReady")
	s.wantEveryPanelFilled(scrape)
}

// OpenShift gives every series the scheduler's namespace, and keeps the policy's in exported_namespace.
func TestPoliciesOfOneNameStayApartWhereLabelsAreNotHonoured(t *testing.T) {
	s := &monitored{scene: newScene(t)}
	var err error
	s.promql, err = shared.BuildModule(t.Context(), "hack/promql")
	s.Must(err)
	firing := func(secondNamespace string) []string {
		const series = "bulkhead_group_members_down{namespace=%q,exported_namespace=%q,policy=\"db\",group=%q} 1\n"
		return s.firing(cluster.Metrics(fmt.Sprintf(series, s.Namespace, "shop", "a") + fmt.Sprintf(series, s.Namespace, secondNamespace, "b")))
	}
	wantEqual(t, "one policy", []string{"BulkheadHasNoLeader", "db BulkheadTwoGroupsDegraded"}, firing("shop"))
	wantEqual(t, "two policies", []string{"BulkheadHasNoLeader"}, firing("search"))
}

// wantEveryPanelFilled runs the rendered dashboard's queries, which must give the labels that their legends use.
func (s *monitored) wantEveryPanelFilled(scrape cluster.Metrics) {
	objects := chart.Render(s.t, "--set=grafanaDashboard.enabled=true")
	var dashboard struct {
		Panels []struct {
			Targets []struct{ Expr, LegendFormat string }
		}
	}
	s.Must(json.Unmarshal([]byte(helm.Get[corev1.ConfigMap](s.t, objects, "ConfigMap/bulkhead-dashboard").Data["bulkhead.json"]), &dashboard))
	variables := strings.NewReplacer("$namespace", s.Namespace, "$policy", ".*", "$__rate_interval", "5m")
	var queries, legends []string
	for _, panel := range dashboard.Panels {
		for _, target := range panel.Targets {
			queries, legends = append(queries, variables.Replace(target.Expr)), append(legends, target.LegendFormat)
		}
	}
	if len(queries) == 0 {
		s.t.Fatal("the dashboard has no queries")
	}
	for i, result := range s.query(scrape, queries) {
		if len(result) == 0 {
			s.t.Errorf("%s gives nothing", queries[i])
			continue
		}
		for _, label := range namesIn([]byte(legends[i]), `\{\{\w+\}\}`) {
			if label != "{{exported_namespace}}" && result[0][strings.Trim(label, "{}")] == "" {
				s.t.Errorf("%s gives %v, and its legend needs %s", queries[i], result[0], label)
			}
		}
	}
}
