package index

import (
	"fmt"

	corev1 "k8s.io/api/core/v1"

	"bulkhead.dev/bulkhead/internal/placement"
	"bulkhead.dev/bulkhead/pkg/apis/v1alpha1"
)

// Candidate is a pod that awaits a node, as it stood at one moment. It is immutable.
type Candidate struct {
	Pod    *corev1.Pod
	Policy Key
	// Problem says why there is no Plan and no Member.
	Problem string
	Plan    *placement.Plan
	Member  *placement.Member
	// OnlyNode is set while the pod's last bind may still commit. The same bind
	// is safe to send again, and no other is.
	OnlyNode string
	// Revision is the policy's, which grows with each change that can alter where a pod may go.
	Revision uint64
}

// Explain words the reason why a member of a policy waits.
func Explain(key Key, wait string) string {
	if key.Name == "" {
		return wait
	}
	return fmt.Sprintf("policy %q: %s", key.Name, wait)
}

// WaitUnconfirmedBind is why a pod may not go elsewhere while its last bind may still commit.
const WaitUnconfirmedBind = "checking whether the last bind went through"

// Candidate deals the pod's policy, and returns the pod's standing in it.
func (x *Index) Candidate(pod *corev1.Pod) *Candidate {
	x.lock()
	defer x.unlock()
	// The queue may be ahead of our handler. The lister is ahead of both, and
	// a pod that it still has cannot have been dropped by the handler yet.
	if x.podLister != nil {
		if latest, err := x.podLister.Pods(pod.Namespace).Get(pod.Name); err == nil {
			x.putPod(latest, ifNewer)
		}
	}
	e := x.entry(pod)
	switch {
	case e == nil || e.pod.Spec.NodeName != "":
		return &Candidate{Pod: pod, Problem: "the pod is gone or has a node"}
	case e.policy == "":
		return &Candidate{Pod: pod, Problem: "label " + v1alpha1.LabelPolicy + " names no policy"}
	}
	p := x.namespaces[pod.Namespace].policies[e.policy]
	c := &Candidate{Pod: pod, Policy: p.key, Revision: p.revision}
	if !x.plannable(p) {
		c.Problem = x.whyNoPlan(p.key)
		return c
	}
	if r := e.reservation; r != nil {
		c.OnlyNode = r.Node
	}
	c.Plan = x.dealForPlacement(p)
	c.Member = c.Plan.Member(pod.Name)
	return c
}

// Awaiting returns the latest version of a member that still awaits a node, or
// nil, with its policy and that policy's revision.
func (x *Index) Awaiting(pod *corev1.Pod) (latest *corev1.Pod, policy Key, revision uint64) {
	x.lock()
	defer x.unlock()
	e := x.entry(pod)
	if e == nil || e.policy == "" || e.pod.Spec.NodeName != "" {
		return nil, Key{}, 0
	}
	p := x.namespaces[pod.Namespace].policies[e.policy]
	return e.pod, p.key, p.revision
}
