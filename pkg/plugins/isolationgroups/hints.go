package isolationgroups

import (
	"context"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/klog/v2"
	fwk "k8s.io/kube-scheduler/framework"
	"k8s.io/kubernetes/pkg/scheduler/util"

	"bulkhead.dev/bulkhead/pkg/apis/v1alpha1"
)

// EventsToRegister names the changes that the index sees before the
// scheduler's cache does, or not at all. For the rest, the controller wakes pods.
func (p *Plugin) EventsToRegister(context.Context) ([]fwk.ClusterEventWithHint, error) {
	on := func(resource fwk.EventResource, actions fwk.ActionType, hint fwk.QueueingHintFn) fwk.ClusterEventWithHint {
		return fwk.ClusterEventWithHint{Event: fwk.ClusterEvent{Resource: resource, ActionType: actions}, QueueingHintFn: hint}
	}
	return []fwk.ClusterEventWithHint{
		on(fwk.Node, fwk.Add, p.afterNodeAdded),
		on(fwk.Node, fwk.UpdateNodeAllocatable, p.afterRoomChanged),
		on(fwk.AssignedPod, fwk.Delete|fwk.UpdatePodScaleDown, p.afterRoomChanged),
		on(fwk.TargetPod, fwk.UpdatePodToleration, nil),
		on(fwk.TargetPod, fwk.UpdatePodLabel, afterRelabel),
	}, nil
}

// afterRoomChanged retries a pod that was refused a domain for another group's
// sake. Room on a node changes how many domains that group needs.
func (p *Plugin) afterRoomChanged(_ klog.Logger, pod *corev1.Pod, _, _ any) (fwk.QueueingHint, error) {
	return queueIf(p.core.Attempts.DependsOnRoom(pod)), nil
}

func (p *Plugin) afterNodeAdded(_ klog.Logger, pod *corev1.Pod, oldObj, newObj any) (fwk.QueueingHint, error) {
	_, node, err := util.As[*corev1.Node](oldObj, newObj)
	if err != nil {
		return fwk.Queue, err
	}
	attempts := p.core.Attempts
	return queueIf(attempts.DependsOnRoom(pod) || attempts.AllowedNode(pod, node.Name)), nil
}

// afterRelabel retries a pod that has joined or left a policy. The index wakes only members.
func afterRelabel(_ klog.Logger, _ *corev1.Pod, oldObj, newObj any) (fwk.QueueingHint, error) {
	old, pod, err := util.As[*corev1.Pod](oldObj, newObj)
	if err != nil {
		return fwk.Queue, err
	}
	return queueIf(old.Labels[v1alpha1.LabelPolicy] != pod.Labels[v1alpha1.LabelPolicy]), nil
}

func queueIf(helps bool) fwk.QueueingHint {
	if helps {
		return fwk.Queue
	}
	return fwk.QueueSkip
}
