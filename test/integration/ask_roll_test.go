package integration

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"bulkhead.dev/bulkhead/pkg/apis/v1alpha1"
	"bulkhead.dev/bulkhead/test/cluster"
	"bulkhead.dev/bulkhead/test/helm"
)

const mendedImage = "example.com/never-pulled:3"

func rollingAtOnce(pauseAfter v1alpha1.PausePoint) spec {
	return spec{Disruption: upTo("100%"), Rollout: &v1alpha1.Rollout{CanarySeconds: new(int32(0)), PauseAfter: pauseAfter}}
}

// failCheckWith has the check fail while the canary starts on an image, and the canary then turn Ready.
func (e *env) failCheckWith(image string) (canary string) {
	e.t.Helper()
	canary = e.rollSome(1, image)
	e.waitDown(canary)
	e.SetReady(false, dbCheck)
	e.Cluster.Kubelet.ManualReadiness(e.Namespace, false)
	e.waitRollout(v1alpha1.ReasonWaitingForCheck, canary, "app=check")
	return canary
}

func TestAskABadSettingStopsAtTheCanaryAndItsFixNeedsNoHand(t *testing.T) {
	e := parallel(t)
	e.guardChecked(rollingAtOnce(""), onDelete(members(6)), 1, 1)
	canary := e.failCheckWith(nextImage)
	e.wantReplaced(canary)

	e.setImage(mendedImage)
	e.WaitPod(canary, func(pod *corev1.Pod) error { return same("mended and up", isUp(pod) && on(mendedImage)(pod), true) })
	e.waitRollout(v1alpha1.ReasonWaitingForCheck, "5 of 6")
	e.wantReplaced(canary, canary)
	e.SetReady(true, dbCheck)
	e.waitRolledOut(6, mendedImage)
}

func TestAskAnApprovalLetsOneBatchGoInSpiteOfACheck(t *testing.T) {
	e := parallel(t)
	e.guardChecked(rollingAtOnce(v1alpha1.PauseAfterGroup), onDelete(members(6)), 1, 1)
	e.failCheckWith(nextImage)
	e.plugin("rollout approve db", 1, "has not paused, but waits for a check")
	e.plugin("rollout approve db --force", 0, "one batch of group c in spite of a failing check")
	e.waitEvent(db, "CheckWaived", "group c")
	e.waitRollout(v1alpha1.ReasonCheckFailing, "4 of 6", "rollout approve db")
	e.wantReplaced("db-5", "db-2")

	e.plugin("rollout approve db", 0, "one batch of group b")
	e.waitRollout(v1alpha1.ReasonCheckFailing, "2 of 6")
	e.wantEvictable()
	e.wantReplaced("db-5", "db-2", "db-4", "db-1")
}

func TestAskAnImageThatFailsSoonAfterItIsReadyCostsOneMember(t *testing.T) {
	e := parallel(t)
	e.guard(rolling(nil), onDelete(members(6)))
	canary := e.rollSome(1, nextImage)
	e.SetReady(true, canary)
	time.Sleep(20 * time.Second / timerSpeedup) // The image's life.
	e.SetReady(false, canary)
	e.waitRollout("5 of 6", "has Failed", "fix it or undo it")
	e.wantReplaced(canary)
}

func TestAskThePrimaryGoesLastThoughItsLabelMoves(t *testing.T) {
	e := parallel(t)
	policy := rollingOne(0)
	policy.Rollout.Last = []v1alpha1.Selector{{"role": "primary"}}
	e.guard(policy, onDelete(members(6)))
	e.EditPod("db-5", func(pod *corev1.Pod) { pod.Labels["role"] = "primary" })
	e.rollSome(1, nextImage)
	e.EditPod("db-1", func(pod *corev1.Pod) { pod.Labels["role"] = "primary" })
	e.EditPod("db-5", func(pod *corev1.Pod) { delete(pod.Labels, "role") })
	e.Cluster.Kubelet.ManualReadiness(e.Namespace, false)
	e.waitRolledOut(6, nextImage)
	e.Must(same("the order", e.replaced(), []string{"db-4", "db-5", "db-2", "db-3", "db-0", "db-1"}))
}

