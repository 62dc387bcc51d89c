package integration

import (
	"fmt"
	"net/http"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"bulkhead.dev/bulkhead/pkg/apis/v1alpha1"
	"bulkhead.dev/bulkhead/test/cluster"
)

const nextImage = "example.com/never-pulled:2"

func onDelete(w cluster.Workload) cluster.Workload {
	w.OnDelete = true
	return w
}

func rolling(seeds *v1alpha1.Seeds) spec {
	return spec{Disruption: upTo("100%"), Rollout: &v1alpha1.Rollout{}, Seeds: seeds}
}

func imageOf(pod *corev1.Pod) string { return pod.Spec.Containers[0].Image }

func notOn(image string) func(*corev1.Pod) bool {
	return func(pod *corev1.Pod) bool { return imageOf(pod) != image }
}

func (e *env) setImage(image string) {
	e.t.Helper()
	e.editTemplate(func(template *corev1.PodTemplateSpec) { template.Spec.Containers[0].Image = image })
}

// waitRolledOut waits until n pods are Ready on an image, and the policy says so.
func (e *env) waitRolledOut(n int, image string) {
	e.t.Helper()
	// Each pod has its own deadline, so a busy machine does not fail the test.
	for want := 1; want <= n; want++ {
		e.WaitPods(func(pods cluster.Pods) error {
			done := pods.Where(func(pod *corev1.Pod) bool { return isUp(pod) && imageOf(pod) == image })
			return same("pods that are Ready on "+image, min(len(done), want), want)
		})
	}
	e.WaitCondition(db, v1alpha1.ConditionRolledOut, metav1.ConditionTrue)
}

// waitWave waits until a whole batch has been replaced, and returns the new pods,
// which the test must keep from turning Ready.
func (e *env) waitWave(n int) (wave cluster.Pods) {
	e.t.Helper()
	e.WaitPods(func(pods cluster.Pods) error {
		wave = pods.Where(func(pod *corev1.Pod) bool { return !isUp(pod) })
		status := e.Policy(db).Status
		verdict := meta.FindStatusCondition(status.Conditions, v1alpha1.ConditionRolledOut)
		if len(pods) < n || len(wave) == 0 || len(wave.Where(notOn(nextImage))) > 0 ||
			verdict == nil || verdict.Reason != v1alpha1.ReasonWaitingForMember {
			return fmt.Errorf("no wave is complete: %v", verdict)
		}
		return same("outdated members", int(status.Rollouts[0].Outdated), len(pods.Where(notOn(nextImage))))
	})
	return wave
}

// wantSeedsElsewhere checks that two groups always had a seed that was up, once all three had.
func (e *env) wantSeedsElsewhere() {
	e.t.Helper()
	seeded := false
	e.replay(func(pods cluster.Pods) error {
		groups := len(seedsIn(pods).Where(isUp).CountBy(v1alpha1.LabelGroup))
		if seeded = seeded || groups == 3; !seeded {
			return nil
		}
		return same("groups with a seed that is up", min(groups, 2), 2)
	})
	e.Must(same("every group had a seed", seeded, true))
}

func TestThirtyPodsRollInFourWaves(t *testing.T) {
	e := parallel(t)
	e.guard(rolling(afterReady()), onDelete(members(30)))
	seeds := e.waitSeedsByGroup(counts{"a": 1, "b": 1, "c": 1})
	e.WaitCondition(db, v1alpha1.ConditionRolledOut, metav1.ConditionTrue)
	e.Cluster.Kubelet.ManualReadiness(e.Namespace, true)

	e.setImage(nextImage)
	var sizes []int
	for left := 30; left > 0; {
		wave := e.waitWave(30)
		sizes, left = append(sizes, len(wave)), left-len(wave)
		e.waitGauge("bulkhead_rollout_outdated_members", float64(left))
		e.SetReady(true, wave.Names()...)
	}
	e.Must(same("the sizes of the waves", sizes, []int{1, 9, 10, 10}))
	e.waitRolledOut(30, nextImage)
	e.waitGauge("bulkhead_rollout_evictions_total", 30)
	e.wantOneGroupAtATime(30, 10)
	e.wantSeedsElsewhere()
	e.waitEvent(seeds.Where(func(pod *corev1.Pod) bool { return groupOf(pod) == "c" }).Names()[0], "SeedHandedOver", "rollout")
	e.waitSeedsByGroup(counts{"a": 1, "b": 1, "c": 1})
	e.waitEvent("db-29", "RolloutEvicted", "outdated")
}

