package chaos_test

import (
	"fmt"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"bulkhead.dev/bulkhead/pkg/apis/v1alpha1"
	"bulkhead.dev/bulkhead/test/cluster"
)

// victim picks a pod, and favours seeds. It waits out an app that has none.
func (w *world) victim(a *app) *corev1.Pod {
	var pods cluster.Pods
	w.Eventually(func() error {
		if pods = w.podsOf(a); len(pods) == 0 {
			w.remindController(a, pods)
			return fmt.Errorf("%s has no pods", a.name)
		}
		return nil
	})
	return pods[pick(w.random, slices.Concat(pods.Names(), pods.Where(cluster.IsSeed).Names()))]
}

func (w *world) deletePod(a *app) {
	name := w.victim(a).Name
	w.note("delete pod %s", name)
	w.removePod(name)
}

func (w *world) failPod(a *app) {
	name := w.victim(a).Name
	w.note("fail pod %s", name)
	w.unlessGone(w.Cluster.Kubelet.Fail(w.t.Context(), w.Namespace, name))
}

func (w *world) loseDisk(a *app) {
	name := w.victim(a).Name
	w.note("delete pod %s and any disk", name)
	w.removeDisks(name)
}

// restartAll is a full outage for a StatefulSet, and a rollout for a Deployment.
func (w *world) restartAll(a *app) {
	w.note("restart %s", a.name)
	if a.disk == "" {
		w.setVersion(a, fmt.Sprint(len(w.journal)))
		return
	}
	for name := range w.podsOf(a) {
		w.removePod(name)
	}
}

// wipe loses all of an app's data, or all but that of one member.
func (w *world) wipe(a *app) {
	names := a.podNames(a.maxReplicas)
	if w.random.IntN(2) == 0 {
		names = without(names, w.victim(a).Name)
	}
	w.note("delete any disks of %v", names)
	w.removeDisks(names...)
	w.restartAll(a)
}

func (w *world) scale(a *app) {
	a.replicas = 1 + w.random.Int32N(a.maxReplicas)
	w.note("scale %s to %d", a.name, a.replicas)
	if a.disk == "" {
		w.EditDeployment(a.name, func(d *appsv1.Deployment) { d.Spec.Replicas = &a.replicas })
	} else {
		w.Scale(a.name, a.replicas)
	}
}

// relaunch replaces an app with a new one. Members are dealt only once, so
// without it a long run would test little but their return.
func (w *world) relaunch(a *app) {
	w.replace(a)
	w.CreatePolicy(a.name, a.spec)
	w.createWorkload(a, a.name)
}

func (w *world) editPolicy(a *app) {
	type spec = v1alpha1.IsolationPolicySpec
	edits := []func(*spec){
		func(s *spec) { s.Groups = append(s.Groups[1:], s.Groups[0]) },
		func(s *spec) {
			if len(s.Groups) == len(a.spec.Groups) {
				alias := s.Groups[0]
				alias.Name = "r4"
				s.Groups = append(s.Groups, alias)
			}
		},
	}
	if a.spec.Seeds != nil {
		edits = append(edits, func(s *spec) { s.Seeds.PerGroup = 3 - s.Seeds.PerGroup })
	}
	switch a.prefix {
	case web:
		// A StatefulSet's deal may be older than any cap that a checker could hold it to.
		limit := 2 + w.random.Int32N(2)
		edits = append(edits, func(s *spec) { s.Groups[0].NumInstances = limit })
	case zonal:
		// Under AfterReady this would waive the very rules being checked.
		name := v1alpha1.PodName(fmt.Sprint(a.name, "-", w.random.Int32N(a.maxReplicas)))
		edits = append(edits, func(s *spec) { s.Seeds.Always = []v1alpha1.PodName{name} })
	case ring:
		mode := pick(w.random, []v1alpha1.JoiningMode{v1alpha1.JoiningParallel, v1alpha1.JoiningOneAtATime})
		edits = append(edits, func(s *spec) { s.Joining = mode })
	case guarded, steady:
		limit := pick(w.random, []intstr.IntOrString{intstr.FromInt32(1), intstr.FromInt32(2), intstr.FromString("100%")})
		edits = append(edits, func(s *spec) { s.Disruption.MaxUnavailable = &limit })
	}
	w.note("edit policy %s", a.policy)
	w.EditPolicy(a.policy, pick(w.random, edits))
}

// assign moves a member to another group, with its disk or without.
func (w *world) assign(a *app) {
	pod := w.victim(a)
	group := pick(w.random, without([]string{"r1", "r2", "r3"}, pod.Labels[v1alpha1.LabelGroup]))
	w.note("assign %s to %s", pod.Name, group)
	w.EditPolicy(a.name, func(spec *v1alpha1.IsolationPolicySpec) {
		if spec.Assignments == nil {
			spec.Assignments = map[string]v1alpha1.Name{}
		}
		spec.Assignments[pod.Name] = v1alpha1.Name(group)
	})
	if w.random.IntN(2) == 0 {
		w.removePod(pod.Name)
	} else {
		w.removeDisks(pod.Name)
	}
}

// toggleGate adds the scheduling gate to a template, or takes it away. Either replaces the pods.
func (w *world) toggleGate(a *app) {
	w.note("toggle the gate of %s", a.name)
	w.editTemplate(a, func(template *corev1.PodTemplateSpec) {
		if len(template.Spec.SchedulingGates) > 0 {
			template.Spec.SchedulingGates = nil
		} else {
			template.Spec.SchedulingGates = []corev1.PodSchedulingGate{{Name: v1alpha1.GateAssign}}
		}
	})
}
