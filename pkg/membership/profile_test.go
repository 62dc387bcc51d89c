package membership

import (
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"bulkhead.dev/bulkhead/pkg/placement"
)

// Users' policies are stored under these names, so none may ever change.
func TestDefaultName(t *testing.T) {
	long := strings.Repeat("x", 60)
	for family, want := range map[placement.Workload]string{
		"StatefulSet/db":    "statefulset-db",
		"Deployment/web":    "deployment-web",
		"Deployment/web.v1": "deployment-web-v1-378af7f278",
		"Job/backup":        "",
		placement.Ownerless: "",

		placement.StatefulSetWorkload(long): "statefulset-" + long[:40] + "-42f2d97335",
	} {
		if got := DefaultName(family); got != want {
			t.Errorf("DefaultName(%q) = %q, want %q", family, got, want)
		}
	}
}

func TestRefusal(t *testing.T) {
	for _, tc := range []struct {
		allowed   []string
		key, want string
	}{
		{allowed: []string{"dedicated"}, key: "dedicated"},
		{allowed: []string{"*"}, key: "gpu"},
		{allowed: []string{"*"}, key: ""},
		{key: "dedicated", want: `key "dedicated"`},
		{allowed: []string{"dedicated"}, key: "gpu", want: `key "gpu"`},
		{allowed: []string{"dedicated"}, key: "", want: "every taint"},
	} {
		got := Profile{AllowedTolerationKeys: tc.allowed}.Refusal([]corev1.Toleration{{Key: tc.key}})
		if (got == "") != (tc.want == "") || !strings.Contains(got, tc.want) {
			t.Errorf("allowed %q, key %q: got %q, want %q", tc.allowed, tc.key, got, tc.want)
		}
	}
}
