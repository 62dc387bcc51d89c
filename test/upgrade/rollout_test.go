package upgrade

import (
	"maps"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"bulkhead.dev/bulkhead/pkg/apis/v1alpha1"
	"bulkhead.dev/bulkhead/test/cluster"
)

// finishRollout checks that a rollout goes on from the middle of a batch, with a
// pass out. It must replace only the outdated members, and one group at a time.
func finishRollout(t *testing.T, e *cluster.Env, before cluster.Pods, history func() []cluster.Version[*corev1.Pod]) {
	// Had the budget not been read as it was stored, all of its members would cool.
	e.Eventually(func() error {
		pdb, err := e.Cluster.Client.PolicyV1().PodDisruptionBudgets(namespace).Get(t.Context(), "bulkhead-"+rolling, metav1.GetOptions{})
		if err != nil {
			return err
		}
		if released := pdb.Annotations[v1alpha1.AnnotationReleased]; strings.Contains(released, "rolling-1") {
			t.Fatalf("the budget was taken for an edited one: %s", released)
		}
		return same("listed members", len(pdb.Spec.Selector.MatchExpressions[0].Values), len(before))
	})
	for range 2 * len(before) {
		pods := e.WaitPods(func(pods cluster.Pods) error {
			pods = pods.Where(isRolling)
			return same("a member is starting, or none is outdated", len(starting(pods)) > 0 || len(pods.Where(updatedAndReady)) == len(before), true)
		})
		e.SetReady(true, starting(pods.Where(isRolling)).Names()...)
	}
	e.WaitCondition(rolling, v1alpha1.ConditionRolledOut, metav1.ConditionTrue)
	down := map[string]string{}
	for _, version := range history() {
		pod := version.Object
		if old := before[pod.Name]; old != nil && (!cluster.IsReady(pod) || pod.DeletionTimestamp != nil) {
			down[pod.Name] = old.Labels[v1alpha1.LabelGroup]
		} else {
			delete(down, pod.Name)
		}
		if groups := slices.Compact(slices.Sorted(maps.Values(down))); len(groups) > 1 {
			t.Fatalf("%v are down together", down)
		}
	}
	for name, pod := range e.Pods().Where(isRolling) {
		e.Must(same(name+" was replaced", pod.UID != before[name].UID, before[name].Spec.Containers[0].Image != nextImage))
	}
}

func starting(pods cluster.Pods) cluster.Pods {
	return pods.Where(func(pod *corev1.Pod) bool {
		return cluster.IsBound(pod) && !cluster.IsReady(pod) && pod.DeletionTimestamp == nil
	})
}

func updatedAndReady(pod *corev1.Pod) bool {
	return cluster.IsReady(pod) && pod.Spec.Containers[0].Image == nextImage
}
