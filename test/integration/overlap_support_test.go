package integration

import (
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/utils/ptr"

	"bulkhead.dev/bulkhead/pkg/apis/v1alpha1"
	"bulkhead.dev/bulkhead/test/cluster"
)

// rollingOne updates one member at a time, and watches its canary for so many seconds.
func rollingOne(canarySeconds int32) spec {
	return spec{Disruption: upTo("1"), Rollout: &v1alpha1.Rollout{CanarySeconds: &canarySeconds}}
}

func withLocalDisks(replicas int32) cluster.Workload {
	w := onDelete(members(replicas))
	w.Disk = cluster.LocalClass
	return w
}

func on(image string) func(*corev1.Pod) bool {
	return func(pod *corev1.Pod) bool { return imageOf(pod) == image }
}

// waitDown waits until the scheduler has decided with exactly these members down.
func (e *env) waitDown(names ...string) {
	e.t.Helper()
	slices.Sort(names)
	e.WaitPolicy(db, func(policy *v1alpha1.IsolationPolicy) error {
		return same("the members that are down", ptr.Deref(policy.Status.Disruption, v1alpha1.DisruptionStatus{}).Down, names)
	})
}

// blip has members unready until the scheduler has decided on that, beside those that are down already.
func (e *env) blip(down []string, names ...string) {
	e.t.Helper()
	e.SetReady(false, names...)
	e.waitDown(slices.Concat(down, names)...)
	e.SetReady(true, names...)
}

// wantUntouched checks that these pods are still there, and are not being deleted.
func (e *env) wantUntouched(before cluster.Pods) {
	e.t.Helper()
	now := e.Pods()
	for name, pod := range before {
		if now[name] == nil || now[name].UID != pod.UID || now[name].DeletionTimestamp != nil {
			e.t.Fatalf("%s was taken down:%s", name, now)
		}
	}
}

// rollSome lets a rollout to an image replace so many members, the last of which is left starting.
func (e *env) rollSome(n int, image string) (last string) {
	e.t.Helper()
	e.Cluster.Kubelet.ManualReadiness(e.Namespace, true)
	e.setImage(image)
	for i := range n {
		e.WaitPods(func(pods cluster.Pods) error {
			updated := pods.Where(on(image)).Where(cluster.IsBound)
			starting := updated.Where(func(pod *corev1.Pod) bool { return !cluster.IsReady(pod) }).Names()
			if len(updated) != i+1 || len(starting) != 1 {
				return fmt.Errorf("%d are updated, and %v are starting", len(updated), starting)
			}
			last = starting[0]
			return nil
		})
		if i < n-1 {
			e.SetReady(true, last)
		}
	}
	return last
}

// remakePolicy deletes the policy and makes it again, as a GitOps tool does. meanwhile runs between the two.
func (e *env) remakePolicy(propagation metav1.DeletionPropagation, meanwhile func()) {
	e.t.Helper()
	old, policies := e.Policy(db), e.Cluster.Policies(e.Namespace)
	e.Must(policies.Delete(e.t.Context(), db, metav1.DeleteOptions{PropagationPolicy: &propagation}))
	e.Eventually(func() error {
		_, err := policies.Get(e.t.Context(), db, metav1.GetOptions{})
		return same("the policy is gone", apierrors.IsNotFound(err), true)
	})
	meanwhile()
	e.CreatePolicy(db, old.Spec)
}

// wantOneReplacedAtATime checks that, ever since n members were first up together,
// all but one had a pod that had been Ready. Unlike wantOneGroupAtATime, it ignores blips.
func (e *env) wantOneReplacedAtATime(n int) {
	e.t.Helper()
	wereReady, begun := sets.New[types.UID](), false
	e.replay(func(pods cluster.Pods) error {
		for _, pod := range pods.Where(isUp) {
			wereReady.Insert(pod.UID)
		}
		kept := pods.Where(func(pod *corev1.Pod) bool { return wereReady.Has(pod.UID) && pod.DeletionTimestamp == nil })
		if begun = begun || len(kept) == n; begun && len(kept) < n-1 {
			return fmt.Errorf("only %v are left", kept.Names())
		}
		return nil
	})
	e.Must(same("all were up", begun, true))
}
