package integration

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/client-go/dynamic"

	"bulkhead.dev/bulkhead/pkg/apis/v1alpha1"
	"bulkhead.dev/bulkhead/test/cluster"
)

func (e *env) createOwnBudget(name string) *policyv1.PodDisruptionBudget {
	e.t.Helper()
	pdb, err := e.Cluster.Client.PolicyV1().PodDisruptionBudgets(e.Namespace).Create(e.t.Context(), &policyv1.PodDisruptionBudget{
		ObjectMeta: metav1.ObjectMeta{Name: name},
		Spec: policyv1.PodDisruptionBudgetSpec{
			MaxUnavailable: new(intstr.FromInt32(1)),
			Selector:       &metav1.LabelSelector{MatchLabels: map[string]string{cluster.LabelApp: db}},
		},
	}, metav1.CreateOptions{})
	e.Must(err)
	return pdb
}

func (e *env) deleteBudget(name string) {
	e.t.Helper()
	e.Must(e.Cluster.Client.PolicyV1().PodDisruptionBudgets(e.Namespace).Delete(e.t.Context(), name, metav1.DeleteOptions{}))
}

func TestAUsersOwnBudgetIsNamedAndLeftAlone(t *testing.T) {
	for name, reason := range map[string]string{"mine": v1alpha1.ReasonOverlappingBudget, dbBudget: v1alpha1.ReasonBudgetNotWritten} {
		t.Run(name, func(t *testing.T) {
			e := parallel(t)
			e.AddZones(1, "a", "b", "c")
			e.createOwnBudget(name)
			updates := e.inject(shared.proxy, cluster.Rule{Resource: budgets, Name: name})
			e.deploy(spec{}, members(3))
			e.WaitReady(3)
			for _, disruption := range []*v1alpha1.Disruption{upTo("1"), nil, upTo("2")} {
				e.EditPolicy(db, func(s *spec) { s.Disruption = disruption })
				if e.waitReadyCount(3); disruption != nil {
					e.WaitCondition(db, v1alpha1.ConditionGuarded, metav1.ConditionFalse, reason, "PodDisruptionBudget "+name)
				}
			}
			e.Must(same("writes to the user's budget", updates.Hits(), 0))

			e.deleteBudget(name)
			e.waitAtRest(3)
			e.WaitCondition(db, v1alpha1.ConditionGuarded, metav1.ConditionTrue)
		})
	}
}

func TestABudgetThatIsEditedOrDeletedIsPutBack(t *testing.T) {
	e := parallel(t)
	e.guard(spec{Disruption: upTo("1")}, members(3))
	e.Must(cluster.Edit(t.Context(), e.budgets(), dbBudget, func(pdb *policyv1.PodDisruptionBudget) {
		pdb.Spec.MinAvailable = new(intstr.FromInt32(0))
	}))
	e.waitAtRest(3)
	e.deleteBudget(dbBudget)
	e.waitAtRest(3)
}

func TestUnsettingDisruptionLeavesNothingBehind(t *testing.T) {
	e := parallel(t)
	e.guard(spec{Disruption: upTo("1"), Rollout: &v1alpha1.Rollout{}}, onDelete(members(3)))
	e.WaitCondition(db, v1alpha1.ConditionGuarded, metav1.ConditionTrue)
	e.WaitCondition(db, v1alpha1.ConditionRolledOut, metav1.ConditionTrue)

	e.EditPolicy(db, func(s *spec) { s.Disruption, s.Rollout = nil, nil })
	status := e.waitReadyCount(3).Status
	for _, kind := range []string{v1alpha1.ConditionGuarded, v1alpha1.ConditionDrainable, v1alpha1.ConditionRolledOut} {
		e.Must(same("condition "+kind, meta.FindStatusCondition(status.Conditions, kind), nil))
	}
	e.Must(same("status.disruption", status.Disruption, nil))
	e.Must(same("status.rollouts", status.Rollouts, nil))
	e.Eventually(func() error {
		_, err := e.budgets().Get(t.Context(), dbBudget, metav1.GetOptions{})
		return same("the budget is gone", apierrors.IsNotFound(err), true)
	})
	e.Eventually(func() error {
		metrics, err := shared.scheduler.Metrics(t.Context())
		for line := range strings.Lines(string(metrics)) {
			has := func(word string) bool { return strings.Contains(line, word) }
			words := []string{"_disruption_", "_drains_", "_rollout_", `"Guarded"`, `"Drainable"`, `"RolledOut"`}
			if has(`"`+e.Namespace+`"`) && slices.ContainsFunc(words, has) {
				return fmt.Errorf("the scheduler still serves %s", line)
			}
		}
		return err
	})
}

