package facts

import (
	"reflect"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"sigs.k8s.io/yaml"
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

func TestATemplatesLimitsStandForRequestsThatItLacks(t *testing.T) {
	for spec, want := range map[string]string{
		"containers: [{resources: {limits: {cpu: 2}}}]":                                "2",
		"containers: [{resources: {limits: {cpu: 2}, requests: {cpu: 1}}}]":            "1",
		"containers: [{resources: {limits: {cpu: 2}, requests: {memory: 1}}}]":         "2",
		"containers: [{}], initContainers: [{resources: {limits: {cpu: 3}}}]":          "3",
		"containers: [{}], resources: {limits: {cpu: 4}}":                              "4",
		"containers: [{resources: {limits: {cpu: 2}}}], resources: {limits: {cpu: 4}}": "2",
	} {
		var set appsv1.StatefulSet
		if err := yaml.UnmarshalStrict([]byte("{"+spec+"}"), &set.Spec.Template.Spec); err != nil {
			t.Fatal(err)
		}
		before := set.DeepCopy()
		if got := StatefulSetOf(&set).Shape.Requests.Cpu().String(); got != want || !reflect.DeepEqual(before, &set) {
			t.Errorf("%s: got %s CPUs, want %s and the template unchanged", spec, got, want)
		}
	}
}
