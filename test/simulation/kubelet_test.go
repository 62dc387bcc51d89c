package simulation

import (
	"cmp"
	"iter"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"bulkhead.dev/bulkhead/internal/facts"
	"bulkhead.dev/bulkhead/internal/index"
)

// pod is the latest version of a pod, and what its containers are doing.
type pod struct {
	*corev1.Pod
	ordinal  int
	template *template
	// oldData is true if its member had served before it started.
	oldData bool
	// readyAt is when it will have started up. A blip lasts until blipUntil, and a crash loop until crashUntil.
	readyAt, blipUntil, crashUntil time.Time
	// changed is when it last turned Ready or unready, and started when its container did.
	changed, started time.Time
	wasReady         bool
}

func (p *pod) up() bool { return facts.IsReady(p.Pod) && p.DeletionTimestamp == nil }

func (p *pod) runs() bool { return p.Status.Phase == corev1.PodRunning && p.DeletionTimestamp == nil }

func (w *world) eachPod() iter.Seq[*pod] {
	return func(yield func(*pod) bool) {
		for _, p := range w.pods {
			if p != nil && !yield(p) {
				return
			}
		}
	}
}

func (w *world) podNamed(name string) *pod {
	_, ordinal := facts.SplitOrdinal(name)
	return w.pods[ordinal]
}

func (w *world) editPod(p *pod, edit func(*corev1.Pod)) {
	p.Pod = p.DeepCopy()
	p.ResourceVersion = w.NextVersion()
	edit(p.Pod)
	w.load(index.Objects{Pods: []corev1.Pod{*p.Pod}})
}

func (w *world) terminate(p *pod, by taker) {
	wasUp := p.up()
	w.editPod(p, func(pod *corev1.Pod) { pod.DeletionTimestamp = new(metav1.NewTime(w.now())) })
	w.noteDown(p)
	if m := &w.members[p.ordinal]; m.served {
		m.taken, m.evictedOnly = true, wasUp && (by == byDrain || by == byRollout)
		m.lostLately, m.left, m.leftUnseen = true, cmp.Or(p.Spec.NodeName, m.left), false
	}
}

func (w *world) runKubelets() {
	for p := range w.eachPod() {
		switch {
		case p.DeletionTimestamp != nil:
			if w.random.IntN(2) == 0 {
				w.pods[p.ordinal] = nil
				w.unload(index.Objects{Pods: []corev1.Pod{*p.Pod}})
			}
		case p.Spec.NodeName == "":
		case p.Status.Phase == corev1.PodPending:
			p.oldData, p.readyAt = w.members[p.ordinal].served, w.now().Add(pick(w.cluster, []time.Duration{tick, 3 * tick, 8 * tick}))
			w.report(p, false, false)
		default:
			w.probe(p)
		}
	}
}

func (w *world) probe(p *pod) {
	now, flaw := w.now(), p.template.flaw
	crashing := now.Before(p.crashUntil) || flaw == crashes || flaw == hatesOldData && p.oldData ||
		flaw == diesYoung && p.wasReady && (!p.up() || now.Sub(p.changed) >= 20*time.Second)
	joining := !w.members[p.ordinal].served && w.joinNeedsAll && len(w.down()) > 0
	ready := !crashing && !joining && flaw != hangs && !now.Before(p.readyAt) && !now.Before(p.blipUntil)
	if crashed := p.Status.ContainerStatuses[0].State.Running == nil; ready != p.up() || crashing != crashed {
		w.report(p, ready, crashing)
	}
}

// report writes a pod's status as the kubelet does.
func (w *world) report(p *pod, ready, crashing bool) {
	now, wasUp := metav1.NewTime(w.now()), p.up()
	w.editPod(p, func(pod *corev1.Pod) {
		if pod.Status.Phase == corev1.PodPending || ready != wasUp {
			status := map[bool]corev1.ConditionStatus{true: corev1.ConditionTrue, false: corev1.ConditionFalse}[ready]
			pod.Status.Conditions, p.changed = []corev1.PodCondition{{Type: corev1.PodReady, Status: status, LastTransitionTime: now}}, now.Time
		}
		if pod.Status.Phase == corev1.PodPending {
			pod.Status.Phase, pod.Status.StartTime, pod.Status.ContainerStatuses = corev1.PodRunning, &now, make([]corev1.ContainerStatus, 1)
		}
		switch container := &pod.Status.ContainerStatuses[0]; {
		case crashing:
			container.State.Running = nil
			container.RestartCount++
		case container.State.Running == nil:
			container.State.Running, p.started = &corev1.ContainerStateRunning{}, now.Time
		}
	})
	switch {
	case ready && !wasUp:
		w.tell("%s is Ready on %s", p.Name, p.template.revision)
		w.noteUp(p)
		p.wasReady = true
	case !ready && wasUp:
		w.tell("%s is unready", p.Name)
		w.noteDown(p)
	}
}
