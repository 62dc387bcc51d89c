package isolationgroups

import (
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	schedulinghelpers "k8s.io/component-helpers/scheduling/corev1"
	fwk "k8s.io/kube-scheduler/framework"

	"bulkhead.dev/bulkhead/internal/capacity"
	"bulkhead.dev/bulkhead/internal/facts"
)

// roomIn counts seats in the scheduler's snapshot. Pods that the shape can
// preempt take none.
func roomIn(nodes fwk.NodeInfoLister) capacity.Room {
	return func(name string, shape *facts.Shape) int {
		node, err := nodes.Get(name)
		if err != nil {
			return 0
		}
		var evictable []fwk.Resource
		for _, pod := range node.GetPods() {
			if schedulinghelpers.PodPriority(pod.GetPod()) < shape.Preempts {
				evictable = append(evictable, pod.CalculateResource().Resource)
			}
		}
		seats := int64(node.GetAllocatable().GetAllowedPodNumber() - len(node.GetPods()) + len(evictable))
		for kind, quantity := range shape.Requests {
			want := units(kind, quantity)
			if want <= 0 {
				continue
			}
			free := amount(node.GetAllocatable(), kind) - amount(node.GetRequested(), kind)
			for _, held := range evictable {
				free += amount(held, kind)
			}
			seats = min(seats, free/want)
		}
		return int(max(seats, 0))
	}
}

func units(kind corev1.ResourceName, quantity resource.Quantity) int64 {
	if kind == corev1.ResourceCPU {
		return quantity.MilliValue()
	}
	return quantity.Value()
}

func amount(r fwk.Resource, kind corev1.ResourceName) int64 {
	switch kind {
	case corev1.ResourceCPU:
		return r.GetMilliCPU()
	case corev1.ResourceMemory:
		return r.GetMemory()
	case corev1.ResourceEphemeralStorage:
		return r.GetEphemeralStorage()
	default:
		return r.GetScalarResources()[kind]
	}
}
