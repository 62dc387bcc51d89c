package isolationgroups

import (
	"context"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/klog/v2"
	fwk "k8s.io/kube-scheduler/framework"
)

// Reserve takes the member's place in its group.
func (*Plugin) Reserve(ctx context.Context, cycle fwk.CycleState, pod *corev1.Pod, node string) *fwk.Status {
	s := stateOf(cycle)
	if s == nil {
		return nil
	}
	if refusal := s.attempt.Reserve(node); refusal != "" {
		return refuse(refusal)
	}
	if logger := klog.FromContext(ctx).V(4); logger.Enabled() {
		group, reason := s.attempt.WhyGroup()
		logger.Info("Reserved a place", "pod", klog.KObj(pod), "node", node, "group", group, "reason", reason)
	}
	return nil
}

// Unreserve gives the place up.
func (*Plugin) Unreserve(_ context.Context, cycle fwk.CycleState, _ *corev1.Pod, _ string) {
	if s := stateOf(cycle); s != nil {
		s.attempt.Unreserve()
	}
}

// PreBindPreFlight waits until the member may write. It then skips PreBind where it
// can, because any PreBind costs a write of the pod's nominated node.
func (*Plugin) PreBindPreFlight(ctx context.Context, cycle fwk.CycleState, _ *corev1.Pod, _ string) (*fwk.PreBindPreFlightResult, *fwk.Status) {
	s := stateOf(cycle)
	if s == nil {
		return nil, fwk.NewStatus(fwk.Skip)
	}
	if err := s.attempt.PreFlight(ctx, s.binder); err != nil {
		return nil, fwk.AsStatus(err)
	}
	if !s.attempt.NeedsPreparing(s.binder) {
		return nil, fwk.NewStatus(fwk.Skip)
	}
	return nil, nil
}

// PreBind stores the member's group, and labels the pod unless its Binding will.
func (*Plugin) PreBind(ctx context.Context, cycle fwk.CycleState, _ *corev1.Pod, _ string) *fwk.Status {
	if s := stateOf(cycle); s != nil {
		return fwk.AsStatus(s.attempt.Prepare(ctx, s.binder))
	}
	return nil
}

// Bind binds a member with its labels, in one write. It runs only in a profile
// that names it before DefaultBinder.
func (*Plugin) Bind(ctx context.Context, cycle fwk.CycleState, _ *corev1.Pod, _ string) *fwk.Status {
	s := stateOf(cycle)
	if s == nil || !s.binder.Carries {
		return fwk.NewStatus(fwk.Skip)
	}
	return fwk.AsStatus(s.attempt.Bind(ctx, s.binder))
}
