package integration

import (
	"fmt"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"bulkhead.dev/bulkhead/pkg/apis/v1alpha1"
	"bulkhead.dev/bulkhead/test/cluster"
)

func TestOverlapVolumesThatAreMadeAtOnceStillJoinOneAtATime(t *testing.T) {
	for _, policyFirst := range []bool{true, false} {
		t.Run(fmt.Sprint("policy first=", policyFirst), func(t *testing.T) {
			e := parallel(t)
			e.AddZones(1, "a", "b", "c")
			e.Cluster.Kubelet.ManualReadiness(e.Namespace, true)
			w := members(6)
			w.Disk = e.CreateClass(cluster.Class{Immediate: true})
			if policyFirst {
				e.deploy(oneAtATime(spec{}), w)
			} else {
				e.CreateStatefulSet(w)
				e.WaitPending("db-5", "no such")
				// Timestamps have whole seconds, and the volumes must be the older.
				made := time.Now()
				e.Eventually(func() error { return same("two seconds have passed", time.Since(made) > 2*time.Second, true) })
				e.CreatePolicy(db, oneAtATime(spec{}))
			}
			for range 6 {
				e.SetReady(true, e.waitJoiner(6))
			}
			e.WaitReady(6)
			e.wantJoinsInTurn()
		})
	}
}

func TestOverlapTheFounderOutlivesItsPolicyAndTheScheduler(t *testing.T) {
	e := alone(t)
	scheduler := e.startReplica()
	e.AddZones(1, "a", "b", "c")
	e.Cluster.Kubelet.ManualReadiness(e.Namespace, true)
	e.deploy(spec{Seeds: afterReady()}, withDisks(3))
	founder := e.waitFounder(3)
	e.WaitPolicy(db, func(policy *v1alpha1.IsolationPolicy) error {
		return same("the founder's record", e.Claim(founder).Annotations[v1alpha1.AnnotationFounder], policy.Status.Founder.Claims)
	})

	// The founder's next pod is kept from a node until the new policy has had its say.
	node := e.Pods()[founder].Spec.NodeName
	e.cordon(true, node)
	scheduler.Kill()
	e.remakePolicy(metav1.DeletePropagationBackground, func() { e.DeletePods(founder) })
	e.startReplica()
	e.WaitCondition(db, v1alpha1.ConditionSeeded, metav1.ConditionFalse, v1alpha1.ReasonNoSafeSeed, "the founder, "+founder)
	e.cordon(false, node)
	e.Must(same("the founder", e.waitFounder(3), founder))
	e.Must(same("the pods that were ever seeds", e.everSeeds(), []string{founder, founder}))
}

func TestOverlapReadyNoticesEachEditThatStrands(t *testing.T) {
	const key = "dedicated"
	for name, edit := range map[string]func(*env, *spec){
		"a toleration is taken away":      func(_ *env, s *spec) { s.NodePlacement.Tolerations = nil },
		"every node is in maintenance":    func(e *env, s *spec) { s.MaintenanceLabels = e.Pool() },
		"the nodes are no longer allowed": func(_ *env, s *spec) { s.NodePlacement.NodeSelector = v1alpha1.Labels{"pool": "none"} },
	} {
		t.Run(name, func(t *testing.T) {
			e := parallel(t)
			e.AddNodes(2, cluster.Node{Zone: "a", Taints: []corev1.Taint{{Key: key, Effect: corev1.TaintEffectNoSchedule}}})
			tolerations := []v1alpha1.Toleration{{Key: key, Operator: corev1.TolerationOpExists}}
			e.deploy(spec{NodePlacement: v1alpha1.NodePlacement{Tolerations: tolerations}}, members(2))
			good := e.WaitCondition(db, v1alpha1.ConditionReady, metav1.ConditionTrue).Spec
			e.EditPolicy(db, func(s *spec) { edit(e, s) })
			e.WaitCondition(db, v1alpha1.ConditionReady, metav1.ConditionFalse, "db-0")
			e.EditPolicy(db, func(s *spec) { *s = good })
			e.WaitCondition(db, v1alpha1.ConditionReady, metav1.ConditionTrue)
		})
	}
}

func TestOverlapAMemberThatWasScaledAwayIsNewToTheNextPolicy(t *testing.T) {
	e := parallel(t)
	e.guard(spec{Disruption: upTo("1")}, withDisks(4))
	node := e.Pods()["db-3"].Spec.NodeName
	e.Scale(db, 3)
	e.waitAnnotated(v1alpha1.AnnotationRetired, "true", "db-3")

	e.cordon(true, node)
	e.remakePolicy(metav1.DeletePropagationOrphan, func() { e.Scale(db, 4) })
	e.WaitPending("db-3")
	e.waitAtRest(3)

	e.cordon(false, node)
	e.WaitReady(4)
	e.waitAnnotated(v1alpha1.AnnotationRetired, "", "db-3")
}
