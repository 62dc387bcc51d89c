package facts

import (
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
)

func TestDeletesAtOnce(t *testing.T) {
	upTo := func(maxUnavailable string) appsv1.StatefulSetUpdateStrategy {
		return appsv1.StatefulSetUpdateStrategy{
			RollingUpdate: &appsv1.RollingUpdateStatefulSetStrategy{MaxUnavailable: new(intstr.Parse(maxUnavailable))},
		}
	}
	for _, tc := range []struct {
		name     string
		replicas int32
		strategy appsv1.StatefulSetUpdateStrategy
		want     int
	}{
		{"the default", 4, appsv1.StatefulSetUpdateStrategy{}, 1},
		{"no maxUnavailable", 4, appsv1.StatefulSetUpdateStrategy{RollingUpdate: &appsv1.RollingUpdateStatefulSetStrategy{}}, 1},
		{"OnDelete", 4, appsv1.StatefulSetUpdateStrategy{Type: appsv1.OnDeleteStatefulSetStrategyType}, 0},
		{"Recreate", 4, appsv1.StatefulSetUpdateStrategy{Type: appsv1.RecreateStatefulSetStrategyType}, 4},
		{"a number", 4, upTo("3"), 3},
		{"a share rounds down", 4, upTo("74%"), 2},
		{"but not to nothing", 4, upTo("1%"), 1},
		{"more than the set has", 1, upTo("3"), 1},
	} {
		set := &appsv1.StatefulSet{Spec: appsv1.StatefulSetSpec{Replicas: &tc.replicas, UpdateStrategy: tc.strategy}}
		if got := StatefulSetOf(set).DeletesAtOnce(); got != tc.want {
			t.Errorf("%s: got %d, want %d", tc.name, got, tc.want)
		}
	}
}
