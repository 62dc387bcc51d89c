package membership

import (
	"context"
	"maps"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"

	"bulkhead.dev/bulkhead/pkg/apis/v1alpha1"
	"bulkhead.dev/bulkhead/pkg/placement"
)

// podEntry is one pod, from its creation to its deletion.
type podEntry struct {
	pod    *corev1.Pod
	family placement.Workload
	// policy is empty if the pod is no member.
	policy string
	cached *placement.Pod

	reservation *reservation
	// labelled is true once an attempt has tried to write labels.
	labelled bool
	// tried is the revision of the last attempt, or 0 if there is none to
	// repeat, and refusal is the member's Wait at that time.
	tried   uint64
	refusal string
}

// facts is lazy, because most of a cluster's pods concern no policy.
func (e *podEntry) facts() *placement.Pod {
	if e.cached == nil {
		e.cached = placement.PodOf(e.pod, e.policy)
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

func (x *Index) putPod(pod *corev1.Pod) {
	ns := x.namespace(pod.Namespace)
	e := ns.pods[pod.Name]
	if e != nil && !newer(pod.ResourceVersion, e.pod.ResourceVersion) {
		return
	}
	if e != nil && e.pod.UID != pod.UID {
		x.dropPod(e.pod)
		ns, e = x.namespace(pod.Namespace), nil
	}
	if e == nil {
		e = &podEntry{pod: pod}
		ns.pods[pod.Name] = e
		x.link(ns, e)
		return
	}

	old := e.pod
	e.pod, e.cached = pod, nil
	expected := x.observeBind(e, old)
	if _, family := placement.WorkloadOf(pod); family != e.family || x.policyOf(e, family) != e.policy {
		x.relink(ns, e)
	} else if expected || placesAlike(old, pod) {
		x.notifyPod(ns, e, x.refresh)
	} else {
		x.notifyPod(ns, e, x.revise)
	}
}

// placesAlike reports whether two versions of a pod differ only in what cannot
// alter a placement. A failed attempt rewrites the pod's conditions, and must
// not wake the pod again.
func placesAlike(a, b *corev1.Pod) bool {
	return a.Generation == b.Generation && a.Spec.NodeName == b.Spec.NodeName &&
		a.Status.NominatedNodeName == b.Status.NominatedNodeName &&
		(a.DeletionTimestamp == nil) == (b.DeletionTimestamp == nil) &&
		len(a.OwnerReferences) == len(b.OwnerReferences) && maps.Equal(a.Labels, b.Labels)
}

func (x *Index) dropPod(pod *corev1.Pod) {
	e := x.entry(pod)
	if e == nil {
		return
	}
	ns := x.namespaces[pod.Namespace]
	x.endReservation(e)
	p := x.unlink(ns, e)
	delete(ns.pods, pod.Name)
	x.tidy(ns, p)
}

// policyOf returns the policy that the pod is a member of, if any.
func (x *Index) policyOf(e *podEntry, family placement.Workload) string {
	switch name := e.pod.Labels[v1alpha1.LabelPolicy]; {
	case name != "":
		return name
	case e.pod.Spec.NodeName == "":
		return x.impliedPolicy(e.pod, family)
	case e.reservation != nil:
		// The Binding's labels were dropped, and await repair.
		return e.reservation.policy
	}
	return ""
}

func (x *Index) link(ns *namespace, e *podEntry) {
	_, e.family = placement.WorkloadOf(e.pod)
	e.policy, e.cached = x.policyOf(e, e.family), nil
	if e.family != placement.Ownerless {
		if ns.families[e.family] == nil {
			ns.families[e.family] = map[string]*podEntry{}
		}
		ns.families[e.family][e.pod.Name] = e
	}
	if e.policy != "" {
		ns.policy(e.policy).pods[e.pod.Name] = e
	}
	x.notifyPod(ns, e, x.revise)
}

// unlink returns the policy that the pod leaves, if any.
func (x *Index) unlink(ns *namespace, e *podEntry) *policy {
	x.notifyPod(ns, e, x.revise)
	if delete(ns.families[e.family], e.pod.Name); len(ns.families[e.family]) == 0 {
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
	if r := e.reservation; r != nil {
		if _, family := placement.WorkloadOf(e.pod); x.policyOf(e, family) != r.policy {
			x.endReservation(e)
		}
	}
	x.link(ns, e)
	x.tidy(ns, left)
}

// notifyPod tells the pod's policy, and any policy that read its family.
func (x *Index) notifyPod(ns *namespace, e *podEntry, notify func(*policy)) {
	own := ns.policies[e.policy]
	if own != nil {
		notify(own)
	}
	if e.family == placement.Ownerless {
		return
	}
	for _, p := range ns.policies {
		if p != own && p.families[e.family] {
			notify(p)
		}
	}
}

// observePod applies a version of a pod that a request returned, ahead of the
// informer. It never adds a pod, since its deletion may already have been seen.
func (x *Index) observePod(pod *corev1.Pod) {
	x.mu.Lock()
	defer x.mu.Unlock()
	if x.entry(pod) != nil {
		x.putPod(pod)
	}
}

// reread applies the live version of a pod, if it still exists.
func (x *Index) reread(ctx context.Context, client kubernetes.Interface, pod *corev1.Pod) error {
	live, err := client.CoreV1().Pods(pod.Namespace).Get(ctx, pod.Name, metav1.GetOptions{})
	if err == nil {
		x.observePod(live)
	}
	if apierrors.IsNotFound(err) {
		return nil
	}
	return err
}
