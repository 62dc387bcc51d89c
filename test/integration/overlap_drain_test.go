package integration

import (
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"bulkhead.dev/bulkhead/pkg/apis/v1alpha1"
	"bulkhead.dev/bulkhead/test/cluster"
)

func TestOverlapAMemberThatMovesToAnotherPolicyStaysDown(t *testing.T) {
	e := parallel(t)
	policy := spec{Disruption: upTo("1")}
	zones := e.guard(policy, onDelete(members(6)))
	e.AddZones(1, "a", "b", "c")
	e.CreatePolicy("other", e.Policy(db).Spec)
	e.Cluster.Kubelet.ManualReadiness(e.Namespace, true)
	before := e.Pods()
	e.editTemplate(func(template *corev1.PodTemplateSpec) { template.Labels[v1alpha1.LabelPolicy] = "other" })
	e.WaitCondition("other", v1alpha1.ConditionDrainable, metav1.ConditionFalse, v1alpha1.ReasonMembersNotNamed, "db-0")

	e.mustEvict("db-0")
	e.waitReplaced(before, "db-0")
	e.WaitCondition(db, v1alpha1.ConditionGuarded, metav1.ConditionFalse, "does not cover db-0")
	e.waitDown("db-0")
	e.wantEvictable()

	// With no scheduler, the first budget would not see db-0 fail. So it stays held, and only drains get passes.
	e.SetReady(true, "db-0")
	e.WaitCondition(db, v1alpha1.ConditionDrainable, metav1.ConditionTrue, "would not see db-0 fail")
	e.wantEvictable()
	moved := e.Pods()["db-0"].Spec.NodeName
	e.plugin("why "+moved, 2, "db-1 lacks the label bulkhead.dev/policy=other", "give the StatefulSet's pods the label")
	e.plugin("maintenance begin "+moved, 0, "would not end", "lacks the label bulkhead.dev/policy=other")
	e.plugin("maintenance end "+moved, 0)

	e.Cluster.Kubelet.ManualReadiness(e.Namespace, false)
	e.startDrains(slices.Concat(zones["a"], zones["b"], zones["c"])...)()
	e.WaitCondition("other", v1alpha1.ConditionDrainable, metav1.ConditionTrue)
	e.wantOneGroupAtATime(6, 1)
}

func TestOverlapAMemberStaysDownWhateverIsMadeAgain(t *testing.T) {
	for name, remake := range map[string]func(*env){
		"the policy":                  func(e *env) { e.remakePolicy(metav1.DeletePropagationBackground, func() {}) },
		"the policy, with no cascade": func(e *env) { e.remakePolicy(metav1.DeletePropagationOrphan, func() {}) },
		"the StatefulSet": func(e *env) {
			orphan := metav1.DeleteOptions{PropagationPolicy: new(metav1.DeletePropagationOrphan)}
			e.Must(e.Cluster.Client.AppsV1().StatefulSets(e.Namespace).Delete(e.t.Context(), db, orphan))
			e.WaitCondition(db, v1alpha1.ConditionReady, metav1.ConditionFalse, v1alpha1.ReasonMembersOrphaned)
			e.DeletePods("db-0")
		},
	} {
		t.Run(name, func(t *testing.T) {
			e := parallel(t)
			zones := e.guard(spec{Disruption: upTo("1")}, onDelete(members(3)))
			e.cordon(true, zones["a"]...)
			e.mustEvict("db-0")
			e.WaitPending("db-0", "maintenance")
			remake(e)
			e.WaitCondition(db, v1alpha1.ConditionGuarded, metav1.ConditionTrue)
			e.waitDown("db-0")
			e.waitBudget(func(pdb *policyv1.PodDisruptionBudget) error {
				return same("the members that cool", pdb.Annotations[v1alpha1.AnnotationReleased], "{}")
			})
			e.waitState(3, 3, 2)
			e.wantEvictable()
		})
	}
}

func TestOverlapAScaleOutAndDrainsAllEnd(t *testing.T) {
	e := parallel(t)
	zones := e.guard(spec{Disruption: upTo("100%")}, withLocalDisks(6))
	nodes := slices.Concat(zones["a"], zones["b"], zones["c"])
	e.cordon(true, nodes...)
	e.Scale(db, 9)
	for _, name := range []string{"db-6", "db-7", "db-8"} {
		e.WaitPending(name, "maintenance")
	}
	e.startDrains(nodes...)()
	e.WaitReady(9)
	e.wantOneGroupAtATime(6, 2)
}

func TestOverlapANewMemberDoesNotKeepADrainFromTheSpareHost(t *testing.T) {
	e := parallel(t)
	e.AddNodes(4, cluster.Node{CPU: "1"})
	w := members(3)
	w.CPU = "1"
	e.deploy(spec{Groups: []v1alpha1.Group{{Name: "r1"}, {Name: "r2"}, {Name: "r3"}}, Disruption: upTo("1")}, w)
	node := e.WaitReady(3)["db-1"].Spec.NodeName
	e.waitAtRest(3)
	e.cordon(true, node)
	e.Scale(db, 4)
	e.WaitPending("db-3")
	e.startDrains(node)()
	e.WaitReady(4)
}

func TestOverlapAMemberThatIsDownAlreadyCanBeDrained(t *testing.T) {
	t.Run("if it crashed while a new budget cooled", func(t *testing.T) {
		e := parallel(t)
		zones := e.AddZones(1, "a", "b", "c")
		e.deploy(spec{}, members(3))
		e.WaitReady(3)
		e.EditPolicy(db, func(s *spec) { s.Disruption = upTo("1") })
		e.WaitCondition(db, v1alpha1.ConditionGuarded, metav1.ConditionTrue)
		e.SetReady(false, "db-0")
		e.startDrains(zones["a"]...)()
	})
	t.Run("if another group is down too", func(t *testing.T) {
		e := parallel(t)
		zones := e.guard(spec{Disruption: upTo("1")}, members(3))
		e.SetReady(false, "db-0", "db-1")
		others := e.Pods().Where(func(pod *corev1.Pod) bool { return pod.Name != "db-0" })
		e.startDrains(zones["a"]...)()
		e.wantUntouched(others)
	})
}

func TestOverlapAShareOfTheOnlyGroupIsOneMember(t *testing.T) {
	e := parallel(t)
	nodes := e.AddNodes(3, cluster.Node{})
	e.deploy(spec{Disruption: upTo("100%")}, withLocalDisks(3))
	e.WaitReady(3)
	e.waitAtRest(3)
	e.WaitCondition(db, v1alpha1.ConditionGuarded, metav1.ConditionTrue, "one member at a time")
	e.startDrains(nodes...)()
	e.wantOneGroupAtATime(3, 1)
}

func TestOverlapAPassIsWithdrawnWhileAnEvictionHangs(t *testing.T) {
	e := parallel(t)
	e.guard(rolling(nil), onDelete(members(9)))
	e.WaitCondition(db, v1alpha1.ConditionRolledOut, metav1.ConditionTrue)
	hanging := e.inject(shared.proxy, cluster.Rule{Resource: "pods/eviction", Name: "db-2", Action: cluster.Hold})
	e.rollSome(2, nextImage)
	e.waitHits(hanging, 1)
	e.SetReady(false, "db-1")
	e.waitState(9, 9, 7)
	// Had the pass waited for the request's deadline, the sync would have failed.
	for line := range strings.Lines(shared.scheduler.Log()) {
		if strings.Contains(line, e.Namespace) && strings.Contains(line, "evicting pod") {
			t.Errorf("the eviction was waited for: %s", line)
		}
	}
}