func TestAskTheSeedsSetGoesLastWhateverItsName(t *testing.T) {
	for _, masters := range []string{"db-a", "db-z"} {
		t.Run(masters, func(t *testing.T) {
			e := parallel(t)
			policy := rollingAtOnce("")
			policy.Seeds, policy.Rollout.Paused = atBind(), true
			policy.Seeds.Selector = v1alpha1.Labels{cluster.LabelApp: v1alpha1.LabelValue(masters)}
			e.AddZones(1, "a", "b", "c")
			e.CreatePolicy(db, policy)
			for _, name := range []string{masters, "db-m"} {
				e.CreateStatefulSet(cluster.Workload{Name: name, Policy: db, Replicas: 3, OnDelete: true})
			}
			e.waitAtRest(6)
			for _, name := range []string{masters, "db-m"} {
				e.EditStatefulSet(name, func(set *appsv1.StatefulSet) { set.Spec.Template.Spec.Containers[0].Image = nextImage })
			}
			e.waitRollout("6 of 6")
			e.EditPolicy(db, func(s *spec) { s.Rollout.Paused = false })
			e.waitRolledOut(6, nextImage)
			order := e.replaced()
			e.Must(same(fmt.Sprint("the first master in ", order), slices.IndexFunc(order, func(name string) bool { return strings.HasPrefix(name, masters) }), 3))
			e.wantOneGroupAtATime(6, 1)
		})
	}
}

func TestAskARolloutWaitsForEachApproval(t *testing.T) {
	for pauseAfter, stops := range map[v1alpha1.PausePoint][][]string{
		v1alpha1.PauseAfterCanary: {{"db-5"}},
		v1alpha1.PauseAfterGroup:  {{"db-5", "db-2"}, {"db-5", "db-2", "db-4", "db-1"}},
	} {
		t.Run(string(pauseAfter), func(t *testing.T) {
			e := parallel(t)
			e.guard(rollingAtOnce(pauseAfter), onDelete(members(6)))
			e.WaitCondition(db, v1alpha1.ConditionRolledOut, metav1.ConditionTrue)
			e.plugin("rollout approve db", 1, "nothing awaits approval")
			e.setImage(nextImage)
			for _, replaced := range stops {
				e.waitRollout(v1alpha1.ReasonAwaitingApproval, fmt.Sprint(6-len(replaced), " of 6"))
				e.waitGauge("bulkhead_rollout_awaiting_approval", 1)
				e.wantEvictable()
				e.wantReplaced(replaced...)
				e.plugin("rollout approve db", 0, "approved", "for revision db-")
				for _, manager := range e.Policy(db).ManagedFields {
					e.Must(same("Flux would undo the fields of "+manager.Manager, strings.HasPrefix(manager.Manager, "kubectl"), false))
				}
				// As a sync that replaces the policy does.
				e.annotatePolicy(v1alpha1.AnnotationApprove, "")
			}
			e.waitRolledOut(6, nextImage)
			e.waitEvent(db, "RolloutApproved", "approved")
			e.wantOneGroupAtATime(6, 2)
		})
	}
}

func TestAskHelmWaitsForTheRelease(t *testing.T) {
	e := parallel(t)
	tool, err := helm.Build(e.Cluster.Root())
	e.Must(err)
	e.AddZones(1, "a", "b", "c")
	upgrade := func(image string, timeout time.Duration) error {
		_, err := tool.Run(t, "upgrade", "--install", db, "test/integration/testdata/chart", "--wait", "--timeout", timeout.String(),
			"--kubeconfig", e.Cluster.Kubeconfig, "--namespace", e.Namespace, "--set", "image="+image)
		return err
	}
	e.Must(upgrade("example.com/never-pulled:1", cluster.Patience))

	e.Must(upgrade(nextImage, 2*cluster.Patience))
	e.Must(same("the pods that are up and new", len(e.Pods().Where(isUp).Where(on(nextImage))), 3))

	if err := upgrade(cluster.BadImage, 20*time.Second); err == nil || !strings.Contains(err.Error(), "is not yet rolled out") {
		t.Errorf("a bad image gave %v", err)
	}
	e.wantOneGroupAtATime(3, 1)
}

func TestAskARolloutReadsTheCheckItselfWhileItsWatchIsBehind(t *testing.T) {
	e := alone(t)
	scheduler := e.startReplica()
	e.guardChecked(rollingAtOnce(""), onDelete(members(3)), 1, 1)
	stall := scheduler.proxy.Inject(cluster.Rule{Verb: "watch", Resource: "pods", Action: cluster.Stall})
	t.Cleanup(stall.Release)

	e.SetReady(false, dbCheck)
	e.setImage(nextImage)
	e.waitRollout(v1alpha1.ReasonCheckFailing, "3 of 3")
	e.wantReplaced()
}
