package membership

import (
	"context"
	"fmt"

	corev1 "k8s.io/api/core/v1"

	"bulkhead.dev/bulkhead/pkg/apis/v1alpha1"
	"bulkhead.dev/bulkhead/pkg/placement"
)

// Attempt is one try at placing a member, from PreFilter to Bind. Its Options
// may be read concurrently, until the binding cycle. Its methods are called in the framework's order.
type Attempt struct {
	*placement.Options

	index    *Index
	pod      *corev1.Pod
	key      Key
	revision uint64
	room     placement.Room
	// reservation is nil before Reserve and after Unreserve.
	reservation *reservation
}

// IsMember reports whether the pod has a policy, existing or not.
func (x *Index) IsMember(pod *corev1.Pod) bool {
	if _, named := pod.Labels[v1alpha1.LabelPolicy]; named {
		return true
	}
	_, family := placement.WorkloadOf(pod)
	x.mu.Lock()
	defer x.mu.Unlock()
	return x.impliedPolicy(pod, family) != ""
}

// Begin starts an attempt for a member, or says why it must wait. It blocks
// until there is room for another binding cycle.
func (x *Index) Begin(ctx context.Context, pod *corev1.Pod, room placement.Room) (attempt *Attempt, wait string) {
	x.window.await(ctx)
	a := &Attempt{index: x, pod: pod, room: room}
	x.mu.Lock()
	plan, m, wait := a.begin()
	x.mu.Unlock()
	if wait == "" {
		a.Options, wait = plan.Options(m, room)
	}
	if wait != "" {
		return nil, Explain(a.key, wait)
	}
	return a, ""
}

// Explain words the reason why a member of a policy waits.
func Explain(key Key, wait string) string {
	if key.Name == "" {
		return wait
	}
	return fmt.Sprintf("policy %q: %s", key.Name, wait)
}

func (a *Attempt) begin() (*placement.Plan, *placement.Member, string) {
	x := a.index
	// The queue may be ahead of our handler. The lister is ahead of both, and
	// a pod that it still has cannot have been dropped by the handler yet.
	if pod, err := x.podLister.Pods(a.pod.Namespace).Get(a.pod.Name); err == nil {
		x.putPod(pod)
	}
	e := x.entry(a.pod)
	switch {
	case e == nil || e.pod.Spec.NodeName != "":
		return nil, nil, "the pod is gone or has a node"
	case e.policy == "":
		return nil, nil, "label " + v1alpha1.LabelPolicy + " names no policy"
	}
	a.key = Key{Namespace: a.pod.Namespace, Name: e.policy}
	p := x.lookup(a.key)
	a.revision, e.tried, e.refusal = p.revision, p.revision, ""
	switch {
	case !p.usable():
		return nil, nil, p.problem()
	case e.reservation != nil:
		return nil, nil, "checking whether the last bind went through"
	}
	plan := x.currentPlan(p)
	m := plan.Member(a.pod.Name)
	e.refusal = m.Wait
	if missing := plan.MissingTolerations(a.pod); len(missing) > 0 && m.Wait == "" {
		if refusal := x.profiles[a.pod.Spec.SchedulerName].Refusal(missing); refusal != "" {
			return nil, nil, refusal
		}
		return nil, nil, "adding the tolerations of nodePlacement to the pod"
	}
	return plan, m, ""
}

// problem says why a policy is not usable.
func (p *policy) problem() string {
	if p.stored == nil {
		return fmt.Sprintf("no such %s in namespace %q", v1alpha1.Kind, p.key.Namespace)
	}
	return "it cannot be read: " + p.stored.invalid.Error()
}

// Wakeable returns the policy's waiting pods whose answer may have changed
// since they were last tried. It returns each pod once for each attempt.
func (x *Index) Wakeable(key Key) []*corev1.Pod {
	x.mu.Lock()
	defer x.mu.Unlock()
	p := x.lookup(key)
	if p == nil {
		return nil
	}
	var pods []*corev1.Pod
	for _, e := range p.pods {
		if e.tried == 0 || e.tried == p.revision || e.reservation != nil || e.pod.Spec.NodeName != "" {
			continue
		}
		if e.refusal == "" || !p.usable() || x.currentPlan(p).Member(e.pod.Name).Wait != e.refusal {
			pods, e.tried = append(pods, e.pod), 0
		}
	}
	return pods
}