func TestRunningPodsWithoutThePolicysLabelAreNamed(t *testing.T) {
	e := parallel(t)
	e.AddZones(1, "a", "b", "c")
	w := onDelete(members(3))
	w.Policy = ""
	e.deploy(spec{Disruption: upTo("1")}, w)
	e.WaitReady(3)
	e.editTemplate(func(template *corev1.PodTemplateSpec) { template.Labels[v1alpha1.LabelPolicy] = db })
	e.WaitCondition(db, v1alpha1.ConditionGuarded, metav1.ConditionFalse, "db-0, db-1, db-2", v1alpha1.LabelPolicy)
	for _, name := range e.Pods().Names() {
		e.EditPod(name, func(pod *corev1.Pod) { pod.Labels[v1alpha1.LabelPolicy] = db })
	}
	e.waitAtRest(3)
	e.WaitCondition(db, v1alpha1.ConditionGuarded, metav1.ConditionTrue)
}

func TestADefaultPolicysDeploymentPassesTheBindGate(t *testing.T) {
	e := parallel(t)
	e.AddZones(1, "a", "b")
	const name = "deployment-web"
	e.CreatePolicy(name, spec{Disruption: upTo("1")})
	e.WaitCondition(name, v1alpha1.ConditionGuarded, metav1.ConditionTrue)
	e.CreateDeployment(cluster.Workload{Name: "web", Replicas: 2, Scheduler: defaultingProfile})
	e.WaitReady(2)
	e.WaitCondition(name, v1alpha1.ConditionGuarded, metav1.ConditionFalse, v1alpha1.ReasonMembersNotNamed)
}

func TestAHelperWithThePolicysLabelIsLeftOutOfTheBudget(t *testing.T) {
	e := parallel(t)
	e.AddZones(2, "a", "b", "c")
	// The first helper runs before there is anything else to guard.
	e.CreateDeployment(cluster.Workload{Name: "helper", Policy: db, Replicas: 1})
	e.CreatePolicy(db, spec{})
	e.WaitReady(1)
	e.EditPolicy(db, func(s *spec) { s.Disruption = upTo("1") })
	e.WaitCondition(db, v1alpha1.ConditionGuarded, metav1.ConditionFalse, v1alpha1.ReasonMembersNotNamed)
	e.CreateStatefulSet(members(3))
	e.WaitCondition(db, v1alpha1.ConditionGuarded, metav1.ConditionTrue)

	e.EditDeployment("helper", func(d *appsv1.Deployment) { d.Spec.Replicas = new(int32(2)) })
	e.WaitReady(5)
	e.Must(same("listed names", listed(e.waitAtRest(3)), []string{"db-0", "db-1", "db-2"}))
}

func TestAThousandMembersAtRestCostNoRequest(t *testing.T) {
	const n = v1alpha1.MaxLastingMembers
	e := newEnv(t, shared.Cluster)
	node := e.AddNodes(1, cluster.Node{Zone: "a", Pods: n})[0]
	// The pods are made bound and labelled, which spares a thousand binds.
	w := onDelete(members(n))
	w.Labels = map[string]string{v1alpha1.LabelGroup: "a"}
	w.Customize = func(pod *corev1.PodSpec) { pod.NodeName = node }
	e.CreateStatefulSet(w)
	// Each step has its own deadline, so a busy machine does not fail the test.
	for ready := int32(n / 4); ready <= n; ready += n / 4 {
		e.Eventually(func() error {
			set, err := e.Cluster.Client.AppsV1().StatefulSets(e.Namespace).Get(t.Context(), db, metav1.GetOptions{})
			if err != nil {
				return err
			}
			return same("Ready pods", min(set.Status.ReadyReplicas, ready), ready)
		})
	}
	e.startCheck(1)
	e.CreatePolicy(db, checked(spec{Disruption: upTo("100%"), Rollout: &v1alpha1.Rollout{}}))
	e.waitAtRest(n)
	e.WaitCondition(db, v1alpha1.ConditionDrainable, metav1.ConditionTrue)
	e.WaitCondition(db, v1alpha1.ConditionRolledOut, metav1.ConditionTrue)

	var requests []*cluster.Fault
	for _, rule := range []cluster.Rule{{Resource: budgets}, {Verb: "get"}, {Verb: "list"}} {
		requests = append(requests, e.inject(shared.proxy, rule))
	}
	// Each loop that has answered an edit has run.
	for _, limit := range []string{"2", "50%"} {
		for _, name := range []string{"db-7", dbCheck} {
			e.EditPod(name, func(pod *corev1.Pod) { pod.Labels["limit"] = strings.TrimSuffix(limit, "%") })
		}
		e.EditPolicy(db, func(s *spec) { s.Disruption.MaxUnavailable = upTo(limit).MaxUnavailable })
		e.WaitPolicy(db, func(policy *v1alpha1.IsolationPolicy) error {
			behind := func(c metav1.Condition) bool { return c.ObservedGeneration != policy.Generation }
			return same("a condition is behind", slices.ContainsFunc(policy.Status.Conditions, behind), false)
		})
	}
	e.Must(same("budget writes, gets and lists", []int{requests[0].Hits(), requests[1].Hits(), requests[2].Hits()}, []int{0, 0, 0}))
	e.DeletePolicy(db)
	e.Must(e.Cluster.Client.AppsV1().StatefulSets(e.Namespace).Delete(t.Context(), db, metav1.DeleteOptions{}))
}

