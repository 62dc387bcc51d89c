package placement_test

import (
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	volumehelpers "k8s.io/component-helpers/storage/volume"

	"bulkhead.dev/bulkhead/pkg/placement"
)

func TestPredates(t *testing.T) {
	policy := time.Unix(1e9, 0)
	for name, tc := range map[string]struct {
		later               time.Duration
		provisioned, source bool
		want                bool
	}{
		"older":                      {later: -time.Second, provisioned: true, want: true},
		"younger":                    {later: time.Second},
		"tied, on a given volume":    {want: true},
		"tied, provisioned empty":    {provisioned: true},
		"tied, filled from a source": {provisioned: true, source: true, want: true},
	} {
		claim := &corev1.PersistentVolumeClaim{ObjectMeta: metav1.ObjectMeta{CreationTimestamp: metav1.NewTime(policy.Add(tc.later))}}
		if tc.provisioned {
			claim.Annotations = map[string]string{volumehelpers.AnnSelectedNode: "n1"}
		}
		if tc.source {
			claim.Spec.DataSourceRef = &corev1.TypedObjectReference{Kind: "VolumeSnapshot", Name: "nightly"}
		}
		if got := placement.ClaimOf(claim).Predates(policy); got != tc.want {
			t.Errorf("%s: got %t, want %t", name, got, tc.want)
		}
	}
}
