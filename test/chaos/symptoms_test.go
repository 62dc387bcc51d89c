package chaos_test

import (
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"bulkhead.dev/bulkhead/pkg/apis/v1alpha1"
	"bulkhead.dev/bulkhead/test/chaos/checker"
	"bulkhead.dev/bulkhead/test/cluster"
)

// This file has what a database shows of its health: readiness, restarts, checks and holds.

// sickenPod lasts on either side of unreadySeconds, and of the time after which a member has Failed.
func (w *world) sickenPod(a *app) {
	pod, length := w.victim(a), time.Duration(500+w.random.IntN(6000))*time.Millisecond
	w.note("make pod %s unready for %s", pod.Name, length)
	w.database.sicken(pod, length)
}

// blip fails the probes of about half of an app's pods, or of all, for too short a time to mean anything.
func (w *world) blip(a *app) {
	all, length := w.random.IntN(3) == 0, 300*time.Millisecond+w.upTo(checker.FailAfter/2)
	pods := w.podsOf(a).Where(func(*corev1.Pod) bool { return all || w.random.IntN(2) == 0 })
	w.note("make %v unready for %s", pods.Names(), length)
	for _, pod := range pods {
		w.database.sicken(pod, length)
	}
}

func (w *world) crashLoop(a *app) {
	pod, length := w.victim(a), w.upTo(3*checker.FailAfter)
	w.note("have pod %s crash for %s", pod.Name, length)
	w.database.crash(pod, length)
}

// startChecks gives each kind that has a check its two pods, on nodes that no action touches.
func (w *world) startChecks() {
	for i := range 2 {
		node := fmt.Sprint("checks-", i)
		w.Must(w.Cluster.AddNode(w.t.Context(), cluster.Node{Name: node}))
		for _, kind := range kinds() {
			if kind.spec.Disruption == nil || len(kind.spec.Disruption.Checks) == 0 {
				continue
			}
			w.CreatePod(cluster.Workload{Name: checkName(kind.prefix, i), Labels: map[string]string{labelChecks: kind.prefix}, Customize: func(spec *corev1.PodSpec) {
				spec.NodeName, spec.Containers[0].ReadinessProbe = node, &corev1.Probe{
					ProbeHandler: corev1.ProbeHandler{Exec: &corev1.ExecAction{Command: []string{"true"}}}, PeriodSeconds: 1, FailureThreshold: 1,
				}
			}})
		}
	}
}

func checkName(kind string, i int) string { return fmt.Sprint("check-", kind, "-", i) }

// failCheck fails a check while the members may well be Ready, and gives it something to hold back.
func (w *world) failCheck(a *app) {
	length := time.Second + w.upTo(8*time.Second)
	w.note("fail the check of %s for %s", a.name, length)
	w.database.sicken(w.Pods()[checkName(a.prefix, w.random.IntN(2))], length)
	w.later(w.upTo(length), func() { w.disturb(a) })
}

// hold annotates a policy or one of its pods for a while, and gives it something to hold back.
func (w *world) hold(a *app) {
	ctx, pod, onPod := w.t.Context(), w.victim(a).Name, w.random.IntN(2) == 0
	policy, length := a.policy, time.Second+w.upTo(8*time.Second)
	annotate := func(held bool) {
		change := func(object *metav1.ObjectMeta) {
			if delete(object.Annotations, v1alpha1.AnnotationHold); held {
				metav1.SetMetaDataAnnotation(object, v1alpha1.AnnotationHold, "a repair")
			}
		}
		if onPod {
			w.note("hold pod %s: %t", pod, held)
			w.unlessGone(cluster.Edit(ctx, w.Cluster.Client.CoreV1().Pods(w.Namespace), pod, func(pod *corev1.Pod) { change(&pod.ObjectMeta) }))
		} else {
			w.note("hold policy %s: %t", policy, held)
			w.unlessGone(cluster.Edit(ctx, w.Cluster.Policies(w.Namespace), policy, func(policy *v1alpha1.IsolationPolicy) { change(&policy.ObjectMeta) }))
		}
	}
	annotate(true)
	w.later(w.upTo(length), func() { w.disturb(a) })
	w.later(length, func() { annotate(false) })
}

// disturb has a rollout or a drain ask for a turn.
func (w *world) disturb(a *app) {
	if w.random.IntN(2) == 0 {
		w.roll(a)
	} else {
		w.drain(a)
	}
}
