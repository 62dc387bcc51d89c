package index

import (
	"maps"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation"

	"bulkhead.dev/bulkhead/internal/facts"
	"bulkhead.dev/bulkhead/pkg/apis/v1alpha1"
)

// podEntry is one pod, from its creation to its deletion.
type podEntry struct {
	pod    *corev1.Pod
	family facts.Workload
	// policy is empty if the pod is no member.
	policy string
	cached *facts.Pod

	reservation *Reservation
	// markChanged is when the pod was last seen to gain or lose the seed label while it ran.
	markChanged time.Time
	// patched is true once an attempt has tried to write labels.
	patched bool
	// waiting is nil unless the pod's last attempt has yet to find it a place.
	waiting *waitingPod
	// undealt is the last reason that an attempt was given for having no plan or no group.
	undealt string
}

// facts is lazy, because most of a cluster's pods concern no policy.
func (e *podEntry) facts() *facts.Pod {
	if e.cached == nil {
		e.cached = facts.PodOf(e.pod, e.policy)
	}
	return e.cached
}

// entry returns the entry of this very pod, or nil.
func (x *Index) entry(pod *corev1.Pod) *podEntry {
	if ns := x.namespaces[pod.Namespace]; ns != nil {
		if e := ns.pods[pod.Name]; e != nil && e.pod.UID == pod.UID {
			return e
		}
	}
	return nil
}

func (x *Index) putPod(pod *corev1.Pod, precedence precedence) {
	e := x.ensureNamespace(pod.Namespace).pods[pod.Name]
	switch {
	case e == nil:
		x.addPod(pod)
	case !precedence.replaces(pod, e.pod):
	case e.pod.UID != pod.UID:
		// A broken watch shows a recreated pod as an update.
		x.dropPod(e.pod)
		x.addPod(pod)
	default:
		x.updatePod(e, pod)
	}
}

func (x *Index) addPod(pod *corev1.Pod) {
	ns, e := x.ensureNamespace(pod.Namespace), &podEntry{pod: pod}
	ns.pods[pod.Name] = e
	x.link(ns, e)
}

func (x *Index) updatePod(e *podEntry, pod *corev1.Pod) {
	x.noteBeforeChange(e, pod)
	ns, old := x.namespaces[pod.Namespace], e.pod
	e.pod, e.cached = pod, nil
	if pod.Spec.NodeName != "" {
		e.waiting = nil
	}
	if old.Spec.NodeName != "" && old.Labels[v1alpha1.LabelSeed] != pod.Labels[v1alpha1.LabelSeed] {
		e.markChanged = x.clock.Now()
	}
	boundAsReserved := x.observeBind(e, old)
	_, family := facts.WorkloadOf(pod)
	switch {
	case family != e.family || x.policyOf(e, family) != e.policy:
		x.relink(ns, e)
	case boundAsReserved || placesAlike(old, pod):
		forReadersOf(ns, e, x.invalidate)
	default:
		forReadersOf(ns, e, x.invalidatePlacement)
	}
}

// placesAlike reports whether two versions of a pod differ only in what cannot
// alter a placement. A failed attempt rewrites the pod's conditions, and must
// not wake the pod again.
func placesAlike(a, b *corev1.Pod) bool {
	return a.Generation == b.Generation && a.Spec.NodeName == b.Spec.NodeName &&
		a.Status.NominatedNodeName == b.Status.NominatedNodeName &&
		(a.DeletionTimestamp == nil) == (b.DeletionTimestamp == nil) &&
		len(a.OwnerReferences) == len(b.OwnerReferences) && maps.Equal(a.Labels, b.Labels) &&
		a.Annotations[v1alpha1.AnnotationAssigned] == b.Annotations[v1alpha1.AnnotationAssigned]
}

func (x *Index) dropPod(pod *corev1.Pod) {
	e := x.entry(pod)
	if e == nil {
		return
	}
	x.noteBeforeChange(e, nil)
	ns := x.namespaces[pod.Namespace]
	e.endReservation()
	p := x.unlink(ns, e)
	delete(ns.pods, pod.Name)
	x.prune(ns, p)
}

// policyLabel returns the policy that labels name, if any. The API server does
// not check the labels that a Binding brings, and the name becomes a metric's.
func policyLabel(labels map[string]string) string {
	if name := labels[v1alpha1.LabelPolicy]; name != "" && len(validation.IsValidLabelValue(name)) == 0 {
		return name
	}
	return ""
}

// policyOf returns the policy that the pod is a member of, if any.
func (x *Index) policyOf(e *podEntry, family facts.Workload) string {
	switch name := policyLabel(e.pod.Labels); {
	case name != "":
		return name
	case e.pod.Spec.NodeName == "":
		return x.impliedPolicy(e.pod, family)
	case e.reservation != nil:
		// The Binding's labels were dropped, and await repair.
		return e.reservation.Policy.Name
	}
	return ""
}

func (x *Index) link(ns *namespace, e *podEntry) {
	_, e.family = facts.WorkloadOf(e.pod)
	e.policy, e.cached = x.policyOf(e, e.family), nil
	if e.family != facts.Ownerless {
		if ns.families[e.family] == nil {
			ns.families[e.family] = map[string]*podEntry{}
		}
		ns.families[e.family][e.pod.Name] = e
	}
	if e.policy != "" {
		ns.ensurePolicy(e.policy).pods[e.pod.Name] = e
	}
	forReadersOf(ns, e, x.invalidatePlacement)
}

// unlink returns the policy that the pod leaves, if any.
func (x *Index) unlink(ns *namespace, e *podEntry) *policy {
	forReadersOf(ns, e, x.invalidatePlacement)
	delete(ns.families[e.family], e.pod.Name)
	if len(ns.families[e.family]) == 0 {
		delete(ns.families, e.family)
	}
	p := ns.policies[e.policy]
	if p != nil {
		delete(p.pods, e.pod.Name)
	}
	return p
}

func (x *Index) relink(ns *namespace, e *podEntry) {
	left := x.unlink(ns, e)
	_, family := facts.WorkloadOf(e.pod)
	if r := e.reservation; r != nil && x.policyOf(e, family) != r.Policy.Name {
		e.endReservation()
	}
	x.link(ns, e)
	x.prune(ns, left)
}

// forReadersOf visits the pod's policy, and any whose plan read its family.
func forReadersOf(ns *namespace, e *podEntry, visit func(*policy)) {
	own := ns.policies[e.policy]
	if own != nil {
		visit(own)
	}
	if e.family == facts.Ownerless {
		return
	}
	for _, p := range ns.policies {
		if p != own && p.families[e.family] {
			visit(p)
		}
	}
}
