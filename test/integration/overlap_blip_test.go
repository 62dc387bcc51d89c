package integration

import (
	"testing"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"bulkhead.dev/bulkhead/pkg/apis/v1alpha1"
	"bulkhead.dev/bulkhead/test/cluster"
)

// These run on the real timers, so that no blip of a slow machine lasts long enough to be a failure.
func TestOverlapABlipIsNoFailure(t *testing.T) {
	alone(t).startWith("--leader-elect=false", "--unsafe-timer-speedup=1")
	start := func(t *testing.T, policy spec, replicas int32) *env {
		e := parallel(t)
		e.guard(policy, onDelete(members(replicas)))
		return e
	}
	// fiveOfNine leaves five members Ready on nextImage, and the rollout paused.
	fiveOfNine := func(t *testing.T) (e *env, original string) {
		e = start(t, rollingOne(0), 9)
		e.WaitCondition(db, v1alpha1.ConditionRolledOut, metav1.ConditionTrue)
		original = imageOf(e.Pods()["db-0"])
		last := e.rollSome(5, nextImage)
		e.EditPolicy(db, func(s *spec) { s.Rollout.Paused = true })
		e.WaitCondition(db, v1alpha1.ConditionRolledOut, metav1.ConditionFalse, v1alpha1.ReasonPaused)
		e.SetReady(true, last)
		e.Cluster.Kubelet.ManualReadiness(e.Namespace, false)
		e.waitUndrainable(v1alpha1.ReasonHeldForRollout)
		return e, original
	}
	resume := func(e *env) { e.EditPolicy(db, func(s *spec) { s.Rollout.Paused = false }) }

	t.Run("beside a canary that is stuck", func(t *testing.T) {
		e, _ := fiveOfNine(t)
		e.setImage(cluster.BadImage)
		resume(e)
		e.WaitPod("db-8", func(pod *corev1.Pod) error { return same("the canary's image", imageOf(pod), cluster.BadImage) })
		others := e.Pods().Where(isUp)
		e.blip([]string{"db-8"}, "db-7")
		e.waitDown("db-8")
		e.wantUntouched(others)
	})

	t.Run("during an undo", func(t *testing.T) {
		e, original := fiveOfNine(t)
		five := e.Pods().Where(on(nextImage))
		e.SetReady(false, five.Names()...)
		e.setImage(original)
		resume(e)
		e.WaitCondition(db, v1alpha1.ConditionRolledOut, metav1.ConditionFalse, v1alpha1.ReasonWaitingForMember, "5 of 9", "and 4 more")
		e.wantUntouched(five)
		e.SetReady(true, five.Names()...)
		e.waitRolledOut(9, original)
		e.wantOneReplacedAtATime(9)
	})

	t.Run("while the canary is watched", func(t *testing.T) {
		e := start(t, rollingOne(600), 6)
		e.WaitCondition(db, v1alpha1.ConditionRolledOut, metav1.ConditionTrue)
		e.setImage(nextImage)
		e.WaitCondition(db, v1alpha1.ConditionRolledOut, metav1.ConditionFalse, "the canary, db-5, must stay Ready for 600 seconds")
		all := e.Pods()
		e.blip(nil, "db-1", "db-4")
		e.WaitCondition(db, v1alpha1.ConditionRolledOut, metav1.ConditionFalse, "5 of 6", "the canary, db-5")
		e.wantUntouched(all)
	})

	t.Run("beside a node that is only cordoned", func(t *testing.T) {
		e := start(t, spec{Disruption: upTo("100%")}, 6)
		pods := e.Pods()
		e.cordon(true, pods["db-0"].Spec.NodeName)
		e.blip(nil, "db-0")
		e.waitDown()
		// A pass would have to cool for a minute.
		pdb := e.waitBudget(func(*policyv1.PodDisruptionBudget) error { return nil })
		e.Must(same("the released members", pdb.Annotations[v1alpha1.AnnotationReleased], "{}"))
		e.startDrains(pods["db-1"].Spec.NodeName)()
	})
}
