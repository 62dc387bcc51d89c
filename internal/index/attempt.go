package index

import (
	"cmp"
	"fmt"

	corev1 "k8s.io/api/core/v1"

	"bulkhead.dev/bulkhead/internal/placement"
	"bulkhead.dev/bulkhead/pkg/apis/v1alpha1"
)

// Candidate is a member as it stood when an attempt to place it began. It is immutable.
type Candidate struct {
	Pod    *corev1.Pod
	Policy Key
	// Wait says why no node can take the member. Plan and Member are then nil.
	Wait   string
	Plan   *placement.Plan
	Member *placement.Member
	// OnlyNode is set while the pod's last bind may still commit. The same bind
	// is safe to send again, and no other is.
	OnlyNode string

	revision uint64
}

// Options returns the nodes that the member may take, or why there are none.
// It needs no lock.
func (c *Candidate) Options(room placement.Room) (options *placement.Options, wait string) {
	if c.Wait != "" {
		return nil, c.Wait
	}
	return c.Plan.Options(c.Member, room)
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

const waitTolerations = "adding the tolerations of nodePlacement to the pod"

// BeginAttempt deals the pod's policy, and returns the pod's standing in it.
func (x *Index) BeginAttempt(pod *corev1.Pod) *Candidate {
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
		return &Candidate{Pod: pod, Wait: "the pod is gone or has a node"}
	case e.policy == "":
		return &Candidate{Pod: pod, Wait: "label " + v1alpha1.LabelPolicy + " names no policy"}
	}
	// The stock filters will read the queue's version of the pod, so the
	// tolerations must be on that one.
	c := x.candidate(e, pod)
	switch {
	case !x.plannable(x.lookup(c.Policy)):
		e.undealt = c.Wait
	case c.Member != nil && c.Member.Wait != "":
		e.undealt = c.Member.Wait
	}
	return c
}

func (x *Index) candidate(e *podEntry, pod *corev1.Pod) *Candidate {
	p := x.namespaces[pod.Namespace].policies[e.policy]
	c := &Candidate{Pod: pod, Policy: p.key, revision: p.revision}
	if !x.plannable(p) {
		c.Wait = x.whyNoPlan(p.key)
		return c
	}
	if r := e.reservation; r != nil {
		c.OnlyNode = r.Node
	}
	plan := x.dealForPlacement(p)
	m := plan.Member(pod.Name)
	missing := plan.MissingTolerations(pod)
	if len(missing) == 0 || m.Wait != "" {
		if m.Wait == "" {
			c.Wait = cmp.Or(x.refusedBudgetWait(p, m), x.joinWait(p, m.Name))
		}
		if c.Wait == "" {
			c.Plan, c.Member = plan, m
		}
		return c
	}
	c.Wait = x.profiles[pod.Spec.SchedulerName].Refusal(missing)
	if c.Wait == "" {
		c.Wait = waitTolerations
	}
	return c
}
