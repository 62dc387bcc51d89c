package chaos_test

import (
	"fmt"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"bulkhead.dev/bulkhead/pkg/apis/v1alpha1"
	"bulkhead.dev/bulkhead/test/chaos/checker"
	"bulkhead.dev/bulkhead/test/cluster"
)

// This file has what a deploy tool does to the objects of a database that is running.

// undo goes back to the good version before the last, and has the pods that this outdates blip.
func (w *world) undo(a *app) {
	w.setVersion(a, a.formerVersion)
	w.later(w.upTo(time.Second), func() { w.blip(a) })
}

// remakePolicy may take a pod away while there is no policy.
func (w *world) remakePolicy(a *app) {
	w.note("make policy %s again", a.policy)
	old := w.Policy(a.policy)
	a.abandoned = a.abandoned || a.command.runs() || checker.OperationOf(old) != nil
	w.DeletePolicy(a.policy)
	if w.random.IntN(2) == 0 {
		w.deletePod(a)
	}
	time.Sleep(w.upTo(300 * time.Millisecond))
	w.CreatePolicy(a.policy, old.Spec)
}

// swapPolicy points the template at a new policy, or back at the one that it is leaving. Each pod follows when it is made again.
func (w *world) swapPolicy(a *app) {
	if a.formerPolicy == "" {
		a.formerPolicy = fmt.Sprint(a.name, pick(w.random, []string{"-a", "-z"}), len(w.journal))
		w.CreatePolicy(a.formerPolicy, a.spec)
	}
	a.policy, a.formerPolicy = a.formerPolicy, a.policy
	w.note("point %s at policy %s", a.name, a.policy)
	w.editTemplate(a, func(template *corev1.PodTemplateSpec) { template.Labels[v1alpha1.LabelPolicy] = a.policy })
	w.later(w.upTo(2*time.Second), func() { w.evictSeveral(a) })
	w.later(w.upTo(4*time.Second), func() { w.drain(a) })
}

// finishSwap deletes the pods that still name the former policy, one at a time, and then that policy. It returns how much is left to do.
func (w *world) finishSwap(a *app) (left int) {
	if a.formerPolicy == "" {
		return 0
	}
	w.observedSet(a)
	all := w.podsOf(a)
	pods, up := all.Where(naming(a.formerPolicy)), all.Where(func(pod *corev1.Pod) bool { return cluster.IsReady(pod) && pod.DeletionTimestamp == nil })
	switch {
	case len(up) < int(a.replicas):
		return len(pods) + 1
	case len(pods) > 0:
		w.removePod(pods.Names()[0])
	default:
		w.note("delete policy %s", a.formerPolicy)
		w.DeletePolicy(a.formerPolicy)
		a.formerPolicy = ""
	}
	return len(pods)
}

// orphan deletes a StatefulSet without its pods, tries to evict some, and makes it again.
func (w *world) orphan(a *app) {
	ctx, sets := w.t.Context(), w.Cluster.Client.AppsV1().StatefulSets(w.Namespace)
	set := w.observedSet(a)
	w.note("orphan the pods of %s", a.name)
	w.Must(sets.Delete(ctx, a.name, metav1.DeleteOptions{PropagationPolicy: new(metav1.DeletePropagationOrphan)}))
	w.Eventually(func() error {
		if _, err := sets.Get(ctx, a.name, metav1.GetOptions{}); !apierrors.IsNotFound(err) {
			return fmt.Errorf("StatefulSet %s is not gone", a.name)
		}
		return nil
	})
	for range 2 {
		w.evict(w.podsOf(a))
		time.Sleep(w.upTo(500 * time.Millisecond))
	}
	_, err := sets.Create(ctx, &appsv1.StatefulSet{ObjectMeta: metav1.ObjectMeta{Name: a.name}, Spec: set.Spec}, metav1.CreateOptions{})
	w.Must(err)
}

// scaleIn takes up to three quick steps down, with no override. A set that has become small grows again.
func (w *world) scaleIn(a *app) {
	if a.replicas < a.minAtLaunch {
		w.note("scale %s to %d", a.name, a.maxReplicas)
		a.replicas = a.maxReplicas
		w.Scale(a.name, a.replicas)
		return
	}
	step := 1 + w.random.Int32N(2)
	for range 1 + w.random.IntN(3) {
		if a.replicas-step < 3 || !w.askToShed(a, step) {
			return
		}
		time.Sleep(w.upTo(500 * time.Millisecond))
	}
}

// scaleInByOne sheds a member that the status has long known to be needed.
func (w *world) scaleInByOne(a *app) {
	time.Sleep(2 * checker.FailAfter)
	w.askToShed(a, 1)
}

func (w *world) askToShed(a *app, members int32) (allowed bool) {
	to := a.replicas - members
	err := cluster.Edit(w.t.Context(), w.Cluster.Client.AppsV1().StatefulSets(w.Namespace), a.name, func(set *appsv1.StatefulSet) {
		delete(set.Annotations, v1alpha1.AnnotationAllowScaleTo)
		set.Spec.Replicas = &to
	})
	w.note("ask to scale %s to %d: %v", a.name, to, err)
	if apierrors.IsForbidden(err) {
		w.refusedScaleIns++
		return false
	}
	w.Must(err)
	a.replicas = to
	return true
}
