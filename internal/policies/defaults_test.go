package policies

import (
	"strings"
	"testing"

	"bulkhead.dev/bulkhead/internal/facts"
)

// Users' policies are stored under these names, so none may ever change.
func TestDefaultName(t *testing.T) {
	long := strings.Repeat("x", 60)
	for family, want := range map[facts.Workload]string{
		"StatefulSet/db":    "statefulset-db",
		"Deployment/web":    "deployment-web",
		"Deployment/web.v1": "deployment-web-v1-378af7f278",
		"Job/backup":        "",
		facts.Ownerless:     "",

		facts.StatefulSetWorkload(long): "statefulset-" + long[:40] + "-42f2d97335",
	} {
		if got := DefaultName(family); got != want {
			t.Errorf("DefaultName(%q) = %q, want %q", family, got, want)
		}
	}
}