func TestATenantCannotBorrowTheRightToMakeABudget(t *testing.T) {
	e := parallel(t)
	e.Must(e.Cluster.Apply(t.Context(), e.Namespace, []byte(`
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {name: tenant}
rules: [{apiGroups: [bulkhead.dev], resources: [isolationpolicies], verbs: ["*"]}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: tenant}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: tenant}
subjects: [{apiGroup: rbac.authorization.k8s.io, kind: User, name: tenant}]
`)))
	e.CreatePolicy(db, spec{})
	policies := dynamic.NewForConfigOrDie(e.Cluster.ConfigFor("tenant")).Resource(v1alpha1.Resource()).Namespace(e.Namespace)
	set := func(fields string) error {
		_, err := policies.Patch(t.Context(), db, types.MergePatchType, []byte(`{"spec": `+fields+`}`), metav1.PatchOptions{})
		return err
	}
	e.Eventually(func() error { return set(`{"joining": "OneAtATime"}`) })
	err := set(`{"disruption": {}}`)
	if !apierrors.IsForbidden(err) || !strings.Contains(err.Error(), "the right to create poddisruptionbudgets") {
		t.Fatalf("got %v, want a refusal that names the missing right", err)
	}
}

func TestAnOlderCRDAndRoleAreReportedAndStillServe(t *testing.T) {
	const warning = "CRD is older than this scheduler"
	if log := shared.scheduler.Log(); strings.Contains(log, warning) || strings.Contains(log, "Cannot tell whether") {
		t.Fatalf("the current CRD is not recognised:\n%s", log)
	}
	e := apart(t)
	const schema = "/spec/versions/0/schema/openAPIV3Schema/properties/"
	var removals []string
	for _, path := range []string{
		"spec/x-kubernetes-validations", "spec/properties/disruption", "spec/properties/rollout", "spec/properties/joining",
		"spec/properties/scaleIn", "status/properties/disruption", "status/properties/rollouts",
	} {
		removals = append(removals, fmt.Sprintf(`{"op": "remove", "path": %q}`, schema+path))
	}
	server := e.Cluster.Client.Discovery().RESTClient()
	e.Must(server.Patch(types.JSONPatchType).
		AbsPath("/apis/apiextensions.k8s.io/v1/customresourcedefinitions", v1alpha1.Resource().GroupResource().String()).
		Body([]byte("[" + strings.Join(removals, ",") + "]")).Do(t.Context()).Error())
	e.Eventually(func() error {
		document, err := server.Get().AbsPath("/openapi/v3/apis", v1alpha1.GroupVersion().String()).
			SetHeader("Accept", "application/json").DoRaw(t.Context())
		if err != nil {
			return err
		}
		return same("the old schema is served", strings.Contains(string(document), `"scaleIn"`), false)
	})
	roles := e.Cluster.Client.RbacV1().ClusterRoles()
	role, err := roles.Get(t.Context(), "bulkhead:scheduler", metav1.GetOptions{})
	e.Must(err)
	rules := len(role.Rules)
	role.Rules = slices.DeleteFunc(role.Rules, func(rule rbacv1.PolicyRule) bool {
		return slices.Contains(rule.Resources, budgets) || slices.Contains(rule.Resources, "pods/eviction")
	})
	e.Must(same("rules removed", rules-len(role.Rules), 2))
	_, err = roles.Update(t.Context(), role, metav1.UpdateOptions{}) //nolint:forbidigo // No controller writes this role.
	e.Must(err)

	scheduler := e.startReplica()
	e.AddZones(1, "a", "b", "c")
	e.deploy(spec{Disruption: upTo("1"), Seeds: atBind()}, members(3))
	e.waitReadyCount(3)
	e.restart("db-0")
	e.WaitCondition(db, v1alpha1.ConditionSeeded, metav1.ConditionTrue)
	log := scheduler.Log()
	if !strings.Contains(log, warning) || !strings.Contains(log, "spec.disruption, spec.joining") || strings.Contains(log, "Cannot sync") {
		t.Errorf("want a warning that names the fields, and no failed sync:\n%s", log)
	}
	e.Must(same("budget writes", scheduler.proxy.Writes(e.Namespace)[budgets], 0))
}
