package rollout

import (
	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/utils/ptr"
)

// DeletesAtOnce returns how many pods a StatefulSet's own update deletes
// together. It heeds neither groups nor budgets.
func DeletesAtOnce(set *appsv1.StatefulSet) int {
	strategy := set.Spec.UpdateStrategy
	replicas, n := int(ptr.Deref(set.Spec.Replicas, 1)), 0
	switch {
	case strategy.Type == appsv1.OnDeleteStatefulSetStrategyType:
		return 0
	case strategy.Type == appsv1.RecreateStatefulSetStrategyType:
		return replicas
	case strategy.RollingUpdate != nil:
		// A share rounds down, as in the StatefulSet controller. A missing value gives 0.
		n, _ = intstr.GetScaledValueFromIntOrPercent(strategy.RollingUpdate.MaxUnavailable, replicas, false)
	}
	return min(max(n, 1), replicas)
}
