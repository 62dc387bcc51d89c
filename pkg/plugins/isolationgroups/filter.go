package isolationgroups

import (
	"context"
	"strings"

	corev1 "k8s.io/api/core/v1"
	fwk "k8s.io/kube-scheduler/framework"

	"bulkhead.dev/bulkhead/pkg/apis/v1alpha1"
)

// PreFilter finds the member's group, or says why no node can take it.
func (p *Plugin) PreFilter(_ context.Context, cycle fwk.CycleState, pod *corev1.Pod, _ []fwk.NodeInfo) (*fwk.PreFilterResult, *fwk.Status) {
	switch member := p.core.Index.IsMember(pod); {
	case pod.Spec.NodeName != "", !member && !p.requirePolicy:
		return nil, fwk.NewStatus(fwk.Skip)
	case !member:
		return nil, refuse("the pod has no label " + v1alpha1.LabelPolicy + ", which the scheduler's arg requirePolicy asks for")
	case p.binder.Client == nil:
		return nil, fwk.NewStatus(fwk.Error, "this scheduler registers "+Name+" but never calls Attach")
	}
	attempt, wait := p.core.Attempts.Begin(pod, roomIn(p.handle.SnapshotSharedLister().NodeInfos()))
	if wait != "" {
		return nil, refuse(wait)
	}
	cycle.Write(stateKey, &state{attempt: attempt, binder: p.binder})
	return nil, nil
}

// refuse rules out preemption: no eviction changes a group or frees a domain
// that a member will return to.
func refuse(reason string) *fwk.Status {
	// The scheduler uses the reason as a format string.
	return fwk.NewStatus(fwk.UnschedulableAndUnresolvable, strings.ReplaceAll(reason, "%", "％"))
}

// PreFilterExtensions implements fwk.PreFilterPlugin.
func (p *Plugin) PreFilterExtensions() fwk.PreFilterExtensions { return p }

// AddPod notes a nomination that the pod informer may not have shown yet.
func (*Plugin) AddPod(_ context.Context, cycle fwk.CycleState, _ *corev1.Pod, added fwk.PodInfo, node fwk.NodeInfo) *fwk.Status {
	s, pod := stateOf(cycle), added.GetPod()
	if s == nil || pod.Spec.NodeName != "" || !s.attempt.Plan.Isolating() {
		return nil
	}
	m := s.attempt.Plan.Member(pod.Name)
	if m == nil || m.Pod == nil || m.Pod.UID != pod.UID || m.Group == "" || m.Guest && !s.attempt.Member.Guest {
		return nil
	}
	if group, _ := s.attempt.Check(node.Node().Name); group != m.Group {
		if s.nominated == nil {
			s.nominated = map[string]string{}
		}
		s.nominated[node.Node().Name] = m.Group
	}
	return nil
}

// RemovePod changes nothing: a preempted member keeps its group's domain until it is gone.
func (*Plugin) RemovePod(context.Context, fwk.CycleState, *corev1.Pod, fwk.PodInfo, fwk.NodeInfo) *fwk.Status {
	return nil
}

// Filter allows the nodes of the member's group that no other group holds or needs.
func (*Plugin) Filter(_ context.Context, cycle fwk.CycleState, _ *corev1.Pod, node fwk.NodeInfo) *fwk.Status {
	s := stateOf(cycle)
	if s == nil {
		return nil
	}
	name := node.Node().Name
	if refusal := s.attempt.Filter(name); refusal != "" {
		return refuse(refusal)
	}
	if group := s.nominated[name]; group != "" {
		s.attempt.WakeOnAnyChange()
		return refuse(s.attempt.HeldBy(group))
	}
	return nil
}
