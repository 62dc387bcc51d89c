package facts

import (
	"math"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
)

func TestProbeLagIsThatOfTheSlowestProbe(t *testing.T) {
	probe := func(period, threshold, timeout int32) []corev1.Container {
		return []corev1.Container{{}, {ReadinessProbe: &corev1.Probe{PeriodSeconds: period, FailureThreshold: threshold, TimeoutSeconds: timeout}}}
	}
	for name, test := range map[string]struct {
		spec corev1.PodSpec
		want time.Duration
	}{
		"no probe":                  {corev1.PodSpec{Containers: []corev1.Container{{}}}, 0},
		"the defaults":              {corev1.PodSpec{Containers: probe(10, 3, 1)}, 31 * time.Second},
		"a timeout over the period": {corev1.PodSpec{Containers: probe(5, 2, 20)}, 60 * time.Second},
		"a slower sidecar":          {corev1.PodSpec{Containers: probe(1, 1, 1), InitContainers: probe(30, 1, 1)}, 31 * time.Second},
		"no overflow":               {corev1.PodSpec{Containers: probe(math.MaxInt32, math.MaxInt32, 1)}, math.MaxInt32 * time.Second},
	} {
		if got := (&Pod{Pod: &corev1.Pod{Spec: test.spec}}).ProbeLag(); got != test.want {
			t.Errorf("%s: got %v, want %v", name, got, test.want)
		}
	}
}