func TestARolloutPausesResumesAndGivesWayToADrain(t *testing.T) {
	e := parallel(t)
	zones := e.guard(rolling(afterReady()), onDelete(members(30)))
	e.waitSeedsByGroup(counts{"a": 1, "b": 1, "c": 1})
	e.Cluster.Kubelet.ManualReadiness(e.Namespace, true)
	e.setImage(nextImage)
	canary := e.waitWave(30)

	e.EditPolicy(db, func(s *spec) { s.Rollout.Paused = true })
	e.WaitCondition(db, v1alpha1.ConditionRolledOut, metav1.ConditionFalse, v1alpha1.ReasonPaused, "29 of 30")
	e.waitGauge("bulkhead_rollout_paused", 1)
	e.SetReady(true, canary.Names()...)
	e.waitUndrainable(v1alpha1.ReasonHeldForRollout, "paused")
	e.Must(same("the batch", e.Policy(db).Status.Rollouts[0].Batch, nil))
	e.waitGauge("bulkhead_rollout_evictions_total", 1)

	e.EditPolicy(db, func(s *spec) { s.Rollout.Paused = false })
	e.Must(same("the second wave", len(e.waitWave(30)), 9))
	wait := e.startDrains(zones["a"]...)
	e.Cluster.Kubelet.ManualReadiness(e.Namespace, false)
	wait()
	if outdated := e.Pods().Where(notOn(nextImage)); outdated.CountBy(v1alpha1.LabelGroup)["b"] == 0 {
		t.Errorf("the drain of group a had to wait for the rollout of group b:%s", outdated)
	}
	e.waitRolledOut(30, nextImage)
	e.wantOneGroupAtATime(30, 10)
}

func TestABadImageCostsOneEvictionAndAnUndoNeedsNoManualStep(t *testing.T) {
	for _, ordered := range []bool{false, true} {
		t.Run(fmt.Sprint("ordered=", ordered), func(t *testing.T) {
			e := parallel(t)
			w := onDelete(members(6))
			w.Ordered = ordered
			e.guard(rolling(nil), w)
			e.WaitCondition(db, v1alpha1.ConditionRolledOut, metav1.ConditionTrue)
			before := e.Pods()

			e.setImage(cluster.BadImage)
			e.waitReplaced(before, "db-5")
			e.WaitCondition(db, v1alpha1.ConditionRolledOut, metav1.ConditionFalse, v1alpha1.ReasonWaitingForMember, "db-5")
			e.DeletePods("db-4")
			e.WaitCondition(db, v1alpha1.ConditionRolledOut, metav1.ConditionFalse, "db-4 and 1 more")

			e.setImage(imageOf(before["db-0"]))
			e.waitRolledOut(6, imageOf(before["db-0"]))
			e.waitGauge("bulkhead_rollout_evictions_total", 1)
			e.waitEvent("db-4", "RolloutDeleted", "given up")
			untouched := e.Pods().Where(func(pod *corev1.Pod) bool { return pod.UID == before[pod.Name].UID })
			e.Must(same("the pods that were never replaced", untouched.Names(), []string{"db-0", "db-1", "db-2", "db-3"}))
		})
	}
}

func TestARolloutSaysWhatKeepsItFromEvicting(t *testing.T) {
	e := parallel(t)
	e.guard(rolling(nil), members(3))
	e.WaitCondition(db, v1alpha1.ConditionRolledOut, metav1.ConditionFalse, v1alpha1.ReasonNotOnDelete)
	e.EditStatefulSet(db, func(set *appsv1.StatefulSet) {
		set.Spec.UpdateStrategy = appsv1.StatefulSetUpdateStrategy{Type: appsv1.OnDeleteStatefulSetStrategyType}
	})
	e.WaitCondition(db, v1alpha1.ConditionRolledOut, metav1.ConditionTrue)

	e.createOwnBudget("mine")
	e.WaitCondition(db, v1alpha1.ConditionGuarded, metav1.ConditionFalse)
	refusal := e.inject(shared.proxy, cluster.Rule{Resource: "pods/eviction", Action: cluster.Fail, Code: http.StatusForbidden})
	e.setImage(nextImage)
	e.WaitCondition(db, v1alpha1.ConditionRolledOut, metav1.ConditionFalse, v1alpha1.ReasonNotGuarded)
	e.Must(same("evictions sent", refusal.Hits(), 0))

	e.deleteBudget("mine")
	e.WaitCondition(db, v1alpha1.ConditionRolledOut, metav1.ConditionFalse, v1alpha1.ReasonEvictionFailed, `evicting pod "db-2"`)
	refusal.Release()
	e.waitRolledOut(3, nextImage)
}

func TestAFixReachesAnOnlyMemberThatIsUnready(t *testing.T) {
	e := parallel(t)
	e.guard(rolling(nil), onDelete(members(1)))
	e.WaitCondition(db, v1alpha1.ConditionRolledOut, metav1.ConditionTrue)
	e.SetReady(false, "db-0")
	e.waitState(1, 1, 0)
	e.setImage(nextImage)
	e.waitRolledOut(1, nextImage)
	e.waitEvent("db-0", "RolloutDeleted", "Failed")
}
