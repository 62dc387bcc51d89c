package isolationgroups

import (
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/kubernetes/pkg/scheduler/backend/cache"
	st "k8s.io/kubernetes/pkg/scheduler/testing"

	"bulkhead.dev/bulkhead/internal/facts"
)

func TestOnlyAPodThatMayPreemptCountsOthersRoomAsFree(t *testing.T) {
	cpus := func(n string) map[corev1.ResourceName]string {
		return map[corev1.ResourceName]string{corev1.ResourceCPU: n, corev1.ResourcePods: "10"}
	}
	low := st.MakePod().Name("low").Node("n").Priority(1).Req(map[corev1.ResourceName]string{corev1.ResourceCPU: "3"}).Obj()
	room := roomIn(cache.NewSnapshot([]*corev1.Pod{low}, []*corev1.Node{st.MakeNode().Name("n").Capacity(cpus("4")).Obj()}).NodeInfos())
	for policy, want := range map[corev1.PreemptionPolicy]int{corev1.PreemptLowerPriority: 4, corev1.PreemptNever: 1} {
		pod := st.MakePod().Priority(2).PreemptionPolicy(policy).Req(map[corev1.ResourceName]string{corev1.ResourceCPU: "1"}).Obj()
		if got := room("n", facts.ShapeOf(pod)); got != want {
			t.Errorf("%s: got %d seats, want %d", policy, got, want)
		}
	}
}
