package index

import (
	"maps"

	corev1 "k8s.io/api/core/v1"

	"bulkhead.dev/bulkhead/internal/facts"
	"bulkhead.dev/bulkhead/pkg/apis/v1alpha1"
)

// podEntry is one pod, from its creation to its deletion.
type podEntry struct {
	pod    *corev1.Pod
	family facts.Workload
	// policy is empty if the pod is no member.
	policy string
	seen   facts.Seen
	cached *facts.Pod

	reservation *Reservation
	// patched is true once an attempt has tried to write labels.
	patched bool
}

// facts is lazy, because most of a cluster's pods concern no policy.
func (e *podEntry) facts() *facts.Pod {
	if e.cached == nil {
		e.cached = facts.PodOf(e.pod, e.policy)
		e.cached.Seen = e.seen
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
	ns, e := x.ensureNamespace(pod.Namespace), &podEntry{pod: pod, seen: facts.FirstSeen(pod, x.clock.Now())}
	ns.pods[pod.Name] = e
	x.link(ns, e)
	x.checkChanged(ns, pod)
}

func (x *Index) updatePod(e *podEntry, pod *corev1.Pod) {
	ns, old := x.namespaces[pod.Namespace], e.pod
	if !facts.IsReady(pod) {
		x.noteReadiness(ns, e)
	}
	e.pod, e.cached, e.seen = pod, nil, e.seen.Then(old, pod, x.clock.Now())
	x.checkChanged(ns, old, pod)
	boundAsReserved := x.observeBind(e, old)
	_, family := facts.WorkloadOf(pod)
	switch {
	case family != e.family || x.policyOf(e, family) != e.policy:
		x.relink(ns, e)
	case boundAsReserved:
		forReadersOf(ns, e, func(p *policy) { x.invalidate(p, PodsChanged) })
	case placesAlike(old, pod):
		forReadersOf(ns, e, func(p *policy) { x.invalidate(p, PodStatusChanged) })
	default:
		forReadersOf(ns, e, x.podsChanged)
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
		a.Annotations[v1alpha1.AnnotationAssigned] == b.Annotations[v1alpha1.AnnotationAssigned] &&
		a.Annotations[v1alpha1.AnnotationRetired] == b.Annotations[v1alpha1.AnnotationRetired]
}

func (x *Index) dropPod(pod *corev1.Pod) {
	e := x.entry(pod)
	if e == nil {
		return
	}
	ns := x.namespaces[pod.Namespace]
	x.noteReadiness(ns, e)
	x.noteService(ns, e)
	x.checkChanged(ns, e.pod)
	x.abandon(e)
	p := x.unlink(ns, e)
	delete(ns.pods, pod.Name)
	x.prune(ns, p)
}

// policyLabel returns the policy that labels name, if any. The API server does
// not check the labels that a Binding brings, and the name becomes a metric's.
func policyLabel(labels map[string]string) string {
	return facts.LabelValue(labels[v1alpha1.LabelPolicy])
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
	forReadersOf(ns, e, x.podsChanged)
}

// unlink returns the policy that the pod leaves, if any.
func (x *Index) unlink(ns *namespace, e *podEntry) *policy {
	forReadersOf(ns, e, x.podsChanged)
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
		x.abandon(e)
	}
	x.link(ns, e)
	x.prune(ns, left)
}

func (x *Index) podsChanged(p *policy) { x.invalidatePlacement(p, PodsChanged) }

// forReadersOf visits the pod's policy, and any whose plan read its family or whose roster has its name.
func forReadersOf(ns *namespace, e *podEntry, visit func(*policy)) {
	for name, p := range ns.policies {
		if _, remembered := p.storedEntries[e.pod.Name]; name == e.policy || remembered || e.family != facts.Ownerless && p.families[e.family] {
			visit(p)
		}
	}
}

// CountPods counts the pods that name a policy.
func (x *Index) CountPods(key Key) int {
	x.lock()
	defer x.unlock()
	if p := x.lookup(key); p != nil {
		return len(p.pods)
	}
	return 0
}

// Pod returns the pod of that name, or nil.
func (x *Index) Pod(namespace, name string) *corev1.Pod {
	x.lock()
	defer x.unlock()
	if ns := x.namespaces[namespace]; ns != nil && ns.pods[name] != nil {
		return ns.pods[name].pod
	}
	return nil
}
